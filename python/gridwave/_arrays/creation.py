"""Making pitched arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._frontend import arguments, modes
from .._frontend.array import Operand, as_view, device_of, wrap
from .._frontend.call import Call
from .._frontend.device_array import DeviceArray
from .._ops import elementwise


def to_device(a: Operand, *, device: str | None = None) -> DeviceArray:
    """Copy an array to a device, where it stays between calls.

    No function needs this, since each moves its own arguments. But one that is given a
    `DeviceArray` returns one, so a chain of calls transfers nothing in between.

    Parameters
    ----------
    a : array_like or DeviceArray
        Of type bool, integer, float32, float64, complex64 or complex128.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to put the copy. By default where `a` is if it is a device array, else the default
        device.

    Returns
    -------
    DeviceArray
        A pitched copy, with the same shape and dtype.

    See Also
    --------
    DeviceArray.to_numpy : The way back.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> d = gw.to_device(np.ones((300, 500), np.float32))
    >>> print(d.shape, d.dtype, d.pitch)  # rows of 2000 bytes, padded
    (300, 500) float32 2048
    >>> type(gw.fft.rfft2(d)).__name__
    'DeviceArray'
    """
    return modes.permitted(_pitched_copy, a, device)


def _pitched_copy(a: Operand, device: str | None) -> DeviceArray:
    if device_of(a) is None:  # refuse float16 and long double, which as_view would convert
        a = arguments.numeric_array(a, "a")
        arguments.storable_dtype(a.dtype, "a")
    source = as_view(a, "a")
    with Call(device, a) as call:
        result = wrap(call.device.empty(source.shape, source.dtype, pitched=True))
        elementwise.copy(result._view, source)
        return result


def full(
    shape: ArrayLike, value: Operand, dtype: DTypeLike | None = None, *, device: str | None = None
) -> DeviceArray:
    """Make a device array that is filled with one value.

    Parameters
    ----------
    shape : int or sequence of int
        The length of each axis.
    value : scalar, array_like or DeviceArray
        The value, or an array that broadcasts to `shape`.
    dtype : dtype, optional
        bool, an integer type, float32, float64, complex64 or complex128. By default that of
        `value`, which is cast as in NumPy, but never from complex to real.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to put the array. By default where `value` is if it is a device array, else the
        default device.

    Returns
    -------
    DeviceArray
        A new pitched array.

    See Also
    --------
    zeros : Filled with zeros.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.full((2, 3), 1.5).to_numpy().tolist()
    [[1.5, 1.5, 1.5], [1.5, 1.5, 1.5]]
    """
    lengths = arguments.array_shape(shape)
    wanted = as_view(value, "value").dtype if dtype is None else np.dtype(dtype)
    stored = arguments.storable_dtype(wanted, "dtype")
    with Call(device, value) as call:
        result = wrap(call.device.empty(lengths, stored, pitched=True))
        result[...] = value
        return result


def zeros(shape: ArrayLike, dtype: DTypeLike = float, *, device: str | None = None) -> DeviceArray:
    """Make a device array of zeros.

    Parameters
    ----------
    shape : int or sequence of int
        The length of each axis. Unlike in MATLAB, one number gives a vector.
    dtype : dtype, default float
        bool, an integer type, float32, float64, complex64 or complex128.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to put the array. By default on the default device.

    Returns
    -------
    DeviceArray
        A new pitched array.

    See Also
    --------
    full : Filled with any value.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.zeros((2, 3), int).to_numpy().tolist()
    [[0, 0, 0], [0, 0, 0]]
    """
    return full(shape, 0, np.dtype(dtype), device=device)
