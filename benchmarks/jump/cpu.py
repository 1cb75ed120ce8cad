"""The CPU's jump integral, beside FFTs in SciPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.fft

from ..hardware.cpu import Cpu
from ..harness import PLAIN, Row, SpeedUp
from .cases import JumpCase


def jump(cpu: Cpu) -> Iterator[Row]:
    case = JumpCase()
    yield case.row(
        "`MertonJump` 128²",
        partial(case.operator("cpu"), case.u),
        cpu.fma_rate,
        expert={"SciPy, 2-D FFT": cpu.with_workers(case.quick_route(np, scipy.fft), case.u)},
        plain={"SciPy, flat FFT": cpu.with_workers(case.flat_route(np, scipy.fft), case.u)},
        targets=[SpeedUp(50, PLAIN)],
    )


ROWS = {"J1": jump}
