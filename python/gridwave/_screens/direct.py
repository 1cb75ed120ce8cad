"""The sum over every pair, cut into slabs of targets and splits of sources."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _core
from .._runtime import primitives
from .._runtime.device import Device
from .._runtime.view import COMPLEX128, View
from .placement import Layout, Placement
from .points import PointSet

_POINT = np.dtype((np.void, _core.POINT_BYTES))
_SHORTEST_SPLIT = 128  # below this, a task spends its time starting up
_LONGEST_SPLIT = 8192  # rounding in a coherent sum grows in step with its length


class Tiling(NamedTuple):
    slab_size: int  # targets in one call to the back end
    split_size: int  # sources in one task


def _ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def _even_part(total: int, largest: int) -> int:
    """The size of the fewest nearly equal parts, none above `largest`, that make up `total`."""
    return _ceil_div(total, _ceil_div(total, largest))


def choose_tiling(sources: int, targets: int, tile: int, wave: int, slab_pairs: int) -> Tiling:
    """Splits the sources until a slab's tasks fill a whole number of waves.

    The thread count plays no part, so the order of the additions never depends on it.
    """
    tiles = _even_part(_ceil_div(targets, tile), max(slab_pairs // (sources * tile), 1))
    waves = _ceil_div(tiles * _ceil_div(sources, _LONGEST_SPLIT), wave)
    splits = min(waves * wave // tiles, _ceil_div(sources, _SHORTEST_SPLIT))
    return Tiling(tiles * tile, _ceil_div(sources, splits))


def _place(points: PointSet, path: View | None, placement: Placement, device: Device) -> View:
    table = device.empty((points.size,), _POINT)
    loop = (*points.coordinates(device), path and primitives.bring(path, device))
    _core.place_points(device.handle, loop, placement, table.ptr)
    return table


class DirectSum:
    """Holds both sets of points on the device, ready for any number of fields."""

    def __init__(
        self,
        device: Device,
        source: PointSet,
        screen: PointSet,
        path: View | None,
        layout: Layout,
        *,
        atomic: bool,
    ) -> None:
        self._device = device
        self._frame = layout.frame
        self._atomic = atomic
        self._sources = _place(source, path, layout.source, device)
        self._targets = _place(screen, None, layout.screen, device)

    def __call__(self, fields: View) -> View:
        """From contiguous complex (components, sources) to (components, targets)."""
        device = self._device
        (components, sources), targets = fields.shape, self._targets.size
        out = device.empty((components, targets), COMPLEX128)
        if self._atomic or sources == 0:
            primitives.fill_zero(out)
        if out.size == 0 or sources == 0:
            return out

        tile, wave = device.description.pair_tile, device.description.pair_wave
        tiling = choose_tiling(sources, targets, tile, wave, device.pairs_per_slab)
        group_size = _even_part(components, _core.MAX_COMPONENTS)
        for first_component in range(0, components, group_size):
            group = slice(first_component, first_component + group_size)
            for first_target in range(0, targets, tiling.slab_size):
                if first_component or first_target:
                    device.synchronize()  # an unbounded queue would leave Ctrl-C unanswered
                slab = slice(first_target, first_target + tiling.slab_size)
                self._sum_slab(
                    out.along(0, group).along(1, slab),
                    fields.along(0, group),
                    self._targets.along(0, slab),
                    tiling.split_size,
                )
        return out

    def _sum_slab(self, out: View, fields: View, targets: View, split_size: int) -> None:
        handle = self._device.handle
        splits = _ceil_div(self._sources.size, split_size)
        in_place = self._atomic or splits == 1
        shape = (splits, *out.shape)
        sums = (
            out.laid_out(shape, (0, *out.strides))
            if in_place
            else self._device.empty(shape, COMPLEX128)
        )
        points = self._sources.ptr, targets.ptr
        _core.sum_pairs(handle, self._frame, sums, fields, *points, split_size, self._atomic)
        if not in_place:
            first = sums.laid_out(out.shape, sums.strides[1:])
            _core.add_parts(handle, (out, first), splits, sums.strides[0])
