"""Fft describes a transform for any library, and divides it into smaller ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from ... import _core
from ..._runtime.precision import Precision, precision_of
from ..._runtime.view import DType, Shape, View, slices

REAL, REAL_INVERSE = _core.FFT_REAL, _core.FFT_REAL_INVERSE
COMPLEX, COMPLEX_INVERSE = _core.FFT_COMPLEX, _core.FFT_COMPLEX_INVERSE

Lengths: TypeAlias = dict[int, int]  # by axis; a real transform halves the last one listed
Pairs: TypeAlias = tuple[tuple[int, int], ...]  # the items of Lengths, in a hashable form


def resized(shape: Shape, lengths: Lengths) -> Shape:
    return tuple([lengths.get(axis, length) for axis, length in enumerate(shape)])


def half_shape(shape: Shape, lengths: Lengths) -> Shape:
    """The shape of the half spectrum."""
    *_, real_axis = lengths
    return resized(shape, lengths | {real_axis: lengths[real_axis] // 2 + 1})


def input_form(
    kind: int, shape: Shape, lengths: Lengths, precision: Precision
) -> tuple[Shape, DType]:
    """The input's shape and type, once it is padded or cropped. `shape` gives the batch axes."""
    resize = half_shape if kind == REAL_INVERSE else resized
    return resize(shape, lengths), precision.real if kind == REAL else precision.complex


def output_form(
    kind: int, shape: Shape, lengths: Lengths, precision: Precision
) -> tuple[Shape, DType]:
    resize = half_shape if kind == REAL else resized
    return resize(shape, lengths), precision.real if kind == REAL_INVERSE else precision.complex


class Fft(NamedTuple):
    """out = scale times the unnormalised DFT of `data`, cropped or zero-padded to `lengths`.

    `out` has the shape and type of `output_form`, in any layout, and its device does the work, in
    its precision. `data` has any type and layout on any device. It is left unchanged, unless it is
    the leading part of `out` itself.
    """

    kind: int
    out: View
    data: View
    lengths: Lengths
    scale: float = 1.0

    @property
    def precision(self) -> Precision:
        return precision_of(self.out.dtype)

    @property
    def is_complex(self) -> bool:
        return self.kind in (COMPLEX, COMPLEX_INVERSE)

    @property
    def has_zero_rows(self) -> bool:
        """Whether going axis by axis would save transforming rows that are all padding."""
        return any(self.data.shape[axis] < n for axis, n in list(self.lengths.items())[:-1])

    def input_form(self) -> tuple[Shape, DType]:
        return input_form(self.kind, self.data.shape, self.lengths, self.precision)

    def passes(self, *, keep_apart: bool = False) -> Iterator[Fft]:
        """Two jobs: the last axis, and the others. An axis is padded only when its turn comes.

        The second works in place, unless it has to `keep_apart` its data and its output.
        """
        kind, out, data, lengths, scale = self
        *earlier, (axis, length) = lengths.items()
        others, last = dict(earlier), {axis: length}
        if kind == REAL_INVERSE:
            spectrum = out.device.empty(resized(data.shape, others), self.precision.complex)
            yield Fft(COMPLEX_INVERSE, spectrum, data, others)
            yield Fft(kind, out, spectrum, last, scale)
        else:
            shape = resized(data.shape, {axis: out.shape[axis]})
            filled = out.device.empty(shape, out.dtype) if keep_apart else out.corner(shape)
            yield Fft(kind, filled, data, last, scale)
            yield Fft(COMPLEX if kind == REAL else kind, out, filled, others)

    def parts(self, axis: int, count: int) -> Iterator[Fft]:
        """Cuts the job along a batch axis, into slices of length `count`."""
        kind, out, data, lengths, scale = self
        for part in slices(out.shape[axis], count):
            yield Fft(kind, out.along(axis, part), data.along(axis, part), lengths, scale)
