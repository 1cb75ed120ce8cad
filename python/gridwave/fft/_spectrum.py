"""The whole spectrum of a real signal, from its half."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops import elementwise
from .._ops.transforms import symmetry
from .._ops.transforms.job import half_shape, resized
from . import _sizes


def full_spectrum(
    X: Operand,
    s: int | Sequence[int],
    axes: int | Sequence[int] | None = None,
    *,
    precision: str = "double",
) -> Any:
    """Complete a real signal's half spectrum to the whole one, as MATLAB's ``fft`` gives it.

    The missing bins are the conjugates of those in `X`. Since that is little more than a copy, it
    is done where `X` is, and there is no ``device=``.

    Parameters
    ----------
    X : array_like or DeviceArray
        The half spectrum, as from `rfft`, `rfft2`, `rfftn` or `rfft_flat`.
    s : int or sequence of int
        The transform's length or shape. After `rfft_flat` it is the product of that call's `s`.
    axes : int or sequence of int, optional
        The transformed axes, with the halved one last. By default the last ``len(s)``, or for
        one length and a column, the first.
    precision : {"double", "single"}, default "double"
        Whether to return complex128 or complex64.

    Returns
    -------
    ndarray or DeviceArray
        Complex, with the lengths `s` along `axes`.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> a = np.arange(15.0).reshape(3, 5)
    >>> np.allclose(gw.fft.full_spectrum(gw.fft.rfft2(a), a.shape), np.fft.fft2(a))
    True
    """
    half, sizes = as_view(X, "X"), _sizes.read_lengths(s, "s")
    if axes is None:
        is_column = len(sizes) == 1 and half.shape == (sizes[0] // 2 + 1, 1) != (1, 1)
        axes = 0 if is_column else _sizes.last_axes(len(sizes), half.ndim)
    lengths = _sizes.by_axis(_sizes.read_axes(axes, "axes", half.ndim), sizes)
    expected = half_shape(half.shape, lengths)
    if half.shape != expected:
        raise ValueError(f"X must have shape {expected} for s={sizes}, not {half.shape}")

    dtype = arguments.precision(precision).complex
    with Call(half.device.name, X) as call:
        whole = call.device.empty(resized(half.shape, lengths), dtype)
        elementwise.copy(whole.corner(half.shape), half)
        symmetry.mirror(whole, tuple(lengths))
        return call.result(whole)
