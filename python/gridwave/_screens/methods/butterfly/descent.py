"""Runs a butterfly's levels and leaves, depth first, so that only a chunk of tiles is in memory.

A level recentres its parents' values for each child, as real and imaginary planes of shape (child,
frame, part, z, y, x). A matrix product then gathers the last axis onto fewer nodes, and puts it
first. After one for each axis, the values are complex again, as (z, y, x, child, frame). Each of a
vector's components counts as a frame here.
"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

from .... import _core
from ...._ops.matmul import matmul
from ...._runtime.device import Device
from ...._runtime.precision import Precision, precision_of
from ...._runtime.progress import Progress
from ...._runtime.structs import PairMetric, Vector
from ...._runtime.view import Shape, View, row_major_strides, slices
from .levels import Budget

_RECENTRING_PAIRS = 4  # as many pairs of a direct sum take as long as an element
_product = partial(matmul, terms_vary=True)  # an interpolation's weights oscillate


class LevelTables(NamedTuple):
    """On the device."""

    nodes: View  # the points that the parents' values are at
    centres: View  # the children's
    matrices: list[View]  # (node, sample), from x on, for the axes that have more than one sample

    @property
    def node_count(self) -> int:
        """The children's."""
        return math.prod(matrix.shape[0] for matrix in self.matrices)


class LeafTables(NamedTuple):
    nodes: View
    points: View
    leaves: View
    largest: int
    kernel: int
    middle: Vector  # of the nodes


class Descent:
    """The work space for up to `frames` at a time. `transposed` goes up, from leaves to grid."""

    def __init__(
        self,
        levels: list[LevelTables],
        metric: PairMetric,
        frames: int,
        budget: Budget,
        device: Device,
        precision: Precision,
        *,
        transposed: bool,
    ) -> None:
        self._levels, self._metric, self._device = levels, metric, device
        self._is_transposed, self._chunks = transposed, []
        self._stores, planes, halfway, most = [], 1, 1, 1
        for level, parent in zip(levels, [None, *levels], strict=False):
            family = level.centres.shape[0] // (parent.centres.shape[0] if parent else 1)
            before, (after, samples) = level.nodes.shape[0], level.matrices[0].shape
            most = min(most * family, int(budget.tiles_at_once(frames, before, level.node_count)))
            self._chunks.append((family, most))
            self._stores.append(
                device.empty((most * frames * level.node_count,), precision.complex)
            )
            planes = max(planes, most * frames * before)
            halfway = max(halfway, most * frames * before // samples * after)
        self._scratch = [device.empty((size,), precision.complex) for size in (planes, halfway)]

    def run(self, on_grid: View, on_tiles: View, leaves: LeafTables, progress: Progress) -> None:
        """Fills one of (frame, sample) and (frame, z, y, x) from the other."""
        self._on_tiles, self._leaves = on_tiles, leaves
        self._descend(0, on_grid.select(None), 0, progress)

    def _descend(self, number: int, values: View, first: int, progress: Progress) -> None:
        """`values` are (tile, frame, node), for the level before that one, from tile `first` on."""
        if number == len(self._levels):
            self._sum_leaves(values, first, progress)
            return
        level, (family, chunk) = self._levels[number], self._chunks[number]
        tiles, frames, nodes = values.shape
        for some, its_progress in progress.over(slices(tiles * family, chunk)):
            count, start = some.stop - some.start, first * family + some.start
            parents = slice(some.start // family, (some.stop - 1) // family + 1)
            centres = [
                self._levels[number - 1].centres.along(0, slice(first + parents.start, None))
                if number
                else None,
                level.centres.along(0, slice(start, None)),
            ]
            planes = _real(self._scratch[0], (count, frames, 2, nodes))
            store = self._stores[number].corner((level.node_count * count * frames,))
            children = store.reshaped((level.node_count, count, frames)).transposed((1, 2, 0))
            products = self._products(level, planes, store)
            if self._is_transposed:
                self._descend(number + 1, children, start, its_progress)
                for out, matrix, given in reversed(products):
                    _product(given.swapped(1, 2), out.select(0).swapped(0, 1), matrix.select(None))
                adds = some.start % family > 0
                self._recentre(planes, values.along(0, parents), level.nodes, centres, adds=adds)
            else:
                self._recentre(planes, values.along(0, parents), level.nodes, centres, adds=False)
                for out, matrix, given in products:
                    _product(out, matrix, given)
                self._descend(number + 1, children, start, its_progress)

    def _products(self, level: LevelTables, planes: View, store: View) -> list[tuple[View, ...]]:
        """For each, out = matrix @ given."""
        products: list[tuple[View, ...]] = []
        memory, size = planes, planes.size
        for number, matrix in enumerate(level.matrices, 1):
            (nodes, samples), others = matrix.shape, size // matrix.shape[1]
            given = _real(memory, (1, others, samples)).swapped(1, 2)
            memory = store if number == len(level.matrices) else self._scratch[number % 2]
            products.append((_real(memory, (1, nodes, others)), matrix, given))
            size = nodes * others
        return products

    def _recentre(
        self, planes: View, values: View, nodes: View, centres: list[View | None], *, adds: bool
    ) -> None:
        device = self._device
        slab = device.pairs_per_slab * device.slabs_at_once
        each = _RECENTRING_PAIRS * planes.shape[0] * planes.shape[1]
        for some in slices(nodes.shape[0], max(slab // each, 1)):
            device.throttle(each * (some.stop - some.start) / slab)
            operands = planes.along(3, some), values.along(2, some), nodes.along(0, some), *centres
            device.launch(_core.recentre, operands, self._metric, self._is_transposed, adds)

    def _sum_leaves(self, values: View, first: int, progress: Progress) -> None:
        device, (nodes, points, leaves, largest, kernel, middle) = self._device, self._leaves
        slab = device.pairs_per_slab * device.slabs_at_once * device.slabs_of(values.dtype)
        each = nodes.shape[0] * largest
        for some, _ in progress.over(slices(values.shape[0], max(slab // each, 1))):
            device.throttle(each * (some.stop - some.start) / slab)
            own = slice(first + some.start, None)
            tables = nodes, points, self._levels[-1].centres.along(0, own), leaves.along(0, own)
            operands = self._on_tiles, values.along(0, some), *tables
            constants = kernel, self._metric, middle, largest, self._is_transposed
            device.launch(_core.sum_leaves, operands, *constants)


def _real(memory: View, shape: Shape) -> View:
    """The start of some memory, as contiguous real numbers."""
    dtype = precision_of(memory.dtype).real
    strides = row_major_strides(shape, dtype.itemsize)
    return View(memory.ptr, dtype, shape, strides, memory.device, memory.owner)
