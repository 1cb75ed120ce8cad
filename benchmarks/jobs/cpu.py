"""A whole job on the CPU, beside NumPy with SciPy's FFT."""

from __future__ import annotations

from collections.abc import Iterator

import scipy.fft

from ..hardware.cpu import Cpu
from ..harness import Row
from .cases import PhaseRetrieval, gerchberg_saxton, keep


def phase_retrieval(cpu: Cpu) -> Iterator[Row]:
    case = PhaseRetrieval(1024)
    baselines = {
        "NumPy and SciPy": cpu.with_workers(gerchberg_saxton, scipy.fft, keep, *case.arrays)
    }
    for name, target in ("W1", 1 / 1.05), ("W2", None):
        ours = case.ours("cpu", fused=name == "W2")
        yield case.row(name, ours, cpu.memory_rate, baselines=baselines, target=target)


ROWS = {"W1": phase_retrieval}
