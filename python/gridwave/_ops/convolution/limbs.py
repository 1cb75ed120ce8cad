"""Exact convolution of integers in floating point.

As in multiple-precision arithmetic, each integer is cut into limbs: groups of bits, few enough that
a convolution of two limbs is exact in doubles. The results are shifted and added in int64.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

from ... import _core
from ..._runtime.view import FLOAT64, View, ceil_div
from .. import elementwise
from .methods import Route


class Limbs(NamedTuple):
    number: int
    bits: int  # of each


def magnitude_bits(view: View) -> int:
    """A number of bits that holds every element's absolute value."""
    if view.dtype.itemsize == 1:
        return 8
    low, high = elementwise.extrema(view)
    return min(max(int(max(-low, high)).bit_length(), 1), 64)


def fewest_limbs(data_bits: int, kernel_bits: int, exact_bits: int) -> tuple[Limbs, Limbs]:
    """The data's and the kernel's limbs that need the fewest convolutions.

    The product of a limb of each has `exact_bits` at most.
    """
    if exact_bits < 2:
        raise MemoryError("this convolution is too large to be exact")
    splits = []
    for number in range(1, kernel_bits + 1):
        kernel = Limbs(number, ceil_div(kernel_bits, number))
        if (room := exact_bits - kernel.bits) > 0:
            splits.append((Limbs(ceil_div(data_bits, room), room), kernel))
            if room >= data_bits:
                break
    return min(splits, key=lambda split: split[0].number * split[1].number)


def limb_of(view: View, limbs: Limbs, place: int) -> View:
    """Limb number `place` of every element, counted from the lowest."""
    if limbs.number == 1:
        return view
    limb = view.device.empty(view.shape, FLOAT64)
    view.device.launch(_core.split_limb, (limb, view), place * limbs.bits, limbs.bits)
    return limb


def convolve_exactly(
    out: View, data: View, limbs: tuple[Limbs, Limbs], routes: list[Route]
) -> None:
    """Fills the int64 `out`. `routes` convolve with the kernel's limbs, the lowest first.

    Horner's rule starts with the highest products. Its running total is then the result shifted
    down, give or take a few limbs, and so overflows int64 only if the result does.
    """
    data_limbs, kernel_limbs = limbs
    pairs = itertools.product(range(data_limbs.number), range(kernel_limbs.number))
    steps = [(p * data_limbs.bits + q * kernel_limbs.bits, p, q) for p, q in pairs]
    part, last_power = out.device.empty(out.shape, FLOAT64), None
    for power, p, q in sorted(steps, reverse=True):
        routes[q](part, limb_of(data, data_limbs, p))
        if last_power is None:
            out.device.launch(_core.join_limb, (out, part, None), 0)
        else:
            out.device.launch(_core.join_limb, (out, part, out), last_power - power)
            if not elementwise.all_finite(part):
                raise OverflowError(
                    "the convolution of these integers exceeds int64; convert one of them to float"
                )
        last_power = power
