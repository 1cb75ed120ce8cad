"""fft, fft2, fftn and their inverses, with MATLAB's meanings."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops import elementwise
from .._ops.transforms import dispatch, job, symmetry
from .._runtime.device import Device
from .._runtime.precision import Precision
from .._runtime.view import Shape, View
from ._conventions import as_given, optional, sized, with_axes

_BOOLS = bool, np.bool_


def _refuse_symmetric(value: object, name: str) -> None:
    if isinstance(value, str) and value.endswith("symmetric"):
        raise TypeError(f"{name} must be a number; for MATLAB's 'symmetric' give symmetric=True")


def _optional(value: object, name: str, least: int) -> int | None:
    if value is None:
        return None
    _refuse_symmetric(value, name)
    return optional(value, name, least)


class Sizes(NamedTuple):
    """What a transform's arguments come to, for data of one shape."""

    lengths: job.Lengths
    axes: tuple[int, ...]
    shape: Shape  # of the data once it is padded or cropped, and of the result
    samples: int  # in one transform


class Signal(NamedTuple):
    data: View
    sizes: Sizes
    given: View  # as the user passed it


@functools.lru_cache(maxsize=256)
def _sizes(shape: Shape, *wanted: tuple[int, int | None]) -> Sizes:
    """For an (axis, length) of each transformed axis. None stands for the data's own length."""
    lengths = {axis: shape[axis] if n is None else n for axis, n in wanted}
    return Sizes(lengths, tuple(lengths), job.resized(shape, lengths), math.prod(lengths.values()))


def _along_dim(given: View, n: object, dim: object) -> Signal:
    number = _optional(dim, "dim", 1)
    if number is not None and number > _core.MAX_DIMS:
        raise ValueError(f"dim can be at most {_core.MAX_DIMS}, not {number}")
    if number is not None:
        data, axis = with_axes(given, number), number - 1
    elif len(given.shape) == 1:  # a row, which would only lose its first axis again
        data, axis = given, 0
    else:
        data = with_axes(given)
        longer = (axis for axis, length in enumerate(given.shape) if length != 1)
        axis = next(longer, 0) if given.shape else 1
    return Signal(data, _sizes(data.shape, (axis, _optional(n, "n", 0))), given)


def _first_two_dims(given: View, m: object, n: object) -> Signal:
    data, wanted = with_axes(given), ((0, _optional(m, "m", 0)), (1, _optional(n, "n", 0)))
    return Signal(data, _sizes(data.shape, *wanted), given)


def every_dim(data: View, shape: Shape, given: View) -> Signal:
    """Leaves out later axes of length 1, since each would double the steps of a symmetry check."""
    kept = [axis for axis, n in enumerate(shape) if axis == 0 or (n, data.shape[axis]) != (1, 1)]
    return Signal(data, _sizes(data.shape, *[(axis, shape[axis]) for axis in kept]), given)


def _to_size(given: View, size: object) -> Signal:
    _refuse_symmetric(size, "size")
    return every_dim(*sized(given, size, whole=True), given)


def forward(signal: Signal, device: Device, precision: Precision) -> View:
    data, (lengths, axes, shape, _), _ = signal
    if 0 in shape:
        return device.empty(shape, precision.complex)
    if data.dtype.kind == "c":
        return dispatch.transformed(job.COMPLEX, data, lengths, 1.0, device, precision)
    # Symmetric to the last bit, as MATLAB's is, so that the inverse comes back real.
    whole = device.empty(shape, precision.complex)
    # Over more axes, one call would not round as the passes of a larger job do.
    if len(axes) <= 2 and (half := dispatch.if_tiny(job.REAL, data, lengths, device, precision)):
        device.replay_kernels(_unfold, (whole, half), axes)
        return whole
    half = whole.corner(job.half_shape(shape, lengths))
    dispatch.transform_into(half, job.REAL, data, lengths, 1.0)
    device.replay_kernels(symmetry.make_hermitian, (whole,), axes)
    return whole


def _unfold(whole: View, half: View, axes: tuple[int, ...]) -> None:
    elementwise.copy(whole.corner(half.shape), half)
    symmetry.make_hermitian(whole, axes)


def inverse(signal: Signal, symmetric: object, device: Device, precision: Precision) -> View:
    if not isinstance(symmetric, _BOOLS):
        raise TypeError(f"symmetric must be True or False, not {symmetric!r}")
    data, (lengths, axes, shape, samples), _ = signal
    if 0 in shape:
        return device.empty(shape, precision.real)
    if symmetric:  # MATLAB is column-major, so the halved axis is the first
        lengths = dict(reversed(lengths.items()))
        return dispatch.transformed(job.REAL_INVERSE, data, lengths, 1 / samples, device, precision)
    padded = elementwise.padded(data, shape, precision.complex, device)
    kind = job.REAL_INVERSE if symmetry.is_hermitian(padded, axes) else job.COMPLEX_INVERSE
    data = padded if shape == data.shape else padded.corner(data.shape)
    return dispatch.transformed(kind, data, lengths, 1 / samples, device, precision)


def fft(
    x: Operand,
    n: object = None,
    dim: object = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Discrete Fourier transform along one axis, as MATLAB's ``fft``.

    A matrix is transformed column by column, where NumPy goes row by row.

    Parameters
    ----------
    x : array_like or DeviceArray
        The signal. A 1-D array counts as a row.
    n : int, optional
        The length to which `x` is cropped or padded with zeros. By default, or with ``[]``, its
        own.
    dim : int, optional
        The axis, counted from 1. By default, or with ``[]``, the first whose length is not 1.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The whole spectrum, which is exactly conjugate symmetric if `x` is real. Unlike MATLAB's,
        it is always complex, and its precision does not follow that of `x`. Trailing axes of length
        1 are dropped, and a row is 1-D if `x` is.

    See Also
    --------
    ifft : The inverse.
    gridwave.fft.fft : With NumPy's conventions.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> x = np.array([[1, 2], [3, 4]])
    >>> gw.matlab.fft(x).real.round().tolist()  # down the columns
    [[4.0, 6.0], [-2.0, -2.0]]
    >>> gw.matlab.fft(x, [], 2).real.round().tolist()  # along the rows, as np.fft.fft(x)
    [[3.0, -1.0], [7.0, -1.0]]
    """
    signal = _along_dim(as_view(x, "x"), n, dim)
    working = arguments.precision(precision)
    with Call(device, x) as call:
        return call.result(as_given(forward(signal, call.device, working), signal.given))


def ifft(
    X: Operand,
    n: object = None,
    dim: object = None,
    symmetric: bool = False,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Inverse discrete Fourier transform along one axis, as MATLAB's ``ifft``.

    Parameters
    ----------
    X : array_like or DeviceArray
        The whole spectrum. A 1-D array counts as a row.
    n : int, optional
        The length to which `X` is cropped or padded with zeros. By default, or with ``[]``, its
        own.
    dim : int, optional
        The axis, counted from 1. By default, or with ``[]``, the first whose length is not 1.
    symmetric : bool, default False
        MATLAB's ``'symmetric'``: take `X` to be conjugate symmetric, and read only its first half.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real if `symmetric` is true, or if `X`, once cropped or padded, is exactly conjugate
        symmetric, as `fft` of real input is; otherwise complex. Trailing axes of length 1 are
        dropped, and a row is 1-D if `X` is.

    See Also
    --------
    fft : The forward transform.
    gridwave.fft.ifft : With NumPy's conventions, and always complex.

    Examples
    --------
    >>> import gridwave as gw
    >>> X = gw.matlab.fft([1, 2, 3, 4])
    >>> gw.matlab.ifft(X).round(12).tolist()  # real, where NumPy's is complex
    [1.0, 2.0, 3.0, 4.0]
    >>> X[1] += 1e-13  # no longer exactly symmetric
    >>> print(gw.matlab.ifft(X).dtype, gw.matlab.ifft(X, symmetric=True).dtype)
    complex128 float64
    """
    signal = _along_dim(as_view(X, "X"), n, dim)
    working = arguments.precision(precision)
    with Call(device, X) as call:
        return call.result(as_given(inverse(signal, symmetric, call.device, working), signal.given))


def fft2(
    x: Operand,
    m: object = None,
    n: object = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Discrete Fourier transform over the first two axes, as MATLAB's ``fft2``.

    Parameters
    ----------
    x : array_like or DeviceArray
        A matrix, or a batch of them along the later axes. A 1-D array counts as a row.
    m, n : int, optional
        The numbers of rows and columns, to which the input is cropped or padded with zeros. By
        default, or with ``[]``, its own.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The whole spectrum, which is exactly conjugate symmetric if `x` is real. Unlike MATLAB's,
        it is always complex, and its precision does not follow that of `x`. Trailing axes of length
        1 are dropped, and a row is 1-D if `x` is.

    See Also
    --------
    ifft2 : The inverse.
    gridwave.fft.fft2 : Over the last two axes, as in NumPy.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> pages = np.ones((4, 5, 3))  # three 4 x 5 matrices
    >>> X = gw.matlab.fft2(pages, 8, 8)
    >>> X.shape
    (8, 8, 3)
    >>> X[0, 0].real.round().tolist()  # the sum of each
    [20.0, 20.0, 20.0]
    """
    signal = _first_two_dims(as_view(x, "x"), m, n)
    working = arguments.precision(precision)
    with Call(device, x) as call:
        return call.result(as_given(forward(signal, call.device, working), signal.given))


def ifft2(
    X: Operand,
    m: object = None,
    n: object = None,
    symmetric: bool = False,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Inverse discrete Fourier transform over the first two axes, as MATLAB's ``ifft2``.

    Parameters
    ----------
    X : array_like or DeviceArray
        A whole spectrum, or a batch of them along the later axes. A 1-D array counts as a row.
    m, n : int, optional
        The numbers of rows and columns, to which the input is cropped or padded with zeros. By
        default, or with ``[]``, its own.
    symmetric : bool, default False
        MATLAB's ``'symmetric'``: take `X` to be conjugate symmetric, and read only the first half
        of its rows.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real if `symmetric` is true, or if `X`, once cropped or padded, is exactly conjugate
        symmetric, as `fft2` of real input is; otherwise complex. Trailing axes of length 1 are
        dropped, and a row is 1-D if `X` is.

    See Also
    --------
    fft2 : The forward transform.
    gridwave.fft.ifft2 : Over the last two axes, as in NumPy, and always complex.

    Examples
    --------
    >>> import gridwave as gw
    >>> X = gw.matlab.fft2([[1, 2, 3], [4, 5, 6]])
    >>> gw.matlab.ifft2(X).round(12).tolist()  # real, where NumPy's is complex
    [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
    """
    signal = _first_two_dims(as_view(X, "X"), m, n)
    working = arguments.precision(precision)
    with Call(device, X) as call:
        return call.result(as_given(inverse(signal, symmetric, call.device, working), signal.given))


def fftn(
    x: Operand, size: object = None, *, precision: str = "double", device: str | None = None
) -> Any:
    """Discrete Fourier transform over every axis, as MATLAB's ``fftn``.

    Parameters
    ----------
    x : array_like or DeviceArray
        The signal. A 1-D array counts as a row.
    size : sequence of int, optional
        A length for each axis, and perhaps for more, to which `x` is cropped or padded with zeros.
        By default, or with ``[]``, its own. One number is enough for a 1-D array.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The whole spectrum, which is exactly conjugate symmetric if `x` is real. Unlike MATLAB's,
        it is always complex, and its precision does not follow that of `x`. Trailing axes of length
        1 are dropped, and a row is 1-D if `x` is.

    See Also
    --------
    ifftn : The inverse.
    gridwave.fft.fftn : Over chosen axes, as in NumPy.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> X = gw.matlab.fftn(np.ones((4, 5, 3)), (8, 8, 4))
    >>> X.shape, round(X[0, 0, 0].real)  # the sum of all
    ((8, 8, 4), 60)
    """
    signal = _to_size(as_view(x, "x"), size)
    working = arguments.precision(precision)
    with Call(device, x) as call:
        return call.result(as_given(forward(signal, call.device, working), signal.given))


def ifftn(
    X: Operand,
    size: object = None,
    symmetric: bool = False,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Inverse discrete Fourier transform over every axis, as MATLAB's ``ifftn``.

    Parameters
    ----------
    X : array_like or DeviceArray
        The whole spectrum. A 1-D array counts as a row.
    size : sequence of int, optional
        A length for each axis, and perhaps for more, to which `X` is cropped or padded with zeros.
        By default, or with ``[]``, its own. One number is enough for a 1-D array.
    symmetric : bool, default False
        MATLAB's ``'symmetric'``: take `X` to be conjugate symmetric, and read only the first half
        of its first axis that is longer than 1.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real if `symmetric` is true, or if `X`, once cropped or padded, is exactly conjugate
        symmetric, as `fftn` of real input is; otherwise complex. Trailing axes of length 1 are
        dropped, and a row is 1-D if `X` is.

    See Also
    --------
    fftn : The forward transform.
    gridwave.fft.ifftn : Over chosen axes, as in NumPy, and always complex.

    Examples
    --------
    >>> import gridwave as gw
    >>> X = gw.matlab.fftn([[[1, 2], [3, 4]], [[5, 6], [7, 8]]])
    >>> gw.matlab.ifftn(X).round(12).tolist()  # real, where NumPy's is complex
    [[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]
    """
    signal = _to_size(as_view(X, "X"), size)
    if isinstance(symmetric, _BOOLS) and symmetric:  # the first of these axes is halved
        longer_first = sorted(signal.sizes.lengths.items(), key=lambda item: item[1] == 1)
        signal = signal._replace(sizes=_sizes(signal.data.shape, *longer_first))
    working = arguments.precision(precision)
    with Call(device, X) as call:
        return call.result(as_given(inverse(signal, symmetric, call.device, working), signal.given))
