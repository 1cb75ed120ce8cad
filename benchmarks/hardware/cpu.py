"""The CPU's ceilings. Every expert's baseline gets as many threads as gridwave."""

from __future__ import annotations

import ctypes
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numba
import numpy as np
import scipy.fft

import gridwave as gw

from ..harness import Work, bands, product_rate


def compile_multiply_adds() -> Callable[[float], float]:
    source = Path(__file__).with_name("multiply_adds.c")
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/ceiling.so"
        flags = ["-O3", "-march=native", "-shared", "-fPIC", f"-I{source.parents[2] / 'csrc'}"]
        subprocess.run(["cc", *flags, source, "-o", library], check=True)
        function = ctypes.CDLL(library).multiply_adds
    function.restype = ctypes.c_double
    return lambda factor: float(function(ctypes.c_double(factor), (ctypes.c_double * 1)()))


def _least_time(work: Work) -> float:
    """A ceiling is the best that the cores do: new threads may share one for a while."""
    return min(timeit.repeat(work, number=1, repeat=30))


class Cpu:
    device = "cpu"

    def __init__(self) -> None:
        self.threads = gw.get_num_threads()
        numba.set_num_threads(self.threads)
        multiply_adds = compile_multiply_adds()
        source, target = np.ones((2, self.threads, 2**26 // self.threads))
        self.pool = pool = ThreadPoolExecutor(self.threads)
        seconds = _least_time(lambda: list(pool.map(multiply_adds, [0.99] * self.threads)))
        self.fma_rate = self.threads * multiply_adds(0.99) / seconds
        seconds = _least_time(lambda: list(pool.map(np.copyto, target, source)))
        self.memory_rate = 2 * source.nbytes / seconds
        self.product_rate = product_rate(np.full((1024, 1024), 0.3 + 0.7j), lambda: None)

    def conditions(self) -> str:
        return (
            f"NumPy {np.__version__}, SciPy {scipy.__version__}, Numba {numba.__version__}. "
            f"Ceilings: {self.fma_rate / 1e9:.0f}e9 float64 FMA/s, "
            f"ZGEMM {8 * self.product_rate / 1e9:.0f} GFLOP/s, "
            f"memory {self.memory_rate / 1e9:.0f} GB/s."
        )

    def in_bands(self, function: Callable[[slice], Any], length: int) -> list[Any]:
        """A band for each thread. `function` must release the GIL."""
        return list(self.pool.map(function, bands(length, self.threads)))

    def with_workers(self, function: Any, *arguments: Any) -> Work:
        def run() -> Any:
            with scipy.fft.set_workers(self.threads):
                return function(*arguments)

        return run
