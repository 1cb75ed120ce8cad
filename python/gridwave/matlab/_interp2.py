"""interp2, with MATLAB's meanings."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._filters.interpolation import read_fill, read_queries
from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops.interpolation import interpolated
from .._runtime.view import Shape, View, is_vector
from ._conventions import as_given, with_axes, without_trailing_ones


def _nodes(value: object, name: str, shape: Shape, axis: int) -> NDArray[np.float64]:
    """The grid's coordinates along `axis`, from a vector or from a matrix that `meshgrid` made."""
    nodes = arguments.finite_array(value, name)
    if not is_vector(nodes.shape):
        if nodes.shape != shape:
            raise ValueError(
                f"{name} must be a vector or have V's shape {shape}, not {nodes.shape}"
            )
        lines = nodes if axis == 1 else nodes.T
        if (lines != lines[0]).any():
            raise ValueError(
                f"{name} must have equal {('columns', 'rows')[axis]}, as meshgrid gives it; "
                "from ndgrid, transpose X, Y and V"
            )
        nodes = lines[0]
    return arguments.grid_nodes(nodes, name)


def _paired(x: View, y: View) -> tuple[View, View]:
    """The queries, ready to broadcast. A row and a column, in either order, make a grid."""
    x, y = (without_trailing_ones(with_axes(view)) for view in (x, y))
    if x.shape == y.shape:
        return x, y
    if x.ndim == y.ndim == 2 and (x.shape[0] == y.shape[1] == 1 or x.shape[1] == y.shape[0] == 1):
        return x.reshaped((1, x.size)), y.reshaped((y.size, 1))
    raise ValueError(
        f"Xq and Yq must have one shape, or be a row and a column, not {x.shape} and {y.shape}"
    )


def interp2(
    X: Operand,
    Y: Operand,
    V: Operand,
    Xq: Operand,
    Yq: Operand,
    extrapval: complex = np.nan,
    *,
    device: str | None = None,
) -> Any:
    """Bilinear interpolation on a grid, as MATLAB's ``interp2`` with its linear method.

    There is no other method. Edges and NaN are treated as in `gridwave.interpolate`.

    Parameters
    ----------
    X, Y : array_like or DeviceArray
        The coordinates of the columns and of the rows of `V`: vectors, or the matrices that
        ``meshgrid`` makes of them. Each has two or more values, strictly rising or falling.
    V : array_like or DeviceArray
        The values, a real or complex matrix with a row for each y and a column for each x.
    Xq, Yq : array_like or DeviceArray
        Where to interpolate. They have one shape, or are a row and a column in either order, which
        make a grid. A 1-D array counts as a row.
    extrapval : float or complex, default nan
        The result outside the grid.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        float64 or complex128. It has the shape of the queries, or for a grid a row for each `Yq`
        and a column for each `Xq`. A row is 1-D if both of them are.

    See Also
    --------
    gridwave.interpolate : With NumPy's broadcasting, and batches.

    Examples
    --------
    >>> import gridwave as gw
    >>> x, y, V = [0, 1], [0, 10], [[1, 2], [3, 4]]
    >>> gw.matlab.interp2(x, y, V, [0.5, 2], [5, 5]).tolist()  # two points, the second outside
    [2.5, nan]
    >>> gw.matlab.interp2(x, y, V, [0, 0.5, 1], [[0], [5]]).tolist()  # a row and a column
    [[1.0, 1.5, 2.0], [2.0, 2.5, 3.0]]
    """
    if isinstance(extrapval, str):
        raise TypeError(
            f"extrapval must be a number, not {extrapval!r}; the method is always linear"
        )
    fill = read_fill(extrapval, "extrapval")
    values = without_trailing_ones(with_axes(as_view(V, "V")))
    if values.ndim > 2:
        raise ValueError(f"V must be a matrix, not of shape {values.shape}")
    x, y = _nodes(X, "X", values.shape, 1), _nodes(Y, "Y", values.shape, 0)
    arguments.require_last_axes(values, (len(y), len(x)), "V", "(length(Y), length(X)) is")
    given = read_queries(Xq, "Xq"), read_queries(Yq, "Yq")
    queries = _paired(*given)
    with Call(device, X, Y, V, Xq, Yq) as call:
        return call.result(as_given(interpolated(x, y, values, queries, fill, call.device), *given))
