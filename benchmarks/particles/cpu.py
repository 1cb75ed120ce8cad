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
from ..harness import PLAIN, Row, SpeedUp
from . import cases
from .cases import MESH, SIDE


def plain_neighbours(x: float) -> tuple[int, int, float]:
    t = x * SIDE - 0.5
    lower = math.floor(t)
    return max(lower, 0), min(lower + 1, SIDE - 1), t - lower


neighbours = numba.njit(inline="always")(plain_neighbours)


def fused_locate(positions: Any, spacing: float, shift: float) -> Any:
    index, offset = np.empty(positions.shape, np.int64), np.empty(positions.shape)
    for p in numba.prange(len(positions)):
        for axis in range(3):
            t = positions[p, axis] / spacing + shift
            index[p, axis], offset[p, axis] = np.floor(t), t - np.floor(t)
    return index, offset


def plain_deposit(positions: Any) -> Any:
    out = np.zeros((SIDE, SIDE, SIDE))
    for p in range(len(positions)):
        i0, i1, x = neighbours(positions[p, 0])
        j0, j1, y = neighbours(positions[p, 1])
        k0, k1, z = neighbours(positions[p, 2])
        for i, across in ((i0, 1 - x), (i1, x)):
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


def packed_gather(field: Any, positions: Any) -> Any:
    """Of three components, which `field` has along its last axis."""
    out = np.empty((3, len(positions)))
    for p in numba.prange(len(positions)):
        i0, i1, x = neighbours(positions[p, 0])
        j0, j1, y = neighbours(positions[p, 1])
        k0, k1, z = neighbours(positions[p, 2])
        first = second = third = 0.0
        for i, across in ((i0, 1 - x), (i1, x)):
            for j, along in ((j0, across * (1 - y)), (j1, across * y)):
                for k, portion in ((k0, along * (1 - z)), (k1, along * z)):
                    first += portion * field[i, j, k, 0]
                    second += portion * field[i, j, k, 1]
                    third += portion * field[i, j, k, 2]
        out[0, p], out[1, p], out[2, p] = first, second, third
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
    fused = numba.njit(parallel=True)(fused_locate)
    yield Row(
        name="P1",
        work="`locate` 21 million, 3 columns of 7",
        ours=partial(cases.locate, positions, "cpu"),
        expert={"Numba": partial(fused, positions, cases.SPACING, cases.SHIFT)},
        plain={"NumPy": partial(cases.locate_by, np, positions)},
        error_of=cases.locate_error(positions),
        tolerance=0,
        ceiling=(bunch.nbytes + 2 * positions.nbytes) / cpu.memory_rate,
        amount=cases.PARTICLES,
    )


def deposit(cpu: Cpu) -> Iterator[Row]:
    serial = numba.njit(nogil=True)(plain_deposit)

    def threaded(positions: Any) -> Any:
        return sum(cpu.in_bands(lambda band: serial(positions[band]), len(positions)))

    for cloud in cases.clouds():
        yield Row(
            name="P2",
            work=cloud.label,
            ours=partial(MESH.deposit, cloud.positions, device="cpu"),
            expert={"Numba, a mesh a thread": partial(threaded, cloud.positions)},
            plain={"Numba, serial": partial(serial, cloud.positions)},
            error_of=cloud.deposit_error(),
            tolerance=cases.TOLERANCE,
            baseline_tolerance=cases.RUNNING_SUM_TOLERANCE,
            targets=[SpeedUp(1.3, PLAIN)] if cloud.name == "uniform" else [],
            ceiling=cloud.positions.nbytes / cpu.memory_rate,
            amount=cases.PARTICLES,
        )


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
        expert={"Numba": partial(compiled, *case.positions.T.copy(), case.masses, softening)},
        error_of=case.error_of,
        tolerance=cases.TOLERANCE,
        ceiling=case.pairs * cases.GRAVITY_INSTRUCTIONS_PER_PAIR / cpu.fma_rate,
        amount=(case.pairs, "e9 pairs/s"),
    )


def gather(cpu: Cpu) -> Iterator[Row]:
    cloud = cases.uniform_cloud()
    field, error_of = cases.field_and_error(cloud.positions)
    plain, packed = map(numba.njit(parallel=True), (plain_gather, packed_gather))
    yield Row(
        name="P4",
        work="`gather` 3 components, uniform",
        ours=partial(MESH.gather, field, cloud.positions, device="cpu"),
        expert={
            "Numba, packed field": lambda: packed(np.stack(list(field), axis=-1), cloud.positions)
        },
        plain={"Numba": partial(plain, field, cloud.positions)},
        error_of=error_of,
        tolerance=cases.TOLERANCE,
        ceiling=2 * cloud.positions.nbytes / cpu.memory_rate,
        amount=cases.PARTICLES,
    )


ROWS = {"P1": locate, "P2": deposit, "P3": accelerations, "P4": gather}
