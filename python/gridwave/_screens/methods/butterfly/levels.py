"""Chooses the depths at which a butterfly has its levels, by their expected cost."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from .... import _core
from ...._runtime.view import Shape, ceil_div
from ...costs import Estimate, Work, leaf_strip, seconds, total
from ...problem import Problem
from .. import blocked
from ..direct import work_per_pair
from .nodes import Floats

LARGEST_LEAF = 4096  # points; a transposed sum adds a leaf's one after another
# Of the 20 times its input and output that a sum may use, these go to copies of each frame, and to
# tables and weights. The rest is the levels' room.
_COPIES, _TABLES = 5, 7
_LEAST_ROOM = 4  # units, for a sum that has only a share of the bound
# Shares of that room: for a chunk of tiles before a level's first product, and as much again after
# it; for what each level keeps of its chunk; and for each level's matrices.
_CHUNK_SHARE, _KEPT_SHARE, _MATRIX_SHARE = 1 / 4, 1 / 16, 1 / 8
_STEPS_TO_CHECK, _STEPS_TO_TABULATE = 12, 4  # a level's nodes


class Level(NamedTuple):
    depth: int
    counts: Shape  # of its nodes, from x on


class Schedule(NamedTuple):
    levels: list[Level]
    estimate: Estimate


class Budget(NamedTuple):
    """What bounds the levels' work space, in complex elements."""

    room: int
    slab: int

    def tiles_at_once(self, frames: int, before: Any, after: Any) -> Any:
        """A power of two, for tiles with that many nodes before a level and after it."""
        chunk = min(_CHUNK_SHARE * self.room, self.slab) / before
        most = np.minimum(chunk, _KEPT_SHARE * self.room / after) / frames
        return 2 ** np.floor(np.log2(np.maximum(most, 1)))

    def holds_matrices(self, before: Any, after: Any) -> Any:
        return (before * after).sum(axis=-1) / 2 <= _MATRIX_SHARE * self.room


def budget_for(problem: Problem, frames: int) -> Budget:
    points = problem.source.size + problem.screen.size
    taken = _COPIES * frames * problem.frame_size + _TABLES * points
    unit = blocked.memory_unit(problem, frames)
    return Budget(max(20 * unit - taken, _LEAST_ROOM * unit), problem.device.samples_per_slab)


class _Route(NamedTuple):
    seconds: float
    depths: list[int]
    chunks: list[float]  # by level. None has fewer than the one above it


class Planner(NamedTuple):
    """For sums that go from the grid to the tiles if `downward`, and otherwise back."""

    problem: Problem
    frames: int
    calls: int
    budget: Budget
    downward: bool

    def schedule(
        self, samples: Floats, counts: Floats, sizes: Any, may_end: Any = True
    ) -> Schedule | None:
        """The shortest path through the depths, at which tiles have those `counts` and `sizes`.

        `may_end` says of each whether its tiles may be the leaves.
        """
        prices, tiles = self.problem.prices, 2.0 ** np.arange(len(counts))
        # Matrices are (where a level starts, its depth). The samples come before depth 0.
        before = np.concatenate([[samples], counts])[:, None]
        works, chunks = self._level(before, counts, np.append(1, tiles)[:, None], tiles)
        costs = seconds(works.set_up, prices) / self.calls + seconds(works.call, prices)
        costs = np.where(self.budget.holds_matrices(before, counts), costs, math.inf)
        routes = self._routes(costs.T.tolist(), chunks.T.tolist())
        launches = np.array([route.chunks[-1] for route in routes])
        leaves = self._leaves(counts.prod(axis=1), sizes, tiles, launches)
        totals = seconds(leaves, prices) + [route.seconds for route in routes]
        totals = np.where((sizes <= LARGEST_LEAF) & may_end, totals, math.inf)
        if totals[last := int(totals.argmin())] == math.inf:
            return None

        depths = routes[last].depths
        taken = [*zip([0, *(depth + 1 for depth in depths)], depths, strict=False)]
        set_up, call = (total(_at(work, place) for place in taken) for work in works)
        steps = Work(step=self._steps_a_chunk * sum(routes[last].chunks))
        levels = [Level(depth, tuple(map(int, counts[depth]))) for depth in depths]
        return Schedule(levels, Estimate(set_up, total([call, steps, _at(leaves, (last,))])))

    @property
    def _groups(self) -> int:
        group = self.problem.kernel.group_size(self.frames, _core.LEAF_COMPONENTS)
        return ceil_div(self.frames, group)

    @property
    def _values(self) -> int:
        """At each node."""
        return self.frames * self.problem.kernel.components[not self.downward]

    @property
    def _steps_a_chunk(self) -> int:
        return 3 * self._groups

    def _routes(self, costs: list[list[float]], chunks: list[list[float]]) -> list[_Route]:
        """The quickest to each depth, given each level's costs from each depth above it."""
        each = seconds(Work(step=self._steps_a_chunk), self.problem.prices)
        routes = [_Route(0, [], [])]
        for depth, (its_costs, its_chunks) in enumerate(zip(costs, chunks, strict=True)):
            counts = [
                max([own, *r.chunks[-1:]]) for r, own in zip(routes, its_chunks, strict=False)
            ]
            time, n = min(
                (r.seconds + its_costs[n] + each * counts[n], n) for n, r in enumerate(routes)
            )
            routes.append(_Route(time, [*routes[n].depths, depth], [*routes[n].chunks, counts[n]]))
        return routes[1:]

    def _level(self, before: Any, after: Any, parents: Any, tiles: Any) -> tuple[Estimate, Any]:
        """Its work but for starting each chunk, and the fewest chunks that it fits in."""
        nodes, group = before.prod(axis=-1), ceil_div(self._values, self._groups)
        chunks = np.ceil(tiles / self.budget.tiles_at_once(group, nodes, after.prod(axis=-1)))
        size = tiles * nodes
        elements, products = size + np.maximum(parents, chunks) * nodes, 0.0
        for axis in range(3 if before[0, 0, 2] > 1 else 2):
            products = products + 2 * size * after[:, axis]
            size = size * (after[:, axis] / before[..., axis])
            elements = elements + size
        call = Work(
            step=_STEPS_TO_TABULATE,
            point=nodes + tiles,
            recentring=self._groups * tiles * nodes,
            level_element=self._values * elements,
            level_product=self._values * products,
        )
        return Estimate(Work(step=_STEPS_TO_CHECK, tile=tiles), call), chunks

    def _leaves(self, nodes: Any, sizes: Any, tiles: Any, launches: Any) -> Work:
        device, groups = self.problem.device, self._groups
        strip = leaf_strip(device, self.problem.precision)
        sources, targets = (nodes, sizes) if self.downward else (sizes, nodes)
        tasks = tiles * np.ceil(targets / strip.longest)
        # A launch with too few tasks to fill the device takes as long as if it did.
        fetched = sources * np.maximum(tasks, launches * strip.at_once * device.processors)
        pairs = fetched / tasks * tiles * np.ceil(targets / strip.step) * strip.step
        instructions, components = work_per_pair(self.problem, self.frames, groups, in_leaf=True)
        return Work(
            wave=pairs * instructions,
            pair=pairs * components,
            leaf_source=groups * (fetched + tiles * targets),
        )


def _at(work: Work, place: tuple[int, ...]) -> Work:
    """One element of the amounts that are arrays, as if they were broadcast."""
    amounts: tuple[Any, ...] = work
    return Work(*(a.item(place[-a.ndim :]) if isinstance(a, np.ndarray) else a for a in amounts))
