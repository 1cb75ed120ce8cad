"""Chooses the depths at which a butterfly has its levels, by their expected cost."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from .... import _core
from ...._runtime.view import Shape, ceil_div
from ...costs import LEAF_STRIPS, Estimate, Work, seconds, total
from ...problem import Problem
from ..direct import work_per_pair
from .nodes import Floats

LARGEST_LEAF = 4096  # points; a transposed sum adds a leaf's one after another
# Memory, in units of one input and output: for a chunk of tiles' values before a level's first
# product, for what that level keeps of them, and for its matrices.
_CHUNK_UNITS, _KEPT_UNITS, _MATRIX_UNITS = 2, 0.5, 1
_STEPS_TO_CHECK = 10  # a level's nodes


class Level(NamedTuple):
    depth: int
    counts: Shape  # of its nodes, from x on


class Schedule(NamedTuple):
    levels: list[Level]
    estimate: Estimate


class Budget(NamedTuple):
    """What bounds a level's work space, in complex elements."""

    unit: int
    slab: int

    def tiles_at_once(self, frames: int, before: Any, after: Any) -> Any:
        """A power of two, for tiles with that many nodes before a level and after it."""
        chunk = min(_CHUNK_UNITS * self.unit, self.slab) / before
        most = np.minimum(chunk, _KEPT_UNITS * self.unit / after) / frames
        return 2 ** np.floor(np.log2(np.maximum(most, 1)))

    def holds_matrices(self, before: Any, after: Any) -> Any:
        return (before * after).sum(axis=-1) <= 2 * _MATRIX_UNITS * self.unit


class Planner(NamedTuple):
    """For sums that go from the grid to the tiles if `downward`, and otherwise back."""

    problem: Problem
    frames: int
    calls: int
    budget: Budget
    downward: bool

    def schedule(self, samples: Floats, counts: Floats, sizes: Any) -> Schedule | None:
        """The shortest path through the depths, at which tiles have those `counts` and `sizes`."""
        device, tiles = self.problem.device, 2.0 ** np.arange(len(counts))
        # Matrices are (where a level starts, its depth). The samples come before depth 0.
        before = np.concatenate([[samples], counts])[:, None]
        works = self._level(before, counts, np.append(1, tiles)[:, None], tiles)
        costs = seconds(works.set_up, device) / self.calls + seconds(works.call, device)
        costs = np.where(self.budget.holds_matrices(before, counts), costs, math.inf).T.tolist()
        routes: list[tuple[float, list[int]]] = [(0.0, [])]
        for depth, steps in enumerate(costs):
            cost, route = min((cost + steps[n], route) for n, (cost, route) in enumerate(routes))
            routes.append((cost, [*route, depth]))
        leaves = self._leaves(counts.prod(axis=1), sizes, tiles)
        endings = np.where(sizes <= LARGEST_LEAF, seconds(leaves, device), math.inf).tolist()
        cost, route = min((cost + endings[route[-1]], route) for cost, route in routes[1:])
        if cost == math.inf:
            return None

        taken = [*zip([0, *(depth + 1 for depth in route)], route, strict=False)]
        set_up, call = (total(_at(work, place) for place in taken) for work in works)
        levels = [Level(depth, tuple(map(int, counts[depth]))) for depth in route]
        return Schedule(levels, Estimate(set_up, total([call, _at(leaves, (route[-1],))])))

    def _level(self, before: Any, after: Any, parents: Any, tiles: Any) -> Estimate:
        groups, nodes = ceil_div(self.frames, _core.LEAF_COMPONENTS), before.prod(axis=-1)
        at_once = self.budget.tiles_at_once(self.frames // groups, nodes, after.prod(axis=-1))
        chunks = np.ceil(tiles / at_once)
        size = tiles * nodes
        elements, products = size + np.maximum(parents, chunks) * nodes, 0.0
        for axis in range(3 if before[0, 0, 2] > 1 else 2):
            products = products + 2 * size * after[:, axis]
            size = size * (after[:, axis] / before[..., axis])
            elements = elements + size
        call = Work(
            step=3 + 2 * groups * chunks,
            point=nodes + tiles,
            recentring=groups * tiles * nodes,
            level_element=self.frames * elements,
            level_product=self.frames * products,
        )
        return Estimate(Work(step=_STEPS_TO_CHECK, tile=tiles), call)

    def _leaves(self, nodes: Any, sizes: Any, tiles: Any) -> Work:
        device, groups = self.problem.device, ceil_div(self.frames, _core.LEAF_COMPONENTS)
        strip = LEAF_STRIPS[device.kind]
        sources, targets = (nodes, sizes) if self.downward else (sizes, nodes)
        tasks = tiles * np.ceil(targets / strip.longest)
        fetched = sources * np.maximum(tasks, strip.at_once * device.processors)
        pairs = fetched / tasks * tiles * np.ceil(targets / strip.step) * strip.step
        instructions, components = work_per_pair(self.problem, self.frames, groups)
        return Work(
            wave=pairs * instructions,
            pair=pairs * components,
            leaf_source=groups * (fetched + tiles * targets),
        )


def _at(work: Work, place: tuple[int, ...]) -> Work:
    """One element of the amounts that are arrays, as if they were broadcast."""
    amounts: tuple[Any, ...] = work
    return Work(*(a.item(place[-a.ndim :]) if isinstance(a, np.ndarray) else a for a in amounts))
