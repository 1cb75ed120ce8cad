"""The GPU's screen rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cupy as cp
import cupyx.scipy.fft
import numpy as np

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._runtime import registry

from ..hardware.gpu import Gpu, GpuRows, finished
from ..harness import Row, Work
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


def plain_screen(sources: Any, field: Any, pixels: Any) -> Any:
    out, threads = cp.empty((3, len(pixels)), complex), 128
    counts = np.int32(len(sources)), np.int32(len(pixels))
    arguments = (sources, field, pixels, out, *counts, jobs.WAVELENGTH)
    _KERNELS.get_function("plain_screen")((-(-len(pixels) // threads),), (threads,), arguments)
    return out


def plain_from_host(arguments: list[Any]) -> Any:
    return plain_screen(*map(cp.asarray, arguments)).get()


def propagate_in_cupy(field: Any) -> Any:
    n, k = len(field), math.tau / jobs.WAVELENGTH
    lags = cp.fft.ifftshift(cp.arange(-n, n)) * jobs.PITCH
    kernel = _RAYLEIGH_KERNEL(lags, lags[:, None], jobs.FOCAL_LENGTH, k, jobs.PITCH**2 / math.tau)
    spectrum = cp.fft.fft2(cp.asarray(field), kernel.shape)
    spectrum *= cp.fft.fft2(kernel)
    return cp.fft.ifft2(spectrum)[:n, :n].get()


def large(gpu: Gpu) -> Iterator[Row]:
    # At 45° the sum is no longer paraxial, and takes the general kernel.
    for tilt, method in [(10, "direct"), (10, "atomic"), (45, "direct")]:
        case = cases.through_lens(512, 512, tilt)
        ours = partial(case.accumulate, case.field, case.path, method, gpu.device)
        baseline = partial(plain_from_host, case.plain_arguments())
        yield _direct_row(gpu, "S1", f"{method}, host", case, ours, baseline, 2)


def small(gpu: Gpu) -> Iterator[Row]:
    case = cases.through_lens(128, 64)
    field, path = (gw.to_device(a, device=gpu.device) for a in (case.field, case.path))
    plain = finished(partial(plain_screen, *map(cp.asarray, case.plain_arguments())))
    ours = partial(case.accumulate, field, path, "direct", gpu.device)
    yield _direct_row(gpu, "S2", "direct, resident", case, ours, plain, 20)
    geometry = case.source, case.screen, jobs.WAVELENGTH
    plan = gw.ScreenPlan(*geometry, kernel="spherical", path=path, method="direct")
    yield _direct_row(gpu, "S2", "by a kept plan", case, partial(plan, field), plain, 20)


def megapixel(gpu: Gpu) -> Iterator[Row]:
    case = cases.through_lens(1024, 1024)
    baselines: dict[str, Work] = {"plain kernel": partial(plain_from_host, case.plain_arguments())}
    yield replace(_fast_row(gpu, "S3", case, baselines, cases.DEFAULT_TOL), target=100)


def parallel(gpu: Gpu) -> Iterator[Row]:
    case = ParallelCase(2048)
    yield Row(
        name="S4",
        work=f"{case.label}, host",
        ours=partial(case.propagate, gpu.device),
        baselines={"CuPy FFTs": partial(propagate_in_cupy, case.field)},
        error_of=case.error_of,
        tolerance=cases.DEFAULT_TOL,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        target=4,
        ceiling=case.field.nbytes / gpu.round_trip_rate,
    )


def other_fast_sums(gpu: Gpu) -> Iterator[Row]:
    case = cases.through_lens(1024, 1024)
    for tol in (1e-3, 1e-6, 1e-11):
        yield _beside_direct(gpu, "S5", case, tol=tol)
    yield _beside_direct(gpu, "S5", cases.through_lens(1024, 1024, 45))


def near_plane(gpu: Gpu) -> Iterator[Row]:
    def baselines(*arrays: Any) -> dict[str, Work]:
        work = partial(spectra.padded_spectrum, cupyx.scipy.fft, *map(cp.asarray, arrays))
        return {"CuPy, padded to 4096²": finished(work)}

    yield spectra.near_plane(2048, gpu.device, baselines, gpu.memory_rate)


def far_field(gpu: Gpu) -> Iterator[Row]:
    def baselines(field: Any, x: Any, sines: Any, *, kept: bool) -> dict[str, Work]:
        field, gain = cp.asarray(field), spectra.PITCH**2 / (1j * spectra.WAVELENGTH)
        x, u, v = cp.asarray(x), cp.asarray(sines), cp.asarray(sines[:, None])

        def matrices() -> list[Any]:
            return [_WAVE_KERNEL(v, x, spectra.K) for _ in "xy"]

        def fused(along_x: Any, along_y: Any) -> Any:
            return _OBLIQUITY_KERNEL(along_y @ (field @ along_x.T), u, v, gain)

        def plain() -> Any:
            along_x, along_y = (cp.exp(-1j * spectra.K * v * x) for _ in "xy")
            return along_y @ (field @ along_x.T) * (gain * cp.sqrt(1 - u**2 - v**2))

        if kept:
            return {"CuPy with kept matrices": finished(partial(fused, *matrices()))}
        return {"CuPy": finished(plain), "CuPy, fused": finished(lambda: fused(*matrices()))}

    one_call, *others = spectra.far_field(1024, gpu.device, baselines, gpu.product_rate)
    for name, work in one_call.baselines.items():
        yield replace(one_call, baselines={name: work})
    yield from others


def _any_geometry(name: str, target: float, *makers: Callable[[], ScreenCase]) -> GpuRows:
    def rows(gpu: Gpu) -> Iterator[Row]:
        for make in makers:
            yield replace(_beside_direct(gpu, name, make()), target_seconds=target)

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
        _fast_row(gpu, name, case, {'`"direct"`': direct}, tol), baseline_fraction=fraction
    )


def _fast_row(gpu: Gpu, name: str, case: ScreenCase, baselines: dict[str, Work], tol: float) -> Row:
    how = "auto" if tol == cases.DEFAULT_TOL else f"tol {tol:.0e}"
    return Row(
        name=name,
        work=f"{case.label}, {how}, host",
        ours=partial(case.accumulate, case.field, case.path, "auto", gpu.device, tol=tol),
        baselines=baselines,
        error_of=case.error_of,
        tolerance=tol,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        ceiling=case.ceilings(gpu, tol),
    )


def _direct_row(
    gpu: Gpu, name: str, how: str, case: ScreenCase, ours: Work, plain: Work, target: float
) -> Row:
    has_tensor_cores = registry.named(gpu.device).description.matrix_components
    per_pair = (
        cases.TENSOR_CORE_INSTRUCTIONS_PER_PAIR if has_tensor_cores else cases.INSTRUCTIONS_PER_PAIR
    )
    return Row(
        name=name,
        work=f"{case.label}, {how}",
        ours=ours,
        baselines={"plain kernel": plain},
        error_of=case.error_of,
        tolerance=cases.DIRECT_TOLERANCE,
        baseline_tolerance=cases.PLAIN_TOLERANCE,
        target=target,
        ceiling=case.pairs * per_pair / gpu.fma_rate,
        amount=(case.pairs, "e9 pairs/s"),
    )


ROWS: GpuRows = {
    "S1": large,
    "S2": small,
    "S3": megapixel,
    "S4": parallel,
    "S5": other_fast_sums,
    **_any_geometry("B1", 0.035, partial(cases.doubly_tilted, 1024)),
    **_any_geometry("B2", 0.028, partial(cases.through_lens, 1024, 1024)),
    **_any_geometry("B3", 0.5, partial(cases.through_lens, 2048, 2048, 45)),
    **_any_geometry("B4", 0.2, partial(cases.through_lens, 4096, 4096, 10, 0.37)),
    **_any_geometry("B5", 0.06, *(partial(cases.sphere, 1024, back=b) for b in (False, True))),
    **_any_geometry("B6", 0.03, partial(cases.focal_volume, 1024, 128)),
    "H3": lambda gpu: (single.beside_double(make(), gpu) for make in single.ON_A_GPU.values()),
    "A1": near_plane,
    "A2": far_field,
    "V1": partial(vectors.tilted_planes, 1024),
    "V2": lambda gpu: iter([vectors.parabola(1024, 64, gpu, direct_pairs=2**35)]),
    "V3": lambda gpu: vectors.objective(512, gpu, cp, finished),
}
