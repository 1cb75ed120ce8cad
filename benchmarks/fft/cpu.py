"""The CPU's FFT rows, beside SciPy and NumPy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy.fft

import gridwave as gw
from gridwave._cli.demo import jobs

from ..hardware.cpu import Cpu
from ..harness import PLAIN, Row, SpeedUp, Target, Work, array_row
from . import cases


def flat_fft(cpu: Cpu) -> Iterator[Row]:
    x, expected = cases.flat_case()
    split = cases.flat_in_two_passes(np, scipy.fft, x.shape[1])
    yield array_row(
        "F1",
        cases.FLAT_LABEL,
        partial(gw.fft.rfft_flat, x, jobs.FLAT_SHAPE, device="cpu"),
        expected,
        (x.nbytes + expected.nbytes) / cpu.memory_rate,
        expert={"SciPy, two passes": cpu.with_workers(split, x)},
        plain={"SciPy": lambda: scipy.fft.rfft(cases.pad_flat(np, x), workers=cpu.threads)},
        targets=[SpeedUp(2.5, PLAIN)],
    )


def square_fft(cpu: Cpu) -> Iterator[Row]:
    yield _fft_row(
        cpu, "F3", cases.square_case(2048), cases.square_arrays(2048), SpeedUp(1.2, PLAIN)
    )


def other_ffts(cpu: Cpu) -> Iterator[Row]:
    """Along one axis and with no padding, gridwave only calls SciPy."""
    for case in cases.OTHER_FFTS:
        if case.function not in {"rfft", "ifft"}:
            yield _fft_row(cpu, "F5", case, case.input_and_expected())


def small_fft(cpu: Cpu) -> Iterator[Row]:
    """Called directly, since `FftCase.by` would add to so short a time."""
    x, _ = arrays = cases.SMALL_FFT.input_and_expected()
    yield replace(
        _fft_row(cpu, "F7", cases.SMALL_FFT, arrays, SpeedUp(0.5, "NumPy")),
        ours=lambda: gw.fft.rfft(x, 1000, device="cpu"),
        expert={"NumPy": lambda: np.fft.rfft(x, 1000)},
    )


def _fft_row(cpu: Cpu, name: str, case: cases.FftCase, arrays: Any, *targets: Target) -> Row:
    x, expected = arrays
    ours = partial(case.by, gw.fft, x, device="cpu")
    ceiling = (x.nbytes + expected.nbytes) / cpu.memory_rate
    usual: dict[str, Work] = {"SciPy": partial(case.by, scipy.fft, x, workers=cpu.threads)}
    row = array_row(name, case.label, ours, expected, ceiling, expert=usual, targets=targets)
    if "s" not in case.options:
        return row
    pruned = cpu.with_workers(cases.pruned_rfft2, scipy.fft, case.options["s"], x)
    return replace(row, expert={"SciPy, pruned": pruned}, plain=usual)


ROWS = {"F1": flat_fft, "F3": square_fft, "F5": other_ffts, "F7": small_fft}
