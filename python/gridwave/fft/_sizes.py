"""The lengths and axes of a transform, from users' arguments."""

from __future__ import annotations

from .. import _arguments
from .._runtime.view import Shape


def read_lengths(value: object, name: str) -> Shape:
    lengths = _arguments.whole_numbers(value, name)
    if not lengths or min(lengths) < 1:
        raise ValueError(f"{name} must be at least 1, not {value!r}")
    return lengths


def read_axes(value: object, name: str, ndim: int) -> tuple[int, ...]:
    axes = _arguments.whole_numbers(value, name)
    if not axes or not all(-ndim <= axis < ndim for axis in axes):
        raise ValueError(f"{name} is {value!r}, but the input has {ndim} axes")
    counted_from_0 = tuple(axis % ndim for axis in axes)
    if len(set(counted_from_0)) < len(axes):
        raise ValueError(f"{name} repeats an axis: {value!r}")
    return counted_from_0


def last_axes(count: int, ndim: int) -> tuple[int, ...]:
    if count > ndim:
        raise ValueError(f"s has {count} lengths, but the input has only {ndim} axes")
    return tuple(range(ndim - count, ndim))


def by_axis(axes: tuple[int, ...], lengths: Shape) -> dict[int, int]:
    """Each transformed axis with its length. The last one listed is the real transform's."""
    if len(axes) != len(lengths):
        raise ValueError(f"s has {len(lengths)} lengths, but axes names {len(axes)} axes")
    return dict(zip(axes, lengths, strict=True))


def resized(shape: Shape, lengths: dict[int, int]) -> Shape:
    return tuple(lengths.get(axis, length) for axis, length in enumerate(shape))


def half_shape(shape: Shape, lengths: dict[int, int]) -> Shape:
    """The shape of the half spectrum."""
    *_, real_axis = lengths
    return resized(shape, lengths | {real_axis: lengths[real_axis] // 2 + 1})
