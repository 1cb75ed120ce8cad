"""Inputs and references that the CPU's and the GPU's rows share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from tests.reference import complex_noise, positions, relative_error, screen_sum

import gridwave as gw
from gridwave._demo import jobs

INSTRUCTIONS_PER_PAIR = 40  # float64, with three components; cuda/pairs.cu counts them
SCREEN_TOLERANCE = 1e-11
PLAIN_SCREEN_TOLERANCE = 1e-8  # the formula as typed loses digits in its long phase
FFT_TOLERANCE = 1e-13


class ScreenCase:
    """Three random components through the tilted lens."""

    def __init__(self, source_size: int, screen_size: int, tilt: float = 10) -> None:
        rng = np.random.default_rng(0)
        self.source, self.screen, self.path = jobs.focus(source_size, screen_size, tilt)
        self.field = complex_noise(rng, 3, source_size, source_size)
        self.pairs = (source_size * screen_size) ** 2
        self.label = f"screen {source_size}² → {screen_size}², {tilt}°"
        self._pixels = np.r_[0, rng.integers(screen_size**2, size=10), -1]
        sample = positions(self.screen).reshape(-1, 3)[self._pixels]
        self._expected = screen_sum(self.field, self.source, sample, jobs.WAVELENGTH, self.path)

    def accumulate(self, field: Any, path: Any, method: str, device: str) -> Any:
        return gw.accumulate_screen(
            field,
            self.source,
            self.screen,
            jobs.WAVELENGTH,
            path=path,
            method=method,
            device=device,
        )

    def plain_arguments(self) -> list[NDArray[Any]]:
        """Sources (x, y, z, path), field and pixels, as the baselines take them."""
        sources, pixels = (plane.points().reshape(-1, 3) for plane in (self.source, self.screen))
        return [np.column_stack([sources, self.path.ravel()]), self.field.reshape(3, -1), pixels]

    def error_of(self, result: Any) -> float:
        return relative_error(on_host(result).reshape(3, -1)[:, self._pixels], self._expected)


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
    FftCase("rfft", (500,), {"n": 1000}),
]


def square_case(size: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """A random square and its spectrum, padded to twice the size."""
    x = np.random.default_rng(0).standard_normal((size, size))
    return x, scipy.fft.rfft2(x, (2 * size, 2 * size), workers=gw.get_num_threads())
