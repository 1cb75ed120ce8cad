"""One long real FFT over a padded, flattened array."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops import elementwise
from .._ops.transforms import dispatch
from .._ops.transforms.four_step import FourStep, choose_four_step
from .._ops.transforms.job import REAL, REAL_INVERSE, Fft
from .._runtime.precision import precision_of
from .._runtime.view import Shape, View
from . import _sizes


def _is_column_major(order: str) -> bool:
    return arguments.choice(order, "order", ("C", "F")) == "F"


def _reverse_last(view: View, count: int) -> View:
    """Reverses the order of the last `count` axes, which turns column-major into row-major."""
    axes = list(range(view.ndim))
    return view.transposed(axes[:-count] + axes[-count:][::-1])


def _forward(spectrum: View, data: View, lengths: Shape, four_step: FourStep | None) -> None:
    """Fills `spectrum` by the four-step FFT if a plan is given, else by one padded 1-D FFT."""
    if four_step:
        four_step.forward(spectrum, data)
        return
    batch, total, device = spectrum.shape[:-1], math.prod(lengths), spectrum.device
    dtype = spectrum.real.dtype
    buffer = elementwise.padded(data, batch + lengths, dtype, device)
    flat = elementwise.contiguous(buffer, device, dtype).reshaped((*batch, total))
    dispatch.run(Fft(REAL, spectrum, flat, {len(batch): total}))


def _inverse(signal: View, spectrum: View, four_step: FourStep | None) -> None:
    batch, device = spectrum.shape[:-1], signal.device
    total = math.prod(signal.shape[len(batch) :])
    if four_step:
        unscaled = four_step.inverse(spectrum, device, precision_of(signal.dtype))
    else:
        unscaled = signal if signal.is_contiguous else device.empty(signal.shape, signal.dtype)
        flat = unscaled.reshaped((*batch, total))
        dispatch.run(Fft(REAL_INVERSE, flat, spectrum, {len(batch): total}))
    elementwise.scale(signal, unscaled, 1 / total)


def rfft_flat(
    x: Operand,
    s: int | Sequence[int],
    *,
    order: str = "C",
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Pad an array to a shape, flatten it, and take one long real FFT.

    With ``order="F"`` this is the first half of MATLAB's
    ``P = zeros(s); P(1:m, 1:n) = x; fft(P(:))``.

    Parameters
    ----------
    x : array_like or DeviceArray
        Real. Axes before its last ``len(s)`` are a batch, except that for one length an ``(n, 1)``
        column is a vector.
    s : int or sequence of int
        The shape to which `x` is cropped or padded with zeros, at the end of each axis.
    order : {"C", "F"}, default "C"
        "C" flattens row by row, and "F" column by column, as MATLAB's ``x(:)`` does.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Complex, of shape ``(..., prod(s) // 2 + 1)``.

    See Also
    --------
    irfft_flat : The inverse.
    full_spectrum : Adds the other half.
    rfft2 : The two-dimensional transform, which has other values.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> x = np.arange(6.0).reshape(2, 3)
    >>> padded = np.pad(x, [(0, 2), (0, 2)])
    >>> np.allclose(gw.fft.rfft_flat(x, (4, 5), order="F"), np.fft.rfft(padded.ravel("F")))
    True
    """
    data, lengths = as_view(x, "x"), _sizes.read_lengths(s, "s")
    arguments.require_real(data.dtype, "x")
    if len(lengths) == 1 and data.ndim == 2 and data.shape[1] == 1 < data.shape[0]:
        data = data.reshaped(data.shape[:1])  # a MATLAB column
    batch = data.shape[: _sizes.last_axes(len(lengths), data.ndim)[0]]
    if _is_column_major(order):
        data, lengths = _reverse_last(data, len(lengths)), lengths[::-1]
    dtype = arguments.precision(precision).complex
    with Call(device, x) as call:
        four_step = choose_four_step(batch, lengths, call.device) if data.size else None
        spectrum = call.device.empty((*batch, math.prod(lengths) // 2 + 1), dtype)
        call.device.replay(_forward, (spectrum, data), lengths, four_step)
        return call.result(spectrum)


def irfft_flat(
    X: Operand,
    s: int | Sequence[int],
    *,
    order: str = "C",
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Invert `rfft_flat`: take one long inverse real FFT, and give the result a shape.

    Parameters
    ----------
    X : array_like or DeviceArray
        The half spectrum, with ``prod(s) // 2 + 1`` bins along its last axis, or as a column.
        Earlier axes are a batch.
    s : int or sequence of int
        The padded shape, as given to `rfft_flat`.
    order : {"C", "F"}, default "C"
        "C" fills the result row by row, and "F" column by column, as MATLAB's ``reshape`` does.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real, of shape ``(..., *s)``.

    See Also
    --------
    rfft_flat : The forward transform.

    Examples
    --------
    >>> import gridwave as gw
    >>> X = gw.fft.rfft_flat([[1, 2], [3, 4]], (3, 5))
    >>> padded = gw.fft.irfft_flat(X, (3, 5))
    >>> padded.shape, padded[:2, :2].round(12).tolist()
    ((3, 5), [[1.0, 2.0], [3.0, 4.0]])
    """
    spectrum, lengths = as_view(X, "X"), _sizes.read_lengths(s, "s")
    column_major, total = _is_column_major(order), math.prod(lengths)
    bins = total // 2 + 1
    if spectrum.shape == (bins, 1) and bins > 1:
        spectrum = spectrum.reshaped((bins,))
    if spectrum.shape[-1:] != (bins,):
        hint = "; move a batch to the front with np.moveaxis" if bins in spectrum.shape else ""
        raise ValueError(
            f"X must have {bins} bins on its last axis for s={lengths}, "
            f"but has shape {spectrum.shape}{hint}"
        )
    batch = spectrum.shape[:-1]
    stored = lengths[::-1] if column_major else lengths
    dtype = arguments.precision(precision).real
    with Call(device, X) as call:
        four_step = choose_four_step(batch, stored, call.device) if spectrum.size else None
        result = call.device.empty(batch + lengths, dtype)
        signal = _reverse_last(result, len(lengths)) if column_major else result
        call.device.replay(_inverse, (signal, spectrum), four_step)
        return call.result(result)
