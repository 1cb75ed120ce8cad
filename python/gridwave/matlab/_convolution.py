"""conv, conv2, convn, filter2 and cconv, with MATLAB's meanings.

MATLAB adds up every product, except in cconv, so its small outputs keep their digits beside large
ones. The default methods here do the same.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops import elementwise
from .._ops.convolution.engine import Convolution
from .._ops.convolution.methods import METHODS
from .._ops.convolution.periodic import folded
from .._ops.convolution.window import Window, matlab_window, window_for
from .._runtime.device import Device
from .._runtime.precision import Precision
from .._runtime.view import View, is_vector
from ._conventions import as_given, moves_along, optional, with_axes, without_trailing_ones

_SHAPES = ("full", "same", "valid")


def _matrix(given: View, name: str) -> View:
    view = without_trailing_ones(with_axes(given))
    if view.ndim > 2:
        raise ValueError(
            f"{name} must be a matrix, not of shape {given.shape}; convn takes more axes"
        )
    return view


def _row(given: View, name: str) -> View:
    view = without_trailing_ones(with_axes(given))
    if not is_vector(view.shape):
        raise ValueError(f"{name} must be a vector, not an array of shape {given.shape}")
    return view.reshaped((1, view.size))


def _oriented_as(row: View, given: View) -> View:
    return row if with_axes(given).shape[0] == 1 else row.reshaped(row.shape[::-1])


def _in_floats(
    a: View, b: View, window: Window, method: str, device: Device, precision: Precision
) -> View:
    """In double precision, integers are first convolved exactly, unless they outgrow int64."""
    convolution = Convolution(b, window, method, device, precision)
    with suppress(OverflowError):
        result = convolution(a, lambda view: view)
        return elementwise.contiguous(result, device, precision.type_for(result.dtype))
    return convolution.floating(a, lambda view: view)


def _convolved(
    a: View, kernels: list[View], shape: object, method: str, device: Device, precision: Precision
) -> View:
    """With each kernel in turn."""
    shape = arguments.choice(shape, "shape", _SHAPES)
    arguments.choice(method, "method", METHODS)
    if any(view.size == 0 for view in (a, *kernels)):
        return device.empty((0, 0), precision.real)
    for kernel in kernels:
        a, b = with_axes(a, kernel.ndim), with_axes(kernel, a.ndim)
        a = _in_floats(a, b, matlab_window(shape, a.shape, b.shape), method, device, precision)
    return a


def conv(
    a: Operand,
    b: Operand,
    shape: str = "full",
    *,
    method: str = "direct",
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Convolution of two vectors, as MATLAB's ``conv``.

    Parameters
    ----------
    a, b : array_like or DeviceArray
        Rows, columns or 1-D arrays, of n and m elements.
    shape : {"full", "same", "valid"}, default "full"
        "full" gives n + m - 1 elements. "same" gives n of those, from index m // 2, which for an
        even m is one later than in SciPy. "valid" gives the n - m + 1 that need no padding; it
        never swaps the inputs, so it gives none if `b` is the longer.
    method : {"direct", "fft", "auto"}, default "direct"
        As in `gridwave.convolve`. The default adds up every product, as MATLAB does, so small
        outputs keep their digits beside large ones. For a large kernel, "auto" is far quicker.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real or complex floats, even from integers. It is a row or a column as `a` is, except that a
        full result follows `b` unless `a` is longer; and 1-D if both are. An empty input gives a
        0 x 0 result, as in Octave, where MATLAB documents an array of zeros.

    See Also
    --------
    cconv : Circular convolution.
    gridwave.convolve : With SciPy's conventions, and batches.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> gw.matlab.conv([1, 2, 3, 4], [1, 1], "same").tolist()
    [3.0, 5.0, 7.0, 4.0]
    >>> np.convolve([1, 2, 3, 4], [1, 1], "same").tolist()  # starts one element earlier
    [1, 3, 5, 7]
    """
    first, second = as_view(a, "a"), as_view(b, "b")
    data, taps = _row(first, "a"), _row(second, "b")
    working = arguments.precision(precision)
    with Call(device, a, b) as call:
        row = _convolved(data, [taps], shape, method, call.device, working)
        leader = second if shape == "full" and first.size <= second.size else first
        return call.result(as_given(_oriented_as(row, leader), first, second))


@moves_along("shape", 2)
def conv2(
    a: Operand,
    b: Operand,
    shape: str | Operand = "full",
    separable_shape: str | None = None,
    *,
    method: str = "direct",
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Convolution of two matrices, as MATLAB's ``conv2``.

    The forms are ``conv2(a, b, shape)`` and ``conv2(u, v, A, shape)``. The second convolves each
    column of A with the vector u, and then each row with the vector v.

    Parameters
    ----------
    a, b : array_like or DeviceArray
        The data and the kernel, or u and v. A 1-D array counts as a row.
    shape : {"full", "same", "valid"}, default "full"
        As in `conv`, along each axis. "same" has the shape of `a`, and starts one element later
        than SciPy's where the kernel's length is even. "valid" is empty if `b` does not fit in `a`.
        An array in this place is A.
    separable_shape : {"full", "same", "valid"}, optional
        The shape, where it follows A. It can be given as ``shape=`` there too.
    method : {"direct", "fft", "auto"}, default "direct"
        As in `gridwave.convolve`. The default adds up every product, as MATLAB does, so small
        outputs keep their digits beside large ones. For a large kernel, "auto" is far quicker.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real or complex floats, even from integers. A row is 1-D if all the inputs are, and the
        result is 0 x 0 if any is empty.

    See Also
    --------
    filter2 : Correlation, which does not rotate the kernel.
    convn : Any number of axes.
    gridwave.convolve : With SciPy's conventions, and batches.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> a = np.array([[1, 2], [3, 4]])
    >>> gw.matlab.conv2(a, np.ones((2, 2)), "same").tolist()
    [[10.0, 6.0], [7.0, 4.0]]
    >>> gw.matlab.conv2(a, np.ones((3, 3)), "valid").shape  # SciPy would swap the inputs
    (0, 0)
    >>> gw.matlab.conv2([1, 1], [1, -1], a).tolist()  # sums down, and differences across
    [[1.0, 1.0, -2.0], [4.0, 2.0, -6.0], [3.0, 1.0, -4.0]]
    """
    if isinstance(shape, str):
        if separable_shape is not None:
            raise TypeError(f"conv2 takes one shape, not {shape!r} and {separable_shape!r}")
        arrays = [a, b]
        given = [as_view(a, "a"), as_view(b, "b")]
        matrix, kernels = _matrix(given[0], "a"), [_matrix(given[1], "b")]
    else:
        arrays = [a, b, shape]
        given = [as_view(a, "u"), as_view(b, "v"), as_view(shape, "shape, unless a string,")]
        kernels = [_row(given[0], "u").swapped(0, 1), _row(given[1], "v")]
        matrix = _matrix(given[2], "A")
        shape = "full" if separable_shape is None else separable_shape
    working = arguments.precision(precision)
    with Call(device, *arrays) as call:
        result = _convolved(matrix, kernels, shape, method, call.device, working)
        return call.result(as_given(result, *given))


def convn(
    a: Operand,
    b: Operand,
    shape: str = "full",
    *,
    method: str = "direct",
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Convolution over every axis, as MATLAB's ``convn``.

    Parameters
    ----------
    a, b : array_like or DeviceArray
        The data and the kernel, with any number of axes. A 1-D array counts as a row. The one with
        fewer axes gets more of length 1 at the end, where NumPy would put them first.
    shape : {"full", "same", "valid"}, default "full"
        As in `conv`, along each axis. "same" has the shape of `a`, and starts one element later
        than SciPy's where the kernel's length is even. "valid" is empty if `b` does not fit in `a`.
    method : {"direct", "fft", "auto"}, default "direct"
        As in `gridwave.convolve`. The default adds up every product, as MATLAB does, so small
        outputs keep their digits beside large ones. For a large kernel, "auto" is far quicker.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real or complex floats, even from integers, without trailing axes of length 1. It is 1-D if
        both inputs are, and 0 x 0 if either is empty.

    See Also
    --------
    conv2 : Matrices only.
    gridwave.convolve : Over the last axes, with SciPy's conventions.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> image, kernel = np.ones((10, 20, 3)), np.ones((2, 2))
    >>> gw.matlab.convn(image, kernel).shape  # the kernel covers the first two axes
    (11, 21, 3)
    >>> gw.convolve(image, kernel).shape  # and here the last two
    (10, 21, 4)
    """
    first, second = as_view(a, "a"), as_view(b, "b")
    working = arguments.precision(precision)
    with Call(device, a, b) as call:
        result = _convolved(first, [second], shape, method, call.device, working)
        return call.result(as_given(result, first, second))


def filter2(
    h: Operand,
    x: Operand,
    shape: str = "same",
    *,
    method: str = "direct",
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Correlation of a matrix with a filter, as MATLAB's ``filter2``.

    This is `conv2` of `x` with `h` rotated by 180 degrees. A complex `h` is not conjugated.

    Parameters
    ----------
    h : array_like or DeviceArray
        The filter, a matrix. A 1-D array counts as a row.
    x : array_like or DeviceArray
        The data, likewise.
    shape : {"full", "same", "valid"}, default "same"
        As in `conv2`. "same" has the shape of `x`, and "valid" is empty if `h` does not fit in `x`.
    method : {"direct", "fft", "auto"}, default "direct"
        As in `gridwave.convolve`. The default adds up every product, as MATLAB does, so small
        outputs keep their digits beside large ones. For a large kernel, "auto" is far quicker.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real or complex floats, even from integers; 1-D if both inputs are, and 0 x 0 if either is
        empty.

    See Also
    --------
    conv2 : Convolution, which takes the data first.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.matlab.filter2([-1, 0, 1], [1, 4, 9, 16], "valid").tolist()  # x[i + 1] - x[i - 1]
    [8.0, 12.0]
    >>> gw.matlab.conv2([1, 4, 9, 16], [-1, 0, 1], "valid").tolist()
    [-8.0, -12.0]
    """
    taps, data = as_view(h, "h"), as_view(x, "x")
    backwards = slice(None, None, -1)
    matrix, kernel = _matrix(data, "x"), _matrix(taps, "h").select(backwards, backwards)
    working = arguments.precision(precision)
    with Call(device, h, x) as call:
        result = _convolved(matrix, [kernel], shape, method, call.device, working)
        return call.result(as_given(result, taps, data))


def cconv(
    a: Operand,
    b: Operand,
    n: object = None,
    *,
    method: str = "auto",
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Circular convolution of two vectors, as MATLAB's ``cconv``.

    Parameters
    ----------
    a, b : array_like or DeviceArray
        Rows, columns or 1-D arrays. Neither may be empty.
    n : int, optional
        The period. The linear convolution is wrapped around to this length, or padded with zeros.
        By default, or with ``[]``, it is returned as it is.
    method : {"auto", "direct", "fft"}, default "auto"
        As in `gridwave.convolve`. The default may use FFTs, as MATLAB does; "direct" keeps the
        digits of small outputs beside large ones.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real or complex floats, even from integers. It is a row or a column as `a` is, or as `b` is
        if `a` is a scalar; and 1-D if both are.

    See Also
    --------
    conv : Linear convolution.
    gridwave.convolve : Its mode "circular" takes batches, and up to three axes.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.matlab.cconv([1, 2, 3], [1, 1]).round(12).tolist()  # without n, nothing wraps
    [1.0, 3.0, 5.0, 3.0]
    >>> gw.matlab.cconv([1, 2, 3], [1, 1], 3).round(12).tolist()
    [4.0, 3.0, 5.0]
    """
    arguments.choice(method, "method", METHODS)
    first, second = as_view(a, "a"), as_view(b, "b")
    data, taps = _row(first, "a"), _row(second, "b")
    if data.size == 0 or taps.size == 0:
        raise ValueError(
            f"a and b cannot be empty, but have shapes {first.shape} and {second.shape}"
        )
    shape = 1, optional(n, "n", 1) or data.size + taps.size - 1
    window = window_for("circular" if shape == data.shape else "full", data.shape, taps.shape)
    working = arguments.precision(precision)
    with Call(device, a, b) as call:
        row = _in_floats(data, taps, window, method, call.device, working)
        row = elementwise.padded(
            folded(row, shape, row.dtype, call.device), shape, row.dtype, call.device
        )
        leader = first if first.size > 1 else second
        return call.result(as_given(_oriented_as(row, leader), first, second))
