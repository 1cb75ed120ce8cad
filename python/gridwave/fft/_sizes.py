"""The lengths and axes of a transform, from users' arguments."""

from __future__ import annotations

import math
import sys
from typing import TypeAlias

from .._frontend import arguments
from .._ops.transforms.job import REAL, REAL_INVERSE, Lengths
from .._runtime.view import Shape

# A hashable (s, axes, "s", "axes") or (n, axis, "n", "axis"). The names are for error messages.
Request: TypeAlias = tuple[Shape | int | None, Shape | int | None, str, str]


def read_lengths(value: object, name: str) -> Shape:
    lengths = arguments.whole_numbers(value, name)
    if not lengths or min(lengths) < 1:
        raise ValueError(f"{name} must be at least 1, not {value!r}")
    return lengths


def read_axes(value: object, name: str, ndim: int) -> tuple[int, ...]:
    axes = arguments.whole_numbers(value, name)
    if not all(-ndim <= axis < ndim for axis in axes):
        raise ValueError(f"{name} is {value!r}, but the input has {ndim} axes")
    counted_from_0 = tuple(axis % ndim for axis in axes)
    if len(set(counted_from_0)) < len(axes):
        raise ValueError(f"{name} repeats an axis: {value!r}")
    return counted_from_0


def last_axes(count: int, ndim: int) -> tuple[int, ...]:
    if count > ndim:
        raise ValueError(f"s has {count} lengths, but the input has only {ndim} axes")
    return tuple(range(ndim - count, ndim))


def by_axis(axes: tuple[int, ...], lengths: Shape) -> Lengths:
    if len(axes) != len(lengths):
        raise ValueError(f"s has {len(lengths)} lengths, but axes names {len(axes)} axes")
    return dict(zip(axes, lengths, strict=True))


def one_axis(n: int | None, axis: int) -> Request:
    length = None if n is None else arguments.whole_number(n, "n")
    return length, arguments.whole_number(axis, "axis"), "n", "axis"


def several_axes(s: object, axes: object) -> Request:
    sizes = None if s is None else arguments.whole_numbers(s, "s")
    return sizes, None if axes is None else arguments.whole_numbers(axes, "axes"), "s", "axes"


def lengths_for(kind: int, shape: Shape, request: Request) -> Lengths:
    """The length along each transformed axis of an input of `shape`, with NumPy's defaults."""
    given_sizes, given_axes, name, axes_name = request
    sizes = None if given_sizes is None else arguments.whole_numbers(given_sizes, name)
    if given_axes is None:
        axes = last_axes(len(shape if sizes is None else sizes), len(shape))
    else:
        axes = read_axes(given_axes, axes_name, len(shape))
    is_real = kind in (REAL, REAL_INVERSE)
    if is_real and not axes:
        raise ValueError(f"a real transform needs an axis; the input has shape {shape}")

    lengths = {axis: shape[axis] for axis in axes}
    if sizes is not None:
        keep = -1 if name == "s" else None  # in NumPy's s, -1 means the input's own length
        lengths |= {axis: n for axis, n in by_axis(axes, sizes).items() if n != keep}
    elif kind == REAL_INVERSE:
        lengths[axes[-1]] = 2 * (shape[axes[-1]] - 1)
    if min(lengths.values(), default=1) < 1:
        name += f", which is taken from the input's shape {shape}," if sizes is None else ""
        raise ValueError(f"{name} must be at least 1, not {list(lengths.values())}")
    if math.prod(lengths.values()) > sys.maxsize:
        raise MemoryError(f"{name} is so large that the transform cannot fit in any memory")

    # A real transform halves the axis listed last. The others commute, so they go in memory order.
    order = [*sorted(axes[:-1]), axes[-1]] if is_real else sorted(axes)
    return {axis: lengths[axis] for axis in order}
