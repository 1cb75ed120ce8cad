"""Tables of the kernel; csrc/formula/wave_table.h gives them their meaning."""

from __future__ import annotations

from ... import _core
from ..._runtime.structs import WaveShape
from ..._runtime.view import View

# A pair of the direct sum, and an entry's wave, cost as much as so many Chebyshev coefficients.
_PAIR_WORK, _ENTRY_WORK = 16, 64


def fill_table(out: View, shape: WaveShape, rows: View, columns: View, series: View) -> None:
    """`out` is (rows, columns, terms) in any layout, and `series` has a row for each term."""
    device, count = out.device, out.shape[0]
    row_work = columns.size * (_ENTRY_WORK + series.size)
    step = max(device.pairs_per_slab * device.slabs_at_once * _PAIR_WORK // row_work, 1)
    for first in range(0, count, step):
        device.throttle(min((count - first) / step, 1))
        slab, at_rows = (view.along(0, slice(first, first + step)) for view in (out, rows))
        device.launch(_core.fill_table, (slab, at_rows, columns, series), shape)
