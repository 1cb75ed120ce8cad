"""From users' input and output arrays to Views, and from Views to DeviceArrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._ops import elementwise
from .._runtime import dlpack
from .._runtime.cpu import HOST
from .._runtime.device import Device
from .._runtime.physical import PhysicalDevice, lock_devices
from .._runtime.view import DType, Shape, View, same_vector
from . import arguments, modes

if TYPE_CHECKING:
    from .device_array import DeviceArray


class Resident:
    """The part of DeviceArray that the code below its methods needs: an array on a device."""

    __slots__ = ("_twin", "_view")
    _view: View
    _twin: Any  # the same memory as an array of NumPy's or CuPy's, once arithmetic has needed it
    _public_class: ClassVar[type[DeviceArray]]  # which sets this, once it is defined


class SpeaksDlpack(Protocol):
    """A DeviceArray, or an array of NumPy, CuPy, PyTorch or JAX."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


Operand: TypeAlias = ArrayLike | SpeaksDlpack
Target: TypeAlias = SpeaksDlpack  # written in place
Result: TypeAlias = NDArray[Any] | Resident


def wrap(view: View, twin: object = None) -> DeviceArray:
    array = object.__new__(Resident._public_class)
    array._view, array._twin = view, twin
    return array


def device_of(value: object) -> PhysicalDevice | None:
    """The device of a DeviceArray, or of another library's array on a GPU; otherwise None."""
    if value is None or type(value) is np.ndarray:
        return None
    return value._view.device.physical if isinstance(value, Resident) else dlpack.gpu_of(value)


def device_of_items(value: object) -> PhysicalDevice | None:
    """For a list or tuple that starts with a DeviceArray, as from gradient, that one's device."""
    if not isinstance(value, (list, tuple)) or not value:
        return None
    first = value[0]
    return first._view.device.physical if isinstance(first, Resident) else device_of_items(first)


def stacked(items: Sequence[object], device: PhysicalDevice, name: str) -> View:
    """A new array on the device, with the items along its first axis."""
    views = [as_view(item, name) for item in items]
    if len(shapes := {view.shape for view in views}) > 1:
        raise ValueError(
            f"{name} must be rectangular, so its items need one shape, not {sorted(shapes)}"
        )
    gpus = {view.device.physical for view in views} - {HOST, device}
    is_private = not gpus and not any(map(is_shared, items))
    with device.queueing if is_private else lock_devices(device, *gpus):
        dtype = np.result_type(*{view.dtype for view in views})
        result = device.empty((len(views), *views[0].shape), dtype)
        for place, view in enumerate(views):
            elementwise.copy(result.select(place), view)
    return result


def is_shared(value: object) -> bool:
    """Whether another library may queue work on the array."""
    if isinstance(value, Resident):
        return dlpack.is_exported(value._view)
    return device_of(value) is not None


def as_view(value: object, name: str) -> View:
    """A View of a user's input, on the device where it is. `name` is for error messages."""
    if _core.holds_plain_floats(value):  # the usual case: an ndarray that needs no conversion
        array = value
    elif isinstance(value, Resident):
        return dlpack.wait_if_shared(value._view)
    elif gpu := dlpack.gpu_of(value):
        return dlpack.imported(value, gpu, name)
    elif home := device_of_items(value):
        return stacked(cast(Sequence[object], value), home, name)
    else:
        array = arguments.native_array(value, name)
    if modes.FORBIDDEN.get():  # which spares small calls the time of the check
        modes.check_host_array(name, array.shape)
    return HOST.borrow(array)


def require_own_elements(view: View, name: str) -> None:
    """For an array that is to be written."""
    if 0 in view.strides and view.size and any(stride == 0 for _, stride in view.merged_axes()):
        raise ValueError(f"{name} is broadcast, so several of its elements are one in memory")


class Output:
    """A user's array that a call writes into, checked before any work is done.

    `values` is the type that it must be able to hold. Kernels write to `view`, and `memory` is the
    user's array itself. Where kernels cannot write that (big-endian, unaligned or float16), `view`
    is an uninitialised temporary, `is_stand_in` is true, and NumPy does the final write.
    """

    def __init__(self, array: object, name: str, values: DType, shape: Shape | None = None) -> None:
        self.is_stand_in = False
        if isinstance(array, np.ndarray):
            modes.check_host_array(name, array.shape)
            if not array.flags.writeable:
                raise ValueError(f"{name} is read-only")
            if array.dtype.char in "gG":
                raise TypeError(f"{name} cannot be long double: its last digits would be lost")
            self._array = arguments.numeric_array(array, name)
            self.memory = self.view = HOST.borrow(self._array)
            if (dtype := arguments.readable_dtype(self._array, name)) is not None:
                self.view, self.is_stand_in = HOST.borrow(np.empty(array.shape, dtype)), True
        elif device_of(array) is None:
            raise TypeError(
                f"{name} must be a NumPy array, a DeviceArray or an array on a GPU, "
                f"not {type(array).__name__}"
            )
        else:
            self.memory = self.view = as_view(array, name)
        if isinstance(self.view.owner, dlpack.Imported) and not self.view.owner.writable:
            raise ValueError(
                f"{name} is read-only, as JAX's arrays and PyTorch's conjugated views are"
            )
        require_own_elements(self.memory, name)
        arguments.require_castable(self.view.dtype, values, name)
        if shape is not None and self.view.shape != shape:
            if not same_vector(self.view.shape, shape):
                raise ValueError(f"{name} must have shape {shape}, not {self.view.shape}")
            self.view = self.view.reshaped(shape)

    def can_be_result(self, device: Device, dtype: DType, *inputs: View) -> bool:
        """Whether kernels on `device` can compute straight into `view` as they read `inputs`."""
        view = self.view
        suits = view.device is device and view.dtype == dtype and view.is_contiguous
        return suits and not any(map(view.may_overlap, inputs))

    def assign(self, source: View) -> None:
        elementwise.assign(self.view, source)
        self.finish()

    def add(self, source: View) -> None:
        source = elementwise.on_device(source, self.view.device)
        if self.is_stand_in:
            self.add_by_numpy(source.reshaped((source.size,)), slice(None))
        else:
            elementwise.multiply_add(self.view, source, 1.0, self.view)

    def add_by_numpy(self, sums: View, positions: slice | NDArray[np.int64]) -> None:
        """Adds to a host array at flat positions, which count in C order and must all differ."""
        addends = _core.as_ndarray(sums)
        with np.errstate(all="ignore"):
            self._array.flat[positions] = self._array.flat[positions].astype(sums.dtype) + addends

    def finish(self) -> None:
        """Copies `view`, once it is filled, into the user's array if it was a temporary."""
        if self.is_stand_in:
            self._array[...] = _core.as_ndarray(self.view).reshape(self._array.shape)
