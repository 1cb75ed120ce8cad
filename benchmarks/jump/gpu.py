"""The GPU's jump integral, beside FFTs in CuPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import cupy as cp

from ..hardware.gpu import Gpu, finished
from ..harness import Row
from .cases import JumpCase


def jump(gpu: Gpu) -> Iterator[Row]:
    case = JumpCase()
    u = cp.asarray(case.u)
    yield case.row(
        "`MertonJump` 128², resident",
        partial(case.operator(gpu.device), gpu.resident(case.u)),
        gpu.fma_rate,
        expert={"CuPy, 2-D FFT": finished(partial(case.quick_route(cp, cp.fft), u))},
        plain={"CuPy, flat FFT": finished(partial(case.flat_route(cp, cp.fft), u))},
    )


ROWS = {"J1": jump}
