"""The GPU's particle rows, beside CuPy and kernels by hand."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np
from tests.particles.particle_reference import ramp_bunch

import gridwave as gw

from ..hardware.gpu import FromHost, Gpu, finished
from ..harness import PLAIN, Row, SpeedUp, Within
from . import cases
from .cases import MESH, SIDE

_KERNELS = cp.RawModule(code=Path(__file__).with_name("baselines.cu").read_text())
_FUSED_LOCATE = cp.ElementwiseKernel(
    "float64 x, float64 spacing, float64 shift",
    "int64 index, float64 offset",
    "double t = x / spacing + shift, cell = floor(t); index = cell; offset = t - cell",
)


def for_each(kernel: str, count: int, *arguments: Any) -> None:
    _KERNELS.get_function(kernel)((-(-count // 256),), (256,), (np.int32(count), *arguments))


def plain_deposit(positions: Any, kernel: str = "plain_deposit") -> Any:
    out = cp.zeros(MESH.shape)
    for_each(kernel, len(positions), positions, np.int32(SIDE), out)
    return out


def packed(field: Any) -> Any:
    """Each cell's three components side by side, in one 32-byte sector."""
    cells = cp.empty((SIDE**3, 4))
    cells[:, :3] = field.reshape(3, -1).T
    return cells


def _gather(kernel: str, field: Any, positions: Any) -> Any:
    out = cp.empty((3, len(positions)))
    for_each(kernel, len(positions), positions, field, np.int32(SIDE), out)
    return out


def plain_accelerations(positions: Any, masses: Any) -> Any:
    out, bodies = cp.empty(positions.shape), cp.column_stack([positions, masses])
    for_each("plain_accelerations", len(masses), bodies, cases.SOFTENING**2, out)
    return out


def locate_from_host(positions: Any) -> Any:
    return [part.get() for part in cases.locate_by(cp, cp.asarray(positions))]


def _fused_locate(positions: Any) -> Any:
    return _FUSED_LOCATE(positions, cases.SPACING, cases.SHIFT)


def locate(gpu: Gpu) -> Iterator[Row]:
    bunch = ramp_bunch()
    host = bunch[:, 0:6:2]
    ours, theirs = gpu.resident(bunch)[:, 0:6:2], cp.asarray(bunch)[:, 0:6:2]
    row = partial(
        Row, name="P1", error_of=cases.locate_error(host), tolerance=0, amount=cases.PARTICLES
    )
    yield row(
        work="`locate` 21 million, 3 columns of 7, resident",
        ours=partial(cases.locate, ours, gpu.device),
        expert={"CuPy, fused": finished(partial(_fused_locate, theirs))},
        plain={"CuPy": finished(partial(cases.locate_by, cp, theirs))},
        targets=[SpeedUp(2, PLAIN)],
        ceiling=(bunch.nbytes + 2 * host.nbytes) / gpu.memory_rate,
    )
    yield row(
        work="`locate` 21 million, 3 columns of 7, host",
        ours=partial(cases.locate, host, gpu.device),
        expert=FromHost(host, _fused_locate).expert,
        plain={"CuPy": partial(locate_from_host, host)},
        ceiling=1.5 * host.nbytes / gpu.round_trip_rate,
    )


def deposit(gpu: Gpu) -> Iterator[Row]:
    for cloud, target in zip(cases.clouds(), (1, 1, 20), strict=True):
        theirs = cp.asarray(cloud.positions)
        yield Row(
            name="P2",
            work=f"{cloud.label}, resident",
            ours=partial(MESH.deposit, gpu.resident(cloud.positions)),
            expert={"atomics by warp": finished(partial(plain_deposit, theirs, "warp_deposit"))},
            plain={"float atomics": finished(partial(plain_deposit, theirs))},
            error_of=cloud.deposit_error(),
            tolerance=cases.TOLERANCE,
            baseline_tolerance=cases.RUNNING_SUM_TOLERANCE,
            targets=[SpeedUp(target, PLAIN)],
            ceiling=cloud.positions.nbytes / gpu.memory_rate,
            amount=cases.PARTICLES,
        )


def accelerations(gpu: Gpu) -> Iterator[Row]:
    case = cases.Bodies(2**18)
    arrays = case.positions, case.masses
    yield Row(
        name="P3",
        work=f"{case.label}, resident",
        ours=partial(
            gw.particles.accelerations,
            *map(gpu.resident, arrays),
            softening=cases.SOFTENING,
        ),
        expert={"tiled kernel": finished(partial(plain_accelerations, *map(cp.asarray, arrays)))},
        error_of=case.error_of,
        tolerance=cases.TOLERANCE,
        targets=[Within(case.pairs / 700e9)],  # pairs a second
        ceiling=case.pairs * cases.GRAVITY_INSTRUCTIONS_PER_PAIR / gpu.fma_rate,
        amount=(case.pairs, "e9 pairs/s"),
    )


def gather(gpu: Gpu) -> Iterator[Row]:
    cloud = cases.uniform_cloud()
    field, error_of = cases.field_and_error(cloud.positions)
    arrays = field, cloud.positions
    mesh, points = map(cp.asarray, arrays)
    yield Row(
        name="P4",
        work="`gather` 3 components, uniform, resident",
        ours=partial(MESH.gather, *map(gpu.resident, arrays)),
        expert={"packed field": finished(lambda: _gather("packed_gather", packed(mesh), points))},
        plain={"plain kernel": finished(partial(_gather, "plain_gather", mesh, points))},
        error_of=error_of,
        tolerance=cases.TOLERANCE,
        ceiling=2 * cloud.positions.nbytes / gpu.memory_rate,
        amount=cases.PARTICLES,
    )


ROWS = {"P1": locate, "P2": deposit, "P3": accelerations, "P4": gather}
