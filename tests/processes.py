"""Running code in a process of its own, and looking at that process from outside gridwave."""

import ctypes
import functools
import os
import resource
import subprocess
import sys
import textwrap
from pathlib import Path


def run_python(script, **environment):
    """Returns what it printed. It must exit cleanly, with nothing on stderr."""
    done = subprocess.run(
        [sys.executable, "-c", "import numpy as np, gridwave as gw\n" + textwrap.dedent(script)],
        cwd=Path(__file__).parents[1],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


def run_alone(function, *arguments):
    """Calls a function of a test module in a new process."""
    module = function.__module__
    return run_python(f"import tests.conftest, {module}; {module}.{function.__name__}{arguments!r}")


def host_memory():
    """Bytes mapped, and bytes resident."""
    mapped, resident, *_ = Path("/proc/self/statm").read_text().split()
    return int(mapped) * resource.getpagesize(), int(resident) * resource.getpagesize()


@functools.cache
def driver():
    return ctypes.CDLL("libcuda.so.1")


def current_context():
    context = ctypes.c_void_p()
    assert driver().cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value


def free_gpu_memory(device: str) -> int:
    """As the driver counts it. Zero for a device that has no memory of its own."""
    if not device.startswith("cuda"):
        return 0
    context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
    assert driver().cuDevicePrimaryCtxRetain(ctypes.byref(context), int(device[5:])) == 0
    assert driver().cuCtxPushCurrent_v2(context) == 0
    assert driver().cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    assert driver().cuCtxPopCurrent_v2(None) == 0
    return free.value
