"""A gradient step of a phase hologram in PyTorch, on either device."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.fft
import torch

import gridwave as gw

from .. import by_fft
from ..harness import PLAIN, Row, SpeedUp, error_against
from ..screens.spectra import WAVELENGTH, source_of, transfer_function

SIDE, DISTANCE = 2048, 0.3
USUAL, LEAST = 2 * SIDE, 3584  # padded lengths: no light can wrap round the second, either


def _gradient_by_hand(beam: Any, phase: Any, target: Any) -> Any:
    transfer, u = transfer_function(USUAL, DISTANCE), beam * np.exp(1j * phase)
    with scipy.fft.set_workers(-1):
        image = by_fft.whole(scipy.fft, u, transfer)
        back = by_fft.whole(scipy.fft, 4 * (abs(image) ** 2 - target) * image, transfer.conj())
    return (back * u.conj()).imag


def gradient_step(device: str, memory_rate: float) -> Row:
    """The beam and the phase are smooth, so that every padding gives the same gradient."""
    source = source_of(SIDE)
    x, y = source.x / 1e-3, source.y[:, None] / 1e-3
    beam = np.exp(-(x**2 + y**2) / 1.2**2)
    arrays = beam, 2 * np.sin(5 * x) * np.cos(3 * y), beam**2
    amplitude, phase, target = (torch.tensor(array, device=device) for array in arrays)

    def step(propagate: Callable[[Any], Any]) -> Any:
        phase.requires_grad_().grad = None
        image = torch.view_as_real(propagate(amplitude * torch.exp(1j * phase)))
        (image.square().sum(-1) - target).square().sum().backward()
        if phase.is_cuda:
            torch.cuda.synchronize(device)
        return phase.grad

    screen = gw.Plane(source.x, source.y, origin=(0, 0, DISTANCE))
    options: dict[str, Any] = {"kernel": "rayleigh-sommerfeld", "band_limited": True}
    plan = gw.ScreenPlan(source, screen, WAVELENGTH, device=device, **options)
    usual, least = (
        torch.tensor(transfer_function(n, DISTANCE), device=device) for n in (USUAL, LEAST)
    )

    def by_hand(form: Callable[..., Any], transfer: Any) -> Callable[[], Any]:
        return partial(step, lambda u: form(torch.fft, u, transfer))

    return Row(
        name="G1",
        work=f"a hologram's gradient in PyTorch, {SIDE}², {DISTANCE} m",
        ours=partial(step, gw.differentiable(plan)),
        expert={
            f"PyTorch, padded to {LEAST}²": by_hand(by_fft.whole, least),
            f"PyTorch, padded to {LEAST}², pruned": by_hand(by_fft.pruned, least),
        },
        plain={f"PyTorch, padded to {USUAL}²": by_hand(by_fft.whole, usual)},
        error_of=error_against(_gradient_by_hand(*arrays)),
        tolerance=1e-8,  # the reference rounds a phase of 3e6 radians
        targets=[SpeedUp(1, PLAIN)],
        ceiling=8 * beam.nbytes / memory_rate,
    )
