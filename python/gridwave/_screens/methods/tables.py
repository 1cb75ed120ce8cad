"""Tables of the kernel; csrc/formula/wave_table.h gives them their meaning."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._ops import elementwise
from ..._runtime.cpu import HOST
from ..._runtime.progress import UNSHOWN
from ..._runtime.view import View
from .distance_split import Line

_PAIR_WORK, _ENTRY_WORK = 16, 64  # in the time that a coefficient of the series takes


class WaveShape(NamedTuple):
    """gw_wave_shape in csrc/gridwave.h."""

    kernel: int
    reference: float
    reach: float
    pivot: float = 0.0
    order: int = 0
    series_scale: float = 0.0


def fill_table(
    out: View, shape: WaveShape, rows: Line, columns: Line, series: NDArray[np.complex128]
) -> None:
    """`out` is (rows, columns, terms) in any layout, and `series` has a row for each term."""
    numbers = np.concatenate([rows, columns, series.ravel()])  # so that they take one transfer
    sent = elementwise.on_device(HOST.borrow(numbers), out.device)
    at_columns = sent.ptr + rows.nbytes
    at_series = at_columns + columns.nbytes
    device, row_work = out.device, len(columns) * (_ENTRY_WORK + series.size)
    step = max(device.pairs_per_slab * device.slabs_at_once * _PAIR_WORK // row_work, 1)
    for first, _ in UNSHOWN.over(range(0, len(rows), step), device):
        slab, at_rows = out.along(0, slice(first, first + step)), sent.ptr + rows[:first].nbytes
        _core.fill_table(
            device.handle, slab, shape, at_rows, at_columns, at_series, series.shape[1]
        )
