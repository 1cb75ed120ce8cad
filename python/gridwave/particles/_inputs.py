"""Checks of the arguments: positions, values for each particle, and values for each axis."""

from __future__ import annotations

import math

import numpy as np

from .. import _core
from .._frontend import arguments
from .._frontend.array import as_view
from .._ops import elementwise
from .._runtime.view import View, same_vector

_MOST_PARTICLES = 2**40  # more could overflow a deposit's 128-bit totals


def read_positions(value: object, name: str) -> View:
    """A view of shape (N, d) or (N,), on the device where the positions are."""
    return checked_positions(as_view(value, name), name)


def checked_positions(view: View, name: str) -> View:
    arguments.require_real(view.dtype, name)
    if view.ndim != 1 and (view.ndim != 2 or not 1 <= view.shape[1] <= _core.SPACE):
        hint = ""
        if view.ndim == 2:
            hint = f"; if its rows are the axes, give {name}.T"
        elif view.ndim > 2:
            hint = f"; for a grid of points, give {name}.reshape(-1, d)"
        raise ValueError(
            f"{name} must have shape (N, d), with d from 1 to {_core.SPACE}, or (N,), "
            f"not {view.shape}{hint}"
        )
    if view.shape[0] > _MOST_PARTICLES:
        raise ValueError(f"{name} can have at most 2**40 rows, not {view.shape[0]}")
    return view


def as_columns(positions: View) -> View:
    """Positions as (N, d), so that (N,) becomes (N, 1)."""
    return positions if positions.ndim == 2 else positions.reshaped((*positions.shape, 1))


def per_particle(value: object, name: str, count: int) -> View:
    """A view of shape (..., count). One number is broadcast, and a row or column flattened."""
    view = as_view(value, name)
    if view.shape in ((), (1, 1)):
        return view.as_strided((count,), (0,))
    if same_vector(view.shape, (count,)):
        return view.reshaped((count,))
    return arguments.require_last_axes(view, (count,), name, "the particles need")


def per_axis(value: object, name: str, dims: int) -> list[float]:
    if isinstance(value, (int, float)):
        return [arguments.number(value, name)] * dims
    values: list[float] = arguments.vector(value, name).tolist()
    if len(values) not in (1, dims):
        raise ValueError(
            f"{name} must be one value, or one for each axis ({dims}), not {len(values)}"
        )
    return values * (dims // len(values))


def finite_magnitude(values: View, name: str) -> float:
    """The largest magnitude among real values, one for each particle, which must be finite."""
    low, high = elementwise.extrema(values.unbroadcast())
    if not math.isfinite(low) or not math.isfinite(high):
        found = elementwise.as_numpy(values.unbroadcast())
        particle = int(np.isfinite(found).argmin())
        raise ValueError(f"{name} must be finite, but particle {particle} has {found[particle]}")
    return max(-low, high)
