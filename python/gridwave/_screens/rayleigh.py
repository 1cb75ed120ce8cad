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
from .._frontend.printing import warn
from .._ops import elementwise
from .._runtime.progress import Progress
from .._runtime.view import COMPLEX128, FLOAT64, View
from .aliasing import FalseImageCheck, SamplingWarning, may_alias
from .cells import SortedAxis, find_poor_cells, first_illuminated, sorted_axis
from .costs import Usage, seconds
from .geometry import Plane, dot
from .methods import choice
from .placement import contact_distance
from .points import spread_axes
from .problem import Path, Problem

_LONG_SUM = 1.0  # seconds, beyond which a warning is worth a wait before the sum


class SurfaceIntegral:
    """Chooses and prepares a method, weights its sum, and checks the source's sampling."""

    def __init__(self, problem: Problem, method: str, usage: Usage) -> None:
        # Device work is put off until the method has added its arrays to the problem's uploads.
        plane = _emitting_plane(problem)
        y, x = sorted_axis(plane.y), sorted_axis(plane.x)
        dy, dx = (problem.uploads.add(side) for side in _cell_sides(problem, y, x))
        self._false_images = FalseImageCheck(problem, y, x) if may_alias(problem, y, x) else None
        make_heights, lowest = (_grid_heights if problem.screen.grid else _point_heights)(problem)
        self._poor_cells = find_poor_cells(problem, y, x, lowest)

        self.name, self.method = choice.prepared(problem._replace(path=Path()), method, usage)
        weights = _source_weights(problem, dy(), dx()), make_heights()
        self._weights = [view.reshaped((view.size,)) for view in weights]
        self._seconds_a_frame = 0.0
        if self._false_images or self._poor_cells:
            call = self.method.estimate(usage).call
            self._seconds_a_frame = seconds(call, problem.device) / usage.frames

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        before, after = self._weights[:: -1 if transposed else 1]
        weighted = fields.device.empty(fields.shape, COMPLEX128)
        elementwise.multiply(weighted, fields, before)
        out = self.method.sum(weighted, progress, transposed=transposed)
        elementwise.multiply(out, out, after)
        return out

    def check_sampling(self, fields: View) -> Callable[[], None] | None:
        """Reading the check waits for the GPU, so for a short sum that is left to the caller."""
        false_images = self._false_images
        steps = false_images and false_images.phase_steps(fields)

        def read() -> None:
            if cells := first_illuminated(self._poor_cells, fields):
                warn(SamplingWarning(cells.text))
            elif false_images and steps and (warning := false_images.warning(steps)):
                warn(warning)

        if fields.shape[0] * self._seconds_a_frame < _LONG_SUM:
            return read
        read()
        return None


def _emitting_plane(problem: Problem) -> Plane:
    plane = problem.source.plane
    if plane is None:
        raise TypeError(
            "source must be a Plane, which gives each sample an area and a normal; "
            "accumulate_screen takes free points and a Volume"
        )
    if min(plane.shape) < 2:
        raise ValueError(
            "source must have two or more samples along each axis, to give each an area, "
            f"but its shape is {plane.shape}"
        )
    return plane


def _cell_sides(problem: Problem, y: SortedAxis, x: SortedAxis) -> tuple[Any, Any]:
    """A column and a row whose product is dA k²/(2π). Not k³: a method gives k times its sum."""
    k = math.tau / problem.wavelength
    return (k * y.widths()[:, None] + 0j) / math.tau, k * x.widths() + 0j


def _source_weights(problem: Problem, dy: View, dx: View) -> View:
    device, path = problem.device, problem.path.lengths
    weights = device.empty(problem.source.shape, COMPLEX128)
    elementwise.multiply(weights, dy, dx)
    if path:  # at an infinite distance, path_weights gives just exp(ik path)
        phases = device.empty(path.shape, COMPLEX128)
        device.launch(_core.path_weights, (phases, path, None), problem.wavelength, 0, math.inf)
        elementwise.multiply(weights, weights, phases)
    return weights


def _grid_heights(problem: Problem) -> tuple[Callable[[], View], float]:
    """The height of each screen point above the source, and the least of them."""
    source, (shape, screen, grid, _) = problem.source.box, problem.screen
    assert grid is not None
    normal = source.direction(2)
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


def _point_heights(problem: Problem) -> tuple[Callable[[], View], float]:
    """The same for free points, whose least height has to be found on the device."""
    source, device = problem.source.box, problem.device
    shape, screen, _, (points,) = problem.screen
    (origin,) = problem.uploads.send(np.array(source.origin, float))
    apart, heights = device.empty((*shape, 3), FLOAT64), device.empty(shape, COMPLEX128)
    elementwise.multiply_add(apart, origin, -1.0, points())
    for axis, part in enumerate(source.direction(2)):
        elementwise.multiply_add(heights, apart.select(..., axis), part, heights if axis else None)
    least = elementwise.extrema(heights)[0] if heights.size else math.inf
    if least <= contact_distance(source, screen):
        _refuse_point(np.unravel_index(np.argmin(elementwise.as_numpy(heights.real)), shape))
    return lambda: heights, least


def _refuse_point(index: tuple[Any, ...]) -> NoReturn:
    raise ValueError(
        f"screen point {list(map(int, index))} is not in front of the source, where its normal "
        "points; ScreenPlan.adjoint goes back from a screen to its source, but is an inverse only "
        "if the screen catches the whole beam and both planes are too finely sampled for a false "
        "image, which lies wavelength * distance / pitch aside"
    )
