"""Each device's rows, in the order in which they are printed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from .harness import Row

_ORDER = "WGBSAVFTCIJPUH"  # whole jobs, screens, single calls, single precision


class Suite(NamedTuple):
    rows: dict[str, Callable[[], Iterator[Row]]]
    seconds: float  # for which each contender is timed, by default
    conditions: Callable[[], str]


def make_suite(device: str) -> Suite:
    """Measures the device's ceilings, and imports only its own baselines."""
    return _cpu_suite() if device == "cpu" else _gpu_suite(device)


def _suite(rows: Mapping[str, Callable[[Any], Iterator[Row]]], on: Any, seconds: float) -> Suite:
    names = sorted(rows, key=lambda name: (_ORDER.index(name[0]), name))
    return Suite({name: partial(rows[name], on) for name in names}, seconds, on.conditions)


def _cpu_suite() -> Suite:
    from .fft import cpu as fft
    from .filters import cpu as filters
    from .hardware.cpu import Cpu
    from .jobs import cpu as jobs
    from .jump import cpu as jump
    from .particles import cpu as particles
    from .screens import cpu as screens

    rows = jobs.ROWS | screens.ROWS | fft.ROWS | filters.ROWS | jump.ROWS | particles.ROWS
    return _suite(rows, Cpu(), 1.0)


def _gpu_suite(device: str) -> Suite:
    from .fft import gpu as fft
    from .filters import gpu as filters
    from .hardware.gpu import Gpu
    from .jobs import gpu as jobs
    from .jump import gpu as jump
    from .particles import gpu as particles
    from .screens import gpu as screens
    from .transfers import gpu as transfers

    rows = jobs.ROWS | transfers.ROWS | screens.ROWS | fft.ROWS | filters.ROWS | jump.ROWS
    rows |= particles.ROWS
    return _suite(rows, Gpu(device), 0.15)
