"""The GPU's screen rows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import cupy as cp
import cupyx.scipy.fft
import numpy as np

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._runtime import registry

from .. import by_fft
from ..hardware.gpu import FromHost, Gpu, GpuRows, finished, quickest
from ..harness import EXPERT, PLAIN, Row, SpeedUp, Within, Work
from . import cases, single, spectra, vectors
from .cases import ParallelCase, ScreenCase

_KERNELS = cp.RawModule(code=Path(__file__).with_name("baselines.cu").read_text())
_RAYLEIGH_KERNEL = cp.ElementwiseKernel(
    "float64 x, float64 y, float64 z, float64 k, float64 scale",
    "complex128 out",
    """double r = sqrt(x * x + y * y + z * z), re, im;
       sincospi(k / 3.141592653589793 * r, &im, &re);
       out = complex<double>(1 / r, -k) * complex<double>(re, im) * (scale * z / (r * r));""",
)
_WAVE_KERNEL = cp.ElementwiseKernel(
    "float64 sine, float64 x, float64 k",
    "complex128 out",
    "double re, im; sincos(k * sine * x, &im, &re); out = complex<double>(re, -im);",
)
_OBLIQUITY_KERNEL = cp.ElementwiseKernel(
    "complex128 sum, float64 u, float64 v, complex128 gain",
    "complex128 out",
    "out = sum * gain * sqrt(max(1 - u * u - v * v, 0.0))",
)
# Each takes a CuPy field, and `transfer`.
_WITH_SPECTRUM = {
    "": partial(by_fft.whole, cupyx.scipy.fft, overwrite_x=True),
    ", pruned": partial(by_fft.pruned, cupyx.scipy.fft, overwrite_x=True),
}
_BLOCKS = 2**14  # that the tiled kernel aims for, so that its last wave is a small part
_through_lens = cache(cases.through_lens)


def plain_screen(sources: Any, field: Any, pixels: Any) -> Any:
    out, threads = cp.empty((3, len(pixels)), complex), 128
    counts = np.int32(len(sources)), np.int32(len(pixels))
    arguments = (sources, field, pixels, out, *counts, jobs.WAVELENGTH)
    _KERNELS.get_function("plain_screen")((-(-len(pixels) // threads),), (threads,), arguments)
    return out


def plain_from_host(arguments: list[Any]) -> Any:
    return plain_screen(*map(cp.asarray, arguments)).get()


def tiled_screen(sources: Any, field: Any, pixels: Any) -> Any:
    out, blocks = cp.zeros((3, len(pixels)), complex), len(pixels) // 128
    grid = blocks, min(-(-_BLOCKS // blocks), len(sources) // 128)
    counts = np.int32(len(sources)), np.int32(len(pixels))
    arguments = (sources, field, pixels, out, *counts, jobs.WAVELENGTH)
    _KERNELS.get_function("tiled_screen")(grid, (128,), arguments)
    return out


def _kernels_from_host(case: ScreenCase, fraction: float = 1) -> dict[str, Any]:
    """A row's baselines. The expert keeps the geometry on the GPU."""
    sources, field, pixels = arguments = case.plain_arguments(fraction)
    tiled = partial(tiled_screen, cp.asarray(sources), pixels=cp.asarray(pixels))
    return {
        "expert": {"tiled kernel": FromHost(field, tiled).direct},
        "plain": {"plain kernel": partial(plain_from_host, arguments)},
    }


def _rayleigh_spectrum(n: int) -> Any:
    lags, k = cp.fft.ifftshift(cp.arange(-n, n)) * jobs.PITCH, math.tau / jobs.WAVELENGTH
    scale = jobs.PITCH**2 / math.tau
    return cp.fft.fft2(_RAYLEIGH_KERNEL(lags, lags[:, None], jobs.FOCAL_LENGTH, k, scale))


def _propagate_in_cupy(field: Any) -> Any:
    return by_fft.whole(cp.fft, field, _rayleigh_spectrum(len(field)))


def large(gpu: Gpu) -> Iterator[Row]:
    # At 45° the sum is no longer paraxial, and takes the general kernel.
    for tilt, method in [(10, "direct"), (10, "atomic"), (45, "direct")]:
        case = _through_lens(512, 512, tilt)
        ours = partial(case.accumulate, case.field, case.path, method, gpu.device)
        yield _direct_row(gpu, "S1", f"{method}, host", case, ours, 2, **_kernels_from_host(case))


def small(gpu: Gpu) -> Iterator[Row]:
    case = cases.through_lens(128, 64)
    field, path = (gw.to_device(a, device=gpu.device) for a in (case.field, case.path))
    theirs = [cp.asarray(a) for a in case.plain_arguments()]
    baselines = {
        "expert": {"tiled kernel": finished(partial(tiled_screen, *theirs))},
        "plain": {"plain kernel": finished(partial(plain_screen, *theirs))},
    }
    ours = partial(case.accumulate, field, path, "direct", gpu.device)
    yield _direct_row(gpu, "S2", "direct, resident", case, ours, 20, **baselines)
    geometry = case.source, case.screen, jobs.WAVELENGTH
    plan = gw.ScreenPlan(*geometry, kernel="spherical", path=path, method="direct")
    ours = partial(plan, field)
    yield _direct_row(gpu, "S2", "direct, kept plan, resident", case, ours, 20, **baselines)


def megapixel(gpu: Gpu) -> Iterator[Row]:
    case, fraction = _through_lens(1024, 1024), 1 / 4  # less would leave the GPU part idle
    yield replace(
        _fast_row(gpu, "B2/S3", case, cases.DEFAULT_TOL),
        baseline_fraction=fraction,
        targets=[SpeedUp(100, PLAIN), Within(0.028)],
        **_kernels_from_host(case, fraction),
    )


def _parallel_row(name: str, case: ParallelCase, **rest: Any) -> Row:
    return Row(
        name=name,
        error_of=case.error_of,
        tolerance=cases.DEFAULT_TOL,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        **rest,
    )


def parallel(gpu: Gpu) -> Iterator[Row]:
    case, spectrum = ParallelCase(2048), _rayleigh_spectrum(2048)
    forms = [partial(form, transfer=spectrum) for form in _WITH_SPECTRUM.values()]
    by_hand = FromHost(case.field, quickest(forms, case.field))
    given = case.field, case.source, case.screen, jobs.WAVELENGTH
    yield _parallel_row(
        "S4",
        case,
        work="`propagate` 2048², parallel, host",
        ours=partial(gw.propagate, *given, device=gpu.device),
        expert=by_hand.expert,
        also=by_hand.also,
        plain={"CuPy": lambda: _propagate_in_cupy(cp.asarray(case.field)).get()},
        targets=[SpeedUp(4, PLAIN)],
        ceiling=case.field.nbytes / gpu.round_trip_rate,
    )


def parallel_resident(gpu: Gpu) -> Iterator[Row]:
    case, spectrum = ParallelCase(1024), _rayleigh_spectrum(1024)
    field, theirs, x = gpu.resident(case.field), cp.asarray(case.field), case.source.x
    geometry = case.source, case.screen, jobs.WAVELENGTH
    plan = gw.ScreenPlan(*geometry, kernel="rayleigh-sommerfeld", device=gpu.device)
    distances = itertools.count(jobs.FOCAL_LENGTH, 1e-6)  # the first is the one that is checked

    def with_new_planes() -> Any:
        screen = gw.Plane(x, x, origin=(0, 0, next(distances)))
        return gw.propagate(field, gw.Plane(x, x), screen, jobs.WAVELENGTH)

    def with_new_spectrum(form: Callable[..., Any]) -> Any:
        return form(theirs, _rayleigh_spectrum(1024))

    kept = {
        f"CuPy, kept spectrum{how}": finished(partial(form, theirs, spectrum))
        for how, form in _WITH_SPECTRUM.items()
    }
    row = partial(_parallel_row, "S6", case, ceiling=2 * case.field.nbytes / gpu.memory_rate)
    yield row(
        work="1024², parallel, kept plan, resident",
        ours=partial(plan, field),
        expert=kept,
        targets=[SpeedUp(1 / 0.8, EXPERT)],
    )
    yield row(
        work="`propagate` 1024², parallel, the same planes at each call, resident",
        ours=partial(gw.propagate, field, *geometry),
        expert=kept,
        plain={"CuPy": finished(partial(_propagate_in_cupy, theirs))},
        targets=[Within(1e-3)],
    )
    yield row(
        work="`propagate` 1024², parallel, a new distance at each call, resident",
        ours=with_new_planes,
        expert={
            f"CuPy{how}": finished(partial(with_new_spectrum, form))
            for how, form in _WITH_SPECTRUM.items()
        },
    )


def near_plane(gpu: Gpu) -> Iterator[Row]:
    def baseline(*arrays: Any) -> Work:
        return finished(partial(_WITH_SPECTRUM[""], *map(cp.asarray, arrays)))

    yield spectra.near_plane(2048, gpu.device, "CuPy", baseline, gpu.memory_rate)


def far_field(gpu: Gpu) -> Iterator[Row]:
    def baselines(field: Any, x: Any, sines: Any) -> tuple[dict[str, Work], ...]:
        field, gain = cp.asarray(field), spectra.PITCH**2 / (1j * spectra.WAVELENGTH)
        x, u, v = cp.asarray(x), cp.asarray(sines), cp.asarray(sines[:, None])

        def matrices() -> list[Any]:
            return [_WAVE_KERNEL(v, x, spectra.K) for _ in "xy"]

        def fused(along_x: Any, along_y: Any) -> Any:
            return _OBLIQUITY_KERNEL(along_y @ (field @ along_x.T), u, v, gain)

        def plain() -> Any:
            along_x, along_y = (cp.exp(-1j * spectra.K * v * x) for _ in "xy")
            return along_y @ (field @ along_x.T) * (gain * cp.sqrt(1 - u**2 - v**2))

        return (
            {"CuPy": finished(plain)},
            {"CuPy, fused": finished(lambda: fused(*matrices()))},
            {"CuPy, kept matrices": finished(partial(fused, *matrices()))},
        )

    yield from spectra.far_field(1024, gpu.device, baselines, gpu.product_rate)


def _any_geometry(name: str, target: float, *makers: Callable[[], ScreenCase]) -> GpuRows:
    def rows(gpu: Gpu) -> Iterator[Row]:
        for make in makers:
            yield replace(_beside_direct(gpu, name, make()), targets=[Within(target)])

    return {name: rows}


def _beside_direct(gpu: Gpu, name: str, case: ScreenCase, tol: float = cases.DEFAULT_TOL) -> Row:
    """Which is resident, and onto part of the screen."""
    fraction = 2**35 / case.pairs
    field, path = (
        a if a is None else gw.to_device(a, device=gpu.device) for a in (case.field, case.path)
    )
    part = case.some_pixels(fraction)
    direct = partial(case.accumulate, field, path, "direct", gpu.device, screen=part)
    return replace(
        _fast_row(gpu, name, case, tol), plain={'`"direct"`': direct}, baseline_fraction=fraction
    )


def _fast_row(gpu: Gpu, name: str, case: ScreenCase, tol: float) -> Row:
    how = "" if tol == cases.DEFAULT_TOL else f", tol {tol:.0e}"
    return Row(
        name=name,
        work=f"{case.label}{how}, host",
        ours=partial(case.accumulate, case.field, case.path, "auto", gpu.device, tol=tol),
        error_of=case.error_of,
        tolerance=tol,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        ceiling=case.ceilings(gpu, tol),
    )


def _direct_row(
    gpu: Gpu, name: str, how: str, case: ScreenCase, ours: Work, target: float, **baselines: Any
) -> Row:
    has_tensor_cores = registry.named(gpu.device).description.matrix_components
    per_pair = (
        cases.TENSOR_CORE_INSTRUCTIONS_PER_PAIR if has_tensor_cores else cases.INSTRUCTIONS_PER_PAIR
    )
    return Row(
        name=name,
        work=f"{case.label}, {how}",
        ours=ours,
        error_of=case.error_of,
        tolerance=cases.DIRECT_TOLERANCE,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        targets=[SpeedUp(target, PLAIN)],
        ceiling=case.pairs * per_pair / gpu.fma_rate,
        amount=(case.pairs, "e9 pairs/s"),
        **baselines,
    )


ROWS: GpuRows = {
    "S1": large,
    "S2": small,
    "B2/S3": megapixel,
    "S4": parallel,
    "S5": lambda gpu: iter([_beside_direct(gpu, "S5", _through_lens(1024, 1024), tol=1e-3)]),
    "S6": parallel_resident,
    **_any_geometry("B1", 0.035, single.ON_A_GPU["B1"]),
    **_any_geometry("B3", 0.5, partial(cases.through_lens, 2048, 2048, 45)),
    **_any_geometry("B4", 0.2, single.ON_A_GPU["B4"]),
    **_any_geometry("B5", 0.06, *(partial(cases.sphere, 1024, back=b) for b in (False, True))),
    **_any_geometry("B6", 0.03, partial(cases.focal_volume, 1024, 128)),
    "H3": lambda gpu: (single.beside_double(make(), gpu) for make in single.ON_A_GPU.values()),
    "A1": near_plane,
    "A2": far_field,
    "V1": lambda gpu: vectors.tilted_planes(single.ON_A_GPU["B1"](), gpu),
    "V2": lambda gpu: iter([vectors.parabola(1024, 64, gpu, direct_pairs=2**35)]),
    "V3": lambda gpu: vectors.objective(512, gpu, cp, finished),
}
