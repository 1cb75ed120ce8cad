"""imfilter, with MATLAB's meanings."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops import elementwise
from .._ops.convolution.borders import BORDERS, extended
from .._ops.convolution.engine import Convolution
from .._ops.convolution.methods import METHODS
from .._ops.convolution.window import matlab_window
from .._runtime.cpu import HOST
from .._runtime.device import Device
from .._runtime.precision import SINGLE, Precision
from .._runtime.view import DType, View
from ._conventions import as_given, spelled_out, with_axes

_WORDS = {"border": BORDERS, "shape": ("same", "full"), "operation": ("corr", "conv")}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words}


class _Options(NamedTuple):
    border: str | float = 0.0
    shape: str = "same"
    operation: str = "corr"


def _read_options(options: tuple[object, ...]) -> _Options:
    chosen: dict[str, Any] = {}
    for option in options:
        if isinstance(option, str):
            word = spelled_out(option, "an option that is not a number", _KINDS)
            chosen[_KINDS[word]] = word
            continue
        number = arguments.numeric_array(option, "an option that is not a string")
        arguments.require_real(number.dtype, "the value outside A")
        if number.size != 1:
            raise ValueError(
                f"the value outside A must be one number, not an array of shape {number.shape}"
            )
        chosen["border"] = float(number.item())
    return _Options(**chosen)


def _result_type(image: DType, kernel: DType, precision: Precision) -> DType:
    if precision is SINGLE and image.kind in "fc":
        return precision.type_for(image, kernel)
    if kernel.kind != "c":
        return image
    if image.kind in "biu":
        raise TypeError(f"h is complex, so the result cannot be {image} as A is; make A float")
    return np.promote_types(image, np.complex64)


def _in_class(view: View, dtype: DType) -> View:
    """Floats in an image's own type."""
    if dtype.kind in "biu":
        return elementwise.saturated(view, dtype)
    return elementwise.contiguous(view, view.device, dtype)


def _constant(value: float, dtype: DType, device: Device) -> View:
    """The value outside an image, which MATLAB converts to the image's type first."""
    number = np.array([value != 0 if dtype.kind == "b" else value], float)
    return elementwise.on_device(_in_class(HOST.borrow(number), dtype), device)


def _sums(
    image: View, kernel: View, options: _Options, method: str, device: Device, precision: Precision
) -> View:
    """The filtered image, in floating point."""
    border, shape, operation = options
    dtype = precision.type_for(image.dtype)
    if operation == "corr":
        kernel = kernel.select(*[slice(None, None, -1)] * kernel.ndim)
    if border != 0:  # the convolution supplies zeros itself
        margins = [
            ((m - 1) // 2, m // 2) if shape == "same" else (m - 1,) * 2 for m in kernel.shape
        ]
        outside = border if isinstance(border, str) else _constant(border, image.dtype, device)
        image, shape = extended(image, margins, outside, dtype, device), "valid"
    window = matlab_window(shape, image.shape, kernel.shape)
    convolution = Convolution(kernel, window, method, device, precision)
    return convolution.floating(image, lambda view: view)


def imfilter(
    A: Operand,
    h: Operand,
    *options: object,
    method: str = "direct",
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Filter an image of any number of axes, as MATLAB's ``imfilter``.

    Parameters
    ----------
    A, h : array_like or DeviceArray
        The image and the filter. A 1-D array counts as a row. The one with fewer axes gets more of
        length 1 at the end, so a matrix filters each colour of an m x n x 3 image.
    options : str or float
        In any order. Of two of a kind the later counts, and a word may be cut short.

        - Outside `A` lies a number, by default 0, which is converted to `A`'s type; or the nearest
          element, "replicate"; the mirror image, "symmetric"; or `A` again, "circular".
        - "same", the default, gives the shape of `A`. "full" is longer by ``size(h) - 1``.
        - "corr", the default, correlates, without conjugating `h`. "conv" convolves.
    method : {"direct", "fft", "auto"}, default "direct"
        As in `gridwave.convolve`. For a large filter, "auto" is far quicker. An integer or logical
        image always goes by "direct", since an FFT's error would round exact halves either way.
    precision : {"double", "single"}, default "double"
        What the sums are taken in. "single" also makes a floating result float32 or complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Of `A`'s type, or its complex form if `h` is complex. An integer or logical image keeps
        its type in either precision: the sums are rounded, halves away from zero, and saturated.
        A row is 1-D if both inputs are.

    See Also
    --------
    filter2, convn : With zeros outside, and results in floating point.

    Notes
    -----
    A list of Python's integers is an integer image, where MATLAB's literals are doubles.

    Unless the method is "fft", a NaN or Inf in `A` spoils only the outputs for which `h` covers it,
    even with a zero.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> A = np.array([10.0, 15, 200, 40])
    >>> gw.matlab.imfilter(A, [-1, 0, 1], "replicate").tolist()  # A[i + 1] - A[i - 1]
    [5.0, 190.0, 25.0, -160.0]
    >>> gw.matlab.imfilter(A.astype(np.uint8), [-1.5, 0, 1.5], "replicate").tolist()
    [8, 255, 38, 0]
    """
    arguments.choice(method, "method", METHODS)
    chosen, working = _read_options(options), arguments.precision(precision)
    given = as_view(A, "A"), as_view(h, "h")
    image, kernel = with_axes(given[0], given[1].ndim), with_axes(given[1], given[0].ndim)
    dtype = _result_type(image.dtype, kernel.dtype, working)
    with Call(device, A, h) as call:
        if image.size and kernel.size:
            method = "direct" if dtype.kind in "biu" else method
            result = _in_class(_sums(image, kernel, chosen, method, call.device, working), dtype)
        else:
            window = matlab_window(chosen.shape, image.shape, kernel.shape)
            shape = tuple(max(span.length, 0) for span in window)
            result = elementwise.zeros(shape, dtype, call.device)
        return call.result(as_given(result, *given))
