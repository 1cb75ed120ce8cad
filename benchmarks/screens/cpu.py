"""The CPU's screen rows, beside Numba loops, SciPy and NumPy."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numba
import numpy as np
import scipy.fft
from numpy.typing import NDArray

from gridwave._cli.demo import jobs

from .. import by_fft
from ..hardware.cpu import Cpu
from ..harness import PLAIN, Row, SpeedUp, Work
from . import cases, single, spectra, vectors

_tilted = cache(partial(cases.doubly_tilted, 512))


def plain_screen(
    sources: NDArray[Any], field: NDArray[Any], pixels: NDArray[Any], k: float
) -> NDArray[Any]:
    out = np.empty((3, len(pixels)), np.complex128)
    for t in numba.prange(len(pixels)):
        x, y, z = pixels[t]
        first = second = third = 0j
        for s in range(len(sources)):
            square = (x - sources[s, 0]) ** 2 + (y - sources[s, 1]) ** 2 + (z - sources[s, 2]) ** 2
            d = math.sqrt(square) + sources[s, 3]
            wave = complex(math.cos(k * d), math.sin(k * d)) * (1 / d)
            first += field[0, s] * wave
            second += field[1, s] * wave
            third += field[2, s] * wave
        out[0, t], out[1, t], out[2, t] = first, second, third
    return out


_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8, -1, -1))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(8, -1, -1))


def vector_screen(sources: Any, re: Any, im: Any, pixels: Any, wavelength: float) -> Any:
    """With columns for coordinates and its own sine, so that the inner loop is vectorised."""
    out = np.empty((3, len(pixels)), np.complex128)
    for t in numba.prange(len(pixels)):
        x, y, z = pixels[t]
        re0 = im0 = re1 = im1 = re2 = im2 = 0.0
        for s in range(sources.shape[1]):
            square = (x - sources[0, s]) ** 2 + (y - sources[1, s]) ** 2 + (z - sources[2, s]) ** 2
            d = math.sqrt(square) + sources[3, s]
            turns = d / wavelength
            half = math.pi * (turns - np.rint(turns))
            sine = cosine = 0.0
            for n in range(len(_SINE)):
                sine = sine * (half * half) + _SINE[n]
                cosine = cosine * (half * half) + _COSINE[n]
            sine *= half
            amplitude = 1 / d
            a, b = (cosine * cosine - sine * sine) * amplitude, 2 * sine * cosine * amplitude
            re0 += re[0, s] * a - im[0, s] * b
            im0 += re[0, s] * b + im[0, s] * a
            re1 += re[1, s] * a - im[1, s] * b
            im1 += re[1, s] * b + im[1, s] * a
            re2 += re[2, s] * a - im[2, s] * b
            im2 += re[2, s] * b + im[2, s] * a
        out[0, t], out[1, t], out[2, t] = complex(re0, im0), complex(re1, im1), complex(re2, im2)
    return out


_compiled_screen = numba.njit(parallel=True)(plain_screen)
_compiled_vectors = numba.njit(parallel=True, fastmath=True, error_model="numpy")(vector_screen)


def numba_loop(case: cases.ScreenCase, fraction: float = 1) -> Work:
    return partial(_compiled_screen, *case.plain_arguments(fraction), math.tau / jobs.WAVELENGTH)


def _vectorised(case: cases.ScreenCase, fraction: float = 1) -> dict[str, Work]:
    sources, field, pixels = case.plain_arguments(fraction)
    arrays = (np.ascontiguousarray(a) for a in (sources.T, field.real, field.imag, pixels))
    return {"Numba, vectorised": partial(_compiled_vectors, *arrays, jobs.WAVELENGTH)}


def direct_sum(cpu: Cpu) -> Iterator[Row]:
    case = cases.through_lens(128, 128)
    yield Row(
        name="S1",
        work=f"{case.label}, direct",
        ours=lambda: case.accumulate(case.field, case.path, "direct", "cpu"),
        expert=_vectorised(case),
        plain={"Numba": numba_loop(case)},
        error_of=case.error_of,
        tolerance=cases.DIRECT_TOLERANCE,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        targets=[SpeedUp(25, PLAIN)],
        ceiling=case.pairs * cases.INSTRUCTIONS_PER_PAIR / cpu.fma_rate,
        amount=(case.pairs, "e9 pairs/s"),
    )


def fast_sum(cpu: Cpu) -> Iterator[Row]:
    case, fraction = cases.through_lens(512, 512), 1 / 1024
    yield Row(
        name="S3",
        work=case.label,
        ours=partial(case.accumulate, case.field, case.path, "auto", "cpu"),
        expert=_vectorised(case, fraction),
        plain={"Numba": numba_loop(case, fraction)},
        baseline_fraction=fraction,
        error_of=case.error_of,
        tolerance=cases.DEFAULT_TOL,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        targets=[SpeedUp(800, PLAIN)],
        ceiling=case.ceilings(cpu),
    )


def any_geometry(cpu: Cpu) -> Iterator[Row]:
    case, fraction = _tilted(), 1 / 64
    part = case.some_pixels(fraction)
    yield Row(
        name="B1",
        work=case.label,
        ours=partial(case.accumulate, case.field, None, "auto", "cpu"),
        plain={
            '`"direct"`': partial(case.accumulate, case.field, None, "direct", "cpu", screen=part)
        },
        baseline_fraction=fraction,
        error_of=case.error_of,
        tolerance=cases.DEFAULT_TOL,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        targets=[SpeedUp(60, PLAIN)],
        ceiling=case.ceilings(cpu),
    )


def near_plane(cpu: Cpu) -> Iterator[Row]:
    baseline = partial(cpu.with_workers, partial(by_fft.whole, overwrite_x=True), scipy.fft)
    yield spectra.near_plane(2048, cpu.device, "SciPy", baseline, cpu.memory_rate)


def far_field(cpu: Cpu) -> Iterator[Row]:
    def baselines(field: Any, x: Any, sines: Any) -> tuple[dict[str, Work], ...]:
        def matrices() -> tuple[Any, ...]:
            along_x, along_y = (np.exp(-1j * spectra.K * np.outer(sines, x)) for _ in "xy")
            cosines = np.sqrt(1 - sines**2 - sines[:, None] ** 2)
            return along_x, along_y, cosines * (spectra.PITCH**2 / (1j * spectra.WAVELENGTH))

        def product(along_x: Any, along_y: Any, weights: Any) -> Any:
            return along_y @ (field @ along_x.T) * weights

        kept = partial(product, *matrices())
        return {"NumPy": lambda: product(*matrices())}, {}, {"NumPy, kept matrices": kept}

    yield from spectra.far_field(1024, cpu.device, baselines, cpu.product_rate)


ROWS: dict[str, Callable[[Cpu], Iterator[Row]]] = {
    "S1": direct_sum,
    "S3": fast_sum,
    "B1": any_geometry,
    "H3": lambda cpu: iter([single.beside_double(_tilted(), cpu)]),
    "A1": near_plane,
    "A2": far_field,
    "V1": lambda cpu: vectors.tilted_planes(_tilted(), cpu),
    "V2": lambda cpu: iter([vectors.parabola(1024, 64, cpu, direct_pairs=2**29)]),
    "V3": lambda cpu: vectors.objective(512, cpu, np, lambda work: work),
}
