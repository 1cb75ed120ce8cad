"""The GPU's particle rows, beside CuPy and plain kernels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np
from tests.particles.particle_reference import ramp_bunch

import gridwave as gw

from ..hardware.gpu import Gpu, finished
from ..harness import Row, Work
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


def plain_deposit(positions: Any, weights: Any) -> Any:
    out, pointer = cp.zeros(MESH.shape), np.uintp(0) if weights is None else weights
    for_each("plain_deposit", len(positions), positions, pointer, np.int32(SIDE), out)
    return out


def plain_gather(field: Any, positions: Any) -> Any:
    out = cp.empty((3, len(positions)))
    for_each("plain_gather", len(positions), positions, field, np.int32(SIDE), out)
    return out


def plain_accelerations(positions: Any, masses: Any) -> Any:
    out, bodies = cp.empty(positions.shape), cp.column_stack([positions, masses])
    for_each("plain_accelerations", len(masses), bodies, cases.SOFTENING**2, out)
    return out


def locate_from_host(positions: Any) -> Any:
    return [part.get() for part in cases.locate_by(cp, cp.asarray(positions))]


def locate(gpu: Gpu) -> Iterator[Row]:
    bunch = ramp_bunch()
    host = bunch[:, 0:6:2]
    ours, theirs = gpu.resident(bunch)[:, 0:6:2], cp.asarray(bunch)[:, 0:6:2]
    resident = (bunch.nbytes + 2 * host.nbytes) / gpu.memory_rate
    fused = partial(_FUSED_LOCATE, theirs, cases.SPACING, cases.SHIFT)
    rows: list[tuple[str, Any, dict[str, Work], float | None, float]] = [
        (
            "resident",
            ours,
            {"CuPy": finished(partial(cases.locate_by, cp, theirs))},
            2,
            resident,
        ),
        ("resident", ours, {"a fused CuPy kernel": finished(fused)}, None, resident),
        (
            "host",
            host,
            {"CuPy": partial(locate_from_host, host)},
            None,
            1.5 * host.nbytes / gpu.round_trip_rate,
        ),
    ]
    for where, positions, baselines, target, ceiling in rows:
        yield Row(
            name="P1",
            work=f"`locate` 21 million, 3 columns of 7, {where}",
            ours=partial(cases.locate, positions, gpu.device),
            baselines=baselines,
            error_of=cases.locate_error(host),
            tolerance=0,
            target=target,
            ceiling=ceiling,
            amount=cases.PARTICLES,
        )


def deposit(gpu: Gpu) -> Iterator[Row]:
    for cloud, target in zip(cases.clouds(), (1, 1, 20), strict=True):
        yield _deposit_row(gpu, "P2", cloud, target)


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
        baselines={
            "plain tiled kernel": finished(partial(plain_accelerations, *map(cp.asarray, arrays)))
        },
        error_of=case.error_of,
        tolerance=cases.TOLERANCE,
        target_rate=700e9,
        ceiling=case.pairs * cases.GRAVITY_INSTRUCTIONS_PER_PAIR / gpu.fma_rate,
        amount=(case.pairs, "e9 pairs/s"),
    )


def others(gpu: Gpu) -> Iterator[Row]:
    cloud = cases.weighted_cloud()
    yield _deposit_row(gpu, "P4", cloud, None)
    field, error_of = cases.field_and_error(cloud.positions)
    arrays = field, cloud.positions
    yield Row(
        name="P4",
        work="`gather` 3 components, uniform, resident",
        ours=partial(MESH.gather, *map(gpu.resident, arrays)),
        baselines={"plain kernel": finished(partial(plain_gather, *map(cp.asarray, arrays)))},
        error_of=error_of,
        tolerance=cases.TOLERANCE,
        ceiling=2 * cloud.positions.nbytes / gpu.memory_rate,
        amount=cases.PARTICLES,
    )


def _deposit_row(gpu: Gpu, name: str, cloud: cases.Cloud, target: float | None) -> Row:
    ours, theirs = (
        (upload(cloud.positions), None if cloud.weights is None else upload(cloud.weights))
        for upload in (gpu.resident, cp.asarray)
    )
    return Row(
        name=name,
        work=f"{cloud.label}, resident",
        ours=partial(MESH.deposit, *ours),
        baselines={"float atomics": finished(partial(plain_deposit, *theirs))},
        error_of=cloud.deposit_error(),
        tolerance=cases.TOLERANCE,
        baseline_tolerance=cases.RUNNING_SUM_TOLERANCE,
        target=target,
        ceiling=cloud.nbytes / gpu.memory_rate,
        amount=cases.PARTICLES,
    )


ROWS = {"P1": locate, "P2": deposit, "P3": accelerations, "P4": others}
