"""Regions of free points, whose tiles are a balanced k-d tree's (csrc/formula/kd_tree.h)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .... import _core
from ...._ops import elementwise
from ...._ops.uploads import UploadBatch
from ...._runtime.device import Device
from ...._runtime.view import FLOAT64, View, ceil_div
from ...geometry import Box, box_around, vector_of
from ...points import PointSet
from . import regions
from .nodes import Floats
from .regions import Integers, Region, SortedSet, Tiling, edges

MOST_POINTS = 2**32 - 1  # their indices have 32 bits
_FLOAT32 = np.dtype(np.float32)
_POINTS_PER_SLAB = 2**24
_RAGGED = 2  # the widest tile over the average
_ROUNDING = 2.0**-22  # of the tree's coordinates, with room to spare


class _Tree(NamedTuple):
    points: View  # (point, axis), in order and on the device
    box: Box
    frame: Floats
    # By depth, each (axis, tile): along the frame, and from the middle of the box.
    centres: list[Floats]
    half_widths: list[Floats]


class TreeRegion(Region):
    def __init__(self, tree: _Tree, depth: int = 0, tile: int = 0) -> None:
        self.tree, self.depth, self.tile, self.frame = tree, depth, tile, tree.frame
        self.patch = range(1), range(1), range(*edges(tree.points.shape[0], depth, tile, 1))
        self.half_widths = tree.half_widths[depth][:, tile]
        self.offset = tree.frame @ tree.centres[depth][:, tile] + tree.box.middle
        reach, whole = abs(tree.frame) @ self.half_widths, np.array(tree.box.half_widths)
        lows = np.maximum(self.offset - reach, tree.box.middle - whole).tolist()
        highs = np.minimum(self.offset + reach, tree.box.middle + whole).tolist()
        self.box = box_around(list(zip(lows, highs, strict=True))) if depth else tree.box

    def halves(self) -> list[Region]:
        tiles = (2 * self.tile, 2 * self.tile + 1) * (self.depth + 1 < len(self.tree.centres))
        return [TreeRegion(self.tree, self.depth + 1, tile) for tile in tiles]

    def tiling(self, weights: Floats) -> Tiling:
        return _TreeTiling(self, weights)

    def points(self, uploads: UploadBatch) -> PointSet:
        indices = self.patch[2]
        part = self.tree.points.select(None, None, slice(indices.start, indices.stop))
        return PointSet(self.shape, self.box, None, (lambda: part,))


class _TreeTiling(Tiling):
    def __init__(self, region: TreeRegion, weights: Floats) -> None:
        self._region, tree = region, region.tree
        depths = range(len(tree.centres) - region.depth)
        self.half_widths = np.array([self._own(tree.half_widths, d).max(axis=1) for d in depths])
        count = tree.points.shape[0]
        self.sizes = np.array([ceil_div(count, 1 << region.depth + d) for d in depths])
        middling = self._own(tree.half_widths, depths[-1] // 2).mean(axis=1)
        self.is_ragged = self.half_widths[depths[-1] // 2] @ weights > _RAGGED * middling @ weights

    def _own(self, by_depth: list[Floats], depth: int) -> Floats:
        first = self._region.tile << depth
        return by_depth[self._region.depth + depth][:, first : first + (1 << depth)]

    def centres(self, depth: int) -> Floats:
        region, tree = self._region, self._region.tree
        shift = np.subtract(tree.box.middle, region.box.middle)
        return np.asarray(tree.frame @ self._own(tree.centres, depth) + shift[:, None])

    def leaves(self, depth: int) -> Integers:
        region, count = self._region, self._region.tree.points.shape[0]
        starts = edges(count, region.depth + depth, region.tile << depth, 1 << depth)
        leaves = np.ones((1 << depth, 4), np.int64)
        leaves[:, 0], leaves[:, 3] = starts[:-1] - starts[0], np.diff(starts)
        return leaves


def sorted_points(points: PointSet, grid: Region, device: Device) -> SortedSet:
    """Into tiles that each look small from the grid."""
    box, count = points.box, points.size
    given = elementwise.contiguous(points.data[0](), device, FLOAT64).reshaped((count, 3))
    frame, scales = _view_from(grid, box)
    records = device.empty((count, 4), _FLOAT32)  # gw_tree_point
    a, b, c = map(vector_of, (frame * scales).T.tolist())
    device.launch(_core.project_points, (records, given), box.middle, (a, b, c))

    last = (ceil_div(count, regions.SMALLEST_LEAF) - 1).bit_length()
    depths = [slice(1 << depth, 2 << depth) for depth in range(last + 1)]
    bounds, spare = (
        elementwise.zeros((2 << last, 2, 3), _FLOAT32, device),
        device.empty(records.shape, _FLOAT32),
    )
    for depth, tiles in enumerate(depths):
        # Each tile has one processor.
        device.throttle(count / min(1 << depth, device.processors) / _POINTS_PER_SLAB)
        device.launch(
            _core.split_tiles,
            (spare if depth < last else None, bounds.along(0, tiles), records),
            depth,
        )
        records, spare = (spare, records) if depth < last else (records, spare)

    order = elementwise.copy_of(records.select(..., 3)._replace(dtype=np.dtype(np.uint32)), device)
    in_order = elementwise.reordered(given.swapped(0, 1), order, device).swapped(0, 1)
    low, high = (
        np.ascontiguousarray(elementwise.as_numpy(bounds).transpose(1, 2, 0), float)
        / scales[:, None]
    )
    middles, halves = (low + high) / 2, (high - low) / 2 + _ROUNDING * np.maximum(-low, high)
    centres, half_widths = ([part[:, tiles] for tiles in depths] for part in (middles, halves))
    return SortedSet(TreeRegion(_Tree(in_order, box, frame, centres, half_widths)), order)


def _view_from(grid: Region, box: Box) -> tuple[Floats, Floats]:
    """A frame whose first axis is the line of sight, and how much a length along each axis matters.

    The scales also keep the points within the range of single precision.
    """
    lead = np.subtract(box.middle, grid.box.origin) - grid.offset
    frame = np.linalg.qr(np.column_stack([lead, grid.frame]))[0]
    own, theirs, distance = map(np.linalg.norm, (grid.half_widths, box.half_widths, lead))
    if not own or not theirs:
        return frame, np.ones(3) / (theirs or 1)
    across = grid.half_widths @ abs(grid.frame.T @ frame) * (0, 1, 1) / own
    weights = across + (own + theirs) / max(distance, own + theirs)
    return frame, weights / weights.max() / theirs
