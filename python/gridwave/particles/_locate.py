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
    """Find the cell of a regular grid that each particle is in, and its offset in that cell.

    In float64 and bit for bit, this is NumPy's ``t = (positions - origin) / spacing + shift``,
    ``index = floor(t)`` and ``offset = t - index``.

    Parameters
    ----------
    positions : array_like or DeviceArray
        A row for each particle: shape ``(N, d)`` with d from 1 to 3, or ``(N,)``, so a MATLAB
        row of coordinates needs ``.T``. Columns of a wider array, such as ``bunch[:, 0:6:2]``, are
        read in place, and a NumPy array need not fit on the GPU.
    spacing : float or array_like
        The width of a cell, which is positive: one number, or one for each axis.
    origin : float or array_like, default 0.0
        Where cell 0 starts: one number, or one for each axis.
    shift : float or array_like, default 0.0
        In cells, likewise. 0.5 gives the nearest node in place of the one below.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    index : ndarray or DeviceArray
        int64, counted from 0, with the shape of `positions`.
    offset : ndarray or DeviceArray
        float64, from 0 to 1, with the same shape. It is exactly 1 for a t just below zero.

    Raises
    ------
    ValueError
        If a position is not finite, or its index exceeds int64. The message names the particle.

    See Also
    --------
    Mesh : Deposits and gathers with these offsets.

    Examples
    --------
    >>> import gridwave as gw
    >>> index, offset = gw.particles.locate([0.25, 1.0, -0.125], 0.5)
    >>> index.tolist(), offset.tolist()
    ([0, 2, -1], [0.5, 0.0, 0.75])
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
