"""Convolutions, interpolation and the jump integral: what the CPU's and the GPU's rows share."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
import scipy.signal
from numpy.typing import NDArray
from scipy.interpolate import RegularGridInterpolator
from scipy.stats import multivariate_normal
from tests.jump.pricing import CORRELATION, INTENSITY, JUMPS, MEAN, STD
from tests.reference import relative_error

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave.jump._factors import factor_quadrature

from ..fft.cases import on_host, pad_flat

JUMP_TOLERANCE, FLAT_JUMP_TOLERANCE = 1e-10, 1e-3


class ConvolutionCase(NamedTuple):
    shape: tuple[int, ...]
    taps: tuple[int, ...]
    mode: Any

    @property
    def label(self) -> str:
        shape, taps = (" x ".join(map(str, lengths)) for lengths in (self.shape, self.taps))
        return f"{shape} with {taps}, {self.mode}"

    def inputs_and_expected(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        rng = np.random.default_rng(0)
        a, kernel = rng.standard_normal(self.shape), rng.standard_normal(self.taps)
        return a, kernel, scipy.signal.fftconvolve(a, kernel, self.mode)


LARGE_KERNEL = ConvolutionCase((916, 916), (1831, 1831), "valid")
OTHER_CONVOLUTIONS = [
    ConvolutionCase((2048, 2048), (3, 3), "same"),
    ConvolutionCase((2048, 2048), (63, 63), "same"),
    ConvolutionCase((128, 128, 128), (5, 5, 5), "same"),
    ConvolutionCase((4_000_000,), (31,), "full"),
    ConvolutionCase((4_000_000,), (2001,), "full"),
    ConvolutionCase((100,), (10,), "full"),
]


class InterpolationCase:
    """From an uneven 512² grid to 2048² points."""

    def __init__(self, *, scattered: bool) -> None:
        rng = np.random.default_rng(0)
        self.nodes, self.values = gw.jump.sinh_grid(100, 512), rng.standard_normal((512, 512))
        line = np.linspace(0, 500, 2048)
        self.queries = (
            tuple(rng.uniform(0, 500, (2, 2048, 2048))) if scattered else (line, line[:, None])
        )
        self.label = f"`interpolate` 512² → 2048², {'scattered' if scattered else 'a grid'}"
        self.expected = self.by(RegularGridInterpolator, self.nodes, self.values, self.queries)

    @staticmethod
    def by(interpolator: Any, nodes: Any, values: Any, queries: tuple[Any, ...]) -> Any:
        return interpolator((nodes, nodes), values)(queries[::-1])


class JumpCase:
    """J[s1 s2], which is known near the strike."""

    def __init__(self) -> None:
        self.prices = gw.jump.sinh_grid(jobs.STRIKE, 128)
        self.u = np.outer(self.prices, self.prices)
        self.products = 2 * len(factor_quadrature(CORRELATION)[0]) * len(self.prices) ** 3
        self._covariance = np.outer(STD, STD) * [[1, CORRELATION], [CORRELATION, 1]]

    def operator(self, device: str) -> gw.jump.MertonJump:
        return gw.jump.MertonJump(self.prices, self.prices, *JUMPS, device=device)

    def error_of(self, result: Any) -> float:
        near = np.ix_(*[abs(self.prices - jobs.STRIKE) <= jobs.STRIKE / 2] * 2)
        growth = math.exp(sum(MEAN) + self._covariance.sum() / 2)
        return relative_error(on_host(result)[near], INTENSITY * growth * self.u[near])

    def flat_route(self, xp: Any, fft: Any) -> Callable[[Any], Any]:
        """To a log grid, through one flat FFT each way, and back. All else is made beforehand."""
        nodes = jobs.log_grid()
        n, step = len(nodes), math.log(nodes[1] / nodes[0])
        lags = np.stack(np.meshgrid(*[step * np.arange(n - 1, -n, -1)] * 2), axis=-1)
        density = INTENSITY * step**2 * multivariate_normal(MEAN, self._covariance).pdf(lags)
        spectrum = xp.asarray(scipy.fft.rfft(density.ravel()))
        there, back = (
            xp.asarray(np.array([np.interp(to, start, hat) for hat in np.eye(len(start))]))
            for start, to in ((self.prices, nodes), (nodes, self.prices))
        )

        def apply(u: Any) -> Any:
            flat = fft.rfft(pad_flat(xp, there.T @ u @ there))
            sums = fft.irfft(flat * spectrum, density.size).reshape(density.shape)
            return back.T @ sums[n - 1 :, n - 1 :] @ back

        return apply
