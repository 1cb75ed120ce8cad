"""A source or screen in one form, whether it was given as a Plane or as free points."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._frontend import arguments
from .._frontend.array import as_view
from .._ops import elementwise
from .._ops.uploads import Upload, UploadBatch
from .._runtime.view import FLOAT64, Shape, View
from .geometry import Box, Plane, box_around


class PointSet(NamedTuple):
    shape: Shape
    box: Box
    plane: Plane | None
    data: tuple[Upload, ...]  # on the device: a plane's x and y, or the (..., 3) free points

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def coordinates(self) -> tuple[View, View, View | None]:
        """Each has the set's shape. A plane has no z, and its axes are repeated by strides."""
        if self.plane:
            (x, y), shape, step = self.data, self.shape, FLOAT64.itemsize
            return x().as_strided(shape, (0, step)), y().as_strided(shape, (step, 0)), None
        points = self.data[0]()
        return points.select(..., 0), points.select(..., 1), points.select(..., 2)


def point_set(value: object, name: str, uploads: UploadBatch) -> PointSet:
    if isinstance(value, Plane):
        axes = uploads.add(value._x), uploads.add(value._y)
        return PointSet(value.shape, value._box, value, axes)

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
    sent = elementwise.on_device(points, uploads.device)
    return PointSet(points.shape[:-1], box_around(ranges), None, (lambda: sent,))


def first_non_finite(view: View) -> tuple[int, ...]:
    finite = np.isfinite(elementwise.as_numpy(view))
    return tuple(map(int, np.unravel_index(np.argmin(finite), view.shape)))


def require_finite(view: View, name: str) -> tuple[float, float]:
    """Returns its least and greatest values."""
    low, high = elementwise.extrema(view)
    if not math.isfinite(low) or not math.isfinite(high):
        raise ValueError(f"{name} must be finite, but is not at {list(first_non_finite(view))}")
    return low, high
