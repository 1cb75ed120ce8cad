"""The CPU's jump integral, beside a flat FFT in SciPy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.fft

from ..hardware.cpu import Cpu
from ..harness import Row
from .cases import JumpCase


def jump(cpu: Cpu) -> Iterator[Row]:
    case = JumpCase()
    ours = partial(case.operator("cpu"), case.u)
    baselines = {"flat FFT": cpu.with_workers(case.flat_route(np, scipy.fft), case.u)}
    yield replace(case.row("`MertonJump` 128²", ours, baselines, cpu.fma_rate), target=50)


ROWS = {"J1": jump}
