"""fft, ifft, fft2 and ifft2, with MATLAB's meanings."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops import elementwise
from .._ops.transforms import dispatch, symmetry
from .._ops.transforms.job import (
    COMPLEX,
    COMPLEX_INVERSE,
    REAL,
    REAL_INVERSE,
    Fft,
    Lengths,
    half_shape,
    resized,
)
from .._runtime.device import Device
from .._runtime.view import COMPLEX128, FLOAT64, View
from ._conventions import as_given, optional, with_axes


def _optional(value: object, name: str, least: int) -> int | None:
    if isinstance(value, str) and value.endswith("symmetric"):
        raise TypeError(f"{name} must be a number; for MATLAB's 'symmetric' give symmetric=True")
    return optional(value, name, least)


class _Signal(NamedTuple):
    data: View  # with two axes at least
    lengths: Lengths
    given: View  # as the user passed it


def _signal(given: View, lengths: dict[int, int | None]) -> _Signal:
    data = with_axes(given, max(lengths) + 1)
    known = {axis: data.shape[axis] if n is None else n for axis, n in lengths.items()}
    return _Signal(data, known, given)


def _along_dim(given: View, n: object, dim: object) -> _Signal:
    number = _optional(dim, "dim", 1)
    if number is None:
        longer = (axis + 1 for axis, length in enumerate(given.shape) if length != 1)
        number = 2 if given.ndim < 2 else next(longer, 1)
    if number > _core.MAX_DIMS:
        raise ValueError(f"dim can be at most {_core.MAX_DIMS}, not {number}")
    return _signal(given, {number - 1: _optional(n, "n", 0)})


def _first_two_dims(given: View, m: object, n: object) -> _Signal:
    return _signal(given, {0: _optional(m, "m", 0), 1: _optional(n, "n", 0)})


def _forward(signal: _Signal, device: Device) -> View:
    data, lengths, _ = signal
    shape = resized(data.shape, lengths)
    if 0 in shape:
        return device.empty(shape, COMPLEX128)
    if data.dtype.kind == "c":
        return dispatch.transformed(COMPLEX, data, lengths, 1.0, device)
    # Symmetric to the last bit, as MATLAB's is, so that the inverse comes back real.
    whole = device.empty(shape, COMPLEX128)
    dispatch.run(Fft(REAL, whole.corner(half_shape(shape, lengths)), data, lengths))
    symmetry.make_exact(whole, list(lengths))
    return whole


def _inverse(signal: _Signal, symmetric: object, device: Device) -> View:
    if not isinstance(symmetric, bool | np.bool_):
        raise TypeError(f"symmetric must be True or False, not {symmetric!r}")
    data, lengths, _ = signal
    shape = resized(data.shape, lengths)
    if 0 in shape:
        return device.empty(shape, FLOAT64)
    scale = 1 / math.prod(lengths.values())
    if symmetric:  # MATLAB is column-major, so the halved axis is the first
        lengths = dict(reversed(lengths.items()))
        return dispatch.transformed(REAL_INVERSE, data, lengths, scale, device)
    padded = elementwise.padded(data, shape, COMPLEX128, device)
    kind = REAL_INVERSE if symmetry.is_exact(padded, list(lengths)) else COMPLEX_INVERSE
    return dispatch.transformed(kind, padded.corner(data.shape), lengths, scale, device)


def fft(x: Operand, n: object = None, dim: object = None, *, device: str | None = None) -> Any:
    """MATLAB's `fft`: along `dim`, counted from 1, or else the first axis that is not 1 long.

    `x` is cropped or zero-padded to length `n`. `[]` means the default.
    """
    signal = _along_dim(as_view(x, "x"), n, dim)
    with Call(device, x) as call:
        return call.result(as_given(_forward(signal, call.device), signal.given))


def ifft(
    X: Operand,
    n: object = None,
    dim: object = None,
    symmetric: bool = False,
    *,
    device: str | None = None,
) -> Any:
    """MATLAB's `ifft`. The result is real if `X` is exactly conjugate symmetric.

    With `symmetric=True` it is taken to be, and its second half is not read.
    """
    signal = _along_dim(as_view(X, "X"), n, dim)
    with Call(device, X) as call:
        return call.result(as_given(_inverse(signal, symmetric, call.device), signal.given))


def fft2(x: Operand, m: object = None, n: object = None, *, device: str | None = None) -> Any:
    """MATLAB's `fft2`: over the first two axes, cropped or zero-padded to `m` by `n`."""
    signal = _first_two_dims(as_view(x, "x"), m, n)
    with Call(device, x) as call:
        return call.result(as_given(_forward(signal, call.device), signal.given))


def ifft2(
    X: Operand,
    m: object = None,
    n: object = None,
    symmetric: bool = False,
    *,
    device: str | None = None,
) -> Any:
    """MATLAB's `ifft2`. The result is real if `X` is exactly conjugate symmetric.

    With `symmetric=True` it is taken to be, and the second half of its rows is not read.
    """
    signal = _first_two_dims(as_view(X, "X"), m, n)
    with Call(device, X) as call:
        return call.result(as_given(_inverse(signal, symmetric, call.device), signal.given))
