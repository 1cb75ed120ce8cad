"""A source or screen in one form, whether it was given as a Plane or as free points."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._frontend import arguments
from .._frontend.array import as_view
from .._ops import elementwise
from .._runtime.cpu import HOST
from .._runtime.device import Device
from .._runtime.view import Shape, View
from .geometry import Box, Plane, box_around


class PointSet(NamedTuple):
    shape: Shape
    data: View  # free points, or a plane's x followed by its y
    plane: Plane | None
    box: Box

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def axis(self, column: int) -> NDArray[np.float64]:
        """A plane's x or y."""
        assert self.plane is not None
        return self.plane.y if column else self.plane.x

    def coordinates(self, device: Device) -> tuple[View, View, View | None]:
        """Each has the set's shape. A plane's axes are repeated by strides, not in memory."""
        data = elementwise.on_device(self.data, device)
        if self.plane is None:
            return data.select(..., 0), data.select(..., 1), data.select(..., 2)
        (step,), columns = data.strides, self.shape[1]
        x = data.as_strided(self.shape, (0, step))
        return x, data.as_strided(self.shape, (step, 0), columns * step), None


def point_set(value: object, name: str) -> PointSet:
    if isinstance(value, Plane):
        return PointSet(value.shape, HOST.borrow(value._x_then_y), value, value._box)

    points = as_view(value, f"{name}, if not a Plane,")
    arguments.require_real(points.dtype, name)
    if points.shape == (3, 1):
        points = points.reshaped((3,))
    if points.shape[-1:] != (3,):
        hint = "; np.moveaxis(points, 0, -1) gives that" if points.shape[:1] == (3,) else ""
        raise ValueError(
            f"{name} must be a Plane or points of shape (..., 3), not {points.shape}{hint}"
        )
    require_finite(points, name)
    ranges = [elementwise.extrema(points.select(..., axis)) for axis in range(3)]
    return PointSet(points.shape[:-1], points, None, box_around(ranges))


def first_non_finite(view: View) -> tuple[int, ...]:
    finite = np.isfinite(elementwise.as_numpy(view))
    return tuple(map(int, np.unravel_index(np.argmin(finite), view.shape)))


def require_finite(view: View, name: str) -> tuple[float, float]:
    """Returns the extrema."""
    low, high = elementwise.extrema(view)
    if not math.isfinite(low) or not math.isfinite(high):
        raise ValueError(f"{name} must be finite, but is not at {list(first_non_finite(view))}")
    return low, high
