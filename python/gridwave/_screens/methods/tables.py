"""Tables of the kernel; csrc/formula/wave_table.h gives them their meaning."""

from __future__ import annotations

from ... import _core
from ..._runtime.structs import WaveShape
from ..._runtime.view import View, slices

# The cost of a pair in a direct sum, and of an entry's wave, where a Chebyshev term costs 1.
_PAIR_WORK, _ENTRY_WORK = 16, 64


def fill_table(out: View, shape: WaveShape, rows: View, columns: View, series: View) -> None:
    """`out` is (rows, columns, terms) in any layout, and `series` has a row for each term."""
    device, row_work = out.device, columns.size * (_ENTRY_WORK + series.size)
    step = max(device.pairs_per_slab * device.slabs_at_once * _PAIR_WORK // row_work, 1)
    for part in slices(rows.size, step):
        device.throttle((part.stop - part.start) / step)
        operands = out.along(0, part), rows.along(0, part), columns, series
        device.launch(_core.fill_table, operands, shape)
