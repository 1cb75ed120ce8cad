"""Regions of a Plane or a Volume, whose tiles are ranges of its axes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .... import _core
from ...._ops.uploads import UploadBatch
from ...._runtime.view import INT64, ceil_div
from ...geometry import Box, box_around
from ...points import PointSet, spread_axes
from . import regions
from .nodes import Floats
from .regions import Integers, Patch, Region, SortedSet, Tiling, edges


class GridRegion(Region):
    """Its three axes each rise or fall. A plane's z is a single zero."""

    def __init__(self, whole: Box, axes: list[Floats], patch: Patch | None = None) -> None:
        self.axes, self.patch = axes, patch or tuple(range(len(axis)) for axis in axes[::-1])
        ends = [sorted((float(axis[0]), float(axis[-1]))) for axis in axes]
        self.box = box_around([(low, high) for low, high in ends], whole.origin, whole.tilts)
        self.frame, self.half_widths = np.array(whole.rotation), np.array(self.box.half_widths)
        self.offset = self.frame @ self.box.middle

    def halves(self) -> list[Region]:
        if self.size <= regions.SMALLEST_LEAF:
            return []
        axis = max(range(3), key=lambda a: (self.half_widths[a], len(self.axes[a])))
        middle = len(self.axes[axis]) // 2
        halves: list[Region] = []
        for part in slice(middle), slice(middle, None):
            axes, patch = list(self.axes), list(self.patch)
            axes[axis], patch[2 - axis] = axes[axis][part], patch[2 - axis][part]
            halves.append(GridRegion(self.box, axes, tuple(patch)))
        return halves

    def tiling(self, weights: Floats) -> Tiling:
        return _GridTiling(self, weights.tolist())

    def points(self, uploads: UploadBatch) -> PointSet:
        return PointSet(self.shape, self.box, None, tuple(map(uploads.add, self.axes)))


class _GridTiling(Tiling):
    def __init__(self, region: GridRegion, weights: list[float]) -> None:
        self._region, self._halved = region, []  # the axis that each depth halves
        lengths, halvings = [len(axis) for axis in region.axes], [0, 0, 0]
        widths, sizes = [list(region.box.half_widths)], [region.size]
        while sizes[-1] > regions.SMALLEST_LEAF:
            axes = [a for a in range(3) if lengths[a] >> halvings[a] > 1]
            if not axes:
                break
            axis = max(axes, key=lambda a: widths[-1][a] * weights[a])
            halvings[axis] += 1
            first, last = self._ends(axis, halvings[axis])
            widths.append(widths[-1].copy())
            widths[-1][axis] = abs(last - first).max() / 2
            sizes.append(math.prod(map(ceil_div, lengths, (1 << n for n in halvings))))
            self._halved.append(axis)
        self.half_widths, self.sizes = np.array(widths), np.array(sizes)

    def _ends(self, axis: int, halvings: int) -> tuple[Floats, Floats]:
        coordinates = self._region.axes[axis]
        starts = edges(len(coordinates), halvings)
        return coordinates[starts[:-1]], coordinates[starts[1:] - 1]

    def _by_tile(self, depth: int, axis: int, values: Any) -> Any:
        """From one for each part of that axis, to an axis for each binary digit of a tile."""
        return values.reshape([1 + (halved == axis) for halved in self._halved[:depth]])

    def centres(self, depth: int) -> Floats:
        centres = np.zeros((3, *[2] * depth))
        for axis in set(self._halved[:depth]):
            first, last = self._ends(axis, self._halved[:depth].count(axis))
            middle = self._region.box.middle[axis]
            centres[axis] = self._by_tile(depth, axis, (first - middle + (last - middle)) / 2)
        return centres.reshape(3, -1)

    def leaves(self, depth: int) -> Integers:
        leaves, first, stride = np.empty((*[2] * depth, 4), np.int64), 0, 1
        for axis, length in enumerate(map(len, self._region.axes)):
            starts = edges(length, self._halved[:depth].count(axis))
            first = first + self._by_tile(depth, axis, stride * starts[:-1])
            leaves[..., 3 - axis] = self._by_tile(depth, axis, starts[1:] - starts[:-1])
            stride *= length
        leaves[..., 0] = first
        return leaves.reshape(-1, 4)


def sorted_axes(points: PointSet) -> tuple[GridRegion, list[Integers | None]]:
    """The whole grid, and the order of each axis that neither rises nor falls."""
    assert points.grid is not None
    axes, orders = [*points.grid._axes, np.zeros(1)][:3], []
    for number, axis in enumerate(axes):
        steps = axis[1:] - axis[:-1]
        is_sorted = len(axis) < 3 or steps.min() >= 0 or steps.max() <= 0
        orders.append(None if is_sorted else np.argsort(axis, kind="stable"))
        axes[number] = axis if is_sorted else axis[orders[-1]]
    return GridRegion(points.box, axes), orders


def sorted_grid(points: PointSet, uploads: UploadBatch) -> SortedSet:
    region, orders = sorted_axes(points)
    if all(order is None for order in orders):
        return SortedSet(region, None)
    device, shape = uploads.device, region.shape
    indices = [np.arange(n) if o is None else o for n, o in zip(shape[::-1], orders, strict=True)]
    places, stride = device.empty(shape, INT64), 1
    for axis, index in enumerate(spread_axes(uploads.send(*indices))):
        operands = places, index, places if axis else None
        device.launch(_core.index_offsets, operands, shape[2 - axis], stride)
        stride *= shape[2 - axis]
    return SortedSet(region, places.reshaped((region.size,)))


def stand_in(points: PointSet) -> GridRegion:
    """A grid that is about as costly as these free points, which need then not be sorted yet."""
    box = points.box
    widest = [a for a in np.argsort(box.half_widths)[1:] if box.half_widths[a]] or [0]
    axes = [np.array([middle]) for middle in box.middle]
    count = max(round(points.size ** (1 / len(widest))), 1)
    for axis in widest:
        axes[axis] = axes[axis] + box.half_widths[axis] * np.linspace(-1, 1, count)
    return GridRegion(box, axes)
