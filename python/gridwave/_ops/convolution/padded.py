"""FFT convolution, zero-padded just enough that nothing wraps round onto a wanted output."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

from ..._runtime.device import SLAB_TIME, Device
from ..._runtime.precision import DOUBLE, Precision, precision_of
from ..._runtime.progress import UNSHOWN, Progress
from ..._runtime.view import Shape, View, ceil_div, slices
from .. import elementwise
from ..transforms import dispatch
from ..transforms.job import COMPLEX, COMPLEX_INVERSE, REAL, REAL_INVERSE, Fft, output_form
from ..transforms.lines import Lines, lines_of
from ..transforms.smooth import fast_length
from .periodic import folded, wrapped
from .window import Span, Window

# An output's error is at most this many roundings for each doubling of the transform's size, times
# the inputs' L2 norms. The worst case of three radix-2 transforms comes to about 13.
_ROUNDINGS_PER_LEVEL = 32
_LEAST_PASS = 2**22  # samples in a slab


class Pass(NamedTuple):
    """The transforms along one axis."""

    axis: int  # counted from the end, which suits any batch
    length: int
    span: Span  # without the taps that reach no wanted output
    first_tap: int
    is_real: bool = False


def _pass(axis: int, span: Span, *, is_first: bool) -> Pass:
    if span.periodic and span.data == fast_length(span.data):
        return Pass(axis, span.data, span._replace(taps=min(span.taps, span.data)), 0)
    data, taps, start, length, _ = span.as_linear()
    first_tap = max(start - (data - 1), 0)
    taps, start = min(taps, start + length) - first_tap, start - first_tap
    least = max(start + length, data + taps - 1 - start)
    step = 2 if is_first else 1  # real transforms are quicker at even lengths
    size = step * fast_length(ceil_div(least, step))
    return Pass(axis, size, Span(data, taps, start, length), first_tap)


@functools.lru_cache(maxsize=256)
def passes(window: Window, kind: str) -> tuple[Pass, ...]:
    """One for each axis that has several taps, the last axis first. The others are only a batch."""
    axes = [axis for axis in range(-1, -len(window) - 1, -1) if window[axis].taps > 1] or [-1]
    first, *others = (_pass(axis, window[axis], is_first=axis == axes[0]) for axis in axes)
    return first._replace(is_real=kind == "f"), *others


def _resized(shape: Shape, lengths: dict[int, int]) -> Shape:
    return tuple(lengths.get(axis, shape[axis]) for axis in range(-len(shape), 0))


class PaddedFft:
    """Keeps the kernel's spectrum. The data may be complex only if the kernel is.

    Once an axis is transformed, its frequencies are a batch for the other axes. So an axis is
    padded only when its turn comes and cropped straight after, and at every depth a large batch
    goes in slabs. Each pass lays its axis along the rows in memory, as both FFT libraries prefer.
    Lines that fit in fast memory need neither library, and the innermost go there and back at once.
    """

    def __init__(
        self, kernel: View, window: Window, device: Device, precision: Precision = DOUBLE
    ) -> None:
        self._dtype = precision.type_for(kernel.dtype)
        self._passes = passes(window, self._dtype.kind)
        self._is_circular = window[-1].periodic
        if self._is_circular:
            kernel = folded(kernel, tuple(span.data for span in window), self._dtype, device)
        for axis, _, span, first_tap, _ in self._passes:
            kernel = kernel.along(axis, slice(first_tap, first_tap + span.taps))
        scale = 1 / math.prod(step.length for step in self._passes)
        for step in self._passes:
            rows = _forward(
                kernel, step, device, precision, scale if step is self._passes[-1] else 1
            )
            kernel = rows.swapped(step.axis, -1)
        self._spectrum = kernel

    def __call__(self, out: View, data: View, progress: Progress = UNSHOWN) -> None:
        steps, device = self._passes, out.device
        if self._is_circular:
            shape = _resized(data.shape, {step.axis: step.span.data for step in steps})
            data = wrapped(data, shape, self._dtype, device)
        if (size := _padded_size(data.shape, steps)) <= device.samples_per_slab:
            device.throttle(size / device.samples_per_slab * SLAB_TIME)
            device.replay(_convolved, (out, data, self._spectrum), steps, UNSHOWN)
        else:
            _convolved(out, data, self._spectrum, steps, progress)


def _convolved(
    out: View | None, data: View, spectrum: View, steps: tuple[Pass, ...], progress: Progress
) -> View:
    """Transforms the first pass's axis, recurses on the others, and transforms back.

    The innermost pass multiplies by the spectrum. With no `out`, the result is in new memory.
    """
    device, precision = (out or data).device, precision_of(spectrum.dtype)
    shape = _resized(data.shape, {step.axis: step.span.length for step in steps})
    step, axis, start = steps[0], steps[0].axis, steps[0].span.start
    lines = _lines_for(data, step, device, precision)
    is_one_pass = lines and len(steps) == 1  # which has no scratch to keep within the caches
    samples = max(device.samples_per_slab, _LEAST_PASS if is_one_pass else 0)
    if slab := _slab(data.shape, steps, samples):
        axis, count = slab
        out = out or device.empty(shape, precision.complex)
        varies = spectrum.ndim >= -axis and spectrum.shape[axis] > 1
        for part, its_progress in progress.over(slices(shape[axis], count)):
            device.throttle(SLAB_TIME)
            bins = spectrum.along(axis, part) if varies else spectrum
            _convolved(out.along(axis, part), data.along(axis, part), bins, steps, its_progress)
        return out

    if lines and is_one_pass:
        out = out or device.empty(shape, precision.complex)
        lines.convolve(REAL if step.is_real else COMPLEX, out, data, spectrum, axis, start)
        return out

    rows = _forward(data, step, device, precision)
    if len(steps) > 1:
        rows = _convolved(None, rows.swapped(axis, -1), spectrum, steps[1:], progress)
        rows = rows.swapped(axis, -1)
    else:
        elementwise.multiply(rows, rows, spectrum.swapped(axis, -1))
    if lines:
        kind = REAL_INVERSE if step.is_real else COMPLEX_INVERSE
        out = out or device.empty(shape, precision.complex)
        lines.transform(kind, out, rows.swapped(axis, -1), axis, first=start)
        return out
    wanted = slice(start, start + step.span.length)
    result = _inverse(rows, step, precision).along(-1, wanted).swapped(axis, -1)
    if out:
        elementwise.copy(out, result)
    return result


def _forward(
    view: View, step: Pass, device: Device, precision: Precision, scale: float = 1
) -> View:
    kind, lengths = REAL if step.is_real else COMPLEX, {view.ndim - 1: step.length}
    lines, view = _lines_for(view, step, device, precision), view.swapped(step.axis, -1)
    if not lines:
        return dispatch.transformed(kind, view, lengths, scale, device, precision)
    rows = device.empty(*output_form(kind, view.shape, lengths, precision))
    device.replay(
        _transform, (rows, view.corner((*view.shape[:-1], step.length))), lines, kind, scale
    )
    return rows


def _transform(rows: View, view: View, lines: Lines, kind: int, scale: float) -> None:
    lines.transform(kind, rows, view, -1, scale)


def _lines_for(view: View, step: Pass, device: Device, precision: Precision) -> Lines | None:
    return lines_of(step.length, device, precision, view.size // view.shape[step.axis])


def _inverse(rows: View, step: Pass, precision: Precision) -> View:
    lengths = {rows.ndim - 1: step.length}
    if step.is_real:
        return dispatch.transformed(REAL_INVERSE, rows, lengths, 1.0, rows.device, precision)
    rows = elementwise.contiguous(rows, rows.device, precision.complex)
    dispatch.run(Fft(COMPLEX_INVERSE, rows, rows, lengths))
    return rows


@functools.lru_cache(maxsize=256)
def _padded_size(shape: Shape, steps: tuple[Pass, ...]) -> int:
    return math.prod(_resized(shape, {step.axis: step.length for step in steps}))


@functools.lru_cache(maxsize=256)
def _slab(shape: Shape, steps: tuple[Pass, ...], samples: int) -> tuple[int, int] | None:
    """The axis of the batch to cut and the length of a slab, if the whole is too large."""
    axes = {step.axis for step in steps}
    batch = [axis for axis in range(-len(shape), 0) if axis not in axes and shape[axis] > 1]
    signals = math.prod(shape[axis] for axis in batch)
    wanted = max(samples // math.prod(step.length for step in steps), 1)
    return (batch[0], max(wanted * shape[batch[0]] // signals, 1)) if signals > wanted else None


def exact_bits(window: Window) -> int:
    """If every product of two integers is below 2 to this power, no output is off by a half."""
    steps = passes(window, "f")
    folds = math.prod(ceil_div(span.taps, span.data) for span in window if span.periodic)
    norms = folds * math.sqrt(math.prod(step.span.data * step.span.taps for step in steps))
    levels = math.prod(step.length for step in steps).bit_length()
    return 52 - math.ceil(math.log2(_ROUNDINGS_PER_LEVEL * levels * norms))


def transforms(window: Window, batch: Shape, kind: str) -> list[tuple[int, float]]:
    """For the cost model: each pass's number of transforms one way, and the N log2 N of one."""
    shape, made = [*batch, *(span.length for span in window)], []
    for axis, length, _, _, is_real in passes(window, kind):
        shape[axis] = 1
        made.append((math.prod(shape), (1 if is_real else 2) * length * math.log2(2 * length)))
        shape[axis] = length // 2 + 1 if is_real else length
    return made
