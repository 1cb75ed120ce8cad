"""The CPU's convolutions and interpolation, beside SciPy and NumPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.ndimage
import scipy.signal
from scipy.interpolate import RectBivariateSpline, RegularGridInterpolator

import gridwave as gw

from ..fft.single import square_fft
from ..hardware.cpu import Cpu
from ..harness import Row, Work, array_row
from . import cases, single


def large_kernel(cpu: Cpu) -> Iterator[Row]:
    case = cases.LARGE_KERNEL
    a, kernel, expected = case.inputs_and_expected()
    ours = partial(gw.Convolver(kernel, a.shape, case.mode, device="cpu"), a)
    baselines = {"`fftconvolve`": cpu.with_workers(scipy.signal.fftconvolve, a, kernel, case.mode)}
    ceiling = (a.nbytes + expected.nbytes) / cpu.memory_rate
    yield array_row("C1", f"`Convolver` {case.label}", ours, baselines, expected, ceiling, 4)


def small_kernel(cpu: Cpu) -> Iterator[Row]:
    case = cases.ConvolutionCase((2048, 2048), (7, 7), "same")
    a, kernel, expected = case.inputs_and_expected()
    ours = partial(gw.convolve, a, kernel, case.mode, device="cpu")
    baselines = {"`ndimage`": lambda: scipy.ndimage.convolve(a, kernel, mode="constant")}
    ceiling = max(2 * a.nbytes / cpu.memory_rate, a.size * kernel.size / cpu.fma_rate)
    yield array_row("C2", case.label, ours, baselines, expected, ceiling, 10)


def other_convolutions(cpu: Cpu) -> Iterator[Row]:
    for case in cases.OTHER_CONVOLUTIONS:
        a, kernel, expected = case.inputs_and_expected()
        baselines = {
            f"`{function.__name__}`": cpu.with_workers(function, a, kernel, case.mode)
            for function in (scipy.signal.fftconvolve, scipy.signal.oaconvolve)
        }
        if a.ndim == 1:
            baselines["NumPy"] = partial(np.convolve, a, kernel, case.mode)
        elif kernel.size < 200:
            baselines["`ndimage`"] = partial(scipy.ndimage.convolve, a, kernel, mode="constant")
        ours = partial(gw.convolve, a, kernel, case.mode, device="cpu")
        ceiling = (a.nbytes + expected.nbytes) / cpu.memory_rate
        yield array_row("C3", case.label, ours, baselines, expected, ceiling)


def interpolation(cpu: Cpu) -> Iterator[Row]:
    def by_spline(nodes: Any, values: Any, queries: Any) -> Any:
        return RectBivariateSpline(nodes, nodes, values, kx=1, ky=1)(*queries[::-1])

    for scattered in (False, True):
        case = cases.InterpolationCase(scattered=scattered)
        nodes, values, queries = given = case.nodes, case.values, case.queries
        baselines: dict[str, Work] = {"SciPy": partial(case.by, RegularGridInterpolator, *given)}
        if not scattered:
            baselines["SciPy's spline"] = partial(by_spline, *given)
        ours = partial(gw.interpolate, nodes, nodes, values, *queries, device="cpu")
        ceiling = sum(a.nbytes for a in (*queries, case.expected)) / cpu.memory_rate
        yield array_row("I1", case.label, ours, baselines, case.expected, ceiling)


def in_single(cpu: Cpu) -> Iterator[Row]:
    yield square_fft(2048, "cpu", cpu.memory_rate, cpu.memory_rate)
    yield single.large_kernel("cpu", cpu.memory_rate, cpu.memory_rate)


ROWS = {
    "C1": large_kernel,
    "C2": small_kernel,
    "C3": other_convolutions,
    "I1": interpolation,
    "H2": in_single,
}
