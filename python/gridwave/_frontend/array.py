"""DeviceArray, and the conversion of users' input and output arrays to Views."""

from __future__ import annotations

from typing import Any, NoReturn, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _core
from .._ops import elementwise
from .._runtime import dlpack
from .._runtime.cpu import HOST
from .._runtime.device import Device
from .._runtime.physical import PhysicalDevice, lock_devices
from .._runtime.view import DType, Shape, View, broadcasts_to, same_vector
from . import arguments


def _no_arithmetic(*operands: object, **options: object) -> NoReturn:
    raise TypeError("a DeviceArray does no arithmetic or comparison; call to_numpy() first")


def _cast_by_numpy(value: object, dtype: DType) -> NDArray[Any]:
    try:
        return np.asarray(value, dtype)
    except OverflowError as error:
        raise ValueError(f"the value does not fit: {error}") from None


class _NoArithmetic:
    """A base class, so that help() lists these after the members that work."""

    __slots__ = ()
    __array_ufunc__ = __bool__ = __neg__ = __pos__ = __abs__ = __invert__ = _no_arithmetic
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _no_arithmetic
    __add__ = __sub__ = __mul__ = __matmul__ = __truediv__ = __floordiv__ = _no_arithmetic
    __radd__ = __rsub__ = __rmul__ = __rmatmul__ = __rtruediv__ = __rfloordiv__ = _no_arithmetic
    __mod__ = __divmod__ = __pow__ = __rmod__ = __rdivmod__ = __rpow__ = _no_arithmetic
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = _no_arithmetic
    __rand__ = __ror__ = __rxor__ = __rlshift__ = __rrshift__ = _no_arithmetic


class DeviceArray(_NoArithmetic):
    """An array that stays on a GPU, or in pitched host memory on "cpu".

    `to_device`, `zeros` and `full` make one, and a function that is given one returns one. It
    holds bool, integers, float32, float64, complex64 or complex128.

    - ``d[key]`` is a view, by integers, slices, ``None`` and ``...``. So is ``d.T``.
    - ``d[key] = value`` broadcasts and casts as NumPy does, but refuses complex into real.
    - ``np.asarray(d)`` is ``d.to_numpy()``, and ``len(d)`` is ``d.shape[0]``.
    - CuPy, PyTorch and JAX take it without a copy, by their ``from_dlpack``. On a GPU it has a
      ``__cuda_array_interface__`` too.
    - It does no arithmetic: operators, ``==`` too, raise TypeError. It cannot be pickled.

    Notes
    -----
    The last axis is a row, and rows start `pitch` bytes apart. From `to_device`, `zeros` and
    `full`, that is the row's size rounded up to a multiple of 128, or exactly its size if that is
    under 512. Other functions' results are C-contiguous.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> image = gw.to_device(np.ones((300, 500)))
    >>> image[100:200, ::2] = 0
    >>> spectrum = gw.fft.rfft2(image[:, 50:], (512, 512))  # still on the device
    >>> spectrum
    DeviceArray(shape=(512, 257), dtype=complex128, device=...)
    >>> round(spectrum[0, 0].to_numpy().item().real)  # 300 * 450 - 100 * 225
    112500
    """

    __slots__ = ("_view",)
    _view: View

    def __init__(self) -> None:
        raise TypeError("make a DeviceArray with gridwave.to_device, zeros or full")

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._view.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._view.ndim

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._view.size

    @property
    def dtype(self) -> DType:
        """The type of the elements, as a NumPy dtype."""
        return self._view.dtype

    @property
    def strides(self) -> Shape:
        """The bytes from one element to the next along each axis."""
        return self._view.strides

    @property
    def pitch(self) -> int:
        """The bytes from the start of one row to the next. For a vector, its size in bytes."""
        return self.strides[-2] if self.ndim > 1 else self._view.nbytes

    @property
    def ptr(self) -> int:
        """The address of the first element, on its device.

        Reading it tells gridwave that other code may queue work on the array, so on a GPU each
        later use first waits for the whole device.
        """
        dlpack.mark_shared(self._view)
        return self._view.ptr

    @property
    def device(self) -> str:
        """Where the array is: "cpu" or "cuda:N"."""
        return self._view.device.name

    @property
    def T(self) -> DeviceArray:  # noqa: N802
        """A view with the axes in reverse order. Unlike MATLAB's ``'``, it does not conjugate."""
        return wrap(self._view.transposed(range(self.ndim)[::-1]))

    def to_numpy(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Copy the values to a NumPy array.

        Parameters
        ----------
        out : ndarray, optional
            An array of the same shape to fill, in any layout. It keeps its dtype, which cannot be
            of a narrower kind: real for complex values, or integer for floats.

        Returns
        -------
        ndarray
            `out`, or else a new C-contiguous array of the same dtype.

        Examples
        --------
        >>> import gridwave as gw
        >>> d = gw.to_device([[1, 2, 3], [4, 5, 6]])
        >>> d[:, 1].to_numpy().tolist()  # only that column is transferred
        [2, 5]
        """
        view = dlpack.wait_if_shared(self._view)
        with lock_devices(view.device.physical):
            if out is None:
                return _core.as_ndarray(elementwise.copy_of(view, HOST))
            if not isinstance(out, np.ndarray):
                raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
            Output(out, "out", self.dtype, self.shape).assign(view)
            return out

    def copy(self) -> DeviceArray:
        """Copy the array on its own device.

        Returns
        -------
        DeviceArray
            A C-contiguous array, with no padding between its rows, as JAX requires.

        Examples
        --------
        >>> import gridwave as gw
        >>> d = gw.zeros((10, 100))
        >>> d.pitch, d.copy().pitch
        (896, 800)
        """
        view = dlpack.wait_if_shared(self._view)
        with lock_devices(view.device.physical):
            return wrap(elementwise.copy_of(view, view.device))

    def __dlpack_device__(self) -> tuple[int, int]:
        device = self._view.device.physical
        return dlpack.HOST_CODE if device is HOST else (dlpack.CUDA, device.handle[1])

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Exports by DLPack. No work is ever pending on the array, so `stream` is ignored."""
        place = self.__dlpack_device__()
        if dl_device is None or tuple(dl_device) == place:
            view = self.copy()._view if copy else self._view
        elif tuple(dl_device) == dlpack.HOST_CODE and copy is not False:
            view, place, copy = HOST.borrow(self.to_numpy()), dlpack.HOST_CODE, True
        else:
            raise BufferError(f"the array is on {self.device}; move it with gridwave.to_device")
        versioned = max_version is not None and max_version[0] >= 1
        return _core.to_dlpack(dlpack.export(view), place, versioned, bool(copy))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return dlpack.cuda_array_interface(self._view)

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
        target, source = dlpack.wait_if_shared(self[key]._view), as_view(value, "the value")
        if source.dtype.kind == "c":
            arguments.require_castable(self.dtype, source.dtype, "the DeviceArray")
        if device_of(value) is None and not np.can_cast(source.dtype, self.dtype):
            source = as_view(_cast_by_numpy(value, self.dtype), "the value")
        while source.ndim > target.ndim and source.shape[0] == 1:
            source = source.select(0)
        if not broadcasts_to(source.shape, target.shape):
            raise ValueError(f"cannot assign a value of shape {source.shape} to {target.shape}")
        with lock_devices(target.device.physical, source.device.physical):
            elementwise.assign(target, source)

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DeviceArray cannot be pickled; use to_numpy(), or copy() for a copy")


class SpeaksDlpack(Protocol):
    """A DeviceArray, or an array of NumPy, CuPy, PyTorch or JAX."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


Operand: TypeAlias = ArrayLike | SpeaksDlpack
Target: TypeAlias = SpeaksDlpack  # written in place
Result: TypeAlias = NDArray[Any] | DeviceArray


def wrap(view: View) -> DeviceArray:
    array = object.__new__(DeviceArray)
    array._view = view
    return array


def device_of(value: object) -> PhysicalDevice | None:
    """The device of a DeviceArray, or of another library's array on a GPU; otherwise None."""
    if value is None or type(value) is np.ndarray:
        return None
    return value._view.device.physical if isinstance(value, DeviceArray) else dlpack.gpu_of(value)


def as_view(value: object, name: str) -> View:
    """A View of a user's input, on the device where it is. `name` is for error messages."""
    if _core.holds_plain_doubles(value):  # the usual case: an ndarray that needs no conversion
        return HOST.borrow(value)
    if isinstance(value, DeviceArray):
        return dlpack.wait_if_shared(value._view)
    if gpu := dlpack.gpu_of(value):
        return dlpack.imported(value, gpu, name)
    return HOST.borrow(arguments.native_array(value, name))


class Output:
    """A user's array that a call writes into, checked before any work is done.

    `values` is the type that it must be able to hold. Kernels write to `view`, and `memory` is the
    user's array itself. Where kernels cannot write that (big-endian, unaligned or float16), `view`
    is an uninitialised temporary, `is_stand_in` is true, and NumPy does the final write.
    """

    def __init__(self, array: object, name: str, values: DType, shape: Shape | None = None) -> None:
        self.is_stand_in = False
        if isinstance(array, np.ndarray):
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
        if self.view.size and any(stride == 0 for _, stride in self.memory.merged_axes()):
            raise ValueError(f"{name} is broadcast, so several of its elements are one in memory")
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
