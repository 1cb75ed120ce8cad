"""How a deposit's fixed-point sums are scaled and laid out; csrc/formula/deposit.h adds to them."""

from __future__ import annotations

import functools
import math
import sys

from .._runtime.device import Device
from .._runtime.structs import Bins
from .._runtime.view import INT64, Shape, ceil_div
from ._tuning import TUNING

_WORDS = 2  # high and low
_WORDS_PER_LINE = 16  # copies share no cache line
_FEWEST_PER_COPY = 4096  # particles that are worth a thread's waking


def word_bits(particles: int) -> int:
    """Enough for an error below 2^-44 of the deposit of |weights|, in the L2 norm.

    A share is off by 2^-(2 bits + 1) of the largest weight at most. The worst case is one heavy
    particle spread over eight nodes, and all the others erring alike on eight: 8 N times that.
    """
    return max(38, ceil_div((particles - 1).bit_length() + 46, 2))


def capacity(bits: int) -> int:
    """The particles that the words have headroom for."""
    return (1 << (63 - bits)) - 1


def exponent_above(weight: float) -> int:
    """The least e with weight < 2^e, as far as 2^-e is a double."""
    return math.frexp(max(weight, sys.float_info.min))[1]


def _one_copy(shape: Shape, unshared: int) -> Bins:
    """Along the last `unshared` axes a cell has its own words for both nodes, side by side."""
    axes: list[tuple[int, int, int]] = []
    step = _WORDS << unshared
    for from_end, length in enumerate(reversed(shape)):
        shares = from_end >= unshared
        axes.insert(0, (length, step, step if shares else _WORDS << from_end))
        step *= length + shares
    return Bins(tuple(axes), 1, ceil_div(step, _WORDS_PER_LINE) * _WORDS_PER_LINE)


@functools.lru_cache(maxsize=32)
def _roomiest(shape: Shape, most_unshared: int, room: int) -> Bins:
    layouts = [_one_copy(shape, unshared) for unshared in range(min(most_unshared, len(shape)) + 1)]
    return next((layout for layout in reversed(layouts) if layout.copy_size <= room), layouts[0])


def choose_layout(shape: Shape, particles: int, device: Device) -> Bins:
    """Spends the device's room on fewer sectors for each particle, and then on less contention.

    Copies share out the particles, but each has to be cleared and drained: 64 words cost as much
    as a particle.
    """
    tuning = TUNING[device.kind]
    room = tuning.bin_bytes // INT64.itemsize
    axes, _, size, *_ = _roomiest(shape, tuning.unshared_axes, room)
    worthwhile = min(math.isqrt(64 * particles // size), particles // _FEWEST_PER_COPY)
    return Bins(axes, max(min(device.processors, room // size, worthwhile), 1), size)
