"""The cell of each particle, and its offset in it."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._frontend.array import Operand
from .._frontend.call import Call
from .._runtime.structs import Ruler
from .._runtime.view import FLOAT64, INT64
from ._bunch import Bunch, filling
from ._inputs import as_columns, per_axis, read_positions


def locate(
    positions: Operand,
    spacing: Operand,
    origin: Operand = 0.0,
    shift: Operand = 0.0,
    *,
    device: str | None = None,
) -> tuple[Any, Any]:
    """Bit for bit, `t = (positions - origin) / spacing + shift`, then `floor(t)` and the rest.

    Args:
        positions: Of shape `(N, d)` with d from 1 to 3, or `(N,)`. Columns of a wider array, such
            as `bunch[:, 0:6:2]`, are read in place, and a NumPy array need not fit on the GPU.
        spacing: The width of a cell. It is one number or one for each axis, as the next two are.
        origin: Where cell 0 starts.
        shift: In cells. 0.5 gives the nearest node in place of the one below.
        device: "cpu", "cuda" or "cuda:N".

    Returns:
        `index` (int64) and `offset` (from 0 to 1), each with the shape of `positions`.
    """
    given = read_positions(positions, "positions")
    columns = as_columns(given)
    dims = columns.shape[1]
    spacings = per_axis(spacing, "spacing", dims)
    if min(spacings) <= 0:
        raise ValueError(f"spacing must be positive, not {min(spacings)}")
    origins, shifts = per_axis(origin, "origin", dims), per_axis(shift, "shift", dims)
    rulers = tuple(map(Ruler, origins, spacings, shifts))

    with Call(device, positions, spacing, origin, shift) as call:
        index, offset = (call.empty_result(given.shape, dtype) for dtype in (INT64, FLOAT64))
        bunch = Bunch(columns, rulers, call.device)
        for slab in bunch.slabs():
            with (
                filling(index.along(0, slab), call.device) as indices,
                filling(offset.along(0, slab), call.device) as offsets,
            ):
                bunch.launch(_core.locate, slab, (indices, offsets), rulers)
        bunch.check()
        return call.result(index), call.result(offset)
