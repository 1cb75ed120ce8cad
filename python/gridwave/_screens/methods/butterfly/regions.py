"""Boxes of a source's or screen's points, and their division into tiles.

The points are first put in an order in which every box is a patch of an array with three axes.
Coordinates and widths are listed from x on, and shapes and patches from z on.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...._ops.uploads import UploadBatch
from ...._runtime.view import Shape, View
from ...geometry import Box
from ...points import PointSet
from .nodes import Floats

SMALLEST_LEAF = 64  # a tile of no more points than this is not halved
Patch: TypeAlias = tuple[range, ...]
Integers: TypeAlias = NDArray[np.int64]


class Tiling(ABC):
    """Halves a region again and again: tile i of one depth is tiles 2i and 2i + 1 of the next."""

    half_widths: Floats  # (depth, axis): the largest of any tile, along the region's frame
    sizes: Integers  # by depth: the most points in any tile
    is_ragged = False  # whether a few tiles are much wider than most

    @abstractmethod
    def centres(self, depth: int) -> Floats:
        """(axis, tile), in the coordinates of the region's box, and from its middle."""

    @abstractmethod
    def leaves(self, depth: int) -> Integers:
        """A gw_leaf for each tile, within the region's patch."""


class Region(ABC):
    patch: Patch
    box: Box  # by which its points are placed
    # The box by which it is judged, which for free points is tighter. The columns of `frame` are
    # that box's axes in space, and its centre is `offset` from the origin of `box`.
    frame: Floats
    offset: Floats
    half_widths: Floats

    @property
    def shape(self) -> Shape:
        return tuple(map(len, self.patch))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @abstractmethod
    def halves(self) -> list[Region]:
        """Empty if it is too small to halve."""

    @abstractmethod
    def tiling(self, weights: Floats) -> Tiling:
        """`weights` say how much a tile's width along each axis matters."""

    @abstractmethod
    def points(self, uploads: UploadBatch) -> PointSet:
        """With three axes."""


class SortedSet(NamedTuple):
    """A whole source or screen."""

    region: Region
    order: View | None  # on the device: where the user has each point, unless that is the same


def part_of(view: View, patch: Patch) -> View:
    """The patch is of the view's last three axes."""
    return view.select(..., *(slice(indices.start, indices.stop) for indices in patch))


def edges(count: int, halvings: int, first: int = 0, parts: int = 0) -> Integers:
    """Where parts of `count` things start, and the last ends. By default, all of the parts."""
    return (
        np.arange(first, first + (parts or 1 << halvings) + 1, dtype=np.int64) * count >> halvings
    )
