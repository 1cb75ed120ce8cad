"""Brings the operands of arithmetic to one device."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..._ops import elementwise
from ..._runtime import registry
from ..._runtime.physical import PhysicalDevice, lock_devices
from ..._runtime.view import DType, Shape, View, stored_type
from .. import arguments, modes
from ..array import Resident, as_view, device_of, is_shared, stacked, wrap
from ..printing import warn

WEAK = {int, float, complex}  # Python's numbers, which take the type of the arrays beside them
NUMBERS = frozenset({bool, *WEAK, *(np.dtype(code).type for code in "?bBhHiIlLqQefdFD")})


def is_array_like(value: object) -> bool:
    """Whether it can be an operand that is not a number."""
    if isinstance(value, (np.ndarray, list, tuple, range)):
        return True
    is_array = hasattr(type(value), "__array__") or hasattr(type(value), "__dlpack__")
    return is_array and not isinstance(value, (np.generic, type))


def _devices(values: Iterable[object]) -> set[PhysicalDevice]:
    found = set()
    for value in values:
        if isinstance(value, Resident):
            found.add(value._view.device.physical)
        elif isinstance(value, (list, tuple)):
            found |= set() if NUMBERS.issuperset(map(type, value)) else _devices(value)
        elif value is not None and type(value) not in NUMBERS and (device := device_of(value)):
            found.add(device)
    return found


def common_device(values: Iterable[object]) -> PhysicalDevice | None:
    """Where the device arrays among the values are, in lists too. None if there are none."""
    devices = _devices(values)
    if len(devices) > 1:
        refuse_devices(*devices)
    return devices.pop() if devices else None


def chosen_device(*values: object, named: str | None = None) -> PhysicalDevice:
    """The one that is named, else that of the arrays among the values, else the default one."""
    if named is not None:
        return registry.named(named)
    return common_device(values) or registry.default()


def refuse_devices(*devices: PhysicalDevice) -> NoReturn:
    names = " and ".join(sorted(device.name for device in devices))
    raise ValueError(f"the arrays are on {names}; move one with gridwave.to_device")


def holding(device: PhysicalDevice, *arrays: object) -> Any:
    """Locks the device, and waits at the end only if another library shares one of the arrays."""
    return device if any(map(is_shared, arrays)) else device.queueing


def new_array(device: PhysicalDevice, shape: Shape, dtype: DType, order: str = "C") -> View:
    """Contiguous and uninitialised, in C's order or Fortran's."""
    with device.queueing:
        if order != "F":
            return device.empty(shape, dtype)
        return device.empty(shape[::-1], dtype).transposed(range(len(shape))[::-1])


def zeros(device: PhysicalDevice, shape: Shape, dtype: DType, order: str = "C") -> Any:
    with device.queueing:
        result = new_array(device, shape, dtype, order)
        elementwise.fill_zero(result)
    return wrap(result)


def copied(
    value: Any,
    device: PhysicalDevice,
    dtype: DTypeLike | None = None,
    order: str = "C",
    name: str = "the operand",
) -> Any:
    """A new contiguous DeviceArray, as np.array would make it. Lists may hold device arrays."""
    if isinstance(value, (list, tuple)) and _devices(value):
        items = [copied(item, device, dtype, name=name) for item in value]
        value = wrap(stacked(items, device, name))
    elif device_of(value) is None:
        array = _host_array(value, name)
        wanted = stored_type(array.dtype if dtype is None else np.dtype(dtype))
        value = array if array.dtype == wanted else np.asarray(value, wanted)
    source = as_view(value, name)
    dtype = source.dtype if dtype is None else stored_type(np.dtype(dtype))
    if source.dtype.kind == "c" and dtype.kind in "iuf":
        warn(np.exceptions.ComplexWarning("a cast to a real type discards the imaginary parts"))
        source = source.real
    home = device_of(value) or device
    with holding(device, value) if home is device else lock_devices(device, home):
        result = new_array(device, source.shape, dtype, order)
        elementwise.copy(result, source)
    return wrap(result)


def _host_array(value: object, name: str) -> NDArray[Any]:
    try:
        return arguments.numeric_array(value, name)
    except TypeError as error:
        raise TypeError(f"{error}; for anything else use NumPy itself, after to_numpy()") from None


def resident(value: Any, device: PhysicalDevice) -> Any:
    """The value itself if it is a DeviceArray, else a copy on the device."""
    return value if isinstance(value, Resident) else copied(value, device)


def index_array(value: Any, device: PhysicalDevice) -> Any:
    """`resident`, for indices. An empty list holds integers, though NumPy makes floats of it."""
    array: Any = value if isinstance(value, Resident) else copied(value, device, name="the index")
    return array if array.size or hasattr(value, "dtype") else copied(array, device, np.intp)


def number_or_resident(value: Any, device: PhysicalDevice) -> Any:
    if type(value) in NUMBERS or isinstance(value, Resident):
        return value
    if type(value) is np.ndarray and value.ndim == 0 and type(value[()]) in NUMBERS:
        return value[()]
    return copied(value, device)


def uploaded(result: Any, device: PhysicalDevice) -> Any:
    """What NumPy made on the host, with its arrays on the device. Scalars stay as they are."""
    if isinstance(result, np.ndarray):
        return modes.permitted(copied, result, device)
    if isinstance(result, (list, tuple)):
        return rebuilt(result, [uploaded(item, device) for item in result])
    return result


def downloaded(value: Any, *, scalars: bool = False) -> Any:
    """With each DeviceArray as a NumPy array, in lists too; or as a scalar, if it has no axes."""
    if isinstance(value, Resident):
        return np.asarray(value)[()] if scalars else np.asarray(value)
    if isinstance(value, (list, tuple)) and _devices(value):
        return rebuilt(value, [downloaded(item, scalars=scalars) for item in value])
    return value


def rebuilt(sequence: Any, items: list[Any]) -> Any:
    """A list, tuple or named tuple of the same type, with other items."""
    return getattr(sequence, "_make", type(sequence))(items)
