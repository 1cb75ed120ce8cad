"""A low-rank approximation of the kernel K(v, u), where v and u are the y and x parts of r².

With v0 and u0 their middles, K oscillates thousands of times, but the residual kernel
K(v, u) / (K(v, u0) K(v0, u)) only a few. That is sampled at Chebyshev points, its SVD is truncated,
and the singular vectors become Chebyshev series.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.typing import NDArray

from ..._runtime.fork_guard import call_fork_safe
from ..kernels import Kernel
from ..problem import UnfitError
from .distance_split import Nodes, PlanePair
from .path_series import PathSeries

Values: TypeAlias = NDArray[np.complex128]

LONGEST_SERIES = 1024
_QUICK_SVD = 200**2  # elements
# Fractions of the error allowed, which bounds every pair's error and not just their mean.
_LAST_COEFFICIENT, _TRUNCATION, _WHOLE_ERROR = 1 / 64, 1 / 2, 3 / 4
_ENDS = np.array([-1.0, 1.0])
TOO_WIDE = (
    "the planes are too wide or too tilted for their distance, so that the kernel is not a short "
    "sum of products"
)


class Factors(NamedTuple):
    """Chebyshev coefficients, with a row for each term."""

    y: Values
    x: Values


class ResidualKernel:
    """The slowly varying K(v, u) / (K(v, u0) K(v0, u)), as a function on [-1, 1]²."""

    def __init__(self, kernel: Kernel, pair: PlanePair, series: PathSeries) -> None:
        self._kernel, self._pair, self._series = kernel, pair, series
        self._middles = pair.spans[0] / 2, pair.spans[1] / 2
        self._amplitude_at_middle = self._amplitude(self._distance(sum(self._middles)))
        self._corner_phase = self._mixed_phase(0.0, 0.0, *self._middles)
        # The residual's phase is about c s t, for s and t from -1 to 1. This is c.
        self._bandwidth = abs(float(self._mixed_phase(*pair.spans, 0.0, 0.0))) / 4
        if self._bandwidth > LONGEST_SERIES:
            raise UnfitError(TOO_WIDE)

    def likely_lengths(self) -> tuple[int, int]:
        """Of the series along y and along x."""
        return self._likely_length(0), self._likely_length(1)

    def likely_terms(self) -> list[int]:
        """For each order. Term n of exp(icst) is about (ec/4n)^n, and α^m needs m + 1 terms."""
        ratio, scale = self._series.alpha * self._series.beta, math.e * self._bandwidth / 4
        return [
            _first_below(scale, self._pair.allowed / ratio**order) + order
            for order in range(self._series.orders)
        ]

    def factorise(self) -> list[Factors]:
        """For each order of the path's series."""
        allowed = self._pair.allowed * abs(next(self._values(_ENDS, _ENDS))).min()
        lengths = [self._series_length(axis, _LAST_COEFFICIENT * allowed) for axis in (0, 1)]
        samples = self._values(*map(_extreme_points, lengths))

        def find_factors() -> list[Factors]:
            orders = [
                _truncated_svd(s, _TRUNCATION * allowed / self._series.orders) for s in samples
            ]
            self._verify(orders, lengths)
            return orders

        orders = call_fork_safe(find_factors, is_long=math.prod(lengths) > _QUICK_SVD)
        gain = self._pair.gain / self._amplitude_at_middle
        for order, factors in enumerate(orders):
            factors.y[...] *= gain / self._series.beta**order
        return orders

    def _likely_length(self, axis: int) -> int:
        """Enough for its fastest oscillation, and for the square root's branch point at r = 0."""
        span, other, square = self._pair.spans[axis], self._middles[1 - axis], self._pair.nearest**2
        part = min(span / 2, square + other / 4)  # about where it oscillates fastest
        near, far = math.sqrt(square + part), math.sqrt(square + part + other)
        rate = other / (2 * near * far * (near + far)) * math.sqrt(part * (span - part))
        error = _LAST_COEFFICIENT * self._pair.allowed
        # The n at which the Bessel function J_n(rate) falls to that, for a low and a high rate.
        oscillation = min(
            _first_below(math.e * rate / 2, error),
            rate - math.log(error) * (rate ** (1 / 3) / 3 + 1),
        )
        decay = 2 * math.asinh(math.sqrt(square / span)) if span else math.inf
        strength = max(other / (square + other), rate / 4, error)
        branch = math.log(min(strength, 1) / error) / decay
        return max(round(math.hypot(oscillation, branch)), 2)

    def _verify(self, orders: list[Factors], lengths: list[int]) -> None:
        """Halfway between the samples, where interpolation is at its worst."""
        points = [chebpts1(length) for length in lengths]
        at_y, at_x = (chebvander(between, len(between) - 1) for between in points)
        left = _WHOLE_ERROR * self._pair.allowed * abs(next(self._values(*points)))
        for (y, x), exact in zip(orders, self._values(*points), strict=True):
            left -= abs(at_y @ y.T @ (x @ at_x.T) - exact)
        if not left.min() >= 0:
            raise UnfitError("rounding in its factors would exceed tol")

    def _series_length(self, axis: int, least: float) -> int:
        """From the two edges along that axis, where the residual changes fastest."""
        count = int(1.25 * self._likely_length(axis)) + 16
        while count < 3 * LONGEST_SERIES:
            points = _extreme_points(count)
            orders = self._values(_ENDS, points) if axis else self._values(points, _ENDS)
            edges = np.concatenate([values if axis else values.T for values in orders])
            sizes = abs(_coefficients(edges)).max(axis=0)
            length = max(int(np.flatnonzero(sizes > least)[-1]) + 1, 2)
            if length <= min(0.9 * count, LONGEST_SERIES):
                return length
            count *= 2
        raise UnfitError(TOO_WIDE)

    def _values(self, along_y: Nodes, along_x: Nodes) -> Iterator[Values]:
        """(y, x) for each order. Each is at the largest β, so that their errors compare."""
        (v0, u0), series = self._middles, self._series
        v, u = v0 * (1 + along_y[:, None]), u0 * (1 + along_x)
        r = self._distance(v + u)
        # The tables measure their phases from v = 0 and u = 0.
        phase = self._mixed_phase(v, u, v0, u0) - self._corner_phase
        over_y = self._amplitude_at_middle / self._amplitude(self._distance(v + u0))
        over_x = 1 / self._amplitude(self._distance(v0 + u))
        values = np.exp(1j * phase) * (self._amplitude(r) * over_y * over_x)
        yield values
        alpha = ((v + u) / (r + self._pair.nearest) - series.pivot) / (r + series.delay)
        for _ in range(1, series.orders):
            values = values * (alpha * series.beta)
            yield values

    def _distance(self, parts: Any) -> Any:
        return np.sqrt(self._pair.nearest**2 + parts)

    def _mixed_phase(self, v: Any, u: Any, v0: float, u0: float) -> Any:
        """r(v, u) - r(v, u0) - r(v0, u) + r(v0, u0), with nothing left to cancel."""
        both, of_v, of_u, neither = map(self._distance, (v + u, v + u0, v0 + u, v0 + u0))
        inverses = 1 / (of_v + both) + 1 / (neither + of_u)
        return (v0 - v) * (u - u0) * inverses / ((both + of_u) * (of_v + neither))

    def _amplitude(self, r: Any) -> Any:
        return self._kernel.amplitude(r, self._series.delay)


def _first_below(scale: float, error: float) -> int:
    """The least n above `scale` for which (scale/n)^n is within the error."""
    return next(n for n in itertools.count(int(scale) + 1) if (scale / n) ** n <= error)


def _extreme_points(count: int) -> Nodes:
    return np.cos(np.linspace(0, np.pi, count))


def _coefficients(values: Values) -> Values:
    """Of the Chebyshev series through the extreme points, along the last axis."""
    count = values.shape[-1]
    mirrored = np.concatenate([values, values[..., -2:0:-1]], axis=-1)
    coefficients: Values = np.fft.fft(mirrored)[..., :count] / (count - 1)
    coefficients[..., [0, -1]] /= 2
    return coefficients


def _truncated_svd(values: Values, bound: float) -> Factors:
    left, weights, right = np.linalg.svd(values, full_matrices=False)
    peaks = weights * abs(left).max(axis=0) * abs(right).max(axis=1)
    terms = np.count_nonzero(np.cumsum(peaks[::-1]) > bound)
    return Factors(_coefficients((left * weights).T[:terms]), _coefficients(right[:terms]))
