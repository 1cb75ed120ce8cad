"""The GPU's particle rows, beside CuPy and plain kernels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy as cp
import numpy as np
from tests.particles.particle_reference import ramp_bunch

import gridwave as gw

from ..cupy_kernels import KERNELS, finished
from ..harness import Row, Work
from . import cases as particles
from .cases import MESH, SIDE

_FUSED_LOCATE = cp.ElementwiseKernel(
    "float64 x, float64 spacing, float64 shift",
    "int64 index, float64 offset",
    "double t = x / spacing + shift, cell = floor(t); index = cell; offset = t - cell",
)


def for_each(kernel: str, count: int, *arguments: Any) -> None:
    KERNELS.get_function(kernel)((-(-count // 256),), (256,), (np.int32(count), *arguments))


def plain_deposit(positions: Any, weights: Any) -> Any:
    out, pointer = cp.zeros(MESH.shape), np.uintp(0) if weights is None else weights
    for_each("plain_deposit", len(positions), positions, pointer, np.int32(SIDE), out)
    return out


def plain_gather(field: Any, positions: Any) -> Any:
    out = cp.empty((3, len(positions)))
    for_each("plain_gather", len(positions), positions, field, np.int32(SIDE), out)
    return out


def plain_pulls(positions: Any, masses: Any) -> Any:
    out, bodies = cp.empty(positions.shape), cp.column_stack([positions, masses])
    for_each("plain_pulls", len(masses), bodies, particles.SOFTENING**2, out)
    return out


def locate_from_host(positions: Any) -> Any:
    return [part.get() for part in particles.locate_by(cp, cp.asarray(positions))]


class GpuParticles:
    def __init__(
        self, device: str, fma_rate: float, memory_rate: float, round_trip_rate: float
    ) -> None:
        self._device, self._fma_rate = device, fma_rate
        self._memory_rate, self._round_trip_rate = memory_rate, round_trip_rate

    def locate(self) -> Iterator[Row]:
        bunch = ramp_bunch()
        host = bunch[:, 0:6:2]
        ours, theirs = self._resident(bunch)[:, 0:6:2], cp.asarray(bunch)[:, 0:6:2]
        resident = (bunch.nbytes + 2 * host.nbytes) / self._memory_rate
        fused = partial(_FUSED_LOCATE, theirs, particles.SPACING, particles.SHIFT)
        rows: list[tuple[str, Any, dict[str, Work], float | None, float]] = [
            (
                "resident",
                ours,
                {"CuPy": finished(partial(particles.locate_by, cp, theirs))},
                2,
                resident,
            ),
            ("resident", ours, {"a fused CuPy kernel": finished(fused)}, None, resident),
            (
                "host",
                host,
                {"CuPy": partial(locate_from_host, host)},
                None,
                1.5 * host.nbytes / self._round_trip_rate,
            ),
        ]
        for where, positions, baselines, target, ceiling in rows:
            yield Row(
                name="P1",
                work=f"`locate` 21 million, 3 columns of 7, {where}",
                ours=partial(particles.locate, positions, self._device),
                baselines=baselines,
                error_of=particles.locate_error(host),
                tolerance=0,
                target=target,
                ceiling=ceiling,
                amount=particles.PARTICLES,
            )

    def deposit(self) -> Iterator[Row]:
        for cloud, target in zip(particles.clouds(), (1, 1, 20), strict=True):
            yield self._deposit_row("P2", cloud, target)

    def accelerations(self) -> Iterator[Row]:
        case = particles.Bodies(2**18)
        arrays = case.positions, case.masses
        yield Row(
            name="P3",
            work=f"{case.label}, resident",
            ours=partial(
                gw.particles.accelerations,
                *map(self._resident, arrays),
                softening=particles.SOFTENING,
            ),
            baselines={
                "plain tiled kernel": finished(partial(plain_pulls, *map(cp.asarray, arrays)))
            },
            error_of=case.error_of,
            tolerance=particles.TOLERANCE,
            target_rate=700e9,
            ceiling=case.pairs * particles.PULL_INSTRUCTIONS / self._fma_rate,
            amount=(case.pairs, "e9 pairs/s"),
        )

    def others(self) -> Iterator[Row]:
        cloud = particles.weighted_cloud()
        yield self._deposit_row("P4", cloud, None)
        field, error_of = particles.field_and_error(cloud.positions)
        arrays = field, cloud.positions
        yield Row(
            name="P4",
            work="`gather` 3 components, uniform, resident",
            ours=partial(MESH.gather, *map(self._resident, arrays)),
            baselines={"plain kernel": finished(partial(plain_gather, *map(cp.asarray, arrays)))},
            error_of=error_of,
            tolerance=particles.TOLERANCE,
            ceiling=2 * cloud.positions.nbytes / self._memory_rate,
            amount=particles.PARTICLES,
        )

    def _deposit_row(self, name: str, cloud: particles.Cloud, target: float | None) -> Row:
        ours, theirs = (
            (upload(cloud.positions), None if cloud.weights is None else upload(cloud.weights))
            for upload in (self._resident, cp.asarray)
        )
        return Row(
            name=name,
            work=f"{cloud.label}, resident",
            ours=partial(MESH.deposit, *ours),
            baselines={"float atomics": finished(partial(plain_deposit, *theirs))},
            error_of=cloud.deposit_error(),
            tolerance=particles.TOLERANCE,
            baseline_tolerance=particles.RUNNING_SUM_TOLERANCE,
            target=target,
            ceiling=cloud.nbytes / self._memory_rate,
            amount=particles.PARTICLES,
        )

    def _resident(self, a: Any) -> Any:
        return gw.to_device(a, device=self._device).copy()  # contiguous, as CuPy's is
