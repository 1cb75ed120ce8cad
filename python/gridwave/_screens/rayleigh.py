"""The parts of the Rayleigh-Sommerfeld kernel that belong to one end of a pair.

The source is flat, so n·(t - s) is just the target's height above it. What is left depends on r
alone, and every method can sum it.
"""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._ops import elementwise
from .._runtime.cpu import HOST
from .._runtime.device import Device
from .._runtime.progress import Progress
from .._runtime.view import COMPLEX128, FLOAT64, View
from .cells import Axis
from .geometry import Plane, dot
from .methods.path_series import phases_of
from .placement import contact_distance
from .problem import Problem, Sum


def emitting_plane(problem: Problem) -> Plane:
    plane = problem.source.plane
    if plane is None:
        raise TypeError(
            "source must be a Plane, which gives each sample an area and a normal; "
            "accumulate_screen takes free points"
        )
    if min(plane.shape) < 2:
        raise ValueError(
            "source must have two or more samples along each axis, to give each an area, "
            f"but its shape is {plane.shape}"
        )
    return plane


def source_weights(problem: Problem, y: Axis, x: Axis, path: View | None) -> View:
    """exp(ik path) dA k²/(2π); a sum brings one more k."""
    device, k = problem.device, math.tau / problem.wavelength
    heights, widths = (k * axis.widths() + 0j for axis in (y, x))
    weights = device.empty(problem.source.shape, COMPLEX128)
    elementwise.multiply(weights, _sent(heights[:, None] / math.tau, device), _sent(widths, device))
    if path:
        elementwise.multiply(weights, weights, phases_of(path, problem.wavelength))
    return weights


def screen_heights(problem: Problem) -> tuple[View, float]:
    """Above the source, and the least of them."""
    source, screen, device = problem.source.box, problem.screen, problem.device
    normal, heights = source.direction(2), device.empty(screen.shape, COMPLEX128)
    if screen.plane:
        lead = dot(normal, tuple(map(operator.sub, screen.box.origin, source.origin)))
        along_x = lead + dot(normal, screen.box.direction(0)) * screen.plane.x
        along_y = dot(normal, screen.box.direction(1)) * screen.plane.y[:, None]
        elementwise.multiply_add(heights, _sent(along_x, device), 1.0, _sent(along_y, device))
    else:
        apart, origin = device.empty((*screen.shape, 3), FLOAT64), np.array(source.origin, float)
        elementwise.multiply_add(
            apart, _sent(origin, device), -1.0, elementwise.on_device(screen.data, device)
        )
        for axis, part in enumerate(normal):
            elementwise.multiply_add(
                heights, apart.select(..., axis), part, heights if axis else None
            )

    least = elementwise.extrema(heights)[0] if heights.size else math.inf
    if least <= contact_distance(source, screen.box):
        lowest = np.argmin(elementwise.as_numpy(heights.real))
        index = [int(i) for i in np.unravel_index(lowest, screen.shape)]
        raise ValueError(
            f"screen point {index} is not in front of the source, where its normal points; "
            "ScreenPlan.adjoint goes back from a screen to its source, but is an inverse only if "
            "the screen catches the whole beam and both planes are too finely sampled for a "
            "false image, which lies wavelength * distance / pitch aside"
        )
    return heights, least


def _sent(array: NDArray[Any], device: Device) -> View:
    return elementwise.on_device(HOST.borrow(array), device)


class WeightedSum:
    def __init__(self, waves: Sum, at_source: View, at_screen: View) -> None:
        self._waves = waves
        self._weights = [view.reshaped((view.size,)) for view in (at_source, at_screen)]

    def __call__(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        before, after = self._weights[:: -1 if transposed else 1]
        weighted = fields.device.empty(fields.shape, COMPLEX128)
        elementwise.multiply(weighted, fields, before)
        out = self._waves(weighted, progress, transposed=transposed)
        elementwise.multiply(out, out, after)
        return out
