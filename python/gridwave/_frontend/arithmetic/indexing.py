"""d[key], d[key] = value and ufunc.at, with NumPy's indices.

Basic indices give views, and need no array library. CuPy wraps an index that is out of range, so
arrays of indices are checked here first.
"""

from __future__ import annotations

import operator
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from ..._ops import elementwise
from ..._ops.arithmetic import jobs
from ..._runtime import dlpack
from ..._runtime.physical import PhysicalDevice, lock_devices
from ..._runtime.view import DType, View, broadcasts_to, expand_ellipsis
from .. import arguments, modes
from ..array import Resident, as_view, device_of, require_own_elements, wrap
from . import functions, lending, operands, outputs

_BASIC = frozenset({int, slice, NoneType, EllipsisType})


class _IndexTypeError(IndexError, TypeError):
    """NumPy raises the first of these, and programs may expect the second from a DeviceArray."""


def _read_item(item: Any, device: PhysicalDevice) -> Any:
    """One of the _BASIC types, or a DeviceArray of integers or booleans."""
    if type(item) in _BASIC:
        return item
    if operands.is_array_like(item) or isinstance(item, (bool, np.bool_)):
        item = operands.index_array(item, device)
        if item.dtype.kind == "b" or (item.dtype.kind in "iu" and item.ndim):
            return item
    try:
        return operator.index(item)
    except TypeError:
        found = (
            f"an array of {item._view.dtype}" if isinstance(item, Resident) else type(item).__name__
        )
        raise _IndexTypeError(
            f"an index must be an integer, a slice, None, ... or an array of integers or booleans, "
            f"not {found}"
        ) from None


def _read_key(array: Resident, key: object) -> tuple[Any, ...]:
    items = key if isinstance(key, tuple) else (key,)
    if _is_basic(items):
        return items
    device = operands.common_device([array, items])
    assert device
    items = tuple(_read_item(item, device) for item in items)
    _check_arrays(array._view, items)
    return items


def _check_arrays(view: View, items: tuple[Any, ...]) -> None:
    def axes_of(item: Any) -> int:
        is_mask = isinstance(item, Resident) and item._view.dtype.kind == "b"
        return int(item.ndim) if is_mask else item is not None and item is not Ellipsis

    axis, shapes = 0, []
    for item in expand_ellipsis(items, view.ndim, sum(map(axes_of, items))):
        if isinstance(item, Resident) and item._view.dtype.kind != "b":
            shapes.append(item._view.shape)
            _check_range(item, axis, view.shape[axis])
        axis += axes_of(item)
    try:
        jobs.broadcast_shape(shapes)
    except ValueError:
        raise IndexError(f"index arrays of shapes {shapes} do not broadcast together") from None


def _check_range(indices: Resident, axis: int, length: int) -> None:
    view = as_view(indices, "the index").unbroadcast()
    with view.device.physical.queueing:
        bounds = elementwise.extrema(view) if view.size else ()
    for bound in bounds:
        if not -length <= bound < length:
            raise IndexError(
                f"index {bound:.0f} is out of range for axis {axis} of length {length}"
            )


def _is_basic(items: tuple[Any, ...]) -> bool:
    return _BASIC.issuperset(map(type, items))


def get(array: Resident, key: object) -> Any:
    items = _read_key(array, key)
    if _is_basic(items):
        return wrap(array._view.select(*items))
    return lending.lend(array._view.device.physical, operator.getitem, (array, items))


def assign(array: Resident, key: object, value: Any) -> None:
    items, view = _read_key(array, key), array._view
    device = view.device.physical
    require_own_elements(view, "the DeviceArray")
    if _is_basic(items):
        _assign_to_view(dlpack.wait_if_shared(view.select(*items)), value)
        return
    operands.common_device([array, value])
    source = operands.resident(_castable(value, view.dtype, device)[0], device)
    mask, *others = items
    if not others and not source.ndim and mask.dtype.kind == "b" and mask.shape == view.shape:
        # One kernel, with no wait for the number of elements that the mask picks.
        functions.call("copyto", (array, source), {"casting": "unsafe", "where": mask})
        return
    items = tuple(outputs.apart_from(array, item) for item in items)
    lending.lend(device, operator.setitem, (array, items, outputs.apart_from(array, source)))


def _castable(value: Any, dtype: DType, device: PhysicalDevice) -> tuple[Any, View]:
    """The value in a form that a plain cast can assign, and its View. NumPy casts a host value."""
    if isinstance(value, (list, tuple)) and operands.common_device(value):
        value = operands.copied(value, device)
    view = as_view(value, "the value")
    if view.dtype.kind == "c":
        arguments.require_castable(dtype, view.dtype, "the DeviceArray")
    if view.dtype == dtype or device_of(value) or np.can_cast(view.dtype, dtype):
        return value, view
    try:
        value = np.asarray(value, dtype)
    except OverflowError as error:
        raise ValueError(f"the value does not fit: {error}") from None
    return value, as_view(value, "the value")


def _assign_to_view(target: View, value: Any) -> None:
    device = target.device.physical
    if type(value) is int and value == 0:  # the commonest number needs no transfer
        with operands.holding(device, wrap(target)):
            elementwise.fill_zero(target)
        return
    value, source = _castable(value, target.dtype, device)
    while source.ndim > target.ndim and source.shape[0] == 1:
        source = source.select(0)
    if not broadcasts_to(source.shape, target.shape):
        raise ValueError(f"cannot assign a value of shape {source.shape} to {target.shape}")
    if source[:5] == target[:5]:  # as after d[key] += value
        return
    if (home := device_of(value) or device) is not device:
        modes.check_move(home.name, device.name)
    is_transfer = home is not device or (source.device is not device and source.size > 1)
    held = (
        lock_devices(device, home) if is_transfer else operands.holding(device, wrap(target), value)
    )
    with held:
        elementwise.assign(target, source)


def update_at(ufunc: np.ufunc, target: Any, key: object, *values: Any) -> None:
    """ufunc.at(target, key, *values), for a target on the host too."""
    device = operands.chosen_device(target, key, values)
    array = outputs.writable(target, "the target", device)
    items = tuple(outputs.apart_from(array, item) for item in _read_key(array, key))
    addends = [outputs.apart_from(array, operands.resident(value, device)) for value in values]
    for addend in addends:
        arguments.require_castable(array.dtype, addend.dtype, "the target")
    name = ufunc.__name__
    if _is_basic(items):  # no element is named twice
        part = get(array, items)
        ufunc(part, *addends, out=part, casting="unsafe")
    else:
        lending.lend(
            device, lending.function_for(device, f"{name}.at"), [(array, items, *addends), {}]
        )
    if array is not target:
        outputs.into(target, array)
