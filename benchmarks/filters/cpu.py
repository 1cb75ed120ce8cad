"""The CPU's convolutions and interpolation, beside SciPy, NumPy and Numba."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
from scipy.interpolate import RectBivariateSpline, RegularGridInterpolator
from tests.reference import complex_noise

import gridwave as gw

from .. import by_fft
from ..fft.single import square_fft
from ..hardware.cpu import Cpu
from ..harness import PLAIN, Row, SpeedUp, Within, Work, array_row
from . import cases, single


def large_kernel(cpu: Cpu) -> Iterator[Row]:
    case = cases.LARGE_KERNEL
    a, kernel, expected = case.inputs_and_expected()
    yield array_row(
        "C1",
        f"`Convolver` {case.label}",
        partial(gw.Convolver(kernel, a.shape, case.mode, device="cpu"), a),
        expected,
        (a.nbytes + expected.nbytes) / cpu.memory_rate,
        expert={
            f"SciPy, kept {n}² spectrum": cpu.with_workers(
                by_fft.valid_pruned(scipy.fft, kernel, n), a
            )
            for n in by_fft.QUICK_LENGTHS
        },
        plain={"`fftconvolve`": cpu.with_workers(scipy.signal.fftconvolve, a, kernel, case.mode)},
        targets=[SpeedUp(4, PLAIN)],
    )


def _in_bands(cpu: Cpu, convolve: Callable[..., Any], a: Any, kernel: Any, shape: Any) -> Any:
    """A "same" or "full" convolution of that shape, shared out among threads."""
    out, halo = np.empty(shape), len(kernel) - 1

    def fill(band: slice) -> None:
        first = max(band.start - halo, 0)
        part = convolve(a[first : band.stop + halo], kernel)
        out[band] = part[band.start - first : band.stop - first]

    cpu.in_bands(fill, len(out))
    return out


def _convolution_row(cpu: Cpu, name: str, case: cases.ConvolutionCase, *targets: SpeedUp) -> Row:
    a, kernel, expected = case.inputs_and_expected()
    functions: dict[str, Callable[..., Any]] = {
        f"`{function.__name__}`": partial(function, mode=case.mode)
        for function in (scipy.signal.fftconvolve, scipy.signal.oaconvolve)
    }
    if kernel.size < 200 and a.ndim == 1:
        functions["NumPy"] = partial(np.convolve, mode=case.mode)
    elif kernel.size < 200:
        functions["`ndimage`"] = partial(scipy.ndimage.convolve, mode="constant")
    return array_row(
        name,
        case.label,
        partial(gw.convolve, a, kernel, case.mode, device="cpu"),
        expected,
        max(2 * a.nbytes / cpu.memory_rate, (name == "C2") * a.size * kernel.size / cpu.fma_rate),
        expert={
            f"{label} in bands": partial(_in_bands, cpu, function, a, kernel, expected.shape)
            for label, function in functions.items()
        },
        plain={label: cpu.with_workers(f, a, kernel) for label, f in functions.items()},
        targets=targets,
    )


def small_kernel(cpu: Cpu) -> Iterator[Row]:
    case = cases.ConvolutionCase((2048, 2048), (7, 7), "same")
    yield _convolution_row(cpu, "C2", case, SpeedUp(10, "`ndimage`"))


def other_convolutions(cpu: Cpu) -> Iterator[Row]:
    for case in cases.OTHER_CONVOLUTIONS:
        yield _convolution_row(cpu, "C3", case)


def tiny_calls(cpu: Cpu) -> Iterator[Row]:
    def row(work: str, ours: Work, numpys: Work, most: float) -> Row:
        expected, rest = numpys(), {"expert": {"NumPy": numpys}, "targets": [Within(most)]}
        return array_row("U2", work, ours, expected, 2 * expected.nbytes / cpu.memory_rate, **rest)

    a, kernel, _ = cases.TINY.inputs_and_expected()
    z = complex_noise(np.random.default_rng(0), 128)
    convolve = partial(gw.convolve, a, kernel, device="cpu")
    yield row(f"`convolve` {cases.TINY.label}", convolve, partial(np.convolve, a, kernel), 12e-6)
    ifft = partial(gw.matlab.ifft, z, device="cpu")
    yield row("`matlab.ifft` 128, complex", ifft, partial(np.fft.ifft, z), 25e-6)


def _cell_of(nodes: Any, x: float) -> tuple[int, float]:
    i = min(max(int(np.searchsorted(nodes, x)) - 1, 0), len(nodes) - 2)
    return i, (x - nodes[i]) / (nodes[i + 1] - nodes[i])


_cell = numba.njit(_cell_of)


def _at_points(nodes: Any, values: Any, x: Any, y: Any) -> Any:
    out = np.empty(x.shape)
    for row in numba.prange(len(x)):
        for column in range(x.shape[1]):
            j, t = _cell(nodes, x[row, column])
            i, u = _cell(nodes, y[row, column])
            lower = values[i, j] * (1 - t) + values[i, j + 1] * t
            upper = values[i + 1, j] * (1 - t) + values[i + 1, j + 1] * t
            out[row, column] = lower * (1 - u) + upper * u
    return out


def _on_a_grid(nodes: Any, values: Any, x: Any, y: Any) -> Any:
    halfway, out = np.empty((len(nodes), len(x))), np.empty((len(y), len(x)))
    for column in numba.prange(len(x)):
        j, t = _cell(nodes, x[column])
        for i in range(len(nodes)):
            halfway[i, column] = values[i, j] * (1 - t) + values[i, j + 1] * t
    for row in numba.prange(len(y)):
        i, u = _cell(nodes, y[row, 0])
        for column in range(len(x)):
            out[row, column] = halfway[i, column] * (1 - u) + halfway[i + 1, column] * u
    return out


def interpolation(cpu: Cpu) -> Iterator[Row]:
    def by_spline(nodes: Any, values: Any, queries: Any) -> Any:
        return RectBivariateSpline(nodes, nodes, values, kx=1, ky=1)(*queries[::-1])

    for scattered in (False, True):
        case = cases.InterpolationCase(scattered=scattered)
        nodes, values, queries = given = case.nodes, case.values, case.queries
        by_scipy = partial(case.by, RegularGridInterpolator) if scattered else by_spline
        loop = numba.njit(parallel=True)(_at_points if scattered else _on_a_grid)
        yield array_row(
            "I1",
            case.label,
            partial(gw.interpolate, nodes, nodes, values, *queries, device="cpu"),
            case.expected,
            sum(a.nbytes for a in (*queries, case.expected)) / cpu.memory_rate,
            expert={"Numba": partial(loop, nodes, values, *queries)},
            plain={"SciPy": partial(by_scipy, *given)},
        )


def in_single(cpu: Cpu) -> Iterator[Row]:
    yield square_fft(2048, "cpu", cpu.memory_rate, cpu.memory_rate)
    yield single.large_kernel("cpu", cpu.memory_rate, cpu.memory_rate)


ROWS = {
    "C1": large_kernel,
    "C2": small_kernel,
    "C3": other_convolutions,
    "I1": interpolation,
    "U2": tiny_calls,
    "H2": in_single,
}
