"""Rows in single precision, beside gridwave's own in double."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gridwave as gw

from ..harness import Row, SpeedUp, Work, array_row
from . import cases

TOLERANCE = 1e-6
_MOST_OF_DOUBLE = 0.6  # of its time


def beside_double(
    work: str, single: Work, double: Work, expected: NDArray[Any], double_ceiling: float
) -> Row:
    """Each takes a host array in its own precision."""
    return array_row(
        "H2",
        f"{work}, single, host",
        single,
        expected,
        double_ceiling / 2,
        plain={"in double": double},
        tolerance=TOLERANCE,
        targets=[SpeedUp(1 / _MOST_OF_DOUBLE, "in double")],
    )


def square_fft(side: int, device: str, in_rate: float, out_rate: float) -> Row:
    case = cases.square_case(side)
    x, expected = cases.square_arrays(side)
    ours = partial(case.by, gw.fft, device=device)
    single = partial(ours, x.astype(np.float32), precision="single")
    ceiling = x.nbytes / in_rate + expected.nbytes / out_rate
    return beside_double(case.label, single, partial(ours, x), expected, ceiling)
