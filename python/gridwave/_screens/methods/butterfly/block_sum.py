"""One block's butterfly. It keeps only small arrays, and makes its tables again for each call."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .... import _core
from ...._ops import elementwise
from ...._ops.uploads import Upload
from ...._runtime.device import Device
from ...._runtime.progress import Progress
from ...._runtime.structs import Placement
from ...._runtime.view import FLOAT64, View
from ...points import point_table, spread_axes
from ...problem import Problem
from .blocks import Scheme
from .descent import Descent, LeafTables, LevelTables
from .levels import Budget
from .nodes import Nodes, ellipse_nodes
from .path_terms import PathTerms


class _Axis(NamedTuple):
    """A level's nodes along one axis."""

    positions: Upload  # from -1 to 1
    weights: Upload
    offsets: Upload  # from the grid's middle, in the user's unit


class BlockSum:
    def __init__(self, problem: Problem, scheme: Scheme) -> None:
        """`problem` is the block's own, and its placements are centred."""
        self._problem, self._is_downward, add = problem, scheme.downward, problem.uploads.add
        grid, last = scheme.grid, scheme.levels[-1].depth
        self._axes = [  # by level, after the samples themselves
            [
                _Axis(add(n.positions), add(n.weights), add(n.positions * width))
                for n, width in zip(nodes, grid.half_widths, strict=True)
            ]
            for nodes in _checked_nodes(scheme)
        ]
        self._centres = [add(scheme.tiling.centres(level.depth)) for level in scheme.levels]
        self._leaves, self._largest = (
            add(scheme.tiling.leaves(last)),
            int(scheme.tiling.sizes[last]),
        )
        self._terms = scheme.series and PathTerms(problem, scheme.sightlines, scheme.series)
        has_one_path = scheme.downward and problem.path.lengths and not scheme.series
        self._path = add(np.array([problem.path.low])) if has_one_path else None

    def sum(self, fields: View, budget: Budget, progress: Progress, *, transposed: bool) -> View:
        """As `Method.sum`. The fields need not have the block's own precision."""
        given = elementwise.as_type(fields, fields.device, self._problem.dtype)
        sums = self._sum(given, budget, progress, transposed=transposed)
        return elementwise.as_type(sums, fields.device, fields.dtype)

    def _sum(self, fields: View, budget: Budget, progress: Progress, *, transposed: bool) -> View:
        problem, device, kernel = self._problem, fields.device, self._problem.kernel
        frames = fields.shape[0] // kernel.components[transposed]
        rows = kernel.result_rows(fields.shape[0], transposed=transposed)
        metric, here, there = problem.geometry
        code, metric = (
            (kernel.transposed_code, metric.reversed()) if transposed else (kernel.code, metric)
        )
        path = None if self._terms else problem.path.lengths
        source = point_table(problem.source.coordinates(), path, here, device)
        screen = point_table(problem.screen.coordinates(), None, there, device)
        step = 1 if self._is_downward else -1
        (samples, points), placements = (source, screen)[::step], (here, there)[::step]
        of_nodes, of_centres = (p._replace(centre=(0.0, 0.0, 0.0)) for p in placements)
        levels = [*self._levels(samples, of_nodes, of_centres, device)]

        goes_down = self._is_downward != transposed
        group = kernel.group_size(frames, _core.LEAF_COMPONENTS)
        at_a_node = group * kernel.components[not self._is_downward]
        descent = Descent(
            levels, metric, at_a_node, budget, device, problem.precision, transposed=not goes_down
        )
        tiled = (problem.screen if self._is_downward else problem.source).shape

        def sum_term(gains: View, delay: View | None, progress: Progress) -> View:
            """With these factors at the source, and that path at the nodes."""
            nodes = point_table(_grid_of(self._axes[-1]), delay, of_nodes, device)
            leaves = LeafTables(nodes, points, self._leaves(), self._largest, code, of_nodes.shift)
            out = device.empty((rows, (source if transposed else screen).shape[0]), fields.dtype)
            given = fields if transposed else device.empty(fields.shape, fields.dtype)
            if not transposed:
                elementwise.multiply(given, fields, gains)
            on_grid, on_tiles = (given, out) if goes_down else (out, given)
            on_tiles = on_tiles.reshaped((on_tiles.shape[0], *tiled))
            groups = kernel.groups([on_grid, on_tiles], frames, _core.LEAF_COMPONENTS)
            for (grid_rows, tile_rows), its_progress in progress.over(groups):
                descent.run(grid_rows, tile_rows, leaves, its_progress)
            if transposed:
                elementwise.multiply(out, out, gains)
            return out

        if self._terms:
            return self._terms.sum(sum_term, device, progress)
        return sum_term(source.select(..., -1), self._path and self._path(), progress)

    def _levels(
        self, nodes: View, of_nodes: Placement, of_centres: Placement, device: Device
    ) -> Iterator[LevelTables]:
        for number, centres in enumerate(self._centres):
            before, after = self._axes[number : number + 2]
            if number:
                nodes = point_table(_grid_of(before), None, of_nodes, device)
            coordinates = [centres().select(axis) for axis in range(3)]
            pairs = zip(before, after, strict=True)
            matrices = [
                elementwise.as_type(_matrix(old, new, device), device, self._problem.precision.real)
                for old, new in pairs
                if old.positions().size > 1
            ]
            yield LevelTables(nodes, point_table(coordinates, None, of_centres, device), matrices)


def _checked_nodes(scheme: Scheme) -> list[list[Nodes]]:
    """Along each axis: the samples, and then each level's nodes.

    An axis that would need as many nodes as it had keeps those, and so is not interpolated at all.
    """
    grid, sightlines = scheme.grid, scheme.sightlines
    boxed = zip(grid.axes, grid.box.middle, grid.box.half_widths, strict=True)
    nodes = [[Nodes((a - middle) / (width or 1), np.ones(len(a))) for a, middle, width in boxed]]
    for depth, counts in scheme.levels:
        nodes.append(nodes[-1].copy())
        for axis, expected in enumerate(counts):
            if (count := expected) >= (before := len(nodes[-1][axis].positions)):
                continue
            corners = sightlines.worst_corners(axis, scheme.tiling.half_widths[depth])
            while count < before and not sightlines.can_interpolate(corners, count):
                count += max(count - expected, 2)
            if count < before:
                nodes[-1][axis] = ellipse_nodes(count, sightlines.decay)
    return nodes


def _grid_of(axes: list[_Axis]) -> list[View]:
    return spread_axes([axis.offsets() for axis in axes])


def _matrix(samples: _Axis, nodes: _Axis, device: Device) -> View:
    operands = nodes.positions(), nodes.weights(), samples.positions()
    matrix = device.empty((operands[0].size, operands[2].size), FLOAT64)
    device.launch(_core.fill_matrix, (matrix, *operands))
    return matrix
