"""The GPU's ceilings, and the set-up that its baselines share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cupy as cp
import cupyx
import jax
import numpy as np
import torch
from tests.reference import complex_noise

import gridwave as gw

from ..harness import Row, Work, bands, median_time, product_rate

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX takes most of the card
jax.config.update("jax_enable_x64", True)

_BAND_BYTES, _MOST_BANDS = 2**21, 64  # of a staged upload
_COPIERS = ThreadPoolExecutor(gw.get_num_threads())


def finished(work: Work) -> Work:
    def run() -> Any:
        result = work()
        cp.cuda.runtime.deviceSynchronize()
        return result

    return run


def quickest(forms: Iterable[Callable[[Any], Any]], x: Any) -> Callable[[Any], Any]:
    """Of functions of a CuPy array, by their time on this NumPy one."""
    resident = cp.asarray(x)
    return min(forms, key=lambda form: median_time(finished(partial(form, resident)), 0.02))


class FromHost:
    """An expert's ways to apply a CuPy function to a NumPy array, with every buffer kept.

    The function's result, an array or a tuple of them, goes to page-locked memory. With no
    function, the array is only uploaded.
    """

    def __init__(self, x: Any, function: Callable[[Any], Any] | None = None) -> None:
        self._x, self._function = x, function
        self._pinned, self._resident = (
            cupyx.empty_pinned(x.shape, x.dtype),
            cp.empty(x.shape, x.dtype),
        )
        self._pinned[...] = x
        self._results: list[Any] = []
        self._bands = bands(len(x), min(x.nbytes // _BAND_BYTES, _MOST_BANDS, len(x)))

    @property
    def expert(self) -> dict[str, Work]:
        """From the array that gridwave is given."""
        ways: dict[str, Work] = {}
        if self._x.flags.c_contiguous:
            ways["CuPy, pinned result" if self._function else "CuPy, kept buffer"] = self.direct
        if self._bands:
            ways["CuPy, staged"] = self._staged
        return ways

    @property
    def also(self) -> dict[str, Work]:
        return {"pinned input": self._from_pinned}

    def direct(self) -> Any:
        self._resident.set(self._x)
        return self._finish()

    def _from_pinned(self) -> Any:
        self._resident.set(self._pinned)
        return self._finish()

    def _staged(self) -> Any:
        """Threads copy bands to page-locked memory, and each goes up as soon as it is there."""
        for band in _COPIERS.map(self._stage, self._bands):
            self._resident[band].set(self._pinned[band])
        return self._finish()

    def _stage(self, band: slice) -> slice:
        np.copyto(self._pinned[band], self._x[band])
        return band

    def _finish(self) -> Any:
        if self._function is None:
            cp.cuda.runtime.deviceSynchronize()
            return self._resident
        result = self._function(self._resident)
        parts = result if isinstance(result, tuple) else (result,)
        self._results = self._results or [cupyx.empty_pinned(a.shape, a.dtype) for a in parts]
        for part, out in zip(parts, self._results, strict=True):
            part.get(out=out)  # waits for the GPU
        return self._results if parts is result else self._results[0]


class Gpu:
    def __init__(self, device: str) -> None:
        self.device = device
        self.large = np.random.default_rng(0).random((8191, 8191))
        self._pinned = cupyx.empty_pinned(self.large.shape)
        self._pinned[...] = self.large
        self._resident, copy = cp.asarray(self.large), cp.empty(self.large.shape)

        def rate(amount: float, work: Work) -> float:
            return amount / median_time(finished(work), 0.2)

        nbytes, threads, steps = self.large.nbytes, 2**20, 2**14
        self.up_rate = rate(nbytes, lambda: copy.set(self._pinned))
        self.down_rate = rate(nbytes, self.pinned_download)
        self.memory_rate = rate(2 * nbytes, lambda: cp.copyto(copy, self._resident))
        kernels = cp.RawModule(code=Path(__file__).with_name("multiply_adds.cu").read_text())
        spin = partial(kernels.get_function("multiply_adds"), (threads // 256,), (256,))
        self.fma_rate = rate(8 * steps * threads, lambda: spin((copy, 0.99, np.int32(steps))))
        self.round_trip_rate = 1 / (1 / self.up_rate + 1 / self.down_rate)
        matrix = cp.asarray(complex_noise(np.random.default_rng(0), 2048, 2048))
        self.product_rate = product_rate(matrix, cp.cuda.runtime.deviceSynchronize)

    def conditions(self) -> str:
        return (
            f"CuPy {cp.__version__}, PyTorch {torch.__version__}, "
            f"JAX {jax.__version__}. Ceilings: {self.fma_rate / 1e12:.1f}e12 float64 FMA/s, "
            f"ZGEMM {8 * self.product_rate / 1e12:.0f} TFLOP/s, "
            f"memory {self.memory_rate / 1e12:.1f} TB/s, pinned copies "
            f"{self.up_rate / 1e9:.0f} GB/s up and {self.down_rate / 1e9:.0f} GB/s down."
        )

    def pinned_download(self) -> Any:
        return self._resident.get(out=self._pinned)

    def pageable_download(self) -> Any:
        return self._resident.get()

    def resident(self, a: Any) -> gw.DeviceArray:
        return gw.to_device(a, device=self.device).copy()  # contiguous, as CuPy's is


GpuRows: TypeAlias = dict[str, Callable[[Gpu], Iterator[Row]]]
