"""The large kernel in single precision, beside gridwave's own in double."""

from __future__ import annotations

from functools import partial

import numpy as np

import gridwave as gw

from ..fft.single import beside_double
from ..harness import Row
from . import cases


def large_kernel(device: str, in_rate: float, out_rate: float) -> Row:
    case = cases.LARGE_KERNEL
    a, kernel, expected = case.inputs_and_expected()
    plan = partial(gw.Convolver, kernel, a.shape, case.mode, device=device)
    single, double = partial(plan(precision="single"), a.astype(np.float32)), partial(plan(), a)
    ceiling = a.nbytes / in_rate + expected.nbytes / out_rate
    return beside_double(f"`Convolver` {case.label}", single, double, expected, ceiling)
