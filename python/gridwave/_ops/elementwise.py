"""Elementwise work on views. Operands broadcast to the first, and are usually on its device."""

from __future__ import annotations

import math
from typing import Any, cast

from numpy.typing import NDArray

from .. import _core
from .._runtime.cpu import HOST
from .._runtime.device import Device
from .._runtime.view import DType, Shape, View


def copy(to: View, source: View) -> None:
    """Copies and casts, between any two devices. The views must not overlap."""
    if to.device is source.device:
        to.device.launch(_core.copy, (to, source))
    elif to.device is HOST:
        source.device.download(to, source)
    else:
        to.device.upload(to, on_device(source, HOST))


def assign(to: View, source: View) -> None:
    """`copy`, for views that may overlap."""
    copy(to, copy_of(source, source.device) if to.may_overlap(source) else source)


def copy_of(view: View, device: Device, dtype: DType | None = None) -> View:
    """A new contiguous array."""
    allocate = view.device.physical.host_empty if device is HOST else device.empty
    result = allocate(view.shape, view.dtype if dtype is None else dtype)
    copy(result, view)
    return result


def on_device(view: View, device: Device) -> View:
    """The view itself if it is on the device already, else a copy there."""
    return view if view.device is device else copy_of(view, device)


def as_numpy(view: View) -> NDArray[Any]:
    """A NumPy array of the same memory if the view is on the host, else of a copy."""
    return _core.as_ndarray(on_device(view, HOST))


def zeros(shape: Shape, dtype: DType, device: Device) -> View:
    result = device.empty(shape, dtype)
    fill_zero(result)
    return result


def contiguous(view: View, device: Device, dtype: DType) -> View:
    """Contiguous, of that type and on that device, with a copy only if one is needed."""
    if view.device is device and view.dtype == dtype and view.is_contiguous:
        return view
    return copy_of(view, device, dtype)


def as_type(view: View, device: Device, dtype: DType) -> View:
    """Of that type and on that device, in any layout, with a copy only if one is needed."""
    return view if view.device is device and view.dtype == dtype else copy_of(view, device, dtype)


def fill_zero(view: View) -> None:
    view.device.launch(_core.copy, (view, None))


def pad(to: View, source: View) -> None:
    """Copies `source` to the start of `to`, cropped or followed by zeros along each axis.

    `source` may be in that place already. Only the elements that are kept are transferred.
    """
    kept, filled = source.corner(to.shape), to
    for axis, length in enumerate(kept.shape):
        if length < to.shape[axis]:
            fill_zero(filled.along(axis, slice(length, None)))
            filled = filled.along(axis, slice(length))
    if not kept.starts_as(filled):
        copy(filled, kept)


def padded(view: View, shape: Shape, dtype: DType, device: Device) -> View:
    """The view itself if it has that shape and type on that device, else a padded copy."""
    if view.device is device and view.shape == shape and view.dtype == dtype:
        return view
    result = device.empty(shape, dtype)
    pad(result, view)
    return result


def scale(out: View, view: View, factor: float) -> None:
    """out = view * factor. `out` may be `view`."""
    if factor != 1:
        multiply_add(out, view, factor)
    elif not out.starts_as(view):
        copy(out, view)


def conjugate(view: View) -> None:
    """In place."""
    if view.dtype.kind == "c":
        scale(view.imag, view.imag, -1.0)


def multiply_add(out: View, view: View, factor: float, addend: View | None = None) -> None:
    """out = view * factor + addend. `out` may be either of the others."""
    out.device.launch(_core.multiply_add, (out, view, addend), factor)


def multiply(out: View, a: View, b: View) -> None:
    """out = a * b, all of them complex. `out` may be either of the others."""
    out.device.launch(_core.multiply, (out, a, b))


def saturated(view: View, dtype: DType) -> View:
    """Floats as bool or integers: halves go away from zero, and the rest stops at the range."""
    result = view.device.empty(view.shape, dtype)
    view.device.launch(_core.saturate, (result, view))
    return result


def extrema(view: View) -> tuple[float, float]:
    """The range of the real parts; (-inf, inf) if one is NaN, and (0, 0) if there are none."""
    # The answer is needed now, so launch on the real device. Under a Recorder, that raises.
    return cast("tuple[float, float]", view.device.physical.launch(_core.extrema, (view,)))


def all_finite(view: View) -> bool:
    parts = [view]
    if view.dtype.kind == "c" and view.is_contiguous:  # one pass, and one wait
        parts = [view.real.as_strided([2 * view.size], [view.dtype.itemsize // 2])]
    elif view.dtype.kind == "c":
        parts = [view.real, view.imag]
    return all(math.isfinite(bound) for part in parts for bound in extrema(part))


def reordered(rows: View, order: View, device: Device, *, back: bool = False) -> View:
    """A new rows[:, order], of a floating type; or with `back`, what that was made from."""
    out = device.empty(rows.shape, rows.dtype)
    in_order, others = (rows, out) if back else (out, rows)
    firsts = others.along(1, slice(1))
    device.launch(_core.reorder, (in_order, firsts, order), others.strides[1], back)
    return out
