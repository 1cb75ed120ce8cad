"""Schedules a direct sum over all source-target pairs, as of spherical waves or of gravity.

The sources are cut into splits, whose partial sums are added at the end, and the targets into
tiles. A task is one tile against one split. A slab is the tiles that go into one launch.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeAlias

from .. import _core
from .._runtime.precision import DOUBLE, SINGLE, precision_of
from .._runtime.progress import Progress
from .._runtime.view import View, ceil_div, even_part, slices
from . import elementwise

_SHORTEST_SPLIT = 128  # sources; with fewer, a task spends its time starting up
_LONGEST_SPLIT = 8192  # rounding in a coherent sum grows in step with its length

# Launches the kernel. It takes sums[split, component, target] to fill, a slice of the sources, a
# slice of the targets, and the number of sources in a split.
SlabSum: TypeAlias = Callable[[View, slice, slice, int], object]
_Sizes: TypeAlias = tuple[int, int]  # the targets in a slab, and the sources in a split


@functools.lru_cache(maxsize=32)
def choose_tiling(sources: int, targets: int, tile: int, wave: int, slab_pairs: int) -> _Sizes:
    """Splits the sources until a slab's tasks fill a whole number of waves.

    `tile` is the targets in a task, and `wave` the tasks that the device runs at once. The thread
    count plays no part, so the order of the additions never depends on it.
    """
    tiles = even_part(ceil_div(targets, tile), max(slab_pairs // (sources * tile), 1))
    waves = ceil_div(tiles * ceil_div(sources, _LONGEST_SPLIT), wave)
    splits = min(waves * wave // tiles, ceil_div(sources, _SHORTEST_SPLIT))
    return tiles * tile, ceil_div(sources, splits)


def sum_pairs(
    out: View, sources: int, sum_slab: SlabSum, progress: Progress, *, atomic: bool = False
) -> None:
    """Fills out[component, target]. An atomic `sum_slab` adds its own splits, into doubles."""
    device, targets = out.device, out.shape[1]
    if out.size == 0 or sources == 0:
        elementwise.fill_zero(out)
        return

    wave = device.physical.pair_wave(is_single=precision_of(out.dtype) is SINGLE)
    tile, most = device.description.pair_tile, device.pairs_per_slab * device.slabs_of(out.dtype)
    slab_size, split_size = choose_tiling(sources, targets, tile, wave, most)
    splits, pairs = ceil_div(sources, split_size), most * device.slabs_at_once
    if slab_size * sources <= most:
        slab_size, splits_at_once = slab_size * device.slabs_at_once, splits
    else:  # even one tile against all the sources is more than a slab
        splits_at_once = even_part(splits, max(pairs // (slab_size * split_size), 1))

    for which, slab_progress in progress.over(slices(targets, slab_size)):
        slab = out.along(1, which)
        shape = splits, *slab.shape
        if atomic:
            joined = elementwise.zeros(slab.shape, DOUBLE.type_for(out.dtype), device)
            sums = joined.as_strided(shape, (0, *joined.strides))
        elif splits == 1:
            sums = slab.as_strided(shape, (0, *slab.strides))
        else:
            sums = device.empty(shape, out.dtype)
        for split, _ in slab_progress.over(range(0, splits, splits_at_once)):
            end = split + splits_at_once
            some = slice(split * split_size, min(end * split_size, sources))
            device.throttle(max(slab.shape[1], tile) * (some.stop - some.start) / pairs)
            sum_slab(sums.along(0, slice(split, end)), some, which, split_size)
        if atomic:
            elementwise.copy(slab, joined)
        elif splits > 1:
            first_part = sums.as_strided(slab.shape, sums.strides[1:])
            device.launch(_core.add_parts, (slab, first_part), splits, sums.strides[0])
