"""The jump integral: what the CPU's and the GPU's rows share."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import multivariate_normal
from tests.jump.pricing import CORRELATION, INTENSITY, JUMPS, MEAN, STD
from tests.reference import relative_error

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave.jump._factors import factor_quadrature

from .. import by_fft
from ..fft.cases import pad_flat
from ..harness import Row, Work, on_host


class JumpCase:
    """The jump integral of u = s1 s2, which has a closed form. It is checked near the strike."""

    def __init__(self, side: int = 128) -> None:
        self.prices = gw.jump.sinh_grid(jobs.STRIKE, side)
        self.near = np.ix_(*[abs(self.prices - jobs.STRIKE) <= jobs.STRIKE / 2] * 2)
        self.u = np.outer(self.prices, self.prices)
        self.products = 2 * len(factor_quadrature(CORRELATION)[0]) * len(self.prices) ** 3
        self._covariance = np.outer(STD, STD) * [[1, CORRELATION], [CORRELATION, 1]]

    def row(self, work: str, ours: Work, fma_rate: float, **rest: Any) -> Row:
        return Row(
            name="J1",
            work=work,
            ours=ours,
            error_of=self.error_of,
            tolerance=1e-10,
            baseline_tolerance=1e-3,
            ceiling=self.products / fma_rate,
            **rest,
        )

    def operator(self, device: str) -> gw.jump.MertonJump:
        return gw.jump.MertonJump(self.prices, self.prices, *JUMPS, device=device)

    def error_of(self, result: Any) -> float:
        growth = math.exp(sum(MEAN) + self._covariance.sum() / 2)
        return relative_error(on_host(result)[self.near], INTENSITY * growth * self.u[self.near])

    def flat_route(self, xp: Any, fft: Any) -> Callable[[Any], Any]:
        """The plain baseline, by one flat FFT each way."""
        density = self._density()
        spectrum, kept = fft.rfft(xp.asarray(density.ravel())), slice(len(density) // 2, None)

        def convolve(u: Any) -> Any:
            sums = fft.irfft(fft.rfft(pad_flat(xp, u)) * spectrum, density.size)
            return sums.reshape(density.shape)[kept, kept]

        return self._on_log_grid(xp, convolve)

    def quick_route(self, xp: Any, fft: Any) -> Callable[[Any], Any]:
        """The expert's, by 2-D FFTs of a quick length."""
        make, n = (by_fft.valid_pruned, 1920) if xp is np else (by_fft.valid_whole, 2048)
        return self._on_log_grid(xp, make(fft, xp.asarray(self._density()), n))

    def _density(self) -> Any:
        nodes = jobs.log_grid()
        n, step = len(nodes), math.log(nodes[1] / nodes[0])
        lags = np.stack(np.meshgrid(*[step * np.arange(n - 1, -n, -1)] * 2), axis=-1)
        return INTENSITY * step**2 * multivariate_normal(MEAN, self._covariance).pdf(lags)

    def _on_log_grid(self, xp: Any, convolve: Callable[[Any], Any]) -> Callable[[Any], Any]:
        nodes = jobs.log_grid()
        there, back = (
            xp.asarray(np.array([np.interp(to, start, hat) for hat in np.eye(len(start))]))
            for start, to in ((self.prices, nodes), (nodes, self.prices))
        )
        return lambda u: back.T @ convolve(there.T @ u @ there) @ back
