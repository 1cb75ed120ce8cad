"""The arguments of `field`, read without Matplotlib."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._frontend.arguments import numeric_array
from .._runtime.cpu import HOST
from .._runtime.extras import require_matplotlib
from .._screens.fields import SCREEN, Fields, by_name, on_side
from .._screens.geometry import Plane

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_FIELDS = 8


def _titled_frames(u: Fields, plane: Plane | None) -> list[tuple[str, NDArray[Any]]]:
    frames: list[tuple[str, NDArray[Any]]] = []
    for key, value in by_name(u).items():
        label = "u" if key is None else f"u[{key!r}]"
        array = numeric_array(value, label)
        if plane is not None:
            side = SCREEN._replace(name="plane")
            array = array.reshape(on_side(HOST.borrow(array), side, plane.shape, label).shape)
        if array.ndim < 2 or array.size == 0:
            raise ValueError(f"{label} must have rows and columns, not shape {array.shape}")
        if len(frames) + math.prod(array.shape[:-2]) > _MAX_FIELDS:
            raise ValueError(
                f"u can hold at most {_MAX_FIELDS} fields, in its names and leading axes; "
                f"{label} has shape {array.shape}"
            )
        name = "u" if key is None else str(key)
        for index in np.ndindex(array.shape[:-2]):
            frames.append((f"{name}{list(index)}" if index else name, array[index]))
    if not frames:
        raise ValueError("u must hold at least one field")
    return frames


def field(u: Fields, plane: Plane | None = None, *, unit: str | None = None) -> Figure:
    """Draws the intensity |u|² and the phase, and returns the pyplot figure.

    Args:
        u: Of shape `(..., *plane.shape)`, or a mapping of names to such arrays: eight at most.
        plane: Gives the axes. Without it they count columns and rows, from the lower left.
        unit: Of the plane's coordinates, for the labels. "m" is shown as mm or µm where that suits.
    """
    if plane is not None and not isinstance(plane, Plane):
        raise TypeError(f"plane must be a Plane, not {type(plane).__name__}")
    if unit is not None and (plane is None or not isinstance(unit, str)):
        raise TypeError(f"unit must be text such as 'm', and needs a plane; it is {unit!r}")
    require_matplotlib("a plot")
    from ._panels import draw

    return draw(_titled_frames(u, plane), plane, unit)
