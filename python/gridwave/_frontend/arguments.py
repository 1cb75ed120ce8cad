"""Checks of users' arguments. Every error names the argument and what was expected."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._ops import elementwise
from .._runtime import dlpack
from .._runtime.precision import PRECISIONS, Precision
from .._runtime.view import COMPLEX128, FLOAT64, DType, Shape, View, is_vector, same_vector
from . import masks_and_units, modes

_WIDEST = {"f": FLOAT64, "c": COMPLEX128}
_HALF_AND_LONG_DOUBLE = "egG"  # NumPy's type codes


def storable_dtype(dtype: DType, name: str) -> DType:
    """The native form of a type that a DeviceArray can hold."""
    if dtype.kind not in "biufc" or dtype.char in _HALF_AND_LONG_DOUBLE:
        raise TypeError(
            f"{name} must be bool, an integer type, float32, float64, complex64 or complex128, "
            f"not {dtype}"
        )
    return dtype.newbyteorder("=")


def numeric_array(value: object, name: str) -> NDArray[Any]:
    """The value as a NumPy array of numbers, downloaded if it is on a GPU."""
    array = value if type(value) is np.ndarray else _converted(value, name)
    if array.dtype.kind not in "biufc":
        found = array.dtype if isinstance(value, np.ndarray) else type(value).__name__
        raise TypeError(f"{name} must be numeric, not {found}")
    return array


def _converted(value: object, name: str) -> NDArray[Any]:
    if type(value) is int or type(value) is float:
        return np.asarray(value)
    masks_and_units.check_before_conversion(value, name)
    try:
        array = masks_and_units.with_its_mask(value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    except _core.DeviceError:
        raise
    except modes.TransferError:
        raise modes.TransferError(
            f"{name} is read on the host, so inside forbid_transfers() it must be given from "
            "there; keep it in a NumPy array, or call its to_numpy()"
        ) from None
    except (TypeError, RuntimeError) as error:
        gpu = dlpack.gpu_of(value)  # CuPy and PyTorch leave the GPU only when told to
        if gpu is None:
            raise TypeError(f"{name} must be an array of numbers: {error}") from None
        with gpu:
            view = dlpack.imported(value, gpu, name)
            modes.check_download(name, view.shape)
            return elementwise.as_numpy(view)
    masks_and_units.refuse_mask(array, name)
    return np.asarray(array)


def readable_dtype(array: NDArray[Any], name: str) -> DType | None:
    """The type to convert it to for the kernels, or None if they can read it in place."""
    if array.ndim > _core.MAX_DIMS:
        raise ValueError(f"{name} can have at most {_core.MAX_DIMS} axes, not {array.ndim}")
    if array.dtype.char in _HALF_AND_LONG_DOUBLE:
        return _WIDEST[array.dtype.kind]
    if not array.dtype.isnative or not array.flags.aligned:
        return array.dtype.newbyteorder("=")
    return None


def native_array(value: object, name: str) -> NDArray[Any]:
    """An array that the kernels can read: in place, unless its type or alignment is unusual."""
    array = numeric_array(value, name)
    dtype = readable_dtype(array, name)
    return array if dtype is None else array.astype(dtype)


def require_real(dtype: DType, name: str) -> None:
    if dtype.kind == "c":
        raise TypeError(f"{name} must be real, not {dtype}")


def require_castable(target: DType, values: DType, name: str) -> None:
    """Refuses to put complex numbers into a real array, or fractions into an integer one."""
    rank = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
    if rank[values.kind] > rank[target.kind]:
        raise TypeError(f"{name} is {target}, which cannot hold {values} values")


def finite_array(value: object, name: str) -> NDArray[np.float64]:
    array = numeric_array(value, name)
    require_real(array.dtype, name)
    array = array.astype(np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds {array[~np.isfinite(array)][0]}")
    return array


def vector(value: object, name: str) -> NDArray[np.float64]:
    """A new, finite, one-dimensional array."""
    if isinstance(value, (tuple, list)):  # its items may be 1 x 1 arrays from a MATLAB file
        value = [v.flat[0] if isinstance(v, np.ndarray) and v.size == 1 else v for v in value]
    array = finite_array(value, name)
    if not is_vector(array.shape):
        raise ValueError(f"{name} must be a vector, not an array of shape {array.shape}")
    return array.reshape(-1)


def grid_nodes(value: object, name: str) -> NDArray[np.float64]:
    """A grid's coordinates along one axis: two or more, strictly rising or strictly falling."""
    nodes = vector(value, name)
    if len(nodes) < 2:
        raise ValueError(f"{name} must have at least two values, not {len(nodes)}")
    if not math.isfinite(float(nodes[-1]) - float(nodes[0])):
        raise ValueError(f"{name} spans more than a float64 can hold")
    in_order = nodes[1:] < nodes[:-1] if nodes[-1] < nodes[0] else nodes[1:] > nodes[:-1]
    if not in_order.all():
        i = int(in_order.argmin())
        raise ValueError(
            f"{name} must be sorted, without repeated values, "
            f"but {name}[{i}] = {nodes[i]} and {name}[{i + 1}] = {nodes[i + 1]}"
        )
    return nodes


def require_last_axes(
    view: View, shape: Shape, name: str, whose: str, why_transposed: str = ""
) -> View:
    """The view, whose last axes must be `shape`. A MATLAB row or column stands for a vector."""
    matching = matching_shape(view.shape, shape, name, whose, why_transposed)
    return view if matching is view.shape else view.reshaped(matching)


def matching_shape(
    given: Shape, shape: Shape, name: str, whose: str, why_transposed: str = ""
) -> Shape:
    """`require_last_axes` for a shape. The error is "{name} has shape ..., but {whose} {shape}"."""
    if given[max(len(given) - len(shape), 0) :] == shape:
        return given
    if same_vector(given, shape):
        return shape
    hint = ""
    if given[: len(shape)] == shape:
        hint = "; a batch goes first, so move its axes there with np.moveaxis"
    elif sorted(given[-len(shape) :]) == sorted(shape):
        hint = f"; it looks transposed{why_transposed}"
    raise ValueError(f"{name} has shape {given}, but {whose} {shape}{hint}")


def number(value: object, name: str) -> float:
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    array = finite_array(value, name)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return float(array.item())


def whole_numbers(value: object, name: str) -> tuple[int, ...]:
    """One integer or several. Whole floats count, since MATLAB stores its numbers as doubles."""
    if type(value) is int:
        return (value,)
    if isinstance(value, (tuple, list)) and set(map(type, value)) <= {int}:
        return tuple(value)
    numbers = vector(value, name)
    if np.any(numbers != np.rint(numbers)):
        raise ValueError(f"{name} must be whole, not {value!r}")
    return tuple(map(int, numbers))


def whole_number(value: object, name: str) -> int:
    if type(value) is int:
        return value
    numbers = whole_numbers(value, name)
    if len(numbers) != 1:
        raise ValueError(f"{name} must be one whole number, not {value!r}")
    return numbers[0]


def array_shape(value: object) -> Shape:
    lengths = whole_numbers(value, "shape")
    if any(length < 0 for length in lengths):
        raise ValueError(f"shape cannot have a negative length: {lengths}")
    return lengths


def choice(value: object, name: str, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def precision(value: object) -> Precision:
    return PRECISIONS[choice(value, "precision", PRECISIONS)]


def memory_order(value: object) -> str:
    """ "F" or "C", for NumPy's `order`. Those that leave a choice, "K" and "A", give "C"."""
    return "F" if choice(value or "K", "order", ("C", "F", "K", "A")) == "F" else "C"
