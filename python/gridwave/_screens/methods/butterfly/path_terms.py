"""A path that varies over the grid, as a few sums that each have one path at all the nodes.

Nodes stand for many samples, so they cannot carry each one's 1/(r + path). In path_series.py that
amplitude depends on the path through 1/(1 - αβ), which is interpolated here at Chebyshev's values
of β. Each value is a path, and its Lagrange polynomial is a factor at the source.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...._ops import elementwise
from ...._runtime.device import Device
from ...._runtime.progress import Progress
from ...._runtime.view import View
from ...problem import Problem
from ..path_series import Distances, PathSeries, source_factors


class PathTerms:
    def __init__(self, problem: Problem, distances: Distances, series: PathSeries) -> None:
        self._problem, self._distances, self._series = problem, distances, series
        self._cosines = np.cos(math.pi * (np.arange(series.orders) + 0.5) / series.orders)
        self._betas = series.beta * self._cosines
        reach = distances.nearest + series.pivot + series.delay
        paths = (series.delay + reach * self._betas / (1 - self._betas)) / distances.k
        self._paths, self._negatives = map(problem.uploads.add, (paths, -self._cosines))

    def sum(
        self, sum_term: Callable[[View, View, Progress], View], device: Device, progress: Progress
    ) -> View:
        """`sum_term` takes the factors at the source, and the path at the nodes."""
        problem, series = self._problem._replace(device=device), self._series
        weight, beta = source_factors(problem, self._distances, series)
        assert weight is not None
        gains, total = device.empty(weight.shape, weight.dtype), None
        for term, its_progress in progress.over(range(series.orders)):
            others = np.delete(np.arange(series.orders), term).tolist()
            spacings = math.prod(self._cosines[term] - self._cosines[others])
            elementwise.multiply_add(
                gains, weight, self._distances.k / (1 - self._betas[term]) / spacings
            )
            for other in others:
                assert beta is not None
                factor = device.empty(weight.shape, weight.dtype)
                elementwise.multiply_add(
                    factor, beta, 1 / series.beta, self._negatives().select(other)
                )
                elementwise.multiply(gains, gains, factor)
                del factor
            part = sum_term(gains.reshaped((gains.size,)), self._paths().select(term), its_progress)
            if total:
                elementwise.multiply_add(total, part, 1.0, total)
            total = total or part
            del part  # before the next one is made
        assert total is not None
        return total
