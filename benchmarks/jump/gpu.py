"""The GPU's jump integral, beside a flat FFT in CuPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import cupy as cp

from ..hardware.gpu import Gpu, finished
from ..harness import Row
from .cases import JumpCase


def jump(gpu: Gpu) -> Iterator[Row]:
    case = JumpCase()
    ours = partial(case.operator(gpu.device), gpu.resident(case.u))
    theirs = finished(partial(case.flat_route(cp, cp.fft), cp.asarray(case.u)))
    yield case.row("`MertonJump` 128², resident", ours, {"CuPy flat FFT": theirs}, gpu.fma_rate)


ROWS = {"J1": jump}
