"""Inputs and references that the CPU's and the GPU's rows share."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from tests.reference import complex_noise, relative_error

import gridwave as gw
from gridwave._cli.demo import jobs

FFT_TOLERANCE = 1e-13


def processor() -> str:
    return str(re.findall(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[0])


def on_host(array: Any) -> NDArray[Any]:
    """From gridwave, CuPy, PyTorch or JAX."""
    for method in ("get", "cpu"):
        if hasattr(array, method):
            return np.asarray(getattr(array, method)())
    return np.asarray(array)


def error_against(expected: NDArray[Any]) -> Callable[[Any], float]:
    return lambda result: relative_error(on_host(result), expected)


def pad_flat(xp: Any, x: Any) -> Any:
    """`xp` is NumPy, CuPy or jax.numpy."""
    return xp.pad(x, [(0, n - m) for n, m in zip(jobs.FLAT_SHAPE, x.shape, strict=True)]).ravel()


def flat_case() -> tuple[NDArray[Any], NDArray[Any]]:
    """The jump integral's payoff and its flat spectrum."""
    payoff = np.ascontiguousarray(jobs.payoff_on_log_grid())
    return payoff, scipy.fft.rfft(pad_flat(np, payoff))


class FftCase(NamedTuple):
    """A call that NumPy, SciPy, CuPy and gridwave all spell alike."""

    function: str
    shape: tuple[int, ...]
    options: dict[str, Any]

    @property
    def label(self) -> str:
        options = "".join(f", {name}={value}" for name, value in self.options.items())
        return f"`{self.function}` {' x '.join(map(str, self.shape))}{options}"

    def input_and_expected(self) -> tuple[NDArray[Any], NDArray[Any]]:
        rng = np.random.default_rng(0)
        real = self.function.startswith("r")
        x = rng.standard_normal(self.shape) if real else complex_noise(rng, *self.shape)
        return x, self.by(scipy.fft, x, workers=gw.get_num_threads())

    def by(self, module: Any, x: Any, **options: Any) -> Any:
        return getattr(module, self.function)(x, **self.options, **options)


OTHER_FFTS = [
    FftCase("fft2", (2048, 2048), {}),
    FftCase("irfftn", (128, 128, 129), {}),
    FftCase("rfft2", (1000, 64, 64), {"s": (128, 128)}),
    FftCase("rfft", (2000, 2000), {"axis": 0}),
    FftCase("rfft", (2000, 1831), {}),
    FftCase("ifft", (1_000_003,), {}),
]
SMALL_FFT = FftCase("rfft", (500,), {"n": 1000})


def square_case(size: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """A random square and its spectrum, padded to twice the size."""
    x = np.random.default_rng(0).standard_normal((size, size))
    return x, scipy.fft.rfft2(x, (2 * size, 2 * size), workers=gw.get_num_threads())
