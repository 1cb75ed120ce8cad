"""The scale and memory layout of a deposit's fixed-point accumulators, the "bins".

A particle's contribution to a node is rounded to two int64 words, high and low, of about `bits`
bits each. The rest of each word is headroom, so sums need no carry. csrc/formula/deposit.h adds.
"""

from __future__ import annotations

import functools
import math
import sys

from .._runtime.device import Device
from .._runtime.structs import Bins
from .._runtime.view import INT64, Shape, ceil_div
from ._tuning import TUNING

_WORDS = 2  # high and low
_WORDS_PER_LINE = 16  # in 128 bytes; copies are padded to this, against false sharing
_FEWEST_PER_COPY = 4096  # fewer particles than this do not pay for waking another thread


def word_bits(particles: int) -> int:
    """Bits in a word for an L2 error below 2^-44 of the norm of the deposit of |weights|.

    A contribution is off by 2^-(2 bits + 1) of the largest weight at most. The relative error is at
    worst 8 N times that: one heavy particle spread over eight nodes sets the norm, and the other N
    all err the same way on the same eight nodes.
    """
    return max(38, ceil_div((particles - 1).bit_length() + 46, 2))


def capacity(bits: int) -> int:
    """How many particles can be added before a word might overflow."""
    return (1 << (63 - bits)) - 1


def exponent_above(weight: float) -> int:
    """The least e with weight < 2^e, but not so low that 2^-e would overflow."""
    return math.frexp(max(weight, sys.float_info.min))[1]


def _one_copy(shape: Shape, unshared: int) -> Bins:
    """The layout of one set of bins. Each axis is (length, words to next cell, to upper node).

    Normally a cell's upper node is the next cell's lower one. Along the last `unshared` axes each
    cell has its own words for both instead, side by side: twice the memory, but better locality.
    """
    axes: list[tuple[int, int, int]] = []
    step = _WORDS << unshared
    for from_end, length in enumerate(reversed(shape)):
        is_shared = from_end >= unshared
        axes.insert(0, (length, step, step if is_shared else _WORDS << from_end))
        step *= length + is_shared
    return Bins(tuple(axes), 1, ceil_div(step, _WORDS_PER_LINE) * _WORDS_PER_LINE)


@functools.lru_cache(maxsize=32)
def _largest_that_fits(shape: Shape, most_unshared: int, room: int) -> Bins:
    """The layout with the most unshared axes within `room` words, or else the smallest."""
    layouts = [_one_copy(shape, unshared) for unshared in range(min(most_unshared, len(shape)) + 1)]
    return next((layout for layout in reversed(layouts) if layout.copy_size <= room), layouts[0])


def choose_layout(shape: Shape, particles: int, device: Device) -> Bins:
    """Spends the memory budget on locality first, then on copies of the bins (privatisation).

    Threads that add to different copies do not contend, but each copy has to be zeroed and summed
    at the end, at the cost of one particle for 64 words. The best count is thus a square root.
    """
    tuning = TUNING[device.kind]
    room = tuning.bin_bytes // INT64.itemsize
    axes, _, size, *_ = _largest_that_fits(shape, tuning.unshared_axes, room)
    worthwhile = min(math.isqrt(64 * particles // size), particles // _FEWEST_PER_COPY)
    return Bins(axes, max(min(device.processors, room // size, worthwhile), 1), size)
