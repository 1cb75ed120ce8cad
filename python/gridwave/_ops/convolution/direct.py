"""Direct convolution, which adds up every product.

`kinds` is two letters, for the data and the kernel: "f" for real and "c" for complex.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator

from ... import _core
from ..._runtime.device import Device
from ..._runtime.precision import Precision
from ..._runtime.structs import ConvolvedAxis
from ..._runtime.view import FLOAT64, Shape, View
from .. import elementwise
from .periodic import folded, wrapped
from .tiling import Schedule, best_schedule
from .window import Span, Window, with_last_axes

_PRODUCTS_PER_PAIR = 32  # multiply-adds in the time of one pair, the unit of a device's slabs
_LEAST_TILES, _MOST_TILES = 5, 2**20  # in one launch, for each processor
MOST_TILE_PRODUCTS = 2**28  # Ctrl-C has to wait for a whole tile

# With the real and imaginary parts along an axis of their own, a complex convolution is a real one:
# against the taps (-im, re, im), the data (re, im) gives outputs (re, im). Real data needs only the
# last two taps. These are that axis's spans, by `kinds`.
_RE_IM = {"ff": Span(1, 1, 0, 1), "fc": Span(1, 2, 0, 2), "cc": Span(2, 3, 1, 2)}


@functools.lru_cache(maxsize=256)
def _plan(
    window: Window, batch: Shape, kinds: str, run: int, itemsize: int
) -> tuple[list[Span], Schedule]:
    """A span for every axis (real and imaginary parts, batch, window), and their best tiling."""
    spans = [_RE_IM[kinds], *(Span(n, 1, 0, n) for n in batch), *(s.as_linear() for s in window)]
    return spans, best_schedule(spans, run, itemsize)


@functools.lru_cache(maxsize=256)
def _launch_arguments(
    window: Window,
    kinds: str,
    run: int,
    itemsize: int,
    shape: Shape,
    data: Shape,
    taps: Shape,
    out: Shape,
) -> tuple[tuple[ConvolvedAxis, ...], Schedule]:
    """`data`, `taps` and `out` are strides. Only `taps` has one for the real/imaginary axis."""
    batch = shape[: -len(window)]
    spans, schedule = _plan(window, batch, kinds, run, itemsize)
    data, taps, out = (itemsize, *data), (taps[0], *[0] * len(batch), *taps[1:]), (itemsize, *out)
    if schedule.swapped:
        spans, data, taps = [span.swapped() for span in spans], taps, data
    return tuple((*spans[a][:4], data[a], taps[a], out[a]) for a in schedule.order), schedule


def _split_kernel(
    out: View, taps: View, window: Window, is_short: Callable[[Window], bool]
) -> Iterator[tuple[View, View, Window]]:
    """Halves the kernel until each part `is_short`. Yields the outputs, taps and window of each."""
    axis = max(range(-len(window), 0), key=lambda a: window[a].taps)
    span = window[axis]
    if span.taps == 1 or is_short(window):
        yield out, taps, window
        return
    for low, high in itertools.pairwise((0, span.taps // 2, span.taps)):
        first, end = max(low - span.start, 0), min(high + span.data - 1 - span.start, span.length)
        if first < end:
            spans = list(window)
            spans[axis] = Span(span.data, high - low, span.start + first - low, end - first)
            reached, some = out.along(axis, slice(first, end)), taps.along(axis, slice(low, high))
            yield from _split_kernel(reached, some, tuple(spans), is_short)


class Direct:
    """Convolves with one kernel. The data may be complex only if the kernel is."""

    def __init__(self, kernel: View, window: Window, device: Device, precision: Precision) -> None:
        self._window, self._precision = window, precision
        self._dtype = precision.type_for(kernel.dtype)
        self._is_circular = window[-1].periodic
        if self._is_circular:
            kernel = folded(kernel, tuple(span.data for span in window), self._dtype, device)
        kernel = elementwise.as_type(kernel, device, self._dtype)
        if self._dtype.kind == "c":
            self._taps = device.empty((3, *kernel.shape), precision.real)
            elementwise.scale(self._taps.select(0), kernel.imag, -1.0)
            elementwise.copy(self._taps.select(1), kernel.real)
            elementwise.copy(self._taps.select(2), kernel.imag)
        else:
            self._taps = kernel.as_strided((1, *kernel.shape), (0, *kernel.strides))

    def __call__(self, out: View, data: View) -> None:
        window, device, dtype = self._window, out.device, self._precision.type_for(data.dtype)
        if self._is_circular:
            shape = with_last_axes(data.shape, [span.as_linear().data for span in window])
            data = wrapped(data, shape, dtype, device)
        data = elementwise.as_type(data, device, dtype)
        kinds, run = dtype.kind + self._dtype.kind, device.description.convolution_run
        taps = self._taps.along(0, slice(1, None)) if kinds == "fc" else self._taps

        def is_short(part: Window) -> bool:
            _, schedule = _plan(part, data.shape[: -len(part)], kinds, run, taps.dtype.itemsize)
            return schedule.products <= MOST_TILE_PRODUCTS

        if is_short(window):
            self._fill(out, data, taps, window, kinds)
            return
        elementwise.fill_zero(out)
        linear = tuple(span.as_linear() for span in window)
        for total, some, part in _split_kernel(out, taps, linear, is_short):
            addend = device.empty(total.shape, total.dtype)
            self._fill(addend, data, some, part, kinds)
            elementwise.multiply_add(total, addend, 1.0, total)

    def _fill(self, out: View, data: View, taps: View, window: Window, kinds: str) -> None:
        device, run = out.device, out.device.description.convolution_run
        strides = data.strides, taps.strides, out.strides
        axes, schedule = _launch_arguments(
            window, kinds, run, taps.dtype.itemsize, out.shape, *strides
        )
        operands = (out, taps, data) if schedule.swapped else (out, data, taps)

        products = device.pairs_per_slab * device.slabs_at_once * _PRODUCTS_PER_PAIR
        slab = max(products // schedule.products, _LEAST_TILES * device.processors)
        slab = min(slab, _MOST_TILES * device.processors)
        for first in range(0, schedule.tiles, slab):
            tiles = min(slab, schedule.tiles - first)
            device.throttle(max(tiles, device.processors) / slab)  # fewer tiles take as long
            device.launch(_core.convolve, operands, axes, schedule.tiling, first, tiles)


def exact_bits(window: Window) -> int:
    """If every product of two integers is below 2 to this power, no sum is rounded."""
    terms = math.prod(s.taps if s.periodic else min(s.data, s.taps) for s in window)
    return 53 - (terms - 1).bit_length()


def work(window: Window, batch: Shape, kinds: str, device: Device) -> tuple[float, float]:
    """For the cost model: the busiest processor's products, and elements copied to tile buffers."""
    _, schedule = _plan(window, batch, kinds, device.description.convolution_run, FLOAT64.itemsize)
    tiles = max(schedule.tiles / device.processors, 1)
    return tiles * schedule.products, tiles * schedule.staged
