"""The lengths at which one way to do an FFT overtakes another, on each kind of device."""

from __future__ import annotations

import math
from typing import NamedTuple


class Tuning(NamedTuple):
    largest_quick_prime: int  # a length with a larger prime factor is rough, and others are smooth
    rough_four_step: float  # from this length on, a rough flat FFT is quicker in four steps
    smooth_four_step: float  # the same for a smooth length
    longest_awaited: float  # after Ctrl-C, a longer transform is left to finish in the background
    fewest_lines: int  # that repay lines.py, where each takes a lane of a vector
    shortest_line: int = 64  # that it transforms


TUNING = {
    "cpu": Tuning(
        31, rough_four_step=2**15, smooth_four_step=2**21, longest_awaited=2**20, fewest_lines=16
    ),
    "cuda": Tuning(
        127,
        rough_four_step=2**19,
        smooth_four_step=math.inf,
        longest_awaited=math.inf,
        fewest_lines=1,
    ),
}
