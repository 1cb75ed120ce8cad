"""Making pitched arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._frontend import arguments
from .._frontend.array import DeviceArray, Operand, as_view, device_of, wrap
from .._frontend.call import Call
from .._ops import elementwise


def to_device(a: Operand, *, device: str | None = None) -> DeviceArray:
    """A pitched copy of `a` on a device, with the same dtype."""
    if device_of(a) is None:  # as_view would widen a type that cannot be kept
        a = arguments.numeric_array(a, "a")
        arguments.storable_dtype(a.dtype, "a")
    source = as_view(a, "a")
    with Call(device, a) as call:
        result = call.device.empty(source.shape, source.dtype, pitched=True)
        elementwise.copy(result, source)
        return wrap(result)


def full(
    shape: ArrayLike, value: Operand, dtype: DTypeLike | None = None, *, device: str | None = None
) -> DeviceArray:
    """A pitched array filled with `value`, whose dtype it takes unless one is given."""
    lengths = arguments.array_shape(shape)
    wanted = as_view(value, "value").dtype if dtype is None else np.dtype(dtype)
    stored = arguments.storable_dtype(wanted, "dtype")
    with Call(device, value) as call:
        result = wrap(call.device.empty(lengths, stored, pitched=True))
        result[...] = value
        return result


def zeros(shape: ArrayLike, dtype: DTypeLike = float, *, device: str | None = None) -> DeviceArray:
    """A pitched array of zeros."""
    return full(shape, 0, np.dtype(dtype), device=device)
