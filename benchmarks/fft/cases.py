"""FFTs: what the CPU's and the GPU's rows share."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from tests.reference import complex_noise

import gridwave as gw
from gridwave._cli.demo import jobs

FLAT_LABEL = "`rfft_flat` 916² → 1831²"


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
    title: str = ""  # replaces the usual label

    @property
    def label(self) -> str:
        options = "".join(f", {name}={value}" for name, value in self.options.items())
        return self.title or f"`{self.function}` {' x '.join(map(str, self.shape))}{options}"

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


def square_case(side: int) -> FftCase:
    """A square, padded to twice its side."""
    title = f"`rfft2` {side}² → {2 * side}²"
    return FftCase("rfft2", (side, side), {"s": (2 * side, 2 * side)}, title)
