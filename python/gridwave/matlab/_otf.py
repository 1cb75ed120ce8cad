"""psf2otf and otf2psf, with MATLAB's meanings."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops import elementwise
from .._runtime.precision import DOUBLE, precision_of
from .._runtime.view import View
from ._conventions import as_given, sized
from ._fft import every_dim, forward, inverse

_SINGLE_EPS = 2.0**-23


def _matching_blocks(psf: View, periodic: View) -> Iterator[tuple[View, View]]:
    """Each block of a PSF, and where it lies in a periodic array whose origin is its centre."""
    if psf.size == 0:
        return
    parts = []
    for length, period in zip(psf.shape, periodic.shape, strict=True):
        centre = length // 2
        onwards = slice(centre, None), slice(length - centre)
        before = slice(centre), slice(period - centre, None)
        parts.append([onwards, before] if centre else [onwards])
    for block in itertools.product(*parts):
        here, there = zip(*block, strict=True)
        yield psf.select(*here), periodic.select(*there)


def _real_if_nearly(transform: View) -> View:
    """Without an imaginary part that is within a bound on an FFT's rounding error.

    For doubles that is MATLAB's, whose factor of N would cover the values themselves in floats.
    """
    if transform.dtype.kind != "c":
        return transform
    real, imag = (max(map(abs, elementwise.extrema(p))) for p in (transform.real, transform.imag))
    is_double = precision_of(transform.dtype) is DOUBLE
    per_level = transform.size * math.ulp(1.0) if is_double else 2 * _SINGLE_EPS
    bound = per_level * math.log2(transform.size or 1) * real
    return transform.real if imag <= bound < math.inf else transform


def psf2otf(
    psf: Operand, size: object = None, *, precision: str = "double", device: str | None = None
) -> Any:
    """The optical transfer function of a point-spread function, as MATLAB's ``psf2otf``.

    The PSF is padded with zeros, shifted circularly so that its centre comes first, and transformed
    along every axis. The centre of n elements is the one at index n // 2.

    Parameters
    ----------
    psf : array_like or DeviceArray
        Real or complex, with any number of axes. A 1-D array counts as a row.
    size : sequence of int, optional
        The result's shape, which is nowhere less than that of `psf`. By default, or with ``[]``,
        it is that. One number is enough for a 1-D array.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Complex, or real if the imaginary part is only rounding error, as for a symmetric
        PSF. As in MATLAB, that means within N log2(N) eps of the largest of N elements. In
        single precision it means within 2 log2(N) of float32's eps.

    See Also
    --------
    otf2psf : The inverse.
    imfilter : With "circular" and "conv", the same filter without a transform.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.matlab.psf2otf([[1, 2, 1]], (2, 4)).round(12).tolist()
    [[4.0, 2.0, 0.0, 2.0], [4.0, 2.0, 0.0, 2.0]]
    """
    given = as_view(psf, "psf")
    data, shape = sized(given, size)
    if data.corner(shape).shape != data.shape:
        raise ValueError(f"size cannot be less than psf's shape {data.shape}, but is {shape}")
    working = arguments.precision(precision)
    with Call(device, psf) as call:
        periodic = elementwise.zeros(shape, working.type_for(data.dtype), call.device)
        for block, place in _matching_blocks(elementwise.on_device(data, call.device), periodic):
            elementwise.copy(place, block)
        otf = _real_if_nearly(forward(every_dim(periodic, shape, given), call.device, working))
        return call.result(as_given(elementwise.contiguous(otf, call.device, otf.dtype), given))


def otf2psf(
    otf: Operand, size: object = None, *, precision: str = "double", device: str | None = None
) -> Any:
    """The point-spread function of an optical transfer function, as MATLAB's ``otf2psf``.

    This undoes `psf2otf`: the origin of the inverse transform goes to index n // 2 of the result's
    n elements along each axis.

    Parameters
    ----------
    otf : array_like or DeviceArray
        Real or complex, with any number of axes. A 1-D array counts as a row.
    size : sequence of int, optional
        The result's shape, which is nowhere more than that of `otf`. By default, or with ``[]``,
        it is that. Missing lengths are 1, but one number is the length of a 1-D array.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Complex, or real if the imaginary part is only rounding error, as in `psf2otf`.

    See Also
    --------
    psf2otf : The inverse.

    Examples
    --------
    >>> import gridwave as gw
    >>> otf = gw.matlab.psf2otf([[1, 2, 3], [4, 5, 6]], (8, 8))
    >>> gw.matlab.otf2psf(otf, (2, 3)).round(12).tolist()
    [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
    """
    given = as_view(otf, "otf")
    data, shape = sized(given, size)
    if data.corner(shape).shape != shape:
        raise ValueError(f"size cannot be more than otf's shape {data.shape}, but is {shape}")
    working = arguments.precision(precision)
    with Call(device, otf) as call:
        signal = every_dim(data, data.shape, given)
        periodic = _real_if_nearly(inverse(signal, False, call.device, working))
        psf = call.device.empty(shape, periodic.dtype)
        for block, place in _matching_blocks(psf, periodic):
            elementwise.copy(block, place)
        return call.result(as_given(psf, given))
