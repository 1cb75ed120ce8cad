"""Whole jobs on resident arrays, beside the same loops in CuPy, PyTorch and JAX."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import cupy as cp
import jax
import numpy as np
import scipy.signal
import torch
from tests.jump import pricing
from tests.reference import relative_error

import gridwave as gw
from gridwave._cli.demo.jobs import STRIKE

from ..hardware.gpu import Gpu, finished
from ..harness import PLAIN, Row, SpeedUp, Work, on_host
from ..jump.cases import JumpCase
from ..particles.cases import COUNT, MESH, SIDE
from ..particles.gpu import for_each, packed, plain_deposit
from .cases import PhaseRetrieval, gerchberg_saxton, keep
from .hologram import gradient_step

_DT = 0.01
_KEEP = cp.ElementwiseKernel(
    "float64 size, complex128 z", "complex128 out", "out = size / abs(z) * z"
)


@cache
def _retrieval(side: int) -> tuple[PhaseRetrieval, dict[str, dict[str, Work]]]:
    """The case and its baselines."""
    case, compiled = PhaseRetrieval(side), jax.jit(partial(gerchberg_saxton, jax.numpy.fft, keep))
    for_jax = [jax.numpy.asarray(array) for array in case.arrays]
    for_cupy = [cp.asarray(array) for array in case.arrays]
    tensors = [torch.as_tensor(array, device="cuda") for array in case.arrays]
    return case, {
        "expert": {
            "`jax.jit`": lambda: compiled(*for_jax).block_until_ready(),
            "CuPy, fused": finished(partial(gerchberg_saxton, cp.fft, _KEEP, *for_cupy)),
        },
        "plain": {
            "CuPy": finished(partial(gerchberg_saxton, cp.fft, keep, *for_cupy)),
            "PyTorch": finished(partial(gerchberg_saxton, torch.fft, keep, *tensors)),
        },
    }


def plain_loops(gpu: Gpu) -> Iterator[Row]:
    for side, most in (2048, 1.05), (256, 1.25):
        case, baselines = _retrieval(side)
        ours, target = case.ours(gpu.device, fused=False), SpeedUp(1 / most, "CuPy")
        yield case.row("W1", ours, gpu.memory_rate, targets=[target], **baselines)


def fused_loop(gpu: Gpu) -> Iterator[Row]:
    case, baselines = _retrieval(2048)
    ours = case.ours(gpu.device, fused=True)
    target = SpeedUp(1 / 0.85, ("CuPy", "PyTorch", "`jax.jit`"))
    yield case.row("W2", ours, gpu.memory_rate, targets=[target], **baselines)


def _push(x: Any, v: Any, slope: Any) -> Any:
    v = v - _DT * slope
    return x + _DT * v, v


def _coulomb_kernel() -> Any:
    """The potential of one particle, from any cell to any other, softened over half a cell."""
    i, j, k = np.ogrid[1 - SIDE : SIDE, 1 - SIDE : SIDE, 1 - SIDE : SIDE]
    return SIDE / COUNT / np.sqrt(i**2 + j**2 + k**2 + 0.25)


def particle_in_cell(gpu: Gpu) -> Iterator[Row]:
    rng, kernel, sample = np.random.default_rng(0), _coulomb_kernel(), slice(None, None, 1009)
    x, v = rng.random((COUNT, 3)), 0.01 * rng.standard_normal((COUNT, 3))
    potential = scipy.signal.fftconvolve(MESH.deposit(x, device="cpu"), kernel, "same")
    slopes = MESH.gather(np.gradient(potential, 1 / SIDE), x[sample], device="cpu")
    expected = np.array(_push(x[sample], v[sample], slopes.T))

    coulomb, push = gw.Convolver(kernel, MESH.shape, "same", device=gpu.device), gw.fuse(_push)

    def ours(x: Any, v: Any) -> Any:
        with gw.asynchronous():
            slopes = gw.numpy.gradient(coulomb(MESH.deposit(x)), 1 / SIDE)
            return push(x, v, MESH.gather(slopes, x).T)

    padded, kept = (2 * SIDE,) * 3, (slice(SIDE - 1, 2 * SIDE - 1),) * 3
    spectrum = cp.fft.rfftn(cp.asarray(kernel), padded)

    def theirs(x: Any, v: Any, *, packs: bool) -> Any:
        potential = cp.fft.irfftn(cp.fft.rfftn(plain_deposit(x), padded) * spectrum, padded)
        slopes, moved = cp.stack(cp.gradient(potential[kept], 1 / SIDE)), cp.empty((2, COUNT, 3))
        name, field = ("packed_push", packed(slopes)) if packs else ("plain_push", slopes)
        for_each(name, COUNT, x, v, field, np.int32(SIDE), _DT, *moved)
        return moved

    step = partial(theirs, cp.asarray(x), cp.asarray(v))
    yield Row(
        name="W3",
        work=f"a particle-in-cell step, 21 million on {SIDE}³",
        ours=partial(ours, gpu.resident(x), gpu.resident(v)),
        expert={"raw kernels, packed field": finished(partial(step, packs=True))},
        plain={"raw kernels": finished(partial(step, packs=False))},
        error_of=lambda moved: max(
            relative_error(on_host(part[sample]), right)
            for part, right in zip(moved, expected, strict=True)
        ),
        tolerance=1e-12,
        targets=[SpeedUp(1 / 0.8, PLAIN)],
        ceiling=5 * x.nbytes / gpu.memory_rate,
        amount=(COUNT, "e9 particles/s"),
    )


def american_put(gpu: Gpu) -> Iterator[Row]:
    case, steps = JumpCase(256), 64
    payoff = np.maximum(STRIKE - np.minimum.outer(case.prices, case.prices), 0)
    solver = partial(pricing.solver, case.prices, steps, american=True)
    expected = solver()(payoff, case.operator("cpu"))[case.near]
    solve, jump = solver(upload=gpu.resident), case.operator(gpu.device)

    def ours(payoff: Any) -> Any:
        with gw.asynchronous():
            return solve(payoff, jump)

    theirs = partial(solver(upload=cp.asarray), cp.asarray(payoff))
    yield Row(
        name="W4",
        work=f"an American put on two assets, 256², {steps} steps",
        ours=partial(ours, gpu.resident(payoff)),
        expert={"CuPy, 2-D FFT": finished(partial(theirs, case.quick_route(cp, cp.fft)))},
        plain={"CuPy, flat FFT": finished(partial(theirs, case.flat_route(cp, cp.fft)))},
        error_of=lambda result: relative_error(on_host(result)[case.near], expected),
        tolerance=1e-11,
        baseline_tolerance=1e-3,
        targets=[SpeedUp(1 / 0.5, PLAIN)],
        ceiling=steps * (case.products + 14 * 256**3) / gpu.fma_rate,
    )


def hologram(gpu: Gpu) -> Iterator[Row]:
    yield gradient_step(gpu.device, gpu.memory_rate)


ROWS = {
    "W1": plain_loops,
    "W2": fused_loop,
    "W3": particle_in_cell,
    "W4": american_put,
    "G1": hologram,
}
