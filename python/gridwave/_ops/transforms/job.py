"""The one description of a transform, and how it divides into smaller ones."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from ... import _core
from ..._runtime.device import Device
from ..._runtime.view import COMPLEX128, FLOAT64, DType, Shape, View
from .. import elementwise

REAL, REAL_INVERSE = _core.FFT_REAL, _core.FFT_REAL_INVERSE
COMPLEX, COMPLEX_INVERSE = _core.FFT_COMPLEX, _core.FFT_COMPLEX_INVERSE

Lengths: TypeAlias = dict[int, int]  # by axis; a real transform halves the last one listed
_Pairs: TypeAlias = tuple[tuple[int, int], ...]  # their items, which can be a key


def resized(shape: Shape, lengths: Lengths) -> Shape:
    return tuple([lengths.get(axis, length) for axis, length in enumerate(shape)])


def half_shape(shape: Shape, lengths: Lengths) -> Shape:
    """The shape of the half spectrum."""
    *_, real_axis = lengths
    return resized(shape, lengths | {real_axis: lengths[real_axis] // 2 + 1})


def input_form(kind: int, shape: Shape, lengths: Lengths) -> tuple[Shape, DType]:
    """Once it is padded or cropped. `shape` gives the batch."""
    resize = half_shape if kind == REAL_INVERSE else resized
    return resize(shape, lengths), FLOAT64 if kind == REAL else COMPLEX128


def output_form(kind: int, shape: Shape, lengths: Lengths) -> tuple[Shape, DType]:
    resize = half_shape if kind == REAL else resized
    return resize(shape, lengths), FLOAT64 if kind == REAL_INVERSE else COMPLEX128


@functools.lru_cache(maxsize=256)
def _kept_output_form(kind: int, shape: Shape, lengths: _Pairs) -> tuple[Shape, DType]:
    return output_form(kind, shape, dict(lengths))


def transformed(kind: int, data: View, lengths: Lengths, scale: float, device: Device) -> View:
    """A new contiguous array."""
    if out := device.library_fft(kind, data, lengths):
        if scale != 1:
            elementwise.scale(out, out, scale)
        return out
    by_axis = tuple(lengths.items())
    out = device.empty(*_kept_output_form(kind, data.shape, by_axis))
    device.replay(_run, (out, data), kind, by_axis, scale)
    return out


def transform_into(out: View, kind: int, data: View, lengths: Lengths, scale: float) -> None:
    """Runs an `Fft` whose output does not overlap its data."""
    out.device.replay(_run, (out, data), kind, tuple(lengths.items()), scale)


def _run(out: View, data: View, kind: int, lengths: _Pairs, scale: float) -> None:
    Fft(kind, out, data, dict(lengths), scale).run()


class Fft(NamedTuple):
    """out = scale times the sums that transform `data`, padded with zeros to `lengths`.

    `out` has the output form, in any layout, and its device does the work. `data` has any type
    and layout on any device. It is left unchanged, unless it is a corner of `out`.
    """

    kind: int
    out: View
    data: View
    lengths: Lengths
    scale: float = 1.0

    def run(self) -> None:
        kind, out, data, lengths, scale = self
        data = data.corner(self.input_form()[0])
        if not lengths or data.size == 0:
            elementwise.pad(out, data)
        else:
            out.device.fft(Fft(kind, out, data, lengths, scale))

    @property
    def is_complex(self) -> bool:
        return self.kind in (COMPLEX, COMPLEX_INVERSE)

    @property
    def has_zero_rows(self) -> bool:
        """Whether going axis by axis would save transforming rows that are all padding."""
        return any(self.data.shape[axis] < n for axis, n in list(self.lengths.items())[:-1])

    def input_form(self) -> tuple[Shape, DType]:
        return input_form(self.kind, self.data.shape, self.lengths)

    def passes(self) -> Iterator[Fft]:
        """The last axis apart from the others. An axis is padded only when its turn comes."""
        kind, out, data, lengths, scale = self
        *earlier, (axis, length) = lengths.items()
        others, last = dict(earlier), {axis: length}
        if kind == REAL_INVERSE:
            spectrum = out.device.empty(resized(data.shape, others), COMPLEX128)
            yield Fft(COMPLEX_INVERSE, spectrum, data, others)
            yield Fft(kind, out, spectrum, last, scale)
        else:
            filled = out.corner(resized(data.shape, {axis: out.shape[axis]}))
            yield Fft(kind, filled, data, last, scale)
            yield Fft(COMPLEX if kind == REAL else kind, out, filled, others)

    def parts(self, axis: int, count: int) -> Iterator[Fft]:
        """`count` places at a time along an axis of the batch."""
        kind, out, data, lengths, scale = self
        for start in range(0, out.shape[axis], count):
            part = slice(start, start + count)
            yield Fft(kind, out.along(axis, part), data.along(axis, part), lengths, scale)
