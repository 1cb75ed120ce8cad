"""numpy.fft's transforms."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from .._frontend import arguments
from .._frontend.array import Operand, Output, Target, as_view
from .._frontend.call import Call
from .._ops.transforms.dispatch import transform_into, transformed
from .._ops.transforms.job import COMPLEX, COMPLEX_INVERSE, REAL, REAL_INVERSE, Lengths, output_form
from .._ops.transforms.overlap import transformed_for_host
from .._ops.transforms.tuning import TUNING
from .._runtime.view import Shape
from . import _sizes

# A forward transform of n points is scaled by n^-power, and an inverse by n^(power - 1).
_FORWARD_POWERS = {"backward": 0.0, "ortho": 0.5, "forward": 1.0}


@functools.lru_cache(maxsize=256)
def _plan(kind: int, shape: Shape, request: _sizes.Request, norm: str) -> tuple[Lengths, float]:
    """The length along each axis, and the scale factor. The dict is cached: do not change it."""
    lengths = _sizes.lengths_for(kind, shape, request)
    power = _FORWARD_POWERS[norm] if kind in (REAL, COMPLEX) else 1 - _FORWARD_POWERS[norm]
    return lengths, math.prod(lengths.values()) ** -power


def _transform(
    kind: int,
    a: Operand,
    request: _sizes.Request,
    norm: str | None,
    out: Target | None,
    precision_name: str,
    device: str | None,
) -> Any:
    data, precision = as_view(a, "a"), arguments.precision(precision_name)
    if kind == REAL:
        arguments.require_real(data.dtype, "a")
    norm = "backward" if norm is None else arguments.choice(norm, "norm", _FORWARD_POWERS)
    lengths, scale = _plan(kind, data.shape, request, norm)
    if out is None:
        with Call(device, a) as call:
            transform = transformed if call.is_resident else transformed_for_host
            return call.result(transform(kind, data, lengths, scale, call.device, precision))

    shape, dtype = output_form(kind, data.shape, lengths, precision)
    output = Output(out, "out", dtype, shape)
    with Call(device, a, out) as call:
        # After Ctrl-C a longer transform runs on in the background, so it must not write to `out`.
        is_awaited = max(lengths.values(), default=0) <= TUNING[call.device.kind].longest_awaited
        if is_awaited and output.can_be_result(call.device, dtype, data):
            transform_into(output.view, kind, data, lengths, scale)
            output.finish()
        else:
            output.assign(transformed(kind, data, lengths, scale, call.device, precision))
        return out


def fft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Discrete Fourier transform along one axis, as ``numpy.fft.fft``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The signal, real or complex.
    n : int, optional
        The length to which `a` is cropped or padded with zeros. By default its own. Any length
        works, primes too, and none is ever rounded.
    axis : int, default -1
        The axis to transform. Any others are a batch, so a MATLAB column needs ``axis=0``.
    norm : {"backward", "ortho", "forward"}, optional
        "backward", the default, divides the inverse transform by the number of points, and
        "forward" the forward one. "ortho" divides each by its square root.
    out : ndarray or DeviceArray, optional
        Where to put the result, whose shape it has. It may be or overlap `a`. One that is
        contiguous, of the result's type and on the working device may be filled directly, so a
        call that fails can leave it partly written.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The spectrum: `out`, or else a new complex array.

    See Also
    --------
    ifft : The inverse.
    rfft : Half of the spectrum, for real input.
    gridwave.matlab.fft : With MATLAB's conventions.

    Notes
    -----
    In every transform, pad with `n` or `s` rather than beforehand: the zeros are then not
    transferred to the GPU, and rows that are all zeros are not transformed.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> abs(gw.fft.fft([1, 1, 1, 1])).round(12).tolist()
    [4.0, 0.0, 0.0, 0.0]
    >>> columns = np.ones((100, 3))
    >>> gw.fft.fft(columns, 128, axis=0).shape
    (128, 3)
    """
    return _transform(COMPLEX, a, _sizes.one_axis(n, axis), norm, out, precision, device)


def ifft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Inverse discrete Fourier transform along one axis, as ``numpy.fft.ifft``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The whole spectrum.
    n : int, optional
        The length to which `a` is cropped or padded with zeros. By default its own.
    axis : int, default -1
        The axis to transform. Any others are a batch.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The signal: `out`, or else a new complex array.

    See Also
    --------
    fft : The forward transform.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.fft.ifft(gw.fft.fft([1, 2, 3])).real.round(12).tolist()
    [1.0, 2.0, 3.0]
    """
    return _transform(COMPLEX_INVERSE, a, _sizes.one_axis(n, axis), norm, out, precision, device)


def rfft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Discrete Fourier transform of real input along one axis, as ``numpy.fft.rfft``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The signal, which must be real.
    n : int, optional
        The length to which `a` is cropped or padded with zeros. By default its own.
    axis : int, default -1
        The axis to transform. Any others are a batch.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The n // 2 + 1 bins from frequency 0 up: `out`, or else a new complex array.

    See Also
    --------
    irfft : The inverse.
    full_spectrum : Adds the other half.

    Examples
    --------
    >>> import gridwave as gw
    >>> abs(gw.fft.rfft([1, 0, -1, 0])).round(12).tolist()
    [0.0, 2.0, 0.0]
    """
    return _transform(REAL, a, _sizes.one_axis(n, axis), norm, out, precision, device)


def irfft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Real signal from half of its spectrum along one axis, as ``numpy.fft.irfft``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The half spectrum, as from `rfft`. It is cropped or padded with zeros to n // 2 + 1 bins.
    n : int, optional
        The length of the result. By default 2 (m - 1) for m bins, so give it if it is odd.
    axis : int, default -1
        The axis to transform. Any others are a batch.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The signal: `out`, or else a new real array.

    See Also
    --------
    rfft : The forward transform.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.fft.irfft(gw.fft.rfft([1, 2, 3]), 3).round(12).tolist()
    [1.0, 2.0, 3.0]
    """
    return _transform(REAL_INVERSE, a, _sizes.one_axis(n, axis), norm, out, precision, device)


def fft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Discrete Fourier transform over two axes, as ``numpy.fft.fft2``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The signal, real or complex.
    s : sequence of int, optional
        The lengths to which `a` is cropped or padded with zeros. By default, or for -1, its own.
    axes : sequence of int, default (-2, -1)
        The axes to transform, without repeats. Any others are a batch.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The spectrum: `out`, or else a new complex array.

    See Also
    --------
    ifft2 : The inverse.
    rfft2 : Half of the spectrum, for real input.
    gridwave.matlab.fft2 : Over the first two axes, as in MATLAB.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> gw.fft.fft2(np.ones((3, 20, 30)), (32, 64)).shape  # a batch of three
    (3, 32, 64)
    """
    return _transform(COMPLEX, a, _sizes.several_axes(s, axes), norm, out, precision, device)


def ifft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Inverse discrete Fourier transform over two axes, as ``numpy.fft.ifft2``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The whole spectrum.
    s : sequence of int, optional
        The lengths to which `a` is cropped or padded with zeros. By default, or for -1, its own.
    axes : sequence of int, default (-2, -1)
        The axes to transform, without repeats. Any others are a batch.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The signal: `out`, or else a new complex array.

    See Also
    --------
    fft2 : The forward transform.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> a = np.arange(15).reshape(3, 5)
    >>> np.allclose(gw.fft.ifft2(gw.fft.fft2(a)), a)
    True
    """
    return _transform(
        COMPLEX_INVERSE, a, _sizes.several_axes(s, axes), norm, out, precision, device
    )


def rfft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Discrete Fourier transform of real input over two axes, as ``numpy.fft.rfft2``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The signal, which must be real.
    s : sequence of int, optional
        The lengths to which `a` is cropped or padded with zeros. By default, or for -1, its own.
    axes : sequence of int, default (-2, -1)
        The axes to transform, without repeats. Any others are a batch.
        The last one listed is the one that is halved.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Half of the spectrum, with ``s[-1] // 2 + 1`` bins along the last of `axes`: `out`, or else
        a new complex array.

    See Also
    --------
    irfft2 : The inverse.
    full_spectrum : Adds the other half.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> gw.fft.rfft2(np.ones((3, 20, 30)), (32, 64)).shape  # a batch of three
    (3, 32, 33)
    """
    return _transform(REAL, a, _sizes.several_axes(s, axes), norm, out, precision, device)


def irfft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Real signal from half of its spectrum over two axes, as ``numpy.fft.irfft2``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The half spectrum, as from `rfft2`.
    s : sequence of int, optional
        The result's lengths along `axes`, to suit which `a` is cropped or padded. By default those
        of `a`, but 2 (m - 1) for the m bins of the last; so give `s` if that length is odd.
    axes : sequence of int, default (-2, -1)
        The axes to transform, without repeats. Any others are a batch.
        The last one listed is the one that is halved.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The signal: `out`, or else a new real array.

    See Also
    --------
    rfft2 : The forward transform.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> a = np.arange(15).reshape(3, 5)
    >>> np.allclose(gw.fft.irfft2(gw.fft.rfft2(a), a.shape), a)
    True
    """
    return _transform(REAL_INVERSE, a, _sizes.several_axes(s, axes), norm, out, precision, device)


def fftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Discrete Fourier transform over several axes, as ``numpy.fft.fftn``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The signal, real or complex.
    s : sequence of int, optional
        The lengths to which `a` is cropped or padded with zeros. By default, or for -1, its own.
    axes : sequence of int, optional
        The axes to transform, without repeats. By default the last ``len(s)``, or all.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The spectrum: `out`, or else a new complex array.

    See Also
    --------
    ifftn : The inverse.
    rfftn : Half of the spectrum, for real input.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> gw.fft.fftn(np.ones((4, 5, 6)), (8, 8, 8)).shape
    (8, 8, 8)
    """
    return _transform(COMPLEX, a, _sizes.several_axes(s, axes), norm, out, precision, device)


def ifftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Inverse discrete Fourier transform over several axes, as ``numpy.fft.ifftn``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The whole spectrum.
    s : sequence of int, optional
        The lengths to which `a` is cropped or padded with zeros. By default, or for -1, its own.
    axes : sequence of int, optional
        The axes to transform, without repeats. By default the last ``len(s)``, or all.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The signal: `out`, or else a new complex array.

    See Also
    --------
    fftn : The forward transform.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> a = np.arange(30).reshape(2, 3, 5)
    >>> np.allclose(gw.fft.ifftn(gw.fft.fftn(a)), a)
    True
    """
    return _transform(
        COMPLEX_INVERSE, a, _sizes.several_axes(s, axes), norm, out, precision, device
    )


def rfftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Discrete Fourier transform of real input over several axes, as ``numpy.fft.rfftn``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The signal, which must be real.
    s : sequence of int, optional
        The lengths to which `a` is cropped or padded with zeros. By default, or for -1, its own.
    axes : sequence of int, optional
        The axes to transform, without repeats. By default the last ``len(s)``, or all.
        The last one listed is the one that is halved.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Half of the spectrum, with ``s[-1] // 2 + 1`` bins along the last of `axes`: `out`, or else
        a new complex array.

    See Also
    --------
    irfftn : The inverse.
    full_spectrum : Adds the other half.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> gw.fft.rfftn(np.ones((4, 5, 6)), (8, 8, 8)).shape
    (8, 8, 5)
    """
    return _transform(REAL, a, _sizes.several_axes(s, axes), norm, out, precision, device)


def irfftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
    out: Target | None = None,
    *,
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Real signal from half of its spectrum over several axes, as ``numpy.fft.irfftn``.

    Parameters
    ----------
    a : array_like or DeviceArray
        The half spectrum, as from `rfftn`.
    s : sequence of int, optional
        The result's lengths along `axes`, to suit which `a` is cropped or padded. By default those
        of `a`, but 2 (m - 1) for the m bins of the last; so give `s` if that length is odd.
    axes : sequence of int, optional
        The axes to transform, without repeats. By default the last ``len(s)``, or all.
        The last one listed is the one that is halved.
    norm : {"backward", "ortho", "forward"}, optional
        The scaling, as in `fft`.
    out : ndarray or DeviceArray, optional
        Where to put the result, as in `fft`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        The signal: `out`, or else a new real array.

    See Also
    --------
    rfftn : The forward transform.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> a = np.arange(30).reshape(2, 3, 5)
    >>> np.allclose(gw.fft.irfftn(gw.fft.rfftn(a), a.shape), a)
    True
    """
    return _transform(REAL_INVERSE, a, _sizes.several_axes(s, axes), norm, out, precision, device)
