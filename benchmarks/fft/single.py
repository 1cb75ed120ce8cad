"""Rows in single precision, beside gridwave's own in double."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gridwave as gw

from ..harness import Row, Work, array_row
from . import cases

TOLERANCE = 1e-6
_MOST_OF_DOUBLE = 0.6  # of its time


def beside_double(
    work: str, single: Work, double: Work, expected: NDArray[Any], double_ceiling: float
) -> Row:
    """Each takes a host array in its own precision."""
    baselines, label = {"gridwave, double": double}, f"{work}, single, host"
    row = array_row("H2", label, single, baselines, expected, double_ceiling / 2)
    return replace(row, tolerance=TOLERANCE, target=1 / _MOST_OF_DOUBLE)


def square_fft(side: int, device: str, in_rate: float, out_rate: float) -> Row:
    case = cases.square_case(side)
    x, expected = case.input_and_expected()
    ours = partial(case.by, gw.fft, device=device)
    single = partial(ours, x.astype(np.float32), precision="single")
    ceiling = x.nbytes / in_rate + expected.nbytes / out_rate
    return beside_double(case.label, single, partial(ours, x), expected, ceiling)
