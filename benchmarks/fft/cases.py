"""FFTs: what the CPU's and the GPU's rows share."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from tests.reference import complex_noise

import gridwave as gw
from gridwave._cli.demo import jobs

FLAT_LABEL = "`rfft_flat` 916² → 1831²"


def pad_flat(xp: Any, x: Any) -> Any:
    """`xp` is NumPy or CuPy."""
    return xp.pad(x, [(0, n - m) for n, m in zip(jobs.FLAT_SHAPE, x.shape, strict=True)]).ravel()


def flat_in_two_passes(xp: Any, fft: Any, columns: int) -> Callable[[Any], Any]:
    """Cooley and Tukey's split of the flat transform, which skips the columns of zeros."""
    m, n = jobs.FLAT_SHAPE
    twiddles = xp.asarray(np.exp(-2j * np.pi / (m * n) * np.outer(range(m), range(columns))))

    def transform(x: Any) -> Any:
        halfway = fft.fft(x, m, 0)
        halfway *= twiddles
        return fft.fft(halfway, n, 1)[:, : n // 2 + 1].T.ravel()[: m * n // 2 + 1]

    return transform


def pruned_rfft2(fft: Any, s: tuple[int, int], x: Any) -> Any:
    """It skips the rows of zeros."""
    return fft.fft(fft.rfft(x, s[1]), s[0], -2, overwrite_x=True)


@cache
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


UNPADDED = FftCase("fft2", (2048, 2048), {}, "`fft2` 2048²")
SMALL_FRAMES = FftCase("rfft2", (1000, 64, 64), {"s": (128, 128)}, "`rfft2` 1000 x 64² → 128²")
ODD_BATCH = FftCase("rfft", (2000, 1831), {})
OTHER_FFTS = [
    UNPADDED,
    FftCase("irfftn", (128, 128, 129), {}),
    SMALL_FRAMES,
    FftCase("rfft", (2000, 2000), {"axis": 0}),
    ODD_BATCH,
    FftCase("ifft", (1_000_003,), {}),
]
SMALL_FFT = FftCase("rfft", (500,), {"n": 1000})


def square_case(side: int) -> FftCase:
    """A square, padded to twice its side."""
    title = f"`rfft2` {side}² → {2 * side}²"
    return FftCase("rfft2", (side, side), {"s": (2 * side, 2 * side)}, title)


@cache
def square_arrays(side: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """That case's input and spectrum, which several rows share."""
    return square_case(side).input_and_expected()
