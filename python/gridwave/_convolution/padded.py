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
from .._runtime.progress import UNSHOWN, Progress
from .._runtime.view import COMPLEX128, Shape, View, ceil_div, double_type
from .periodic import folded, wrapped
from .window import Span, Window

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


def _resized(shape: Shape, lengths: dict[int, int]) -> Shape:
    return tuple(lengths.get(axis, shape[axis]) for axis in range(-len(shape), 0))


class PaddedFft:
    """Keeps the kernel's spectrum. Takes real data, and complex data too if the kernel is complex.

    Once an axis is transformed, its frequencies are a batch for the other axes. So an axis is
    padded only when its turn comes and cropped straight after, and at every depth a large batch
    goes in slabs. Each pass lays its axis along the rows in memory, as both FFT libraries prefer.
    """

    def __init__(self, kernel: View, window: Window, device: Device) -> None:
        self._device, self._dtype, self._passes = device, double_type(kernel.dtype), passes(window)
        self._is_circular = window[-1].periodic
        if self._is_circular:
            kernel = folded(kernel, tuple(span.data for span in window), self._dtype, device)
        for axis, _, span, first_tap in self._passes:
            kernel = kernel.along(axis, slice(first_tap, first_tap + span.taps))
        for step in self._passes:
            rows = self._forward(kernel, step)
            kernel = rows.swapped(step.axis, -1)
        primitives.scale(rows, rows, 1 / math.prod(step.length for step in self._passes))
        self._spectrum = kernel

    def __call__(self, out: View, data: View, progress: Progress = UNSHOWN) -> None:
        if self._is_circular:
            shape = _resized(data.shape, {step.axis: step.span.data for step in self._passes})
            data = wrapped(data, shape, self._dtype, self._device)
        self._convolved(data, self._spectrum, self._passes, progress, out)

    def _convolved(
        self,
        data: View,
        spectrum: View,
        steps: tuple[Pass, ...],
        progress: Progress,
        out: View | None = None,
    ) -> View:
        if slab := _slab(data.shape, steps, self._device.samples_per_slab):
            axis, count = slab
            shape = _resized(data.shape, {step.axis: step.span.length for step in steps})
            out = out or self._device.empty(shape, COMPLEX128)
            varies = spectrum.ndim >= -axis and spectrum.shape[axis] > 1
            for first, stretch in progress.over(range(0, shape[axis], count), self._device):
                part = slice(first, first + count)
                bins = spectrum.along(axis, part) if varies else spectrum
                self._convolved(data.along(axis, part), bins, steps, stretch, out.along(axis, part))
            return out

        step, axis = steps[0], steps[0].axis
        rows = self._forward(data, step)
        if len(steps) > 1:
            rows = self._convolved(rows.swapped(axis, -1), spectrum, steps[1:], progress)
            rows = rows.swapped(axis, -1)
        else:
            primitives.multiply(rows, rows, spectrum.swapped(axis, -1))
        wanted = slice(step.span.start, step.span.start + step.span.length)
        result = self._inverse(rows, step).along(-1, wanted).swapped(axis, -1)
        if out:
            primitives.copy(out, result)
        return result

    def _is_real(self, step: Pass) -> bool:
        return step is self._passes[0] and self._dtype.kind == "f"

    def _forward(self, view: View, step: Pass) -> View:
        kind, lengths = REAL if self._is_real(step) else COMPLEX, {view.ndim - 1: step.length}
        return transformed(kind, view.swapped(step.axis, -1), lengths, 1.0, self._device)

    def _inverse(self, rows: View, step: Pass) -> View:
        lengths = {rows.ndim - 1: step.length}
        if self._is_real(step):
            return transformed(REAL_INVERSE, rows, lengths, 1.0, self._device)
        rows = primitives.packed(rows, self._device, COMPLEX128)
        Fft(COMPLEX_INVERSE, rows, rows, lengths).run()
        return rows


@functools.lru_cache(maxsize=256)
def _slab(shape: Shape, steps: tuple[Pass, ...], samples: int) -> tuple[int, int] | None:
    """The axis of the batch to cut and the length of a piece, if the whole is too large."""
    axes = {step.axis for step in steps}
    batch = [axis for axis in range(-len(shape), 0) if axis not in axes and shape[axis] > 1]
    signals = math.prod(shape[axis] for axis in batch)
    wanted = max(samples // math.prod(step.length for step in steps), 1)
    return (batch[0], max(wanted * shape[batch[0]] // signals, 1)) if signals > wanted else None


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
