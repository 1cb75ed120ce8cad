"""Bilinear interpolation on a rectangular grid."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops.interpolation import interpolated
from .._runtime.cpu import HOST
from .._runtime.view import View

_SMALLEST_MESHGRID = 4096  # with fewer queries, detecting a meshgrid costs more than it saves


def read_fill(value: object, name: str) -> complex | float:
    array = arguments.numeric_array(value, name)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return complex(array.item()) if array.dtype.kind == "c" else float(array.item())


def read_queries(value: object, name: str) -> View:
    """Query coordinates. A host matrix from `meshgrid` becomes one broadcast row or column."""
    view = as_view(value, name)
    arguments.require_real(view.dtype, name)
    if view.device is not HOST or view.ndim != 2 or view.size < _SMALLEST_MESHGRID:
        return view
    array = _core.as_ndarray(view)
    for lines in (array, array.T):
        if all(lines.strides) and (lines[-1] == lines[0]).all() and (lines == lines[0]).all():
            repeated = np.broadcast_to(lines[0], lines.shape)
            return HOST.borrow(repeated if lines is array else repeated.T)
    return view


def interpolate(
    x: Operand,
    y: Operand,
    values: Operand,
    xq: Operand,
    yq: Operand,
    *,
    fill: complex | str = np.nan,
    device: str | None = None,
) -> Any:
    """Interpolate bilinearly between the nodes of a rectangular grid.

    Parameters
    ----------
    x, y : array_like or DeviceArray
        The coordinates of the columns and of the rows of `values`. Each has two or more, strictly
        rising or falling, evenly spaced or not.
    values : array_like or DeviceArray
        Real or complex, of shape ``(..., len(y), len(x))``. Leading axes are a batch.
    xq, yq : array_like or DeviceArray
        Where to interpolate. They broadcast together, so a grid of queries is ``xq, yq[:, None]``.
    fill : float, complex or "edge", default nan
        The result outside the nodes. "edge" gives the value at the nearest point inside.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        float64 or complex128. Its shape is the batch of `values`, followed by the shape to which
        `xq` and `yq` broadcast.

    See Also
    --------
    gridwave.matlab.interp2 : With MATLAB's conventions.

    Notes
    -----
    A NaN query gives NaN. A query on a node or a grid line ignores the nodes of zero weight, even
    if their values are NaN.

    A query within 8 ulp of an end is inside. An end at 0 uses the ulp of the other end, or that of
    2²⁰ times the width of its own cell if that is less.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> x, y, values = [0, 1], [0, 10], [[1, 2], [3, 4]]
    >>> gw.interpolate(x, y, values, [0.5, 2], 5).round(12).tolist()  # the second is outside
    [2.5, nan]
    >>> xq, yq = np.array([0, 0.5, 2]), np.array([0, 5])
    >>> gw.interpolate(x, y, values, xq, yq[:, None], fill="edge").round(12).tolist()
    [[1.0, 1.5, 2.0], [2.0, 2.5, 3.0]]
    """
    columns, rows = arguments.grid_nodes(x, "x"), arguments.grid_nodes(y, "y")
    grid = arguments.require_last_axes(
        as_view(values, "values"), (len(rows), len(columns)), "values", "(len(y), len(x)) is"
    )
    queries = read_queries(xq, "xq"), read_queries(yq, "yq")
    try:
        np.broadcast_shapes(queries[0].shape, queries[1].shape)
    except ValueError:
        raise ValueError(
            f"xq and yq must broadcast together, but their shapes are {queries[0].shape} and "
            f"{queries[1].shape}; for a grid, give xq, yq[:, None]"
        ) from None
    if isinstance(fill, str) and fill != "edge":
        raise ValueError(f"fill must be a number or 'edge', not {fill!r}")
    outside = None if isinstance(fill, str) else read_fill(fill, "fill")
    with Call(device, x, y, values, xq, yq) as call:
        return call.result(interpolated(columns, rows, grid, queries, outside, call.device))
