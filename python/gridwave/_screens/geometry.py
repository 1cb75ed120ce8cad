"""Planes and lenses."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._frontend import arguments
from .._frontend.pickling import Immutable
from .._runtime.structs import Matrix, Vector


def vector_of(values: Iterable[float]) -> Vector:
    x, y, z = values
    return x, y, z


def dot(a: Iterable[float], b: Iterable[float]) -> float:
    (x, y, z), (u, v, w) = a, b
    return x * u + y * v + z * w


class Box(NamedTuple):
    """Holds a set of points, which lie at `origin + rotation @ coordinates`."""

    origin: Vector
    rotation: Matrix
    middle: Vector  # of the coordinates
    half_widths: Vector
    tilts: tuple[float, float]  # of which the rotation is made

    def direction(self, axis: int) -> Vector:
        """In which that coordinate grows."""
        return vector_of(row[axis] for row in self.rotation)


def box_around(
    ranges: list[tuple[float, float]],
    origin: Vector = (0, 0, 0),
    tilts: tuple[float, float] = (0, 0),
) -> Box:
    middle = vector_of(low / 2 + high / 2 for low, high in ranges)
    half_widths = vector_of(high / 2 - low / 2 for low, high in ranges)
    return Box(origin, rotation_by(*tilts), middle, half_widths, tilts)


def rotation_by(tilt_x: Any, tilt_y: Any, functions: Any = math) -> Matrix:
    """Rx(tilt_x) Ry(tilt_y), right-handed."""
    cos_x, sin_x = functions.cos(tilt_x), functions.sin(tilt_x)
    cos_y, sin_y = functions.cos(tilt_y), functions.sin(tilt_y)
    return (
        (cos_y, 0.0, sin_y),
        (sin_x * sin_y, cos_x, -sin_x * cos_y),
        (-cos_x * sin_y, sin_x, cos_x * cos_y),
    )


class Plane(Immutable):
    """A grid of samples on a plane in space. It cannot be changed once made.

    Sample `[j, i]` lies at `origin + Rx(tilt_x) Ry(tilt_y) (x[i], y[j], 0)`. `x` and `y` are
    measured along the plane and need not be evenly spaced. Tilts are right-handed, in radians:
    positive `tilt_y` moves the +x edge toward -z, and positive `tilt_x` the +y edge toward +z.
    """

    __module__ = "gridwave"

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        origin: ArrayLike = (0, 0, 0),
        tilt_x: float = 0.0,
        tilt_y: float = 0.0,
    ) -> None:
        axes = arguments.vector(x, "x"), arguments.vector(y, "y")
        position = arguments.vector(origin, "origin").tolist()
        if len(position) != 3:
            raise ValueError(f"origin must have 3 coordinates, not {len(position)}")
        tilts = arguments.number(tilt_x, "tilt_x"), arguments.number(tilt_y, "tilt_y")
        self._shape = len(axes[1]), len(axes[0])
        self._x_then_y = np.concatenate(axes)  # one array, so that it takes one transfer
        self._x_then_y.flags.writeable = False
        ranges = [(float(a.min()), float(a.max())) if a.size else (0.0, 0.0) for a in axes]
        self._box = box_around([*ranges, (0.0, 0.0)], vector_of(position), tilts)

    @property
    def x(self) -> NDArray[np.float64]:
        return self._x_then_y[: self._shape[1]]

    @property
    def y(self) -> NDArray[np.float64]:
        return self._x_then_y[self._shape[1] :]

    @property
    def origin(self) -> Vector:
        return self._box.origin

    @property
    def tilt_x(self) -> float:
        return self._box.tilts[0]

    @property
    def tilt_y(self) -> float:
        return self._box.tilts[1]

    @property
    def shape(self) -> tuple[int, int]:
        """(len(y), len(x)), the shape of a field on this plane."""
        return self._shape

    def points(self) -> NDArray[np.float64]:
        """The position of every sample, with shape (len(y), len(x), 3)."""
        along_x, along_y, _ = np.transpose(self._box.rotation)
        local = self.x[:, None] * along_x + self.y[:, None, None] * along_y
        return np.asarray(local + self.origin)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("x", "y", "origin", "tilt_x", "tilt_y")}

    def __repr__(self) -> str:
        return (
            f"Plane(shape={self.shape}, origin={self.origin}, "
            f"tilt_x={self.tilt_x}, tilt_y={self.tilt_y})"
        )


def lens_path(plane: Plane, focal_length: float) -> NDArray[np.float64]:
    """The path that a thin lens on `plane` adds: f - sign(f) sqrt(f² + x² + y²).

    A positive focal length converges.
    """
    if not isinstance(plane, Plane):
        raise TypeError(f"plane must be a Plane, not {type(plane).__name__}")
    f = arguments.number(focal_length, "focal_length")
    if f == 0:
        raise ValueError("focal_length cannot be zero")
    square = plane.x**2 + plane.y[:, None] ** 2
    return np.asarray(-square / (f + np.copysign(np.sqrt(f * f + square), f)))  # no cancellation
