"""The CPU's particle rows, beside NumPy and Numba."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
from tests.particles.particle_reference import ramp_bunch

import gridwave as gw

from ..hardware.cpu import Cpu
from ..harness import Row
from . import cases
from .cases import MESH, SIDE


def plain_neighbours(x: float) -> tuple[int, int, float]:
    t = x * SIDE - 0.5
    lower = math.floor(t)
    return max(lower, 0), min(lower + 1, SIDE - 1), t - lower


neighbours = numba.njit(inline="always")(plain_neighbours)


def plain_deposit(positions: Any, weights: Any) -> Any:
    out = np.zeros((SIDE, SIDE, SIDE))
    for p in range(len(positions)):
        weight = 1.0 if weights is None else weights[p]
        i0, i1, x = neighbours(positions[p, 0])
        j0, j1, y = neighbours(positions[p, 1])
        k0, k1, z = neighbours(positions[p, 2])
        for i, across in ((i0, weight * (1 - x)), (i1, weight * x)):
            for j, portion in ((j0, across * (1 - y)), (j1, across * y)):
                out[i, j, k0] += portion * (1 - z)
                out[i, j, k1] += portion * z
    return out


def plain_gather(field: Any, positions: Any) -> Any:
    out = np.empty((len(field), len(positions)))
    for p in numba.prange(len(positions)):
        i0, i1, x = neighbours(positions[p, 0])
        j0, j1, y = neighbours(positions[p, 1])
        k0, k1, z = neighbours(positions[p, 2])
        for c in range(len(field)):
            total = 0.0
            for i, across in ((i0, 1 - x), (i1, x)):
                for j, portion in ((j0, across * (1 - y)), (j1, across * y)):
                    total += portion * (field[c, i, j, k0] * (1 - z) + field[c, i, j, k1] * z)
            out[c, p] = total
    return out


def plain_accelerations(x: Any, y: Any, z: Any, masses: Any, softening: float) -> Any:
    out = np.empty((len(x), 3))
    for i in numba.prange(len(x)):
        ax = ay = az = 0.0
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            square = dx * dx + dy * dy + dz * dz + softening**2
            strength = masses[j] / (square * math.sqrt(square))
            ax += strength * dx
            ay += strength * dy
            az += strength * dz
        out[i] = ax, ay, az
    return out


def locate(cpu: Cpu) -> Iterator[Row]:
    bunch = ramp_bunch()
    positions = bunch[:, 0:6:2]
    yield Row(
        name="P1",
        work="`locate` 21 million, 3 columns of 7",
        ours=partial(cases.locate, positions, "cpu"),
        baselines={"NumPy": partial(cases.locate_by, np, positions)},
        error_of=cases.locate_error(positions),
        tolerance=0,
        ceiling=(bunch.nbytes + 2 * positions.nbytes) / cpu.memory_rate,
        amount=cases.PARTICLES,
    )


def deposit(cpu: Cpu) -> Iterator[Row]:
    for cloud, target in zip(cases.clouds(), (1.3, None, None), strict=True):
        yield _deposit_row(cpu, "P2", cloud, target)


def accelerations(cpu: Cpu) -> Iterator[Row]:
    case, softening = cases.Bodies(16384), cases.SOFTENING
    compiled = numba.njit(parallel=True, fastmath=True)(plain_accelerations)
    yield Row(
        name="P3",
        work=case.label,
        ours=partial(
            gw.particles.accelerations,
            case.positions,
            case.masses,
            softening=softening,
            device="cpu",
        ),
        baselines={
            "Numba loop": partial(compiled, *case.positions.T.copy(), case.masses, softening)
        },
        error_of=case.error_of,
        tolerance=cases.TOLERANCE,
        ceiling=case.pairs * cases.GRAVITY_INSTRUCTIONS_PER_PAIR / cpu.fma_rate,
        amount=(case.pairs, "e9 pairs/s"),
    )


def others(cpu: Cpu) -> Iterator[Row]:
    cloud = cases.weighted_cloud()
    yield _deposit_row(cpu, "P4", cloud, None)
    field, error_of = cases.field_and_error(cloud.positions)
    compiled = numba.njit(parallel=True)(plain_gather)
    yield Row(
        name="P4",
        work="`gather` 3 components, uniform",
        ours=partial(MESH.gather, field, cloud.positions, device="cpu"),
        baselines={"Numba loop": partial(compiled, field, cloud.positions)},
        error_of=error_of,
        tolerance=cases.TOLERANCE,
        ceiling=2 * cloud.positions.nbytes / cpu.memory_rate,
        amount=cases.PARTICLES,
    )


def _deposit_row(cpu: Cpu, name: str, cloud: cases.Cloud, target: float | None) -> Row:
    arrays = cloud.positions, cloud.weights
    return Row(
        name=name,
        work=cloud.label,
        ours=partial(MESH.deposit, *arrays, device="cpu"),
        baselines={"serial Numba loop": partial(numba.njit(plain_deposit), *arrays)},
        error_of=cloud.deposit_error(),
        tolerance=cases.TOLERANCE,
        baseline_tolerance=cases.RUNNING_SUM_TOLERANCE,
        target=target,
        ceiling=cloud.nbytes / cpu.memory_rate,
        amount=cases.PARTICLES,
    )


ROWS = {"P1": locate, "P2": deposit, "P3": accelerations, "P4": others}
