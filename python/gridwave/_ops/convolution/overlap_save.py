"""Overlap-save: a long signal and a short kernel, by FFTs of blocks that fit the cache."""

from __future__ import annotations

from typing import NamedTuple

from ..._runtime.device import Device
from ..._runtime.precision import Precision
from ..._runtime.view import View, ceil_div
from .. import elementwise
from .padded import PaddedFft
from .window import Span, Window

_SHORTEST_BLOCK = 1024
_BLOCK_OVER_TAPS = 4  # at least, so that three quarters of each block's outputs are kept
_FEWEST_BLOCKS = 8


class Blocks(NamedTuple):
    axis: int  # counted from the end
    number: int
    window: Window  # of one block


def blocks_for(window: Window) -> Blocks | None:
    """The blocks, or None unless the convolution is linear, along one axis, and long enough."""
    axes = [axis for axis in range(-len(window), 0) if window[axis].taps > 1]
    if len(axes) != 1 or window[axes[0]].periodic:
        return None
    taps, outputs = window[axes[0]].taps, window[axes[0]].length
    length = max(1 << (_BLOCK_OVER_TAPS * taps - 1).bit_length(), _SHORTEST_BLOCK)
    block = Span(length, taps, taps - 1, length - taps + 1)
    number = ceil_div(outputs, block.length)
    return Blocks(axes[0], number, (block,)) if number >= _FEWEST_BLOCKS else None


class OverlapSave:
    def __init__(
        self, kernel: View, window: Window, blocks: Blocks, device: Device, precision: Precision
    ) -> None:
        self._dtype, self._blocks = precision.type_for(kernel.dtype), blocks
        self._span = window[blocks.axis]
        taps = kernel.reshaped((kernel.size,))
        self._convolve_blocks = PaddedFft(taps, blocks.window, device, precision)

    def __call__(self, out: View, data: View) -> None:
        axis, number, (block,) = self._blocks
        out, data = out.swapped(axis, -1), data.swapped(axis, -1)
        batch, lead = out.shape[:-1], block.taps - 1 - self._span.start
        signal = out.device.empty((*batch, number * block.length + block.taps - 1), self._dtype)
        elementwise.fill_zero(signal.along(-1, slice(lead)))
        elementwise.pad(signal.along(-1, slice(lead, None)), data)

        whole = out.shape[-1] // block.length
        self._convolve_blocks(
            _as_blocks(out, whole, block.length, block.length),
            _as_blocks(signal, whole, block.data, block.length),
        )
        if whole < number:
            rest = slice(whole * block.length, None)
            last = out.device.empty((*batch, block.length), self._dtype)
            self._convolve_blocks(last, signal.along(-1, rest))
            elementwise.pad(out.along(-1, rest), last)


def _as_blocks(view: View, number: int, length: int, step: int) -> View:
    """Blocks of the last axis that start `step` apart, along a new axis before it."""
    *batch, stride = view.strides
    return view.as_strided((*view.shape[:-1], number, length), (*batch, step * stride, stride))
