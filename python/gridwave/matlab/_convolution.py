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
from .._runtime.view import FLOAT64, View, double_type, is_vector
from ._conventions import as_given, optional, with_axes, without_trailing_ones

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


def _in_doubles(a: View, b: View, window: Window, method: str, device: Device) -> View:
    """Integers are convolved exactly before they become doubles, unless they outgrow int64."""
    convolution = Convolution(b, window, method, device)
    with suppress(OverflowError):
        result = convolution(a, lambda view: view)
        return elementwise.contiguous(result, device, double_type(result.dtype))
    return convolution.floating(a, lambda view: view)


def _convolved(a: View, b: View, shape: str, method: str, device: Device) -> View:
    arguments.choice(shape, "shape", _SHAPES)
    arguments.choice(method, "method", METHODS)
    if a.size == 0 or b.size == 0:
        return device.empty((0, 0), FLOAT64)
    a, b = with_axes(a, b.ndim), with_axes(b, a.ndim)
    return _in_doubles(a, b, matlab_window(shape, a.shape, b.shape), method, device)


def conv(
    a: Operand,
    b: Operand,
    shape: str = "full",
    *,
    method: str = "direct",
    device: str | None = None,
) -> Any:
    """MATLAB's `conv`, of two vectors. `method` is as in `gridwave.convolve`.

    The result lies as `a` does, except that a full one follows `b` unless `a` is the longer.
    """
    first, second = as_view(a, "a"), as_view(b, "b")
    rows = _row(first, "a"), _row(second, "b")
    with Call(device, a, b) as call:
        row = _convolved(*rows, shape, method, call.device)
        leader = second if shape == "full" and first.size <= second.size else first
        return call.result(as_given(_oriented_as(row, leader), first, second))


def conv2(
    a: Operand,
    b: Operand,
    shape: str = "full",
    *,
    method: str = "direct",
    device: str | None = None,
) -> Any:
    """MATLAB's `conv2`, of two matrices. `method` is as in `gridwave.convolve`."""
    if not isinstance(shape, str):
        raise TypeError(
            "shape must be 'full', 'same' or 'valid'; "
            "for MATLAB's conv2(u, v, A), call conv2(A, np.outer(u, v))"
        )
    first, second = as_view(a, "a"), as_view(b, "b")
    matrices = _matrix(first, "a"), _matrix(second, "b")
    with Call(device, a, b) as call:
        result = _convolved(*matrices, shape, method, call.device)
        return call.result(as_given(result, first, second))


def convn(
    a: Operand,
    b: Operand,
    shape: str = "full",
    *,
    method: str = "direct",
    device: str | None = None,
) -> Any:
    """MATLAB's `convn`, over every axis. `method` is as in `gridwave.convolve`."""
    first, second = as_view(a, "a"), as_view(b, "b")
    with Call(device, a, b) as call:
        result = _convolved(first, second, shape, method, call.device)
        return call.result(as_given(result, first, second))


def filter2(
    h: Operand,
    x: Operand,
    shape: str = "same",
    *,
    method: str = "direct",
    device: str | None = None,
) -> Any:
    """MATLAB's `filter2`: `conv2` of `x` with `h` turned by half a turn, and not conjugated."""
    taps, data = as_view(h, "h"), as_view(x, "x")
    backwards = slice(None, None, -1)
    matrices = _matrix(data, "x"), _matrix(taps, "h").select(backwards, backwards)
    with Call(device, h, x) as call:
        result = _convolved(*matrices, shape, method, call.device)
        return call.result(as_given(result, taps, data))


def cconv(
    a: Operand, b: Operand, n: object = None, *, method: str = "auto", device: str | None = None
) -> Any:
    """MATLAB's `cconv`: the convolution of two vectors, folded or padded to length `n`.

    Without `n` it is the linear convolution. The result lies as `a` does, or `b` for a scalar `a`.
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
    with Call(device, a, b) as call:
        row = _in_doubles(data, taps, window, method, call.device)
        row = elementwise.padded(
            folded(row, shape, row.dtype, call.device), shape, row.dtype, call.device
        )
        leader = first if first.size > 1 else second
        return call.result(as_given(_oriented_as(row, leader), first, second))
