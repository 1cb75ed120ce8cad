"""The rows of band-limited propagation and of the far field, which both devices share."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.fft
from tests.reference import relative_error
from tests.screens.beams import exact_beam

import gridwave as gw
from gridwave._cli.demo import jobs

from ..harness import PLAIN, Row, SpeedUp, Work, error_against, on_host
from .cases import DEFAULT_TOL, PLAIN_TOLERANCE

WAVELENGTH, PITCH, DISTANCE = 633e-9, 8e-6, 0.02
K = math.tau / WAVELENGTH


def steered_beam(size: int, points: Any) -> Any:
    """It dies out within the source, and its spectrum is halfway to the band's edge."""
    return exact_beam(points, size * PITCH / 12, WAVELENGTH, (WAVELENGTH / (4 * PITCH), 0, 1))


def source_of(size: int) -> gw.Plane:
    return gw.Plane(*[jobs.pixels(size) * PITCH] * 2)


def transfer_function(length: int, distance: float) -> Any:
    kappa = math.tau * np.fft.fftfreq(length, PITCH)
    return np.exp(1j * distance * np.sqrt(K**2 - kappa**2 - kappa[:, None] ** 2))


def near_plane(
    size: int, device: str, peer: str, baseline: Callable[..., Work], memory_rate: float
) -> Row:
    """`baseline` is given the field and a transfer function."""
    source = source_of(size)
    screen = gw.Plane(source.x, source.y, origin=(0, 0, DISTANCE))
    field, expected = steered_beam(size, source), steered_beam(size, screen.points()[::16, ::16])
    options: dict[str, Any] = {"kernel": "rayleigh-sommerfeld", "band_limited": True}
    plan = gw.ScreenPlan(source, screen, WAVELENGTH, device=device, **options)
    reach = DISTANCE * math.tan(math.asin(WAVELENGTH / (2 * PITCH))) / PITCH
    least = scipy.fft.next_fast_len(size + math.ceil(reach), real=True)

    def padded(length: int) -> dict[str, Work]:
        transfer = transfer_function(length, DISTANCE)
        return {f"{peer}, padded to {length}²": baseline(field, transfer)}

    return Row(
        name="A1",
        work=f"`band_limited` {size}², 20 mm, kept plan, resident",
        ours=partial(plan, gw.to_device(field, device=device).copy()),
        expert=padded(least) | padded(size + size // 8),
        plain=padded(2 * size),
        error_of=lambda result: relative_error(on_host(result)[::16, ::16], expected),
        tolerance=DEFAULT_TOL,
        baseline_tolerance=PLAIN_TOLERANCE,
        targets=[SpeedUp(1, PLAIN)],
        ceiling=2 * field.nbytes / memory_rate,
    )


def far_field(
    size: int,
    device: str,
    baselines: Callable[..., tuple[dict[str, Work], ...]],
    product_rate: float,
) -> list[Row]:
    """Given the field, x and the sines, `baselines` returns three kinds: plain, an expert's that
    make their matrices, and an expert's that keep them."""
    source, sines = source_of(size), jobs.pixels(size // 2) * (WAVELENGTH / PITCH / size)
    rng, screen = np.random.default_rng(0), gw.Directions(sines, sines)
    field = rng.standard_normal((size, size)) + 1j * rng.standard_normal((size, size))
    # These sines are the middle half of the field's own FFT.
    middle = slice(size // 4, 3 * size // 4)
    spectrum = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(field)))[middle, middle]
    expected = spectrum * np.sqrt(1 - sines**2 - sines[:, None] ** 2) * PITCH**2 / (1j * WAVELENGTH)
    resident = gw.to_device(field, device=device).copy()
    plain, fused, kept = baselines(field, source.x, sines)
    label = f"`Directions` {size}² → {size // 2}²"
    row = partial(
        Row,
        name="A2",
        plain=plain,
        error_of=error_against(expected),
        tolerance=DEFAULT_TOL,
        ceiling=0.75 / 4 * size**3 / product_rate,
    )
    return [
        row(
            work=f"{label}, the same at each call, resident",
            ours=partial(gw.propagate, resident, source, screen, WAVELENGTH),
            expert=fused | kept,
            targets=[SpeedUp(1, (*plain, *fused))],
        ),
        row(
            work=f"{label}, new at each call, resident",
            ours=lambda: gw.propagate(resident, source, gw.Directions(sines, sines), WAVELENGTH),
            expert=fused or plain,
        ),
    ]
