"""Splits the amplitude 1/(r + path) into factors of r alone and of the path alone.

About any r0 and p0, with α = (r - r0)/(r + p0) and β = (path - p0)/(path + r0),

    1/(r + path) = 1/(r + p0) · (r0 + p0)/(r0 + path) · (1 + αβ + (αβ)² + ...)

Both α and β are usually small, so a lens needs two or three orders.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

from ... import _core
from ..._runtime.view import View
from ..problem import Problem, UnfitError

MOST_ORDERS = 24
_SERIES_BUDGET = 1 / 8  # of the error allowed
_LEAST_LEFT = 1e-2  # the fraction of the distance that a negative path must leave


class Distances(Protocol):
    """Between a source and a screen. Lengths are multiplied by the wavenumber k."""

    @property
    def nearest(self) -> float: ...
    @property
    def depth(self) -> float: ...  # the largest r - nearest
    @property
    def k(self) -> float: ...
    @property
    def allowed(self) -> float: ...  # the relative error


class PathSeries(NamedTuple):
    """Lengths are multiplied by the wavenumber."""

    orders: int
    delay: float  # p0
    pivot: float  # r0 - nearest
    alpha: float  # the largest |α|
    beta: float  # and |β|


def path_series(problem: Problem, pair: Distances) -> PathSeries:
    low, width = pair.k * problem.path.low, pair.k * (problem.path.high - problem.path.low)
    least = pair.nearest + low
    if least < _LEAST_LEFT * pair.nearest:
        raise UnfitError("path takes away nearly all of the distance between the planes, or more")
    pivot = rise = 0.0  # r0 and p0, above their least values
    # Iterate toward the r0 and p0 at which |α|, and |β|, are equal at both ends of their ranges.
    for _ in range(8):
        pivot = pair.depth / (2 + pair.depth / (least + rise))
        rise = width / (2 + width / (least + pivot))
    alpha = max(pivot / (least + rise), (pair.depth - pivot) / (least + rise + pair.depth))
    beta = max(rise / (least + pivot), (width - rise) / (least + pivot + width))
    for orders in range(1, MOST_ORDERS + 1):
        if (alpha * beta) ** orders <= _SERIES_BUDGET * pair.allowed:
            return PathSeries(orders, low + rise, pivot, alpha, beta)
    raise UnfitError("path and the distance both vary too much beside the distance itself")


def source_factors(
    problem: Problem, pair: Distances, series: PathSeries
) -> tuple[View | None, View | None]:
    """exp(ik path) (r0 + p0)/(r0 + path), and β. Either is None where it is not needed."""
    if (path := problem.path.lengths) is None:
        return None, None
    weight = problem.device.empty(path.shape, problem.dtype)
    beta = problem.device.empty(path.shape, problem.dtype) if series.orders > 1 else None
    centre = series.delay / pair.k, (pair.nearest + series.pivot + series.delay) / pair.k
    problem.device.launch(_core.path_weights, (weight, path, beta), problem.wavelength, *centre)
    return weight, beta
