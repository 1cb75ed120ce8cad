"""The GPU's screen rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy as cp
import numpy as np
from tests.reference import complex_noise

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._runtime import registry

from ..cupy_kernels import KERNELS, finished
from ..harness import Row, Work
from . import cases as screens
from .cases import ParallelCase, ScreenCase

_RAYLEIGH_KERNEL = cp.ElementwiseKernel(
    "float64 x, float64 y, float64 z, float64 k, float64 scale",
    "complex128 out",
    """double r = sqrt(x * x + y * y + z * z), re, im;
       sincospi(k / 3.141592653589793 * r, &im, &re);
       out = complex<double>(1 / r, -k) * complex<double>(re, im) * (scale * z / (r * r));""",
)


def plain_screen(sources: Any, field: Any, pixels: Any) -> Any:
    out, threads = cp.empty((3, len(pixels)), complex), 128
    counts = np.int32(len(sources)), np.int32(len(pixels))
    arguments = (sources, field, pixels, out, *counts, jobs.WAVELENGTH)
    KERNELS.get_function("plain_screen")((-(-len(pixels) // threads),), (threads,), arguments)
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


class GpuScreens:
    def __init__(self, device: str, fma_rate: float, round_trip_rate: float) -> None:
        self._device, self._fma_rate, self._round_trip_rate = device, fma_rate, round_trip_rate
        by_matrices = registry.named(device).description.matrix_components
        self._turns_per_pair = (
            screens.TURNS_PER_PAIR if by_matrices else screens.INSTRUCTIONS_PER_PAIR
        )
        matrix = cp.asarray(complex_noise(np.random.default_rng(0), 2048, 2048))
        self.product_rate = screens.product_rate(matrix, cp.cuda.runtime.deviceSynchronize)

    def large(self) -> Iterator[Row]:
        # At 45° the sum is no longer paraxial, and takes the general kernel.
        for tilt, method in [(10, "direct"), (10, "atomic"), (45, "direct")]:
            case = ScreenCase(512, 512, tilt)
            ours = partial(case.accumulate, case.field, case.path, method, self._device)
            baseline = partial(plain_from_host, case.plain_arguments())
            yield self._direct_row("S1", f"{method}, host", case, ours, baseline, 2)

    def small(self) -> Iterator[Row]:
        case = ScreenCase(128, 64)
        field, path = (gw.to_device(a, device=self._device) for a in (case.field, case.path))
        plain = finished(partial(plain_screen, *map(cp.asarray, case.plain_arguments())))
        ours = partial(case.accumulate, field, path, "direct", self._device)
        yield self._direct_row("S2", "direct, resident", case, ours, plain, 20)
        geometry = case.source, case.screen, jobs.WAVELENGTH
        plan = gw.ScreenPlan(*geometry, kernel="spherical", path=path, method="direct")
        yield self._direct_row("S2", "by a kept plan", case, partial(plan, field), plain, 20)

    def megapixel(self) -> Iterator[Row]:
        case = ScreenCase(1024, 1024)
        baselines: dict[str, Work] = {
            "plain kernel": partial(plain_from_host, case.plain_arguments())
        }
        yield self._fast_row("S3", "auto", case, baselines, target=100)

    def parallel(self) -> Iterator[Row]:
        case = ParallelCase(2048)
        yield Row(
            name="S4",
            work=f"{case.label}, host",
            ours=partial(case.propagate, self._device),
            baselines={"CuPy FFTs": partial(propagate_in_cupy, case.field)},
            error_of=case.error_of,
            tolerance=screens.DEFAULT_TOL,
            baseline_tolerance=screens.PLAIN_TOLERANCE,
            target=4,
            ceiling=case.field.nbytes / self._round_trip_rate,
        )

    def other_fast_sums(self) -> Iterator[Row]:
        """Beside the direct sum onto part of the screen."""
        for size, tilt, ratio, tols in [
            (1024, 10, 4, [1e-3, 1e-6, 1e-11]),
            (1024, 45, 4, [screens.DEFAULT_TOL]),
            (4096, 10, 0.37, [screens.DEFAULT_TOL]),
        ]:
            case = ScreenCase(size, size, tilt, ratio)
            share = 2**36 / case.pairs
            field, path = (gw.to_device(a, device=self._device) for a in (case.field, case.path))
            direct = partial(
                case.accumulate, field, path, "direct", self._device, screen=case.some_pixels(share)
            )
            for tol in tols:
                how = f"pitch ratio {ratio}, tol {tol:.0e}"
                yield self._fast_row("S5", how, case, {'`"direct"`': direct}, share=share, tol=tol)

    def _fast_row(
        self,
        name: str,
        how: str,
        case: ScreenCase,
        baselines: dict[str, Work],
        *,
        target: float | None = None,
        share: float = 1,
        tol: float = screens.DEFAULT_TOL,
    ) -> Row:
        ours = partial(case.accumulate, case.field, case.path, "auto", self._device, tol=tol)
        return Row(
            name=name,
            work=f"{case.label}, {how}, host",
            ours=ours,
            baselines=baselines,
            baseline_share=share,
            error_of=case.error_of,
            tolerance=tol,
            baseline_tolerance=screens.PLAIN_TOLERANCE,
            target=target,
            ceiling=case.products(tol) / self.product_rate,
        )

    def _direct_row(
        self, name: str, how: str, case: ScreenCase, ours: Work, plain: Work, target: float
    ) -> Row:
        return Row(
            name=name,
            work=f"{case.label}, {how}",
            ours=ours,
            baselines={"plain kernel": plain},
            error_of=case.error_of,
            tolerance=screens.DIRECT_TOLERANCE,
            baseline_tolerance=screens.PLAIN_TOLERANCE,
            target=target,
            ceiling=case.pairs * self._turns_per_pair / self._fma_rate,
            amount=(case.pairs, "e9 pairs/s"),
        )
