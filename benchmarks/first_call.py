"""What a call costs after `free_memory`, which drops pooled memory, FFT plans and other caches."""

from __future__ import annotations

import ctypes
import gc
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tests.processes import free_gpu_memory

import gridwave as gw


class FirstCall(NamedTuple):
    result: Any
    seconds: float
    host_bytes: int
    gpu_bytes: int

    @property
    def memory(self) -> str:
        host = f"{self.host_bytes / 2**20:.0f}"
        return f"{self.gpu_bytes / 2**20:.0f} + {host} MiB" if self.gpu_bytes else f"{host} MiB"


def _most_resident() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])


def load_libraries(device: str) -> None:
    """Loads cuFFT and cuBLAS, or SciPy, so that no row's first call pays for that."""
    jump = gw.jump.MertonJump([0, 1], [0, 1], 1, (0, 0), (1, 1), 0, device=device)
    gw.fft.fft2(jump([[1, 0], [0, 1]]), device=device)


def first_call(work: Callable[[], Any], device: str) -> FirstCall:
    """The pool keeps every block, so what a GPU has in use afterwards is its peak."""
    gc.collect()
    gw.free_memory()
    ctypes.CDLL(None).malloc_trim(0)  # or pages that earlier rows left would hide this one's
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    resident, free = _most_resident(), free_gpu_memory(device)
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    host_bytes, gpu_bytes = _most_resident() - resident, free - free_gpu_memory(device)
    return FirstCall(result, seconds, max(host_bytes, 0), gpu_bytes)
