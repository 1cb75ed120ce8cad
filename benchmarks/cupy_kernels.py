"""The baselines' own CUDA kernels, and waiting for CuPy."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cupy as cp

from .harness import Work

KERNELS = cp.RawModule(code=Path(__file__).with_name("baselines.cu").read_text())


def finished(work: Work) -> Work:
    def run() -> Any:
        result = work()
        cp.cuda.runtime.deviceSynchronize()
        return result

    return run
