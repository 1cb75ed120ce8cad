"""The GPU's convolutions and interpolation, beside CuPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cupy as cp
import cupyx.scipy.fft
import cupyx.scipy.interpolate
import cupyx.scipy.ndimage
import cupyx.scipy.signal
import numpy as np

import gridwave as gw

from .. import by_fft
from ..fft.single import square_fft
from ..hardware.gpu import FromHost, Gpu, finished, quickest
from ..harness import PLAIN, Row, SpeedUp, Target, Within, array_row
from . import cases, single

_BILINEAR = cp.ElementwiseKernel(
    "float64 x, float64 y, raw float64 nodes, raw float64 values, int32 side",
    "float64 out",
    """int cell[2];
       double part[2], at[2] = {x, y};
       for (int axis = 0; axis < 2; axis++) {
           int low = 0, high = side - 1;
           while (high - low > 1) {
               int middle = (low + high) / 2;
               if (nodes[middle] <= at[axis]) low = middle; else high = middle;
           }
           cell[axis] = low;
           part[axis] = (at[axis] - nodes[low]) / (nodes[high] - nodes[low]);
       }
       int first = cell[1] * side + cell[0], second = first + side;
       double lower = values[first] * (1 - part[0]) + values[first + 1] * part[0];
       double upper = values[second] * (1 - part[0]) + values[second + 1] * part[0];
       out = lower * (1 - part[1]) + upper * part[1];""",
)


def large_kernel(gpu: Gpu) -> Iterator[Row]:
    case = cases.LARGE_KERNEL
    a, kernel, expected = case.inputs_and_expected()
    theirs = cp.asarray(kernel)
    whole = {n: by_fft.valid_whole(cp.fft, theirs, n) for n in by_fft.QUICK_LENGTHS}
    pruned = [by_fft.valid_pruned(cupyx.scipy.fft, theirs, n) for n in by_fft.QUICK_LENGTHS]
    by_hand = FromHost(a, quickest([*whole.values(), *pruned], a))

    def pageable(convolve: Callable[[Any], Any]) -> Any:
        return convolve(cp.asarray(a)).get()

    yield array_row(
        "C1",
        f"`Convolver` {case.label}, host",
        partial(gw.Convolver(kernel, a.shape, case.mode, device=gpu.device), a),
        expected,
        a.nbytes / gpu.up_rate + expected.nbytes / gpu.down_rate,
        expert=by_hand.expert,
        also=by_hand.also,
        plain={f"CuPy, kept {n}² spectrum": partial(pageable, f) for n, f in whole.items()},
        targets=[SpeedUp(3, PLAIN)],
    )


def small_kernel(gpu: Gpu) -> Iterator[Row]:
    case = cases.ConvolutionCase((4096, 4096), (7, 7), "same")
    yield _convolution_row(gpu, "C2", case, "convolve2d", SpeedUp(6, PLAIN), Within(0.15e-3))


def other_convolutions(gpu: Gpu) -> Iterator[Row]:
    for case in (*cases.OTHER_CONVOLUTIONS, cases.TINY):
        yield _convolution_row(gpu, "C3", case, None)


def _convolution_row(
    gpu: Gpu, name: str, case: cases.ConvolutionCase, plain: str | None, *targets: Target
) -> Row:
    """`plain` names a function of `cupyx.scipy.signal`."""
    a, kernel, expected = case.inputs_and_expected()
    theirs = cp.asarray(a), cp.asarray(kernel)

    def calls(*functions: str) -> dict[str, Any]:
        return {
            f"CuPy `{f}`": finished(partial(getattr(cupyx.scipy.signal, f), *theirs, case.mode))
            for f in functions
        }

    expert = calls("fftconvolve", "oaconvolve", *["convolve"] * (a.ndim == 1))
    if case.mode == "same":
        by_taps = partial(cupyx.scipy.ndimage.convolve, *theirs, mode="constant")
        expert["CuPy `ndimage`"] = finished(by_taps)
    return array_row(
        name,
        f"{case.label}, resident",
        partial(gw.convolve, gpu.resident(a), gpu.resident(kernel), case.mode),
        expected,
        (a.nbytes + expected.nbytes) / gpu.memory_rate,
        expert=expert,
        plain=calls(plain) if plain else {},
        targets=targets,
    )


def interpolation(gpu: Gpu) -> Iterator[Row]:
    for scattered in (False, True):
        case = cases.InterpolationCase(scattered=scattered)
        arrays = case.values, *case.queries
        nodes, values, *queries = map(cp.asarray, (case.nodes, *arrays))
        interpolator = cupyx.scipy.interpolate.RegularGridInterpolator
        by_hand = partial(_BILINEAR, *queries, nodes, values, np.int32(len(nodes)))
        yield array_row(
            "I1",
            f"{case.label}, resident",
            partial(gw.interpolate, case.nodes, case.nodes, *map(gpu.resident, arrays)),
            case.expected,
            sum(a.nbytes for a in (*arrays, case.expected)) / gpu.memory_rate,
            expert={"a kernel by hand": finished(by_hand)},
            plain={"CuPy": finished(partial(case.by, interpolator, nodes, values, tuple(queries)))},
        )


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
