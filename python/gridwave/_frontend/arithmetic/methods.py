"""The methods that a DeviceArray has in common with an ndarray."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ..._runtime.view import Shape, stored_type
from .. import arguments
from ..array import Resident, wrap
from . import functions, indexing, lending, operands, outputs, tracing, ufuncs

_Method: TypeAlias = Callable[..., Any]

_DOCSTRING = """As ``numpy.ndarray.{name}``, on the array's device.

Parameters
----------
args, kwargs : optional
    The same as NumPy's.

Returns
-------
DeviceArray
    Where NumPy's gives an array or a NumPy scalar.

Examples
--------
>>> import gridwave as gw
>>> d = gw.to_device([[3, 1], [0, 2]])
>>> {example}
{output}
"""


def _like_numpys(name: str, example: str, output: str, work: _Method | None = None) -> _Method:
    """By default it is NumPy's function of that name. An example that starts with "(" is a call."""

    def method(self: Resident, *args: Any, **kwargs: Any) -> Any:
        return work(self, *args, **kwargs) if work else functions.call(name, (self, *args), kwargs)

    example = f"print(d.{name}{example}.tolist())" if example.startswith("(") else example
    method.__doc__ = inspect.cleandoc(_DOCSTRING).format(name=name, example=example, output=output)
    method.__name__, method.__qualname__ = name, f"DeviceArray.{name}"
    return method


def _astype(
    a: Any,
    dtype: DTypeLike,
    order: str = "K",
    casting: Any = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Any:
    if not np.can_cast(a.dtype, dtype, casting):
        raise TypeError(f"cannot cast {a.dtype} to {np.dtype(dtype)} by the rule {casting!r}")
    if not copy and stored_type(np.dtype(dtype)) == a.dtype and order in ("K", "A"):
        return a
    return operands.copied(a, a._view.device.physical, dtype, arguments.memory_order(order))


@functools.lru_cache(maxsize=256)
def _new_shape(size: int, shape: Shape) -> Shape:
    """With NumPy's reading of -1, and its errors."""
    return np.broadcast_to(False, size).reshape(shape).shape


def _reshape(a: Any, *shape: Any, **options: Any) -> Any:
    view, shape = a._view, shape[0] if len(shape) == 1 and type(shape[0]) is not int else shape
    if (
        options
        or type(shape) is not tuple
        or set(map(type, shape)) != {int}
        or not view.is_contiguous
    ):
        return functions.call("reshape", (a, shape), options)
    return wrap(
        view.reshaped(_new_shape(view.size, shape))
    )  # the usual case, in a tenth of the time


def _ravel(a: Any, order: str = "C") -> Any:
    is_ready = order == "C" and a._view.is_contiguous
    return _reshape(a, -1) if is_ready else functions.call("ravel", (a, order), {})


def _transpose(a: Any, *axes: Any) -> Any:
    return functions.call("transpose", (a, axes[0] if len(axes) == 1 else axes or None), {})


def _flatten(a: Any, order: str = "C") -> Any:
    flat = a.ravel(order)
    return flat.copy() if flat._view.owner is a._view.owner else flat


def _view(a: Any, dtype: DTypeLike | None = None) -> Any:
    if dtype is None or dtype is type(a):
        return wrap(a._view)
    if (wanted := np.dtype(dtype)) != stored_type(wanted):
        raise TypeError(f"a device cannot hold {wanted} values; call to_numpy() first")
    found = lending.lend(a._view.device.physical, _reinterpreted, (a, wanted))
    if any(offset % wanted.itemsize for offset in (found._view.ptr, *found.strides)):
        raise ValueError(f"the elements would not be aligned as {wanted}; take a view of a copy()")
    return found


def _reinterpreted(twin: Any, dtype: Any) -> Any:
    return twin.view(dtype)


def _conj(a: Any) -> Any:
    return ufuncs.call(np.conjugate, (a,)) if a.dtype.kind == "c" else a


def clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **options: Any) -> Any:
    dtype, casting = options.pop("dtype", None), options.pop("casting", "same_kind")
    clipped = tracing.call_elementwise("clip", (a, a_min, a_max), options)
    return outputs.into(out, clipped if dtype is None else clipped.astype(dtype, casting=casting))


def _in_place(name: str) -> _Method:
    return lambda a, *args, **kwargs: indexing.assign(
        a, ..., functions.call(name, (a, *args), kwargs)
    )


def _compress(a: Any, condition: Any, *args: Any, **kwargs: Any) -> Any:
    return functions.call("compress", (condition, a, *args), kwargs)


class _Flat:
    """A DeviceArray's elements in C order, to index as one vector."""

    def __init__(self, array: Any) -> None:
        self._array = array

    def __len__(self) -> int:
        return int(self._array.size)

    def __iter__(self) -> Any:
        return iter(self._array.ravel())

    def __getitem__(self, key: object) -> Any:
        return self._array.ravel()[key].copy()

    def __setitem__(self, key: object, value: Any) -> None:
        flat = self._array.ravel()
        flat[key] = value
        self._array[...] = flat.reshape(self._array.shape)  # if that was a copy


class Methods(Resident):
    """A base class of DeviceArray."""

    __slots__ = ()

    @property
    def flat(self) -> _Flat:
        """The elements in C order, to read or write with one index."""
        return _Flat(self)

    @flat.setter
    def flat(self, value: Any) -> None:
        _Flat(self)[:] = value

    all = _like_numpys("all", "(axis=1)", "[True, False]")
    any = _like_numpys("any", "()", "True")
    argmax = _like_numpys("argmax", "(axis=1)", "[0, 1]")
    argmin = _like_numpys("argmin", "()", "2")
    argpartition = _like_numpys("argpartition", "(0)", "[[1, 0], [0, 1]]")
    argsort = _like_numpys("argsort", "()", "[[1, 0], [0, 1]]")
    astype = _like_numpys("astype", "(float)", "[[3.0, 1.0], [0.0, 2.0]]", _astype)
    choose = _like_numpys("choose", "([10, 11, 12, 13])", "[[13, 11], [10, 12]]")
    clip = _like_numpys("clip", "(1, 2)", "[[2, 1], [1, 2]]", clip)
    compress = _like_numpys("compress", "([False, True], axis=0)", "[[0, 2]]", _compress)
    conj = conjugate = _like_numpys("conj", "print((d + 1j).conj()[0, 0])", "(3-1j)", _conj)
    cumprod = _like_numpys("cumprod", "(axis=1)", "[[3, 3], [0, 0]]")
    cumsum = _like_numpys("cumsum", "()", "[3, 4, 4, 6]")
    diagonal = _like_numpys("diagonal", "()", "[3, 2]")
    dot = _like_numpys("dot", "(d)", "[[9, 5], [0, 4]]")
    fill = _like_numpys(
        "fill", "d.fill(7); d.tolist()", "[[7, 7], [7, 7]]", lambda a, x: indexing.assign(a, ..., x)
    )
    flatten = _like_numpys("flatten", '("F")', "[3, 0, 1, 2]", _flatten)
    max = _like_numpys("max", "(axis=0)", "[3, 2]")
    mean = _like_numpys("mean", "()", "1.5")
    min = _like_numpys("min", "()", "0")
    nonzero = _like_numpys("nonzero", "()[0]", "[0, 0, 1]")
    partition = _like_numpys(
        "partition", "d.partition(0); d.tolist()", "[[1, 3], [0, 2]]", _in_place("partition")
    )
    prod = _like_numpys("prod", "(axis=1)", "[3, 0]")
    put = _like_numpys("put", "d.put(2, 7); d.tolist()", "[[3, 1], [7, 2]]")
    ravel = _like_numpys("ravel", "()", "[3, 1, 0, 2]", _ravel)
    repeat = _like_numpys("repeat", "(2, axis=1)", "[[3, 3, 1, 1], [0, 0, 2, 2]]")
    reshape = _like_numpys("reshape", "(1, -1)", "[[3, 1, 0, 2]]", _reshape)
    round = _like_numpys("round", "print((d / 4).round().tolist())", "[[1.0, 0.0], [0.0, 0.0]]")
    searchsorted = _like_numpys("searchsorted", "print(d[1].searchsorted(1))", "1")
    sort = _like_numpys("sort", "d.sort(); d.tolist()", "[[1, 3], [0, 2]]", _in_place("sort"))
    squeeze = _like_numpys("squeeze", "d[:1].squeeze().tolist()", "[3, 1]")
    std = _like_numpys("std", "(axis=1)", "[1.0, 1.0]")
    sum = _like_numpys("sum", "(axis=0)", "[3, 3]")
    swapaxes = _like_numpys("swapaxes", "(0, 1)", "[[3, 0], [1, 2]]")
    take = _like_numpys("take", "([3, 0])", "[2, 3]")
    trace = _like_numpys("trace", "()", "5")
    transpose = _like_numpys("transpose", "()", "[[3, 0], [1, 2]]", _transpose)
    var = _like_numpys("var", "()", "1.25")
    view = _like_numpys("view", '("u8")', "[[3, 1], [0, 2]]", _view)
