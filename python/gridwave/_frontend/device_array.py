"""DeviceArray: its attributes, its copies, and the protocols by which other libraries take it."""

from __future__ import annotations

from collections.abc import Iterator
from types import ModuleType
from typing import Any, ClassVar, NoReturn, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._ops import elementwise
from .._runtime import dlpack, registry
from .._runtime.cpu import HOST
from .._runtime.view import DType, Shape
from . import arguments, modes
from .arithmetic import functions, indexing, numpys_own, operands, ufuncs
from .arithmetic.methods import Methods
from .arithmetic.operators import Operators
from .arithmetic.tracing import Traced
from .arithmetic.values import Values
from .array import Operand, Output, Resident, wrap


class DeviceArray(Methods, Values, Operators):
    """An array that stays on a GPU, or in host memory on "cpu", and computes as NumPy's do.

    `to_device`, `zeros`, `full` and `gridwave.numpy` make one, and a function that is given one
    returns one. It holds bool, integers, float32, float64, complex64 or complex128.

    - Operators, ufuncs, indices and methods follow NumPy 2, and their results stay on the device.
      On a GPU they need CuPy, which the extra ``[cuda]`` brings, and they only queue their work.
    - A reduction or ``d[i]`` gives an array without axes, which prints and indexes as a number.
    - ``d[key] = value`` broadcasts and casts as NumPy does, but refuses complex into real.
    - A function of ``numpy`` itself that is no ufunc works on ``d.to_numpy()``, a copy on the host.
      Those of `gridwave.numpy` stay on the device.
    - CuPy, PyTorch and JAX take it without a copy, by their ``from_dlpack``. On a GPU it has a
      ``__cuda_array_interface__`` too. It cannot be pickled.

    Notes
    -----
    The last axis is a row, and rows start `pitch` bytes apart. From `to_device`, `zeros` and
    `full`, that is the row's size rounded up to a multiple of 128, or exactly its size if that is
    under 512. Other functions' results have no padding.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> image = gw.to_device(np.ones((300, 500)))
    >>> image[100:200, ::2] = 0
    >>> spectrum = gw.fft.rfft2(2 * image[:, 50:], (512, 512))  # still on the device
    >>> spectrum
    DeviceArray(shape=(512, 257), dtype=complex128, device=...)
    >>> print(f"{abs(spectrum).max():.0f}")  # 2 * (300 * 450 - 100 * 225)
    225000
    """

    __slots__ = ()
    _namespace: ClassVar[ModuleType]  # gridwave.numpy, which sets this

    def __init__(self) -> None:
        raise TypeError("make a DeviceArray with gridwave.to_device, zeros, full or gridwave.numpy")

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
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self._view.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements, without the padding between rows."""
        return self._view.nbytes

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

        Reading it waits for queued work, and tells gridwave that other code may queue more on the
        array. So on a GPU each later use first waits for the whole device.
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
        view = self._view
        return wrap(view.as_strided(view.shape[::-1], view.strides[::-1]))

    @property
    def mT(self) -> DeviceArray:  # noqa: N802
        """A view with the last two axes swapped."""
        if self.ndim < 2:
            raise ValueError(f"mT needs at least two axes, not {self.ndim}")
        return wrap(self._view.swapped(self.ndim - 2, self.ndim - 1))

    @property
    def real(self) -> DeviceArray:
        """A view of the real parts."""
        return wrap(self._view.real)

    @real.setter
    def real(self, value: Operand) -> None:
        self.real[...] = value

    @property
    def imag(self) -> DeviceArray:
        """A view of the imaginary parts, or for a real array zeros, which cannot be written."""
        if self.dtype.kind == "c":
            return wrap(self._view.imag)
        zero = operands.zeros(self._view.device.physical, (), self.dtype)._view
        return wrap(zero.as_strided(self.shape, [0] * self.ndim))

    @imag.setter
    def imag(self, value: Operand) -> None:
        if self.dtype.kind != "c":
            raise TypeError("a real array has no imaginary part to set")
        self.imag[...] = value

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
        with view.device.physical:
            if out is None:
                return _core.as_ndarray(elementwise.copy_of(view, HOST))
            if not isinstance(out, np.ndarray):
                raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
            modes.permitted(Output, out, "out", self.dtype, self.shape).assign(view)
            return out

    def copy(self, order: str = "C") -> DeviceArray:
        """Copy the array on its own device.

        Parameters
        ----------
        order : {"C", "F"}, default "C"
            "F" lays the copy out column by column, as MATLAB does.

        Returns
        -------
        DeviceArray
            A contiguous array, with no padding between its rows, as JAX requires.

        Examples
        --------
        >>> import gridwave as gw
        >>> d = gw.zeros((10, 100))
        >>> d.pitch, d.copy().pitch
        (896, 800)
        """
        device, order = self._view.device.physical, arguments.memory_order(order)
        return cast(DeviceArray, operands.copied(self, device, None, order))

    def to_device(self, device: str, *, stream: None = None) -> DeviceArray:
        """Return the array on a device, as the array API standard has it.

        Parameters
        ----------
        device : {"cpu", "cuda", "cuda:N"}
            Where it should be.
        stream : None
            gridwave orders the copy by itself.

        Returns
        -------
        DeviceArray
            The array itself if it is there already, else a contiguous copy.

        Examples
        --------
        >>> import gridwave as gw
        >>> gw.zeros(3).to_device("cpu").device
        'cpu'
        """
        place = registry.named(device)
        return self if place is self._view.device else modes.permitted(operands.copied, self, place)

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
        """Exports by DLPack. It waits for all queued work, so `stream` is ignored."""
        place = self.__dlpack_device__()
        if dl_device is None or tuple(dl_device) == place:
            view = self.copy()._view if copy else self._view
        elif tuple(dl_device) == dlpack.HOST_CODE and copy is not False:
            view, place, copy = HOST.borrow(np.asarray(self)), dlpack.HOST_CODE, True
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
        modes.check_download("a DeviceArray", self.shape)
        return np.asarray(self.to_numpy(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        return ufuncs.call_method(ufunc, method, args, options)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return NotImplemented if Traced in types else numpys_own.call(function, args, kwargs)

    def __array_namespace__(self, *, api_version: Any = None) -> Any:
        np.empty(0).__array_namespace__(api_version=api_version)  # NumPy refuses an unknown one
        return self._namespace

    _operate, _update = staticmethod(ufuncs.call), staticmethod(ufuncs.update)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a DeviceArray without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: object) -> bool:
        return bool(functions.call("any", (self == value,), {}))

    def __getitem__(self, key: object) -> Any:
        return indexing.get(self, key)

    def __setitem__(self, key: object, value: Operand) -> None:
        indexing.assign(self, key, value)

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Any:
        return self.copy()

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook shows the values too."""
        printer.text(f"{self!r}\n{self!s}")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DeviceArray cannot be pickled; use to_numpy(), or copy() for a copy")


Resident._public_class = DeviceArray
