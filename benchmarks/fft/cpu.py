"""The CPU's FFT rows, beside SciPy and NumPy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.fft

import gridwave as gw
from gridwave._cli.demo import jobs

from ..hardware.cpu import Cpu
from ..harness import Row, Work, array_row
from . import cases


def flat_fft(cpu: Cpu) -> Iterator[Row]:
    x, expected = cases.flat_case()
    ours = partial(gw.fft.rfft_flat, x, jobs.FLAT_SHAPE, device="cpu")
    baselines = {"SciPy": lambda: scipy.fft.rfft(cases.pad_flat(np, x), workers=cpu.threads)}
    ceiling = (x.nbytes + expected.nbytes) / cpu.memory_rate
    yield array_row("F1", cases.FLAT_LABEL, ours, baselines, expected, ceiling, 2.5)


def square_fft(cpu: Cpu) -> Iterator[Row]:
    yield _fft_row(cpu, "F3", cases.square_case(2048), 1.2)


def other_ffts(cpu: Cpu) -> Iterator[Row]:
    for case in cases.OTHER_FFTS:
        yield _fft_row(cpu, "F5", case, None)


def small_fft(cpu: Cpu) -> Iterator[Row]:
    """Called directly, since `FftCase.by` would add to so short a time."""
    x, _ = cases.SMALL_FFT.input_and_expected()
    yield replace(
        _fft_row(cpu, "F7", cases.SMALL_FFT, 0.5),
        ours=lambda: gw.fft.rfft(x, 1000, device="cpu"),
        baselines={"NumPy": lambda: np.fft.rfft(x, 1000)},
    )


def _fft_row(cpu: Cpu, name: str, case: cases.FftCase, target: float | None) -> Row:
    x, expected = case.input_and_expected()
    ours = partial(case.by, gw.fft, x, device="cpu")
    baselines: dict[str, Work] = {"SciPy": partial(case.by, scipy.fft, x, workers=cpu.threads)}
    ceiling = (x.nbytes + expected.nbytes) / cpu.memory_rate
    return array_row(name, case.label, ours, baselines, expected, ceiling, target)


ROWS = {"F1": flat_fft, "F3": square_fft, "F5": other_ffts, "F7": small_fft}
