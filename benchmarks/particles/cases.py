"""Particles: what the CPU's and the GPU's rows share."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tests.particles import particle_reference as reference
from tests.reference import relative_error

import gridwave as gw

from ..harness import error_against, on_host

COUNT, SIDE = reference.BUNCH_ROWS, 64
MESH = gw.particles.Mesh((SIDE,) * 3, 0, 1)
SPACING, SHIFT, SOFTENING = 0.01, 0.5, 1e-3
TOLERANCE, RUNNING_SUM_TOLERANCE = 1e-13, 1e-10
GRAVITY_INSTRUCTIONS_PER_PAIR = 16  # float64
PARTICLES = (COUNT, "e9 particles/s")
_SAMPLE = slice(None, None, 1009)


def locate(positions: Any, device: str) -> Any:
    return gw.particles.locate(positions, SPACING, shift=SHIFT, device=device)


def locate_by(xp: Any, positions: Any) -> Any:
    """With NumPy or CuPy, in as few passes and arrays as they allow."""
    t = positions / SPACING
    t += SHIFT
    index = xp.floor(t)
    t -= index
    return index.astype(xp.int64), t


def locate_error(positions: NDArray[Any]) -> Callable[[Any], float]:
    expected = reference.located(positions[_SAMPLE], SPACING, shift=SHIFT)[1]

    def error_of(result: Any) -> float:
        index, offset = map(on_host, result)
        missed = abs(int(index.sum()) - reference.BUNCH_INDEX_SUM)
        return missed + relative_error(offset[_SAMPLE], expected)

    return error_of


class Cloud(NamedTuple):
    name: str
    positions: NDArray[np.float64]

    @property
    def label(self) -> str:
        return f"`deposit` 21 million on {SIDE}³, {self.name}"

    def deposit_error(self) -> Callable[[Any], float]:
        with ThreadPoolExecutor(gw.get_num_threads()) as pool:
            parts = np.split(self.positions, COUNT // 2**18)
            coarse, fine = np.asarray(sum(pool.map(_deposit_in_two_parts, parts)))
        return error_against((coarse + fine).reshape(MESH.shape))


def _deposit_in_two_parts(positions: NDArray[Any]) -> NDArray[np.float64]:
    """Multiples of 2**-26 add exactly, and what is left of each share is too small to drift."""
    index, offset = reference.located(positions.T.copy(), 1 / SIDE, shift=-0.5)
    sides = [
        [(np.clip(i + up, 0, SIDE - 1) * stride, t if up else 1 - t) for up in (0, 1)]
        for i, t, stride in zip(index, offset, (SIDE**2, SIDE, 1), strict=True)
    ]
    sums = np.zeros((2, SIDE**3))
    for (i, x), (j, y), (k, z) in itertools.product(*sides):
        cells, shares = i + j + k, x * y * z
        coarse = np.rint(shares * 2**26) / 2**26
        sums[0] += np.bincount(cells, coarse, SIDE**3)
        sums[1] += np.bincount(cells, shares - coarse, SIDE**3)
    return sums


@cache
def uniform_cloud() -> Cloud:
    return Cloud("uniform", np.random.default_rng(0).random((COUNT, 3)))


def clouds() -> Iterator[Cloud]:
    yield uniform_cloud()
    yield Cloud("Gaussian", np.random.default_rng(0).normal(0.5, 0.06, (COUNT, 3)))
    yield Cloud("diagonal line", reference.ramp_bunch()[:, 0:6:2] / 7)


def field_and_error(positions: NDArray[Any]) -> tuple[NDArray[Any], Callable[[Any], float]]:
    field = np.random.default_rng(1).random((3, *MESH.shape))
    expected = reference.gather(MESH, field, positions[_SAMPLE])
    return field, lambda result: relative_error(on_host(result)[:, _SAMPLE], expected)


class Bodies:
    def __init__(self, count: int) -> None:
        rng = np.random.default_rng(0)
        self.positions, self.masses = rng.standard_normal((count, 3)), rng.random(count)
        self.label, self.pairs = f"`accelerations`, {count:,} bodies", count**2
        self._sample = slice(None, None, count // 12)
        targets = self.positions[self._sample]
        self._expected = reference.accelerations(self.positions, self.masses, SOFTENING, targets)

    def error_of(self, result: Any) -> float:
        return relative_error(on_host(result)[self._sample], self._expected)
