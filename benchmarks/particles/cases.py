"""Particles: what the CPU's and the GPU's rows share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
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
    weights: NDArray[np.float64] | None = None

    @property
    def label(self) -> str:
        return f"`deposit` 21 million on {SIDE}³, {self.name}"

    @property
    def nbytes(self) -> int:
        return self.positions.nbytes + (0 if self.weights is None else self.weights.nbytes)

    def deposit_error(self) -> Callable[[Any], float]:
        def part(first: int) -> Any:
            some = slice(first, first + 2**18)
            weights = 1 if self.weights is None else self.weights[some]
            return reference.deposit(MESH, self.positions[some], weights)

        with ThreadPoolExecutor(gw.get_num_threads()) as pool:
            expected: Any = sum(pool.map(part, range(0, COUNT, 2**18)))
        return error_against(expected)


def uniform_cloud() -> Cloud:
    return Cloud("uniform", np.random.default_rng(0).random((COUNT, 3)))


def clouds() -> Iterator[Cloud]:
    yield uniform_cloud()
    yield Cloud("Gaussian", np.random.default_rng(0).normal(0.5, 0.06, (COUNT, 3)))
    yield Cloud("diagonal line", reference.ramp_bunch()[:, 0:6:2] / 7)


def weighted_cloud() -> Cloud:
    weights = np.random.default_rng(1).uniform(-1, 2, COUNT)
    return uniform_cloud()._replace(name="uniform, weighted", weights=weights)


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
