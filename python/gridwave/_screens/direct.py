"""The sum over every pair, cut into slabs of targets and splits of sources."""

from __future__ import annotations

import functools
from typing import NamedTuple

from .. import _core
from .._runtime import primitives
from .._runtime.device import Device, ScreenWork
from .._runtime.view import COMPLEX128, View, ceil_div, even_part
from .placement import Placement
from .points import PointSet
from .problem import Problem, Usage

_SHORTEST_SPLIT = 128  # below this, a task spends its time starting up
_LONGEST_SPLIT = 8192  # rounding in a coherent sum grows in step with its length
# Instructions for a wave, as cuda/pairs.cu counts them.
_WAVE_INSTRUCTIONS = {_core.PARAXIAL: 28, _core.FAR: 31, _core.NEAR: 38}
_RAYLEIGH_INSTRUCTIONS = 3


class Tiling(NamedTuple):
    slab_size: int  # targets in one call to the back end
    split_size: int  # sources in one task


@functools.lru_cache(maxsize=32)
def choose_tiling(sources: int, targets: int, tile: int, wave: int, slab_pairs: int) -> Tiling:
    """Splits the sources until a slab's tasks fill a whole number of waves.

    The thread count plays no part, so the order of the additions never depends on it.
    """
    tiles = even_part(ceil_div(targets, tile), max(slab_pairs // (sources * tile), 1))
    waves = ceil_div(tiles * ceil_div(sources, _LONGEST_SPLIT), wave)
    splits = min(waves * wave // tiles, ceil_div(sources, _SHORTEST_SPLIT))
    return Tiling(tiles * tile, ceil_div(sources, splits))


def _place(points: PointSet, path: View | None, placement: Placement, device: Device) -> View:
    table = device.empty((points.size, _core.POINT_BYTES // COMPLEX128.itemsize), COMPLEX128)
    loop = (*points.coordinates(device), path and primitives.bring(path, device))
    _core.place_points(device.handle, loop, placement, table.ptr)
    return table


def work(problem: Problem, usage: Usage) -> ScreenWork:
    sources, targets = problem.source.size, problem.screen.size
    width = problem.device.pair_width
    pairs, groups = (
        sources * ceil_div(targets, width) * width,
        ceil_div(usage.frames, _core.MAX_COMPONENTS),
    )
    instructions = _WAVE_INSTRUCTIONS[problem.layout.frame.regime]
    instructions += _RAYLEIGH_INSTRUCTIONS * (problem.kernel == _core.RAYLEIGH)
    return ScreenWork(
        step=4 * groups,
        point=(sources + targets) / usage.calls,
        wave=pairs * groups * instructions,
        pair=pairs * usage.frames,
    )


class DirectSum:
    """Holds both sets of points on the device, ready for any number of fields."""

    def __init__(self, problem: Problem, *, atomic: bool) -> None:
        self._device, self._kernel, self._atomic = problem.device, problem.kernel, atomic
        self._frame, at_source, at_screen = problem.layout
        self._has_path = problem.path.lengths is not None
        self._source = _place(problem.source, problem.path.lengths, at_source, self._device)
        self._screen = _place(problem.screen, None, at_screen, self._device)

    def __call__(self, fields: View, *, transposed: bool) -> View:
        if not transposed:
            return self._sum(self._kernel, fields, self._source, self._screen)
        if not self._has_path:  # the kernel is symmetric then
            return self._sum(self._kernel, fields, self._screen, self._source)
        out = self._sum(_core.SPHERICAL_TRANSPOSED, fields, self._screen, self._source)
        primitives.scale(out, out, 1 / self._frame.wavenumber)  # both sides' gains hold a k
        primitives.multiply(out, out, self._source.select(..., -1))
        return out

    def _sum(self, kernel: int, fields: View, source: View, screen: View) -> View:
        device = self._device
        (components, sources), targets = fields.shape, screen.shape[0]
        out = device.empty((components, targets), COMPLEX128)
        if self._atomic or sources == 0:
            primitives.fill_zero(out)
        if out.size == 0 or sources == 0:
            return out

        tile, wave = device.description.pair_tile, device.description.pair_wave
        tiling = choose_tiling(sources, targets, tile, wave, device.pairs_per_slab)
        group_size = even_part(components, _core.MAX_COMPONENTS)
        for first_component in range(0, components, group_size):
            group = slice(first_component, first_component + group_size)
            for first_target in range(0, targets, tiling.slab_size):
                if first_component or first_target:
                    device.synchronize()  # an unbounded queue would leave Ctrl-C unanswered
                slab = slice(first_target, first_target + tiling.slab_size)
                self._sum_slab(
                    kernel,
                    out.along(0, group).along(1, slab),
                    fields.along(0, group),
                    (source.ptr, screen.along(0, slab).ptr),
                    tiling.split_size,
                )
        return out

    def _sum_slab(
        self, kernel: int, out: View, fields: View, points: tuple[int, int], split_size: int
    ) -> None:
        handle = self._device.handle
        splits = ceil_div(fields.shape[1], split_size)
        in_place = self._atomic or splits == 1
        shape = (splits, *out.shape)
        sums = (
            out.laid_out(shape, (0, *out.strides))
            if in_place
            else self._device.empty(shape, COMPLEX128)
        )
        _core.sum_pairs(
            handle, kernel, self._frame, sums, fields, *points, split_size, self._atomic
        )
        if not in_place:
            first = sums.laid_out(out.shape, sums.strides[1:])
            _core.add_parts(handle, (out, first), splits, sums.strides[0])
