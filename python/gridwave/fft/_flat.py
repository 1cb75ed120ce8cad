"""One long real FFT over a padded, flattened array."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .. import _arguments
from .._array import Operand, as_view
from .._call import Call
from .._runtime import primitives
from .._runtime.fft.job import REAL, REAL_INVERSE, Fft, transformed
from .._runtime.view import FLOAT64, View
from . import _sizes
from ._split import choose_split


def _is_column_major(order: str) -> bool:
    return _arguments.choice(order, "order", ("C", "F")) == "F"


def _reverse_last(view: View, count: int) -> View:
    axes = list(range(view.ndim))
    return view.transposed(axes[:-count] + axes[-count:][::-1])


def rfft_flat(
    x: Operand, s: int | Sequence[int], *, order: str = "C", device: str | None = None
) -> Any:
    """Zero-pads `x` to shape `s`, then takes one real FFT of length prod(s) over it, flattened.

    `order="F"` flattens as MATLAB's `x(:)` does. Axes before the last `len(s)` are a batch, and
    an axis longer than its entry in `s` is cropped, as in `rfft2`.
    """
    data, lengths = as_view(x, "x"), _sizes.read_lengths(s, "s")
    _arguments.require_real(data.dtype, "x")
    if len(lengths) == 1 and data.ndim == 2 and data.shape[1] == 1 < data.shape[0]:
        data = data.reshaped(data.shape[:1])  # a MATLAB column
    batch = data.shape[: _sizes.last_axes(len(lengths), data.ndim)[0]]
    if _is_column_major(order):
        data, lengths = _reverse_last(data, len(lengths)), lengths[::-1]
    total = math.prod(lengths)
    with Call(device, x) as call:
        if data.size and (split := choose_split(batch, lengths, call.device)):
            return call.result(split.forward(data))
        buffer = primitives.padded(data, batch + lengths, FLOAT64, call.device)
        flat = primitives.packed(buffer, call.device, FLOAT64).reshaped((*batch, total))
        return call.result(transformed(REAL, flat, {len(batch): total}, 1.0, call.device))


def irfft_flat(
    X: Operand, s: int | Sequence[int], *, order: str = "C", device: str | None = None
) -> Any:
    """The inverse of `rfft_flat`, of shape `s`. The last axis of `X` has prod(s)//2 + 1 bins."""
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
    with Call(device, X) as call:
        result = call.device.empty(batch + lengths, FLOAT64)
        if spectrum.size and (split := choose_split(batch, stored, call.device)):
            signal = split.inverse(spectrum)
        else:
            signal = call.device.empty(batch + stored, FLOAT64) if column_major else result
            Fft(REAL_INVERSE, signal.reshaped((*batch, total)), spectrum, {len(batch): total}).run()
        if column_major:
            signal = _reverse_last(signal, len(lengths))
        primitives.scale(result, signal, 1 / total)
        return call.result(result)
