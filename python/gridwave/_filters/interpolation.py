"""Bilinear interpolation on a rectangular grid."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops import elementwise
from .._runtime.cpu import HOST
from .._runtime.device import Device
from .._runtime.view import COMPLEX128, View, double_type

_ULPS_INSIDE = 8
_FEWEST_REPEATS = 4096  # elements from which looking for a meshgrid pays


class GridAxis(NamedTuple):
    """gw_grid_axis in csrc/gridwave.h."""

    nodes: int
    length: int
    lowest: float
    highest: float
    stride: int


def read_fill(value: object, name: str) -> complex | float:
    array = arguments.numeric_array(value, name)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return complex(array.item()) if array.dtype.kind == "c" else float(array.item())


def read_queries(value: object, name: str) -> View:
    """With the axes along which a host array only repeats itself, as a meshgrid does, broadcast."""
    view = as_view(value, name)
    arguments.require_real(view.dtype, name)
    if view.device is not HOST or view.ndim != 2 or view.size < _FEWEST_REPEATS:
        return view
    array = _core.as_ndarray(view)
    for lines in (array, array.T):
        if all(lines.strides) and (lines[-1] == lines[0]).all() and (lines == lines[0]).all():
            repeated = np.broadcast_to(lines[0], lines.shape)
            return HOST.borrow(repeated if lines is array else repeated.T)
    return view


def _grid_axis(nodes: NDArray[np.float64], at: View, stride: int, *, clamp: bool) -> GridAxis:
    low, high = float(nodes[0]), float(nodes[-1])
    # Zero has no last place to speak of, so an end at zero borrows the other's, within reason.
    cells = float(nodes[1]) - low, high - float(nodes[-2])
    sizes = [
        end or min(high - low, 2**20 * cell) for end, cell in zip((low, high), cells, strict=True)
    ]
    below, above = (math.inf if clamp else _ULPS_INSIDE * math.ulp(size) for size in sizes)
    return GridAxis(at.ptr, len(nodes), low - below, high + above, stride)


def _queries_or_places(queries: View, axis: GridAxis, uses: int, device: Device) -> View:
    """A query that is used more than once, as each of a grid's is, is looked up beforehand."""
    queries = elementwise.on_device(queries.unbroadcast(), device)
    if queries.size == uses:
        return queries
    places = device.empty(queries.shape, COMPLEX128)
    _core.find_places(device.handle, (places, queries), axis)
    return places


def interpolated(
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    values: View,
    queries: tuple[View, View],
    fill: complex | float | None,
    device: Device,
) -> View:
    """From checked arguments; a `fill` of None clamps."""
    shape, batch = np.broadcast_shapes(*(view.shape for view in queries)), values.shape[:-2]
    dtype = COMPLEX128 if isinstance(fill, complex) else double_type(values.dtype)
    out = device.empty(batch + shape, dtype)
    if out.size == 0:
        return out
    values = elementwise.on_device(values, device)
    if x[0] > x[-1]:
        x, values = x[::-1], values.along(-1, slice(None, None, -1))
    if y[0] > y[-1]:
        y, values = y[::-1], values.along(-2, slice(None, None, -1))
    nodes = elementwise.on_device(HOST.borrow(np.concatenate([x, y])), device)
    axes = (
        _grid_axis(x, nodes, values.strides[-1], clamp=fill is None),
        _grid_axis(y, nodes.along(0, slice(len(x), None)), values.strides[-2], clamp=fill is None),
    )
    places = [
        _queries_or_places(*pair, out.size, device) for pair in zip(queries, axes, strict=True)
    ]
    corners = values.select(..., 0, 0, *[None] * len(shape))
    outside = complex(0 if fill is None else fill)
    _core.interpolate(device.handle, (out, corners, *places), *axes, outside.real, outside.imag)
    return out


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
    """Interpolates bilinearly between the nodes of a grid.

    Args:
        x: The nodes along the rows, strictly rising or falling, evenly spaced or not.
        y: The same, down the columns.
        values: Real or complex, of shape `(..., len(y), len(x))`.
        xq: Where to interpolate. It broadcasts with `yq`, so a grid is `xq, yq[:, None]`.
        yq: The same.
        fill: The value outside the grid, or "edge" for that at the nearest point inside.
            A query within 8 ulp of an end is inside, and a NaN query gives NaN.
        device: "cpu", "cuda" or "cuda:N".

    Returns:
        An array with the batch of `values`, followed by the queries' shape.
    """
    columns, rows = arguments.grid_nodes(x, "x"), arguments.grid_nodes(y, "y")
    grid = arguments.ending_in(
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
