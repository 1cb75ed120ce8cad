"""A sum over every pair, of waves or of pulls, cut into slabs of targets and splits of sources."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from . import _core
from ._runtime import primitives
from ._runtime.view import View, ceil_div, even_part

_SHORTEST_SPLIT = 128  # below this, a task spends its time starting up
_LONGEST_SPLIT = 8192  # rounding in a coherent sum grows in step with its length

# Fills sums[split, component, target], given that, the slab's first target and the split's size.
SlabSum: TypeAlias = Callable[[View, int, int], None]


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


def sum_pairs(out: View, sources: int, sum_slab: SlabSum, *, atomic: bool = False) -> None:
    """Fills out[component, target]. An atomic `sum_slab` adds its splits together itself."""
    device, targets = out.device, out.shape[1]
    if atomic or sources == 0:
        primitives.fill_zero(out)
    if out.size == 0 or sources == 0:
        return

    tile, wave = device.description.pair_tile, device.description.pair_wave
    slab_size, split_size = choose_tiling(sources, targets, tile, wave, device.pairs_per_slab)
    splits = ceil_div(sources, split_size)
    for first in range(0, targets, slab_size):
        if first:
            device.synchronize()  # an unbounded queue would leave Ctrl-C unanswered
        slab = out.along(1, slice(first, first + slab_size))
        shape = (splits, *slab.shape)
        if atomic or splits == 1:
            sum_slab(slab.laid_out(shape, (0, *slab.strides)), first, split_size)
        else:
            sums = device.empty(shape, out.dtype)
            sum_slab(sums, first, split_size)
            first_part = sums.laid_out(slab.shape, sums.strides[1:])
            _core.add_parts(device.handle, (slab, first_part), splits, sums.strides[0])
