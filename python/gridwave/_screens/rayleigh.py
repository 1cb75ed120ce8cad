"""The Rayleigh-Sommerfeld integral, as a sum of waves with weights at its two ends.

The source is flat, so n·(t - s) is just the target's height above it. Area and path belong to the
source alone. What is left depends only on r, and every method can sum it.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .. import _core
from .._ops import elementwise
from .._runtime.progress import Progress
from .._runtime.view import COMPLEX128, FLOAT64, View
from .cells import sorted_axes
from .costs import Usage
from .geometry import Plane, dot
from .methods import choice
from .placement import contact_distance
from .points import spread_axes
from .problem import Path, Problem


class RayleighSum:
    """Chooses and prepares a method, and weights its sum. A `side` of -1 reverses the normal."""

    def __init__(self, problem: Problem, method: str, usage: Usage, side: int = 1) -> None:
        # Device work is put off until the method has added its arrays to the problem's uploads.
        make_weights = plane_weights(problem, rayleigh_gain(problem))
        make_heights, self.lowest = screen_heights(problem, side)
        self.name, self.method = choice.prepared(problem._replace(path=Path()), method, usage)
        heights = elementwise.as_type(make_heights(), problem.device, problem.dtype)
        self._weights = [view.reshaped((view.size,)) for view in (make_weights(), heights)]

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        before, after = self._weights[:: -1 if transposed else 1]
        weighted = fields.device.empty(fields.shape, fields.dtype)
        elementwise.multiply(weighted, fields, before)
        out = self.method.sum(weighted, progress, transposed=transposed)
        elementwise.multiply(out, out, after)
        return out


def emitting_plane(problem: Problem) -> Plane:
    plane = problem.source.plane
    if plane is None:
        raise TypeError(
            "source must be a Plane, which gives each sample an area and a normal, as a Surface "
            "does to any points; "
            "accumulate_screen takes free points and a Volume"
        )
    if min(plane.shape) < 2:
        raise ValueError(
            "source must have two or more samples along each axis, to give each an area, "
            f"but its shape is {plane.shape}"
        )
    return plane


def rayleigh_gain(problem: Problem) -> float:
    """For each unit of area and of height. It is not k³/(2π): a method gives k times its sum."""
    return math.tau / problem.wavelength**2


def path_phases(problem: Problem) -> View | None:
    """exp(ik path), as one number or one for each source."""
    device, path = problem.device, problem.path.lengths
    if not path:
        return None
    phases = device.empty(path.shape, problem.dtype)
    # At an infinite distance, path_weights gives just the phase.
    device.launch(_core.path_weights, (phases, path, None), problem.wavelength, 0, math.inf)
    return phases


def plane_weights(problem: Problem, gain: complex) -> Callable[[], View]:
    """Makes gain dA exp(ik path), for each sample of the source."""
    y, x = sorted_axes(emitting_plane(problem))
    dy, dx = map(problem.uploads.add, (gain * y.widths()[:, None] + 0j, x.widths() + 0j))

    def make() -> View:
        weights = problem.device.empty(problem.source.shape, problem.dtype)
        elementwise.multiply(weights, dy(), dx())
        if phases := path_phases(problem):
            elementwise.multiply(weights, weights, phases)
        return weights

    return make


def screen_heights(problem: Problem, side: int = 1) -> tuple[Callable[[], View], float]:
    """Makes the height of each screen point above the source; and the least, which is positive."""
    normal = [side * part for part in problem.source.box.direction(2)]
    return (_grid_heights if problem.screen.grid else _point_heights)(problem, normal)


def _grid_heights(problem: Problem, normal: list[float]) -> tuple[Callable[[], View], float]:
    source, (shape, screen, grid, _) = problem.source.box, problem.screen
    assert grid is not None
    parts = [dot(normal, screen.direction(n)) * axis for n, axis in enumerate(grid._axes)]
    parts[0] += dot(normal, tuple(map(operator.sub, screen.origin, source.origin)))
    least = float(sum(part.min(initial=math.inf) for part in parts))
    if least <= contact_distance(source, screen):
        _refuse_point(tuple(part.argmin() for part in reversed(parts)))
    uploads = [problem.uploads.add(part) for part in parts]

    def make() -> View:
        heights = problem.device.empty(shape, COMPLEX128)
        along_x, *others = spread_axes([upload() for upload in uploads])
        for number, other in enumerate(others):
            elementwise.multiply_add(heights, heights if number else along_x, 1.0, other)
        return heights

    return make, least


def _point_heights(problem: Problem, normal: list[float]) -> tuple[Callable[[], View], float]:
    """Their least height has to be found on the device."""
    source, device = problem.source.box, problem.device
    shape, screen, _, (points,) = problem.screen
    (origin,) = problem.uploads.send(np.array(source.origin, float))
    apart, heights = device.empty((*shape, 3), FLOAT64), device.empty(shape, COMPLEX128)
    elementwise.multiply_add(apart, origin, -1.0, points())
    for axis, part in enumerate(normal):
        elementwise.multiply_add(heights, apart.select(..., axis), part, heights if axis else None)
    least = elementwise.extrema(heights)[0] if heights.size else math.inf
    if least <= contact_distance(source, screen):
        _refuse_point(np.unravel_index(np.argmin(elementwise.as_numpy(heights.real)), shape))
    return lambda: heights, least


def _refuse_point(index: tuple[Any, ...]) -> NoReturn:
    raise ValueError(
        f"screen point {list(map(int, index))} is not in front of the source, where its normal "
        "points; band_limited=True reaches a screen that is on the source or behind it"
    )
