"""Each device's rows, in the order in which they are printed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from .harness import Row


class Suite(NamedTuple):
    rows: dict[str, Callable[[], Iterator[Row]]]
    seconds: float  # for which each contender is timed
    conditions: Callable[[], str]


def make_suite(device: str) -> Suite:
    """Measures the device's ceilings, and imports only its own baselines."""
    return _cpu_suite() if device == "cpu" else _gpu_suite(device)


def _cpu_suite() -> Suite:
    from .fft import cpu as fft
    from .filters import cpu as filters
    from .hardware.cpu import Cpu
    from .jobs import cpu as jobs
    from .jump import cpu as jump
    from .particles import cpu as particles
    from .screens import cpu as screens

    cpu = Cpu()
    rows = jobs.ROWS | screens.ROWS | fft.ROWS | filters.ROWS | jump.ROWS | particles.ROWS
    return Suite({name: partial(make, cpu) for name, make in rows.items()}, 5.0, cpu.conditions)


def _gpu_suite(device: str) -> Suite:
    from .fft import gpu as fft
    from .filters import gpu as filters
    from .hardware.gpu import Gpu
    from .jobs import gpu as jobs
    from .jump import gpu as jump
    from .particles import gpu as particles
    from .screens import gpu as screens
    from .transfers import gpu as transfers

    gpu = Gpu(device)
    rows = jobs.ROWS | transfers.ROWS | screens.ROWS | fft.ROWS | filters.ROWS | jump.ROWS
    rows |= particles.ROWS
    return Suite({name: partial(make, gpu) for name, make in rows.items()}, 0.5, gpu.conditions)
