"""The route that multiplies spectra, padded so that nothing wraps round onto a wanted output."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

from .._runtime import primitives
from .._runtime.device import Device
from .._runtime.fft.job import (
    COMPLEX,
    COMPLEX_INVERSE,
    REAL,
    REAL_INVERSE,
    Fft,
    fast_length,
    transformed,
)
from .._runtime.view import Shape, View, ceil_div, double_type
from .periodic import folded, wrapped
from .window import Span, Window, with_last_axes

# An output's error is at most this many roundings for each doubling of the transform's size, times
# the inputs' L2 norms. The worst case of three radix-2 transforms comes to about 13.
_ROUNDINGS_PER_LEVEL = 32


class Pass(NamedTuple):
    """The transforms along one axis."""

    axis: int  # counted from the end, which suits any batch
    length: int
    span: Span  # without the taps that reach no wanted output
    first_tap: int


def _pass(axis: int, span: Span, *, is_first: bool) -> Pass:
    if span.periodic and span.data == fast_length(span.data):
        return Pass(axis, span.data, span._replace(taps=min(span.taps, span.data)), 0)
    data, taps, start, length, _ = span.unrolled()
    first_tap = max(start - (data - 1), 0)
    taps, start = min(taps, start + length) - first_tap, start - first_tap
    least = max(start + length, data + taps - 1 - start)
    step = 2 if is_first else 1  # real transforms are quicker at even lengths
    size = step * fast_length(ceil_div(least, step))
    return Pass(axis, size, Span(data, taps, start, length), first_tap)


@functools.lru_cache(maxsize=256)
def passes(window: Window) -> tuple[Pass, ...]:
    """The last axis first. One with a single tap is only a batch."""
    axes = [axis for axis in range(-1, -len(window) - 1, -1) if window[axis].taps > 1] or [-1]
    return tuple(_pass(axis, window[axis], is_first=axis == axes[0]) for axis in axes)


def _with_lengths(shape: Shape, lengths: dict[int, int]) -> Shape:
    return with_last_axes(
        shape, [lengths.get(axis, shape[axis]) for axis in range(min(lengths), 0)]
    )


class PaddedFft:
    """Keeps the kernel's spectrum. Takes real data, and complex data too if the kernel is complex.

    Going out, an axis is padded only when its turn comes; coming back, it is cropped at once.
    Each pass lays its own axis along the rows in memory, as both FFT libraries prefer.
    """

    def __init__(self, kernel: View, window: Window, device: Device) -> None:
        self._device, self._dtype, self._passes = device, double_type(kernel.dtype), passes(window)
        self._size = math.prod(step.length for step in self._passes)
        if window[-1].periodic:
            kernel = folded(kernel, tuple(span.data for span in window), self._dtype, device)
        for axis, _, span, first_tap in self._passes:
            kernel = kernel.along(axis, slice(first_tap, first_tap + span.taps))
        self._spectrum = self._forward(kernel)
        rows = self._spectrum.swapped(self._passes[-1].axis, -1)
        primitives.scale(rows, rows, 1 / self._size)

    def __call__(self, out: View, data: View) -> None:
        axes = {step.axis for step in self._passes}
        batch = [axis for axis in range(-out.ndim, 0) if axis not in axes and out.shape[axis] > 1]
        signals = math.prod(out.shape[axis] for axis in batch)
        wanted = self._device.samples_per_slab // self._size
        if signals <= max(wanted, 1):
            primitives.copy(out, self._convolved(data))
            return
        axis, length = batch[0], out.shape[batch[0]]
        count = max(wanted * length // signals, 1)
        for first in range(0, length, count):
            part = slice(first, first + count)
            self(out.along(axis, part), data.along(axis, part))

    def _convolved(self, data: View) -> View:
        shape = _with_lengths(data.shape, {step.axis: step.span.data for step in self._passes})
        view = self._forward(wrapped(data, shape, self._dtype, self._device))
        first, last = self._passes[0], self._passes[-1]
        rows = view.swapped(last.axis, -1)
        primitives.multiply(rows, rows, self._spectrum.swapped(last.axis, -1))
        for step in reversed(self._passes):
            if step is first and self._dtype.kind == "f":
                view = self._transformed(REAL_INVERSE, view, step)
            elif step is last:
                Fft(COMPLEX_INVERSE, rows, rows, {rows.ndim - 1: step.length}).run()
            else:
                view = self._transformed(COMPLEX_INVERSE, view, step)
            view = view.along(step.axis, slice(step.span.start, step.span.start + step.span.length))
        return view

    def _forward(self, view: View) -> View:
        kind = REAL if self._dtype.kind == "f" else COMPLEX
        for step in self._passes:
            view, kind = self._transformed(kind, view, step), COMPLEX
        return view

    def _transformed(self, kind: int, view: View, step: Pass) -> View:
        rows, lengths = view.swapped(step.axis, -1), {view.ndim - 1: step.length}
        return transformed(kind, rows, lengths, 1.0, self._device).swapped(step.axis, -1)


def exact_bits(window: Window) -> int:
    """If every product of two integers is below 2 to this power, no output is off by a half."""
    steps = passes(window)
    folds = math.prod(ceil_div(span.taps, span.data) for span in window if span.periodic)
    norms = folds * math.sqrt(math.prod(step.span.data * step.span.taps for step in steps))
    levels = math.prod(step.length for step in steps).bit_length()
    return 52 - math.ceil(math.log2(_ROUNDINGS_PER_LEVEL * levels * norms))


def transforms(window: Window, batch: Shape, kind: str) -> list[tuple[int, float]]:
    """For each pass, how many transforms it makes each way, and one's real samples times levels."""
    shape, made = [*batch, *(span.length for span in window)], []
    for number, (axis, length, _, _) in enumerate(passes(window)):
        is_real = kind == "f" and number == 0
        shape[axis] = 1
        made.append((math.prod(shape), (1 if is_real else 2) * length * math.log2(2 * length)))
        shape[axis] = length // 2 + 1 if is_real else length
    return made
