"""Real transforms over several axes, built from the device's transform along one."""

from __future__ import annotations

from .. import _core
from .._runtime import primitives
from .._runtime.device import Device
from .._runtime.view import COMPLEX128, FLOAT64, DType, Shape, View
from ._sizes import half_shape, resized


def padded_copy(view: View, shape: Shape, dtype: DType, device: Device) -> View:
    """Crops or pads with zeros at the end of each axis. Only the kept elements cross the bus."""
    result = device.empty(shape, dtype)
    kept = view.corner(shape)
    filled = result
    for axis, length in enumerate(kept.shape):
        primitives.fill_zero(filled.along(axis, slice(length, None)))
        filled = filled.along(axis, slice(length))
    primitives.copy(filled, kept)
    return result


def padded(view: View, shape: Shape, dtype: DType, device: Device) -> View:
    """`padded_copy`, or the view itself where that would change nothing."""
    if view.shape == shape:
        return primitives.packed(view, device, dtype)
    return padded_copy(view, shape, dtype, device)


def forward(x: View, lengths: dict[int, int], device: Device) -> View:
    """Unscaled. An axis is padded only when its turn comes, so rows of zeros are skipped."""
    shape = half_shape(x.shape, lengths)
    if 0 in shape or x.size == 0:
        return padded_copy(x, shape, COMPLEX128, device)
    data = x.corner(resized(x.shape, lengths))
    kind, dtype = _core.FFT_REAL, FLOAT64
    for axis, length in reversed(lengths.items()):
        data = padded(data, resized(data.shape, {axis: length}), dtype, device)
        data = device.fft(kind, data, axis, length)
        kind, dtype = _core.FFT_COMPLEX, COMPLEX128
    return data


def inverse(x: View, lengths: dict[int, int], device: Device) -> View:
    """Unscaled."""
    shape = half_shape(x.shape, lengths)
    if 0 in shape:
        return device.empty(resized(shape, lengths), FLOAT64)
    data = padded_copy(x, shape, COMPLEX128, device)  # the transforms overwrite it
    *others, (real_axis, real_length) = lengths.items()
    for axis, length in others:
        data = device.fft(_core.FFT_COMPLEX_INVERSE, data, axis, length)

    # NumPy ignores the imaginary parts of the zero and Nyquist frequencies; cuFFT does not.
    real_bins = slice(1) if real_length % 2 else slice(None, None, real_length // 2)
    primitives.fill_zero(data.along(real_axis, real_bins).imag)
    return device.fft(_core.FFT_REAL_INVERSE, data, real_axis, real_length)
