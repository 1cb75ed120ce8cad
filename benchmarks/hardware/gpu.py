"""The GPU's ceilings, and the set-up that its baselines share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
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

from ..harness import Row, Work, median_time, product_rate

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX takes most of the card
jax.config.update("jax_enable_x64", True)


def finished(work: Work) -> Work:
    def run() -> Any:
        result = work()
        cp.cuda.runtime.deviceSynchronize()
        return result

    return run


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

    def resident(self, a: Any) -> gw.DeviceArray:
        return gw.to_device(a, device=self.device).copy()  # contiguous, as CuPy's is


GpuRows: TypeAlias = dict[str, Callable[[Gpu], Iterator[Row]]]
