"""Planes, volumes, directions and lenses."""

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
    """The bounding box of a set of points, which lie at `origin + rotation @ coordinates`."""

    origin: Vector
    rotation: Matrix
    middle: Vector  # of the coordinates
    half_widths: Vector
    tilts: tuple[float, float]  # of which the rotation is made

    def direction(self, axis: int) -> Vector:
        """The unit vector along which that coordinate grows."""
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


def _locked_axes(
    axes: dict[str, ArrayLike],
) -> tuple[list[NDArray[np.float64]], list[tuple[float, float]]]:
    """Copies and their ranges. Their owners are locked, so that views cannot be unlocked."""
    copies = [np.array(arguments.vector(axis, name)) for name, axis in axes.items()]
    for axis in copies:
        axis.flags.writeable = False
    return copies, [(float(a.min()), float(a.max())) if a.size else (0.0, 0.0) for a in copies]


class Grid(Immutable):
    """Samples along two or three axes at right angles: what a Plane and a Volume have in common."""

    def _place(self, axes: dict[str, ArrayLike], origin: ArrayLike, *tilts: float) -> None:
        self._axes, ranges = _locked_axes(axes)
        position = arguments.vector(origin, "origin").tolist()
        if len(position) != 3:
            raise ValueError(f"origin must have 3 coordinates, not {len(position)}")
        tilt_x, tilt_y = map(arguments.number, tilts, ("tilt_x", "tilt_y"))
        self._box = box_around([*ranges, (0.0, 0.0)][:3], vector_of(position), (tilt_x, tilt_y))

    @property
    def x(self) -> NDArray[np.float64]:
        """The coordinates of the columns, read-only."""
        return self._axes[0][:]

    @property
    def y(self) -> NDArray[np.float64]:
        """The coordinates of the rows, read-only."""
        return self._axes[1][:]

    @property
    def origin(self) -> Vector:
        """Where the coordinates are all zero, in space."""
        return self._box.origin

    @property
    def tilt_x(self) -> float:
        """The turn about the x axis, in radians."""
        return self._box.tilts[0]

    @property
    def tilt_y(self) -> float:
        """The turn about the y axis, in radians."""
        return self._box.tilts[1]

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(map(len, reversed(self._axes)))

    def _points(self) -> NDArray[np.float64]:
        directions = np.transpose(self._box.rotation)
        local = (
            axis.reshape(-1, *[1] * (number + 1)) * directions[number]
            for number, axis in enumerate(self._axes)
        )
        return np.asarray(sum(local) + np.array(self.origin))

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(shape={self._shape}, origin={self.origin}, "
            f"tilt_x={self.tilt_x}, tilt_y={self.tilt_y})"
        )


class Plane(Grid):
    """A grid of samples on a plane in space, which cannot be changed once it is made.

    Sample ``[j, i]`` lies at ``origin + Rx(tilt_x) Ry(tilt_y) (x[i], y[j], 0)``. The normal is
    (0, 0, 1), turned the same way.

    Parameters
    ----------
    x, y : array_like
        The samples' coordinates, measured along the plane. They need not be evenly spaced.
    origin : array_like of 3 floats, default (0, 0, 0)
        Where x = y = 0 lies in space.
    tilt_x : float, default 0.0
        A right-handed turn about the x axis, in radians: a positive one moves the +y edge toward
        +z.
    tilt_y : float, default 0.0
        The same about the y axis, made first: a positive one moves the +x edge toward -z.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> screen = gw.Plane(np.linspace(-1e-3, 1e-3, 5), [0, 1e-3], origin=(0, 0, 0.2), tilt_y=0.1)
    >>> screen.shape
    (2, 5)
    """

    __module__ = "gridwave"
    _ARGUMENTS = "x", "y", "origin", "tilt_x", "tilt_y"

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        origin: ArrayLike = (0, 0, 0),
        tilt_x: float = 0.0,
        tilt_y: float = 0.0,
    ) -> None:
        self._place({"x": x, "y": y}, origin, tilt_x, tilt_y)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of a field on this plane: ``(len(y), len(x))``."""
        return len(self.y), len(self.x)

    def points(self) -> NDArray[np.float64]:
        """The position in space of every sample.

        Returns
        -------
        ndarray
            Of shape ``(len(y), len(x), 3)``.

        Examples
        --------
        >>> import numpy as np
        >>> import gridwave as gw
        >>> plane = gw.Plane([0, 2], [1], origin=(0, 0, 5), tilt_y=np.radians(30))
        >>> plane.points().round(3).tolist()
        [[[0.0, 1.0, 5.0], [1.732, 1.0, 4.0]]]
        """
        return self._points()


class Volume(Grid):
    """A `Plane` moved along its normal by each `z`, which cannot be changed once it is made.

    Sample ``[l, j, i]`` lies at ``origin + Rx(tilt_x) Ry(tilt_y) (x[i], y[j], z[l])``. It is a
    screen for `propagate`, and a screen or a source for `accumulate_screen`.

    Parameters
    ----------
    x, y, z : array_like
        The samples' coordinates, along the planes and along their normal. They need not be evenly
        spaced. ``Volume(x, [0], z)`` is an x-z slice.
    origin : array_like of 3 floats, default (0, 0, 0)
        Where x = y = z = 0 lies in space.
    tilt_x, tilt_y : float, default 0.0
        As for a `Plane`.

    See Also
    --------
    gridwave.plot.field : Draws a field's three central cuts.

    Examples
    --------
    Diffraction puts a weak lens's brightest point before its focal length, here by 4 mm:

    >>> import numpy as np
    >>> import gridwave as gw
    >>> x = np.linspace(-0.6e-3, 0.6e-3, 61)
    >>> lens, beam = gw.Plane(x, x), np.exp(-(x**2 + x[:, None] ** 2) / 0.2e-3**2)
    >>> focus = gw.Volume(x[25:36], x[25:36], np.linspace(-8e-3, 8e-3, 9), origin=(0, 0, 0.056))
    >>> u = gw.propagate(beam, lens, focus, 633e-9, path=gw.lens_path(lens, 0.056))
    >>> u.shape
    (9, 11, 11)
    >>> print(f"{focus.z[abs(u[:, 5, 5]).argmax()]:.3f}")
    -0.004
    """

    __module__ = "gridwave"
    _ARGUMENTS = "x", "y", "z", "origin", "tilt_x", "tilt_y"

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        z: ArrayLike,
        *,
        origin: ArrayLike = (0, 0, 0),
        tilt_x: float = 0.0,
        tilt_y: float = 0.0,
    ) -> None:
        self._place({"x": x, "y": y, "z": z}, origin, tilt_x, tilt_y)

    @property
    def z(self) -> NDArray[np.float64]:
        """The coordinates of the planes along their normal, read-only."""
        return self._axes[2][:]

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of a field in this volume: ``(len(z), len(y), len(x))``."""
        return len(self.z), len(self.y), len(self.x)

    def points(self) -> NDArray[np.float64]:
        """The position in space of every sample.

        Returns
        -------
        ndarray
            Of shape ``(len(z), len(y), len(x), 3)``.

        Examples
        --------
        >>> import gridwave as gw
        >>> gw.Volume([1], [2], [0, 3], origin=(0, 0, 5)).points().tolist()
        [[[[1.0, 2.0, 5.0]]], [[[1.0, 2.0, 8.0]]]]
        """
        return self._points()


class Directions(Immutable):
    """A screen at infinity, for `propagate`: a grid of directions, which cannot be changed.

    The result is the far field F. At a great distance R from the source plane's origin, the field
    is F exp(ikR)/R, so ``abs(F)**2`` is the power per steradian. With sz = √(1 - sx² - sy²)::

        F = sz/(i wavelength) Σ field exp(ik path) dA exp(-ik(sx x + sy y))

    F is 0 where sz is not real. With ``band_limited=True`` it is 0 too beyond the band, where a
    sine is over wavelength/(2 pitch); otherwise the pattern repeats there.

    Parameters
    ----------
    sx, sy : array_like
        Direction sines along the source `Plane`'s own x and y. They need not be evenly spaced.

    Examples
    --------
    A slit that is 100 wavelengths wide has its first dark fringe at a sine of 0.01:

    >>> import numpy as np
    >>> import gridwave as gw
    >>> x = np.arange(50) * 1e-6
    >>> far = gw.propagate(np.ones((50, 50)), gw.Plane(x, x), gw.Directions([0, 0.01], [0]), 500e-9)
    >>> abs(far).round(9).tolist()
    [[0.005, 0.0]]
    """

    __module__ = "gridwave"
    _ARGUMENTS = "sx", "sy"

    def __init__(self, sx: ArrayLike, sy: ArrayLike) -> None:
        self._axes, self._ranges = _locked_axes({"sx": sx, "sy": sy})

    @property
    def sx(self) -> NDArray[np.float64]:
        """The direction sines of the columns, read-only."""
        return self._axes[0][:]

    @property
    def sy(self) -> NDArray[np.float64]:
        """The direction sines of the rows, read-only."""
        return self._axes[1][:]

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of a far field in these directions: ``(len(sy), len(sx))``."""
        return len(self._axes[1]), len(self._axes[0])

    def __repr__(self) -> str:
        return f"Directions(shape={self.shape})"


def lens_path(plane: Plane, focal_length: float) -> NDArray[np.float64]:
    """The path that a thin lens adds at each sample of a plane: f - sign(f) √(f² + x² + y²).

    Parameters
    ----------
    plane : Plane
        The lens lies in it, with its centre at x = y = 0.
    focal_length : float
        f, in the unit of the coordinates. A positive one converges.

    Returns
    -------
    ndarray
        Of the plane's shape, to be given as `path` to `propagate` or `accumulate_screen`.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.lens_path(gw.Plane([3.0, 7.5], [0]), 4.0).tolist()
    [[-1.0, -4.5]]
    """
    if not isinstance(plane, Plane):
        raise TypeError(f"plane must be a Plane, not {type(plane).__name__}")
    f = arguments.number(focal_length, "focal_length")
    if f == 0:
        raise ValueError("focal_length cannot be zero")
    square = plane.x**2 + plane.y[:, None] ** 2
    return np.asarray(-square / (f + np.copysign(np.sqrt(f * f + square), f)))  # no cancellation
