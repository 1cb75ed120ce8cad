"""DeviceArray: users' handle on an array that stays on a device."""

from __future__ import annotations

from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments, _core
from ._runtime import primitives
from ._runtime.cpu import HOST
from ._runtime.device import hold
from ._runtime.view import DType, Shape, View, broadcasts_to, same_vector


def _no_arithmetic(*operands: object, **options: object) -> NoReturn:
    raise TypeError("a DeviceArray does no arithmetic or comparison; call to_numpy() first")


def _cast_by_numpy(value: object, dtype: DType) -> NDArray[Any]:
    try:
        return np.asarray(value, dtype)
    except OverflowError as error:
        raise ValueError(f"the value does not fit: {error}") from None


class DeviceArray:
    """An array on a GPU, or in pitched host memory on "cpu".

    Made by `to_device`, `zeros` and `full`, and returned by any function that is given one.
    Basic indexing and `.T` give views; `d[...] = value` writes through them.
    """

    __slots__ = ("_view",)
    _view: View

    def __init__(self) -> None:
        raise TypeError("make a DeviceArray with gridwave.to_device, zeros or full")

    @property
    def shape(self) -> Shape:
        return self._view.shape

    @property
    def ndim(self) -> int:
        return self._view.ndim

    @property
    def size(self) -> int:
        return self._view.size

    @property
    def dtype(self) -> DType:
        return self._view.dtype

    @property
    def strides(self) -> Shape:
        """Bytes between neighbours along each axis."""
        return self._view.strides

    @property
    def pitch(self) -> int:
        """Bytes from the start of one row to the start of the next."""
        return self.strides[-2] if self.ndim > 1 else self._view.nbytes

    @property
    def ptr(self) -> int:
        """The address of the first element, on its device."""
        return self._view.ptr

    @property
    def device(self) -> str:
        return self._view.device.name

    @property
    def T(self) -> DeviceArray:  # noqa: N802
        return wrap(self._view.transposed(range(self.ndim)[::-1]))

    def to_numpy(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """A C-contiguous copy on the host, or `out` filled with the values."""
        with hold(self._view.device):
            if out is None:
                return _core.as_ndarray(primitives.copy_of(self._view, HOST))
            if not isinstance(out, np.ndarray):
                raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
            Output(out, "out", self.dtype, self.shape).assign(self._view)
            return out

    def copy(self) -> DeviceArray:
        """A C-contiguous copy on the same device."""
        with hold(self._view.device):
            return wrap(primitives.copy_of(self._view, self._view.device))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceArray becomes a NumPy array only by a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a DeviceArray without axes has no length")
        return self.shape[0]

    def __getitem__(self, key: object) -> DeviceArray:
        return wrap(self._view.select(*key) if isinstance(key, tuple) else self._view.select(key))

    def __setitem__(self, key: object, value: Operand) -> None:
        target, source = self[key]._view, as_view(value, "the value")
        if source.dtype.kind == "c":
            _arguments.require_room(self.dtype, source.dtype, "the DeviceArray")
        if not isinstance(value, DeviceArray) and not np.can_cast(source.dtype, self.dtype):
            source = as_view(_cast_by_numpy(value, self.dtype), "the value")
        while source.ndim > target.ndim and source.shape[0] == 1:
            source = source.select(0)
        if not broadcasts_to(source.shape, target.shape):
            raise ValueError(f"cannot assign a value of shape {source.shape} to {target.shape}")
        with hold(target.device, source.device):
            primitives.assign(target, source)

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DeviceArray cannot be pickled; use to_numpy(), or copy() for a copy")

    __array_ufunc__ = __bool__ = __neg__ = __pos__ = __abs__ = __invert__ = _no_arithmetic
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _no_arithmetic
    __add__ = __sub__ = __mul__ = __matmul__ = __truediv__ = __floordiv__ = _no_arithmetic
    __radd__ = __rsub__ = __rmul__ = __rmatmul__ = __rtruediv__ = __rfloordiv__ = _no_arithmetic
    __mod__ = __divmod__ = __pow__ = __rmod__ = __rdivmod__ = __rpow__ = _no_arithmetic
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = _no_arithmetic
    __rand__ = __ror__ = __rxor__ = __rlshift__ = __rrshift__ = _no_arithmetic


Operand: TypeAlias = ArrayLike | DeviceArray
Result: TypeAlias = NDArray[Any] | DeviceArray


def wrap(view: View) -> DeviceArray:
    array = object.__new__(DeviceArray)
    array._view = view
    return array


def as_view(value: object, name: str) -> View:
    """An input, where it lies."""
    if isinstance(value, DeviceArray):
        return value._view
    return HOST.borrow(_arguments.native_array(value, name))


class Output:
    """A user's array that a call writes into, checked before any work is done."""

    def __init__(self, array: object, name: str, values: DType, shape: Shape | None = None) -> None:
        if not isinstance(array, np.ndarray | DeviceArray):
            kind = type(array).__name__
            raise TypeError(f"{name} must be a NumPy array or a DeviceArray, not {kind}")
        if isinstance(array, np.ndarray) and not array.flags.writeable:
            raise ValueError(f"{name} is read-only")
        if array.dtype.char in "gG":
            raise TypeError(f"{name} cannot be long double, since its last digits would be lost")
        self.array: Result = array
        self.view = as_view(array, name)
        _arguments.require_room(self.view.dtype, values, name)
        if shape is not None and self.view.shape != shape:
            if not same_vector(self.view.shape, shape):
                raise ValueError(f"{name} must have shape {shape}, not {self.view.shape}")
            self.view = self.view.reshaped(shape)

    def assign(self, source: View) -> None:
        primitives.assign(self.view, source)
        self.finish()

    def add(self, source: View) -> None:
        source = primitives.bring(source, self.view.device)
        primitives.multiply_add(self.view, source, 1.0, self.view)
        self.finish()

    def finish(self) -> None:
        """An array that kernels cannot read, such as a big-endian one, was worked on as a copy."""
        if isinstance(self.array, np.ndarray) and self.view.ptr != _core.address_of(self.array):
            self.array[...] = _core.as_ndarray(self.view).reshape(self.array.shape)
