"""What a new process waits for before its first result."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile

from .harness import duration

ROW = "U1"
_PROCESSES = 3
# Long enough that the CPU has to import SciPy.
_SCRIPT = """
import time, numpy
x, start = numpy.ones(5000), time.perf_counter()
{}
imported = time.perf_counter()
assert abs({}[0] - 5000) < 1e-9
print(imported - start, time.perf_counter() - imported)
"""
_PEERS = {
    "cpu": ("import scipy.fft", "scipy.fft.rfft(x)"),
    "cuda": ("import cupy", "cupy.fft.rfft(cupy.asarray(x)).get()"),
}


def _seconds(importing: str, transforming: str) -> list[float]:
    """The first process is not counted. It leaves bytecode, as pip does."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", _SCRIPT.format(importing, transforming)]
        _, *outputs = (
            subprocess.check_output(command, env=environment).split() for _ in range(1 + _PROCESSES)
        )
    return [statistics.median(map(float, times)) for times in zip(*outputs, strict=True)]


def run(device: str) -> None:
    print("| Row | After `import numpy` | Import | First 5000-point `rfft` |")
    print("| --- | --- | --: | --: |")
    ours = "import gridwave", f"gridwave.fft.rfft(x, device={device!r})"
    for importing, transforming in (ours, _PEERS[device.partition(":")[0]]):
        cells = ROW, f"`{importing}`", *map(duration, _seconds(importing, transforming))
        print(f"| {' | '.join(cells)} |", flush=True)
