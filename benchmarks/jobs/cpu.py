"""Whole jobs on the CPU, beside SciPy's FFT with NumPy or Numba, and beside PyTorch."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

import numba
import scipy.fft

from ..hardware.cpu import Cpu
from ..harness import PLAIN, Row, SpeedUp
from .cases import PhaseRetrieval, gerchberg_saxton, keep


def _keep_in_place(size: Any, z: Any) -> Any:
    for i in numba.prange(len(z)):
        for j in range(z.shape[1]):
            z[i, j] *= size[i, j] / math.sqrt(z[i, j].real ** 2 + z[i, j].imag ** 2)
    return z


def phase_retrieval(cpu: Cpu) -> Iterator[Row]:
    case, fused = PhaseRetrieval(1024), numba.njit(parallel=True, fastmath=True)(_keep_in_place)
    start, *sizes = case.arrays
    in_place = SimpleNamespace(
        fft2=partial(scipy.fft.fft2, overwrite_x=True),
        ifft2=partial(scipy.fft.ifft2, overwrite_x=True),
    )
    by_hand = cpu.with_workers(lambda: gerchberg_saxton(in_place, fused, start.copy(), *sizes))
    plain = cpu.with_workers(gerchberg_saxton, scipy.fft, keep, *case.arrays)
    for name, targets in ("W1", [SpeedUp(1 / 1.05, PLAIN)]), ("W2", []):
        yield case.row(
            name,
            case.ours("cpu", fused=name == "W2"),
            cpu.memory_rate,
            expert={"SciPy and Numba": by_hand},
            plain={"SciPy and NumPy": plain},
            targets=targets,
        )


def hologram(cpu: Cpu) -> Iterator[Row]:
    if find_spec("torch") is None:
        print("G1 is left out, since PyTorch is not installed.", file=sys.stderr)
        return
    import torch

    from .hologram import gradient_step

    torch.set_num_threads(cpu.threads)
    yield gradient_step("cpu", cpu.memory_rate)


ROWS = {"W1/W2": phase_retrieval, "G1": hologram}
