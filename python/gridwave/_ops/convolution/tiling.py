"""How a direct convolution is cut into tiles; csrc/formula/convolution.h has the scheme."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ... import _core
from ..._runtime.structs import Tiling
from ..._runtime.view import ceil_div
from .window import Span

_BANK_BYTES = 128  # across a GPU's shared memory
_NARROW_BLOCK = _core.STAGED_TAPS // _core.STAGED_ROWS
_SHORTEST_ROW = 16
_STAGING_COST = 10  # of copying one element to a tile's buffer, in products
_ROW_COST, _BLOCK_COST = 32, 1024  # of starting on a row or a block of taps, in elements


class Schedule(NamedTuple):
    order: tuple[int, ...]  # of the spans; the last two are rows and columns
    swapped: bool  # the data serves as the taps, and the kernel as the data
    tiling: Tiling
    tiles: int
    products: int  # for each tile, roughly
    staged: int  # elements copied to each tile's buffer, roughly


def _orders(spans: Sequence[Span]) -> Iterator[tuple[int, ...]]:
    """The axis orders to try. The last axis that is not a short batch is always the columns."""
    axes = range(len(spans))
    x = max(axes, key=lambda a: (spans[a].taps > 1 or spans[a].length >= _SHORTEST_ROW, a))
    others = [axis for axis in axes if axis != x]
    for y in [axis for axis in others if not spans[axis].is_single][::-1] or others[:1]:
        yield (*(axis for axis in others if axis != y and not spans[axis].is_single), y, x)


def _tiling(rows: int, columns: int, height: int, width: int, banks: int) -> Tiling:
    """For a tile and a kernel of these sizes: the tallest, then widest, block of taps that fits."""
    for tap_rows in range(min(height, _core.STAGED_ROWS), 0, -1):
        for widest in (_core.STAGED_TAPS // tap_rows, _NARROW_BLOCK):
            tap_columns = min(width, widest)
            # Each row starts in the bank where the outputs of the row above ended.
            pitch = columns + ceil_div(tap_columns, banks) * banks
            if (rows + tap_rows - 1) * pitch <= _core.STAGED_TILES * rows * columns:
                return Tiling(rows, columns, tap_rows, tap_columns, pitch)
    raise AssertionError("one short row of taps always fits")


def _schedules(
    spans: Sequence[Span], order: tuple[int, ...], swapped: bool, run: int, banks: int
) -> Iterator[Schedule]:
    *outer, y, x = (spans[axis].swapped() if swapped else spans[axis] for axis in order)
    planes = math.prod(span.length for span in outer)
    terms = math.prod(min(span.data, span.taps) for span in outer)
    for rows in (1 << power for power in range(_core.TILE_RUNS.bit_length())):
        columns = _core.TILE_RUNS // rows * run
        if columns + banks > _core.STAGED_TILES * columns:  # no row of taps would fit
            continue
        tiles = planes * ceil_div(y.length, rows) * ceil_div(x.length, columns)
        height = min(y.taps, y.data + min(rows, y.length) - 1)
        width = min(x.taps, x.data + min(columns, x.length) - 1)
        tiling = _tiling(rows, columns, height, width, banks)
        busy_rows = max(min(rows, y.length), rows // 4)  # a GPU's warp has a quarter of the tile
        blocks = terms * ceil_div(height, tiling.tap_rows) * ceil_div(width, tiling.tap_columns)
        staged = (busy_rows + tiling.tap_rows - 1) * (tiling.pitch + _ROW_COST) + _BLOCK_COST
        products = terms * height * width * busy_rows * columns
        yield Schedule(order, swapped, tiling, tiles, products, blocks * staged)


def best_schedule(spans: Sequence[Span], run: int, itemsize: int = 8) -> Schedule:
    """The cheapest schedule for two or more spans, none of them periodic.

    `run` is the number of neighbouring outputs that the device sums together.
    """
    swaps = (False, True) if any(span.taps > span.data for span in spans) else (False,)
    candidates: list[Schedule] = []
    for swapped in swaps:
        for order in _orders(spans):
            candidates += _schedules(spans, order, swapped, run, _BANK_BYTES // itemsize)
    return min(candidates, key=lambda s: s.tiles * (s.products + _STAGING_COST * s.staged))
