"""The butterfly as a `Method`: sorts both sides, cuts the sum into blocks, and adds those up."""

from __future__ import annotations

import math
from typing import NamedTuple

from .... import _core
from ...._ops import elementwise
from ...._runtime.progress import Progress
from ...._runtime.view import FLOAT64, View
from ...costs import Estimate, Usage, Work, seconds, total
from ...placement import centred_geometry, pair_geometry
from ...problem import Method, Problem, UnfitError
from ..direct import DirectSum, direct_estimate
from . import kd_tree
from .block_sum import BlockSum
from .blocks import Block, Partitioner
from .grids import sorted_axes, sorted_grid, stand_in
from .levels import budget_for
from .regions import Patch, SortedSet, part_of

_LEAST_STEPS, _LEAST_NODES = 100, 150  # of any butterfly that is worth having
_STEPS_TO_SORT = 60  # free points, and to weigh them again
_LIKELY_SHARE = 0.5  # of its time that is left to a block that will be cut up


class _Part(NamedTuple):
    patches: tuple[Patch, Patch]  # of the source and the screen
    problem: Problem
    butterfly: BlockSum | None


class Butterfly(Method):
    def __init__(self, problem: Problem) -> None:
        self._problem, sets = problem, (problem.source, problem.screen)
        # The values of `Scheme.downward` that the two sides allow.
        self._sides = tuple(d for d, points in zip((True, False), sets, strict=True) if points.grid)
        if not self._sides:
            raise UnfitError("the source or the screen must be a Plane or a Volume")
        self._free_points = sum(points.size for points in sets if not points.grid)
        if self._free_points > kd_tree.MOST_POINTS:
            raise UnfitError(f"it takes at most {kd_tree.MOST_POINTS} free points")
        steps = _STEPS_TO_SORT if self._free_points else 0
        self._sorting = Work(step=steps, tree_point=self._free_points)
        self._root: Block | None = None
        self._estimate: Estimate | None = None
        self._direct: DirectSum | None = None

    def least_seconds(self, usage: Usage) -> float:
        problem, sizes = self._problem, (self._problem.source.size, self._problem.screen.size)
        leaves = direct_estimate(problem, _LEAST_NODES, min(sizes), usage.frames).call
        call = total([leaves, Work(point=sum(sizes), level_element=usage.frames * sum(sizes))])
        set_up = total([Work(step=_LEAST_STEPS), self._sorting])
        return Estimate(set_up, call).seconds_a_call(usage, problem.prices)

    def estimate(self, usage: Usage) -> Estimate:
        if self._estimate:
            return self._estimate
        sets = self._problem.source, self._problem.screen
        source, screen = (sorted_axes(s)[0] if s.grid else stand_in(s) for s in sets)
        self._root = root = Partitioner(self._problem, usage).cheapest(source, screen, self._sides)
        share = _LIKELY_SHARE if root.is_hindered else 1
        set_up = total([root.estimate.set_up, self._sorting])
        return Estimate(set_up, Work(*(share * amount for amount in root.estimate.call)))

    def prepare(self, usage: Usage) -> None:
        problem, partitioner = self._problem, Partitioner(self._problem, usage)
        source, screen = self._sorted_sets()
        root = self._root
        if root is None or self._free_points:
            root = partitioner.cheapest(source.region, screen.region, self._sides)
        blocks = partitioner.partition(root, self._sides)
        weighing = Work(step=partitioner.steps)
        set_ups, calls = zip(*(block.estimate for block in blocks), strict=True)
        self._estimate = Estimate(total([self._sorting, weighing, *set_ups]), total(calls))
        self._root, self._problem = None, problem.without_arrays()
        if not any(block.scheme for block in blocks):
            self._direct = DirectSum(problem)
            self._direct.prepare(usage)
            self.may_be_singular = self._direct.may_be_singular
            return

        path = _sorted_path(problem, source, is_kept=usage.calls > 1)
        self._parts = [_prepared(block, problem, path) for block in blocks]
        problem.uploads.flush()
        self._weights = [seconds(call, problem.prices) for call in calls]
        self._orders = source.order, screen.order
        self._shapes = source.region.shape, screen.region.shape
        self.may_be_singular = any(
            part.problem.geometry.metric.regime == _core.NEAR and not part.butterfly
            for part in self._parts
        )

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        if self._direct:
            return self._direct.sum(fields, progress, transposed=transposed)
        device, kernel, step = fields.device, self._problem.kernel, -1 if transposed else 1
        frames = fields.shape[0] // kernel.components[transposed]
        rows = kernel.result_rows(fields.shape[0], transposed=transposed)
        (before, after), (inputs, outputs) = self._orders[::step], self._shapes[::step]
        if frames == 0:
            return device.empty((0, math.prod(outputs)), fields.dtype)
        fields = elementwise.reordered(fields, before, device) if before else fields
        budget = budget_for(self._problem, frames)

        def sum_part(part: _Part, given: View, progress: Progress) -> View:
            if part.butterfly:
                return part.butterfly.sum(given, budget, progress, transposed=transposed)
            direct = DirectSum(part.problem._replace(device=device))
            direct.prepare(Usage(frames, calls=1))
            return direct.sum(given, progress, transposed=transposed)

        if len(self._parts) == 1:
            out = sum_part(self._parts[0], fields, progress)
        else:
            out = elementwise.zeros((rows, math.prod(outputs)), fields.dtype, device)
            whole = fields.reshaped((fields.shape[0], *inputs)), out.reshaped((rows, *outputs))
            for part, its_progress in progress.over(self._parts, self._weights):
                given, sums = map(part_of, whole, part.patches[::step])
                given = elementwise.contiguous(given, device, fields.dtype)
                given = given.reshaped((given.shape[0], math.prod(given.shape[1:])))
                added = sum_part(part, given, its_progress)
                elementwise.multiply_add(sums, added.reshaped(sums.shape), 1.0, sums)
                del added  # before the next one is made
        del fields
        return elementwise.reordered(out, after, device, back=True) if after else out

    def _sorted_sets(self) -> tuple[SortedSet, SortedSet]:
        problem, step = self._problem, 1 if self._sides[0] else -1
        grid, other = (problem.source, problem.screen)[::step]
        first = sorted_grid(grid, problem.uploads)
        if other.grid:
            second = sorted_grid(other, problem.uploads)
        else:
            second = kd_tree.sorted_points(other, first.region, problem.device)
        return (first, second) if step > 0 else (second, first)


def _sorted_path(problem: Problem, source: SortedSet, *, is_kept: bool) -> View | None:
    """One number, or of the sorted source's shape. What a plan keeps is a copy."""
    if (path := problem.path.lengths) is None:
        return None
    path = (elementwise.copy_of if is_kept else elementwise.contiguous)(path, path.device, FLOAT64)
    if path.ndim and source.order:
        path = elementwise.reordered(path.reshaped((1, path.size)), source.order, path.device)
    return path.reshaped(source.region.shape) if path.ndim else path


def _prepared(block: Block, whole: Problem, path: View | None) -> _Part:
    source, screen = (region.points(whole.uploads) for region in block[:2])
    lengths = part_of(path, block.source.patch) if path and path.ndim else path
    place = centred_geometry if block.scheme else pair_geometry
    problem = whole._replace(
        source=source,
        screen=screen,
        path=whole.path._replace(lengths=lengths),
        geometry=place(source.box, screen.box, whole.wavelength, whole.path.low),
    )
    patches = block.source.patch, block.screen.patch
    if not (scheme := block.scheme):
        return _Part(patches, problem, None)
    return _Part(patches, problem, BlockSum(problem._replace(precision=scheme.precision), scheme))
