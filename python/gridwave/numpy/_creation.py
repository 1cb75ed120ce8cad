"""The functions that make contiguous arrays directly on a device. They need no array library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import arguments, modes
from .._frontend.arithmetic import operands
from .._frontend.arithmetic.operands import chosen_device
from .._frontend.array import device_of, wrap
from .._frontend.device_array import DeviceArray
from .._runtime.view import DType, Shape, stored_type
from ._forwarding import named_as

FUNCTIONS: dict[str, Any] = {}


def _numpys(function: Callable[..., Any]) -> Any:
    """Stands for NumPy's function of the same name."""
    FUNCTIONS[function.__name__] = function
    return named_as(getattr(np, function.__name__, function))(function)


def _is_laid_out(a: DeviceArray, order: str | None) -> bool:
    return order not in ("C", "F") or (a if order == "C" else a.T)._view.is_contiguous


@_numpys
def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: str | None = None,
) -> Any:
    place = chosen_device(object, named=device)
    layout = arguments.memory_order(order)
    is_kept = not copy and isinstance(object, DeviceArray) and device_of(object) is place
    is_kept = is_kept and (dtype is None or stored_type(np.dtype(dtype)) == object.dtype)
    if is_kept and _is_laid_out(object, order):
        result = object
    elif copy is False:
        raise ValueError("copy=False, but only a copy can make this DeviceArray")
    else:
        result = modes.permitted(operands.copied, object, place, dtype, layout)
    return result[(None,) * (ndmin - result.ndim)] if result.ndim < ndmin else result


@_numpys
def asarray(
    a: Any,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
) -> Any:
    return array(a, dtype, copy=copy, order=order, device=device)


@_numpys
def ascontiguousarray(a: Any, dtype: Any = None, *, device: str | None = None) -> Any:
    return array(a, dtype, copy=None, order="C", ndmin=1, device=device)


@_numpys
def asfortranarray(a: Any, dtype: Any = None, *, device: str | None = None) -> Any:
    return array(a, dtype, copy=None, order="F", ndmin=1, device=device)


@_numpys
def asarray_chkfinite(a: Any, dtype: Any = None, order: str | None = None) -> Any:
    result = asarray(a, dtype, order)
    if not np.isfinite(result).all():
        raise ValueError("array must not contain infs or NaNs")
    return result


@_numpys
def from_dlpack(x: Any, *, device: str | None = None, copy: bool | None = None) -> Any:
    return array(x if device_of(x) else np.from_dlpack(x), copy=copy, device=device)


@_numpys
def copy(a: Any, order: str = "K", subok: bool = False) -> Any:
    return array(a, order=order)


@_numpys
def astype(x: Any, dtype: Any, *, copy: bool = True, device: str | None = None) -> Any:
    return array(x, dtype, copy=copy or None, device=device)


def _form(shape: Any, dtype: Any, order: str, device: str | None) -> tuple[Any, Shape, DType, str]:
    lengths, stored = modes.permitted(arguments.array_shape, shape), stored_type(np.dtype(dtype))
    return chosen_device(named=device), lengths, stored, arguments.memory_order(order)


@_numpys
def empty(shape: Any, dtype: Any = None, order: str = "C", *, device: str | None = None) -> Any:
    return wrap(operands.new_array(*_form(shape, dtype, order, device)))


@_numpys
def zeros(shape: Any, dtype: Any = None, order: str = "C", *, device: str | None = None) -> Any:
    return operands.zeros(*_form(shape, dtype, order, device))


@_numpys
def ones(shape: Any, dtype: Any = None, order: str = "C", *, device: str | None = None) -> Any:
    return full(shape, 1, np.dtype(dtype), order, device=device)


@_numpys
def full(
    shape: Any, fill_value: Any, dtype: Any = None, order: str = "C", *, device: str | None = None
) -> Any:
    place = chosen_device(fill_value, named=device).name
    dtype = asarray(fill_value, device=place).dtype if dtype is None else dtype
    result = empty(shape, dtype, order, device=place)
    modes.permitted(result.__setitem__, ..., fill_value)
    return result


def _like(make: Callable[..., Any], values: int = 0) -> None:
    """Adds zeros_like for zeros. `values` counts the arguments between the shape and the dtype."""

    def like(a: Any, *args: Any, device: str | None = None, **options: Any) -> Any:
        options |= zip(("dtype", "order", "subok", "shape"), args[values:], strict=False)
        place = chosen_device(a, named=device).name
        model = a if isinstance(a, (DeviceArray, np.ndarray)) else asarray(a, device=place)
        shape, dtype = options.pop("shape", None), options.pop("dtype", None)
        options["order"] = "F" if options.get("order") == "F" else "C"
        options.pop("subok", None)
        shape, dtype = (
            model.shape if shape is None else shape,
            model.dtype if dtype is None else dtype,
        )
        return make(shape, *args[:values], dtype=dtype, device=place, **options)

    like.__name__ = f"{make.__name__}_like"
    _numpys(like)


_like(empty)
_like(zeros)
_like(ones)
_like(full, 1)
FUNCTIONS["asanyarray"] = asarray
