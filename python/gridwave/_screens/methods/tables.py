"""Tables of the kernel; csrc/formula/wave_table.h gives them their meaning."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._ops import elementwise
from ..._runtime.cpu import HOST
from ..._runtime.structs import WaveShape
from ..._runtime.view import View
from .distance_split import Line

_PAIR_WORK, _ENTRY_WORK = 16, 64  # in the time that a coefficient of the series takes


def fill_table(
    out: View, shape: WaveShape, rows: Line, columns: Line, series: NDArray[np.complex128]
) -> None:
    """`out` is (rows, columns, terms) in any layout, and `series` has a row for each term."""
    numbers = np.concatenate([rows, columns, series.ravel()])  # so that they take one transfer
    sent = elementwise.on_device(HOST.borrow(numbers), out.device)
    at_columns = sent.along(0, slice(len(rows), None))
    at_series = at_columns.along(0, slice(len(columns), None)).reshaped(series.shape)
    device, row_work = out.device, len(columns) * (_ENTRY_WORK + series.size)
    step = max(device.pairs_per_slab * device.slabs_at_once * _PAIR_WORK // row_work, 1)
    for first in range(0, len(rows), step):
        device.throttle(min((len(rows) - first) / step, 1))
        slab, at_rows = (view.along(0, slice(first, first + step)) for view in (out, sent))
        device.launch(_core.fill_table, (slab, at_rows, at_columns, at_series), shape)
