"""View describes a strided array on any device. Nothing here reads or writes an element."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .. import _core

if TYPE_CHECKING:
    from .device import Device

Shape: TypeAlias = tuple[int, ...]
DType: TypeAlias = np.dtype[Any]

INT64: DType = np.dtype(np.int64)
FLOAT64: DType = np.dtype(np.float64)
COMPLEX128: DType = np.dtype(np.complex128)
_PARTS: dict[DType, DType] = {COMPLEX128: FLOAT64, np.dtype("c8"): np.dtype("f4")}
STORABLE: list[DType] = [np.dtype(code) for code in "?bBhHiIlLfdFD"]

# Bytes. Narrower rows are not padded: that would multiply their size, and 2-D copies of them crawl.
NARROWEST_PITCHED_ROW = 512
_PITCH_ALIGNMENT = 128
_LARGEST_ARRAY = 2**62


@functools.lru_cache(maxsize=256)
def row_major_strides(shape: Shape, itemsize: int, pitch: int | None = None) -> Shape:
    """C-order strides, with rows `pitch` bytes apart if that is given."""
    strides: list[int] = []
    step = itemsize
    for length in reversed(shape):
        strides.append(step)
        step = pitch if pitch and len(strides) == 1 else step * max(length, 1)
    return tuple(reversed(strides))


@functools.lru_cache(maxsize=256)
def new_layout(shape: Shape, itemsize: int, pitched: bool) -> tuple[Shape, int]:
    """A new array's strides, and its size in bytes."""
    if len(shape) > _core.MAX_DIMS:
        raise ValueError(f"an array can have at most {_core.MAX_DIMS} axes, not {len(shape)}")
    if math.prod(filter(None, shape)) * itemsize > _LARGEST_ARRAY:
        raise MemoryError(f"an array of shape {shape} cannot fit in any memory")
    pitch = shape[-1] * itemsize if shape else 0
    if pitched and pitch >= NARROWEST_PITCHED_ROW:
        pitch = ceil_div(pitch, _PITCH_ALIGNMENT) * _PITCH_ALIGNMENT
    strides = row_major_strides(shape, itemsize, pitch)
    return strides, shape[0] * strides[0] if shape and all(shape) else itemsize


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def even_part(total: int, largest: int) -> int:
    """The size of the fewest nearly equal parts, none above `largest`, that make up `total`."""
    return ceil_div(total, ceil_div(total, largest))


def slices(length: int, step: int) -> list[slice]:
    """Which cut an axis into parts of `step` elements; the last may be shorter."""
    return [slice(first, min(first + step, length)) for first in range(0, length, step)]


def halved_until(fits: Callable[..., bool], lengths: Shape) -> Shape:
    """Halves the longest, again and again, until fits(*lengths)."""
    parts = list(lengths)
    while not fits(*parts):
        longest = parts.index(max(parts))
        parts[longest] = ceil_div(parts[longest], 2)
    return tuple(parts)


def double_type(*dtypes: DType) -> DType:
    """For work that is always in double precision: complex128 if any is complex, else float64."""
    return COMPLEX128 if any(dtype.kind == "c" for dtype in dtypes) else FLOAT64


@functools.lru_cache(maxsize=64)
def stored_type(dtype: DType) -> DType:
    """The type in which a device holds the results of arithmetic, for NumPy's type of them."""
    native = np.dtype(np.float32) if dtype.char == "e" else dtype.newbyteorder("=")
    if native not in STORABLE:
        raise TypeError(f"a device cannot hold {dtype} values; use NumPy itself, after to_numpy()")
    return STORABLE[STORABLE.index(native)]


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    return len(shape) <= len(target) and all(
        length in (1, wanted) for length, wanted in zip(shape[::-1], target[::-1], strict=False)
    )


def is_vector(shape: Shape) -> bool:
    """Whether the shape is () or (n,), or (1, n) or (n, 1) as in a MATLAB file."""
    return len(shape) < 2 or (len(shape) == 2 and 1 in shape)


def same_vector(a: Shape, b: Shape) -> bool:
    return is_vector(a) and is_vector(b) and math.prod(a) == math.prod(b)


def expand_ellipsis(key: Sequence[object], ndim: int, axes_used: int) -> list[object]:
    """The index with its `...`, written or implied at the end, spelled out as slices."""
    if axes_used > ndim:
        raise IndexError(f"too many indices: {axes_used} for an array of {ndim} axes")
    places = [place for place, item in enumerate(key) if item is Ellipsis] or [len(key)]
    if len(places) > 1:
        raise IndexError("an index can have only one ellipsis")
    return [*key[: places[0]], *[slice(None)] * (ndim - axes_used), *key[places[0] + 1 :]]


def _position(item: Any, axis: int, length: int) -> int:
    position = operator.index(item)
    if not -length <= position < length:
        raise IndexError(f"index {position} is out of range for axis {axis} of length {length}")
    return position % length


def _sliced(part: slice, length: int, stride: int) -> tuple[int, int, int]:
    """The length and stride of an axis once it is sliced, and the offset of its start in bytes."""
    kept = range(length)[part]
    return (
        len(kept),
        stride * kept.step if len(kept) > 1 else stride,
        kept.start * stride if kept else 0,
    )


class View(NamedTuple):
    """Aligned elements in native byte order. csrc/binding/arrays.c reads the fields by position."""

    ptr: int
    dtype: DType
    shape: Shape
    strides: Shape  # bytes
    device: Device
    owner: object  # keeps the memory alive

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def is_contiguous(self) -> bool:
        if self.strides == row_major_strides(self.shape, self.dtype.itemsize):
            return True
        return self.merged_axes() in ([], [(self.size, self.dtype.itemsize)])

    @property
    def real(self) -> View:
        return View(self.ptr, _PARTS.get(self.dtype, self.dtype), *self[2:])

    @property
    def imag(self) -> View:
        return self.real._replace(ptr=self.ptr + self.dtype.itemsize // 2)

    def merged_axes(self) -> list[tuple[int, int]]:
        """The fewest (length, stride) axes that visit the same elements in the same order."""
        merged: list[tuple[int, int]] = []
        for length, stride in zip(self.shape, self.strides, strict=True):
            if length == 1:
                continue
            outer = merged.pop()[0] if merged and merged[-1][1] == length * stride else 1
            merged.append((outer * length, stride))
        return merged

    def as_strided(self, shape: Sequence[int], strides: Sequence[int], offset: int = 0) -> View:
        ptr, dtype, _, _, device, owner = self
        return new_view((ptr + offset, dtype, tuple(shape), tuple(strides), device, owner))

    def reshaped(self, shape: Shape) -> View:
        """Without a copy, so only for views whose elements are evenly spaced in C order."""
        ptr, dtype, old_shape, old_strides, device, owner = self
        assert math.prod(shape) == math.prod(old_shape)
        stride = dtype.itemsize
        if old_strides != row_major_strides(old_shape, stride):
            (_, stride), *others = self.merged_axes() or [(1, stride)]
            assert not others or self.size == 0
        return new_view((ptr, dtype, shape, row_major_strides(shape, stride), device, owner))

    def transposed(self, axes: Sequence[int]) -> View:
        return self.as_strided([self.shape[a] for a in axes], [self.strides[a] for a in axes])

    def swapped(self, first: int, second: int) -> View:
        if first == second:
            return self
        shape, strides = list(self.shape), list(self.strides)
        shape[first], shape[second] = shape[second], shape[first]
        strides[first], strides[second] = strides[second], strides[first]
        return self.as_strided(shape, strides)

    def along(self, axis: int, part: slice) -> View:
        """Slices one axis."""
        length, stride, offset = _sliced(part, self.shape[axis], self.strides[axis])
        if length == self.shape[axis] and stride == self.strides[axis]:
            return self
        shape, strides = list(self.shape), list(self.strides)
        shape[axis], strides[axis] = length, stride
        return self.as_strided(shape, strides, offset)

    def corner(self, shape: Shape) -> View:
        """The first `shape` elements along each axis, or as many as there are."""
        kept = tuple(map(min, self.shape, shape))
        return self if kept == self.shape else self.as_strided(kept, self.strides)

    def broadcast(self, shape: Shape) -> View:
        """To a shape that it broadcasts to."""
        pairs = zip(self.shape, self.strides, strict=True)
        strides = [stride if length > 1 else 0 for length, stride in pairs]
        return (
            self
            if shape == self.shape
            else self.as_strided(shape, [0] * (len(shape) - self.ndim) + strides)
        )

    def unbroadcast(self) -> View:
        """With each broadcast axis cut to length 1."""
        if all(self.strides):
            return self
        pairs = zip(self.shape, self.strides, strict=True)
        return self.corner(tuple(length if stride else 1 for length, stride in pairs))

    def select(self, *key: object) -> View:
        """NumPy's basic indexing."""
        axes_used = sum([item is not None and item is not Ellipsis for item in key])
        shape, strides, offset, axis = [], [], 0, 0
        for item in expand_ellipsis(key, len(self.shape), axes_used):
            if item is None:
                shape.append(1)
                strides.append(0)
                continue
            if isinstance(item, slice):
                length, stride, start = _sliced(item, self.shape[axis], self.strides[axis])
                shape.append(length)
                strides.append(stride)
            else:
                start = _position(item, axis, self.shape[axis]) * self.strides[axis]
            offset += start
            axis += 1
        return self.as_strided(shape, strides, offset)

    def starts_as(self, other: View) -> bool:
        """Whether both have the same first element, type and strides. Their shapes may differ."""
        mine, theirs = (self.ptr, self.dtype, self.strides), (other.ptr, other.dtype, other.strides)
        return self.device is other.device and mine == theirs

    def may_overlap(self, other: View) -> bool:
        if self.device is not other.device or self.size == 0 or other.size == 0:
            return False
        (start, stop), (other_start, other_stop) = self._extent(), other._extent()
        return start < other_stop and other_start < stop

    def _extent(self) -> tuple[int, int]:
        spans = [(length - 1) * stride for length, stride in self.merged_axes()]
        start = self.ptr + sum(span for span in spans if span < 0)
        return start, start + sum(map(abs, spans)) + self.dtype.itemsize


# Makes a View from a tuple of its fields, in half the constructor's time.
new_view: Callable[[tuple[object, ...]], View] = functools.partial(tuple.__new__, View)
