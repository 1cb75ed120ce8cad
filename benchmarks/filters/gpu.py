"""The GPU's convolutions and interpolation, beside CuPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy as cp
import cupyx.scipy.interpolate
import cupyx.scipy.ndimage
import cupyx.scipy.signal

import gridwave as gw

from ..fft.single import square_fft
from ..hardware.gpu import Gpu, finished
from ..harness import Row, Work, array_row
from . import cases, single


def large_kernel(gpu: Gpu) -> Iterator[Row]:
    case = cases.LARGE_KERNEL
    a, kernel, expected = case.inputs_and_expected()
    kept = slice(len(a) - 1, len(kernel))

    def by_hand(spectrum: Any, s: tuple[int, int]) -> Any:
        return cp.fft.irfft2(cp.fft.rfft2(cp.asarray(a), s) * spectrum, s)[kept, kept].get()

    ours = partial(gw.Convolver(kernel, a.shape, case.mode, device=gpu.device), a)
    baselines: dict[str, Work] = {
        f"CuPy, kept {n}² spectrum": partial(
            by_hand, cp.fft.rfft2(cp.asarray(kernel), (n, n)), (n, n)
        )
        for n in (1875, 1920, 2048)
    }
    work = f"`Convolver` {case.label}, host"
    ceiling = a.nbytes / gpu.up_rate + expected.nbytes / gpu.down_rate
    yield array_row("C1", work, ours, baselines, expected, ceiling, 3)


def small_kernel(gpu: Gpu) -> Iterator[Row]:
    case = cases.ConvolutionCase((4096, 4096), (7, 7), "same")
    yield _convolution_row(gpu, "C2", case, ["convolve2d"], 6)


def other_convolutions(gpu: Gpu) -> Iterator[Row]:
    for case in cases.OTHER_CONVOLUTIONS:
        functions = ["fftconvolve", "oaconvolve", *["convolve"] * (len(case.shape) == 1)]
        yield _convolution_row(gpu, "C3", case, functions, None)


def _convolution_row(
    gpu: Gpu, name: str, case: cases.ConvolutionCase, functions: list[str], target: float | None
) -> Row:
    a, kernel, expected = case.inputs_and_expected()
    theirs = cp.asarray(a), cp.asarray(kernel)
    calls = {
        f"CuPy `{function}`": partial(getattr(cupyx.scipy.signal, function), *theirs, case.mode)
        for function in functions
    }
    if target is None and case.mode == "same":
        calls["CuPy `ndimage`"] = partial(cupyx.scipy.ndimage.convolve, *theirs, mode="constant")
    ours = partial(gw.convolve, gpu.resident(a), gpu.resident(kernel), case.mode)
    baselines = {label: finished(call) for label, call in calls.items()}
    work, ceiling = f"{case.label}, resident", (a.nbytes + expected.nbytes) / gpu.memory_rate
    return array_row(name, work, ours, baselines, expected, ceiling, target)


def interpolation(gpu: Gpu) -> Iterator[Row]:
    for scattered in (False, True):
        case = cases.InterpolationCase(scattered=scattered)
        arrays = case.values, *case.queries
        values, *queries = map(cp.asarray, arrays)
        interpolator = cupyx.scipy.interpolate.RegularGridInterpolator
        theirs = partial(case.by, interpolator, cp.asarray(case.nodes), values, tuple(queries))
        ours = partial(gw.interpolate, case.nodes, case.nodes, *map(gpu.resident, arrays))
        work, baselines = f"{case.label}, resident", {"CuPy": finished(theirs)}
        ceiling = sum(a.nbytes for a in (*arrays, case.expected)) / gpu.memory_rate
        yield array_row("I1", work, ours, baselines, case.expected, ceiling)


def in_single(gpu: Gpu) -> Iterator[Row]:
    yield square_fft(4096, gpu.device, gpu.up_rate, gpu.down_rate)
    yield single.large_kernel(gpu.device, gpu.up_rate, gpu.down_rate)


ROWS = {
    "C1": large_kernel,
    "C2": small_kernel,
    "C3": other_convolutions,
    "I1": interpolation,
    "H2": in_single,
}
