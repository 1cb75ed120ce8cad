"""The CPU's screen rows, beside a Numba loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
import scipy.fft
from numpy.typing import NDArray

from gridwave._cli.demo import jobs

from ..hardware.cpu import Cpu
from ..harness import Row, Work
from . import cases, single, spectra, vectors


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


_compiled_screen = numba.njit(parallel=True)(plain_screen)


def numba_loop(case: cases.ScreenCase, fraction: float = 1) -> Work:
    return partial(_compiled_screen, *case.plain_arguments(fraction), math.tau / jobs.WAVELENGTH)


def direct_sum(cpu: Cpu) -> Iterator[Row]:
    case = cases.through_lens(128, 128)
    yield Row(
        name="S1",
        work=f"{case.label}, direct",
        ours=lambda: case.accumulate(case.field, case.path, "direct", "cpu"),
        baselines={"Numba loop": numba_loop(case)},
        error_of=case.error_of,
        tolerance=cases.DIRECT_TOLERANCE,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        target=25,
        ceiling=case.pairs * cases.INSTRUCTIONS_PER_PAIR / cpu.fma_rate,
        amount=(case.pairs, "e9 pairs/s"),
    )


def fast_sum(cpu: Cpu) -> Iterator[Row]:
    case, fraction = cases.through_lens(512, 512), 1 / 1024
    yield Row(
        name="S3",
        work=f"{case.label}, auto",
        ours=partial(case.accumulate, case.field, case.path, "auto", "cpu"),
        baselines={"Numba loop": numba_loop(case, fraction)},
        baseline_fraction=fraction,
        error_of=case.error_of,
        tolerance=cases.DEFAULT_TOL,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        target=800,
        ceiling=case.ceilings(cpu),
    )


def any_geometry(cpu: Cpu) -> Iterator[Row]:
    case, fraction = cases.doubly_tilted(512), 1 / 64
    part = case.some_pixels(fraction)
    yield Row(
        name="B1",
        work=f"{case.label}, auto",
        ours=partial(case.accumulate, case.field, None, "auto", "cpu"),
        baselines={
            '`"direct"`': partial(case.accumulate, case.field, None, "direct", "cpu", screen=part)
        },
        baseline_fraction=fraction,
        error_of=case.error_of,
        tolerance=cases.DEFAULT_TOL,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        target=60,
        ceiling=case.ceilings(cpu),
    )


def near_plane(cpu: Cpu) -> Iterator[Row]:
    def baselines(*arrays: Any) -> dict[str, Work]:
        work = cpu.with_workers(spectra.padded_spectrum, scipy.fft, *arrays)
        return {"SciPy, padded to 4096²": work}

    yield spectra.near_plane(2048, cpu.device, baselines, cpu.memory_rate)


def far_field(cpu: Cpu) -> Iterator[Row]:
    def baselines(field: Any, x: Any, sines: Any, *, kept: bool) -> dict[str, Work]:
        def matrices() -> tuple[Any, ...]:
            along_x, along_y = (np.exp(-1j * spectra.K * np.outer(sines, x)) for _ in "xy")
            cosines = np.sqrt(1 - sines**2 - sines[:, None] ** 2)
            return along_x, along_y, cosines * (spectra.PITCH**2 / (1j * spectra.WAVELENGTH))

        def product(along_x: Any, along_y: Any, weights: Any) -> Any:
            return along_y @ (field @ along_x.T) * weights

        if kept:
            return {"NumPy with kept matrices": partial(product, *matrices())}
        return {"NumPy": lambda: product(*matrices())}

    yield from spectra.far_field(1024, cpu.device, baselines, cpu.product_rate)


ROWS: dict[str, Callable[[Cpu], Iterator[Row]]] = {
    "S1": direct_sum,
    "S3": fast_sum,
    "B1": any_geometry,
    "H3": lambda cpu: iter([single.beside_double(cases.doubly_tilted(512), cpu)]),
    "A1": near_plane,
    "A2": far_field,
    "V1": partial(vectors.tilted_planes, 512),
    "V2": lambda cpu: iter([vectors.parabola(1024, 64, cpu, direct_pairs=2**29)]),
    "V3": lambda cpu: vectors.objective(512, cpu, np, lambda work: work),
}
