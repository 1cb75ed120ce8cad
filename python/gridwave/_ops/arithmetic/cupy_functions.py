"""NumPy's functions that CuPy lacks or defines otherwise, made from those that it has.

Each takes CuPy as `xp`, then NumPy's required arguments, then its optional ones by NumPy's names.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

_Function = TypeVar("_Function", bound=Callable[..., Any])
_CORRECTIONS: dict[str, Callable[..., Any]] = {}


def named(name: str, xp: Any) -> Callable[..., Any]:
    """The function for a name such as "sum", "linalg.inv" or "add.at"."""
    ufunc, _, method = name.partition(".")
    if name in _CORRECTIONS:
        return partial(_CORRECTIONS[name], xp, _own(xp, name))
    if f"ufunc.{method}" in _CORRECTIONS:
        return partial(_CORRECTIONS[f"ufunc.{method}"], xp, ufunc)
    return _own(xp, name)


def _own(xp: Any, name: str) -> Callable[..., Any]:
    def lacking(*args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("CuPy has no such function")

    try:
        found: Callable[..., Any] = operator.attrgetter(name)(xp)
    except AttributeError:
        return lacking
    return found


def _corrects(names: str) -> Callable[[_Function], _Function]:
    """Registers function(xp, CuPy's own function of that name, *arguments)."""

    def register(function: _Function) -> _Function:
        _CORRECTIONS.update(dict.fromkeys(names.split(), function))
        return function

    return register


def _axis(axis: int, ndim: int) -> int:
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return axis % ndim


# ---- Reductions ----

_REDUCTIONS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
_REDUCTIONS |= {"logical_and": "all", "logical_or": "any"}
_ASSOCIATIVE = {*_REDUCTIONS, "fmax", "fmin", "logical_xor", "logaddexp", "logaddexp2", "hypot"}
_ASSOCIATIVE |= {"bitwise_and", "bitwise_or", "bitwise_xor", "gcd"}


def _reduce(
    ufunc: str, xp: Any, own: Any, a: Any, initial: Any = None, where: Any = True, **options: Any
) -> Any:
    identity = getattr(np, ufunc).identity
    if where is not True:
        if identity is None and initial is None:
            raise ValueError(f"{ufunc} has no identity, so to use where= give initial= too")
        neutral = initial if identity is None else identity
        a = xp.where(xp.broadcast_to(xp.asarray(where), a.shape), a, xp.asarray(neutral, a.dtype))
    if initial is None:
        return own(a, **options)
    if a.size == 0 and identity is None:
        return xp.full(xp.sum(a, **options).shape, initial, a.dtype)
    found = own(a, **options)
    return getattr(xp, ufunc)(found, xp.asarray(initial).astype(found.dtype))


_CORRECTIONS |= {name: partial(_reduce, ufunc) for ufunc, name in _REDUCTIONS.items()}
_CORRECTIONS |= {"amax": _CORRECTIONS["max"], "amin": _CORRECTIONS["min"]}


@_corrects("std var nanstd nanvar")
def _spread(xp: Any, own: Any, a: Any, correction: float = 0, **options: Any) -> Any:
    return own(a, **{"ddof": correction, **options})


@_corrects("count_nonzero")
def _count_nonzero(xp: Any, own: Any, a: Any, **options: Any) -> Any:
    return (a != 0).sum(dtype=np.intp, **options)


@_corrects("allclose array_equal array_equiv")
def _as_bool(xp: Any, own: Any, a: Any, b: Any, **options: Any) -> bool:
    return bool(own(*(x if hasattr(x, "shape") else xp.asarray(x) for x in (a, b)), **options))


@_corrects("sort argsort")
def _sort(xp: Any, own: Any, a: Any, kind: Any = None, stable: Any = None, **options: Any) -> Any:
    return own(a, kind="stable", **options)  # the only kind that CuPy has


# ---- The methods of ufuncs, which take the ufunc's name in place of CuPy's function ----


@_corrects("ufunc.reduce")
def _ufunc_reduce(xp: Any, ufunc: str, a: Any, axis: Any = 0, **options: Any) -> Any:
    if ufunc in _REDUCTIONS:
        return named(_REDUCTIONS[ufunc], xp)(a, axis=axis if a.ndim else None, **options)
    if options or not a.size or not isinstance(axis, int | None):
        raise NotImplementedError("it takes only a full array and one axis")
    a, axis = (a.ravel(), 0) if axis is None else (a, axis)
    return xp.take(_accumulate(xp, ufunc, a, axis), a.shape[axis] - 1, axis)


@_corrects("ufunc.accumulate")
def _accumulate(xp: Any, ufunc: str, a: Any, axis: int = 0, dtype: Any = None) -> Any:
    if ufunc in ("add", "multiply"):
        return (xp.cumsum if ufunc == "add" else xp.cumprod)(a, axis, dtype)
    if ufunc not in _ASSOCIATIVE:
        raise NotImplementedError("each element would have to wait for the one before")
    dtype = getattr(np, ufunc).accumulate(np.ones(1, a.dtype), dtype=dtype).dtype
    result = a.astype(np.float32 if dtype == np.float16 else dtype)
    lines = xp.moveaxis(result, axis, 0)
    for doubling in range((len(lines) - 1).bit_length()):  # Hillis and Steele's scan
        reach = 1 << doubling
        lines[reach:] = getattr(xp, ufunc)(lines[:-reach], lines[reach:])
    return result


@_corrects("ufunc.at")
def _at(xp: Any, ufunc: str, a: Any, key: Any, b: Any) -> None:
    """CuPy's atomic operations take only real types of 32 and 64 bits."""
    if ufunc == "subtract":
        _at(xp, "add", a, key, -b.astype(np.result_type(a.dtype, b.dtype)))
    elif ufunc == "add" and a.dtype.kind == "c":
        _at(xp, ufunc, a.real, key, b.real)
        _at(xp, ufunc, a.imag, key, b.imag)
    elif a.dtype.itemsize < 4:
        wide = a.astype(np.int32)
        _at(xp, ufunc, wide, key, b.astype(a.dtype))
        a[...] = wide
    else:
        getattr(xp, ufunc).at(a, key, b)


@_corrects("add.reduceat")
def _add_reduceat(xp: Any, own: Any, a: Any, indices: Any, axis: int = 0, **options: Any) -> Any:
    _require_in_range(indices, 0, a.shape[_axis(axis, a.ndim)])
    return own(a, indices, axis, **options)


# ---- Indices, which CuPy wraps round where they are out of range ----


def _require_in_range(indices: Any, least: int, length: int) -> None:
    if indices.size and indices.dtype.kind not in "iub":
        raise IndexError(f"indices must be integers, not {indices.dtype}")
    for index in (int(indices.min()), int(indices.max())) if indices.size else ():
        if not least <= index < length:
            raise IndexError(f"index {index} is out of range for an axis of length {length}")


def _positions(xp: Any, indices: Any, a: Any, axis: int | None, beyond: int = 0) -> Any:
    """The indices along an axis of `a`, or among all its elements, once they are checked."""
    indices, length = xp.asarray(indices), a.size if axis is None else a.shape[_axis(axis, a.ndim)]
    _require_in_range(indices, -length, length + beyond)
    return indices.astype(np.intp, copy=False)


@_corrects("take")
def _take(xp: Any, own: Any, a: Any, indices: Any, axis: Any = None, mode: str = "raise") -> Any:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode != "raise" and a.size:
        length, indices = a.size if axis is None else a.shape[axis], xp.asarray(indices, np.intp)
        indices = indices % length if mode == "wrap" else indices.clip(0, length - 1)
    return own(a, _positions(xp, indices, a, axis), axis)


@_corrects("take_along_axis")
def _take_along_axis(xp: Any, own: Any, a: Any, indices: Any, axis: Any = -1) -> Any:
    return own(a, _positions(xp, indices, a, axis), axis)


@_corrects("put_along_axis")
def _put_along_axis(xp: Any, own: Any, a: Any, indices: Any, values: Any, axis: Any) -> None:
    own(a, _positions(xp, indices, a, axis), values, axis)


@_corrects("put")
def _put(xp: Any, own: Any, a: Any, indices: Any, values: Any, mode: str = "raise") -> None:
    indices = _positions(xp, indices, a, None) if mode == "raise" else xp.asarray(indices)
    own(a, indices, values.astype(a.dtype), mode)


@_corrects("compress")
def _compress(xp: Any, own: Any, condition: Any, a: Any, axis: Any = None) -> Any:
    if condition.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    return xp.take(a, _positions(xp, xp.flatnonzero(condition), a, axis), axis)


@_corrects("extract")
def _extract(xp: Any, own: Any, condition: Any, a: Any) -> Any:
    return _compress(xp, None, condition.ravel(), a)


@_corrects("delete")
def _delete(xp: Any, own: Any, a: Any, which: Any, axis: Any = None) -> Any:
    kept = xp.ones(a.size if axis is None else a.shape[_axis(axis, a.ndim)], bool)
    is_checked = isinstance(which, slice) or getattr(which, "dtype", None) == np.bool_
    kept[which if is_checked else _positions(xp, which, a, axis)] = False
    return xp.take(a, xp.flatnonzero(kept), axis)


@_corrects("insert")
def _insert(xp: Any, own: Any, a: Any, before: Any, values: Any, axis: Any = None) -> Any:
    a, axis = (a.ravel(), 0) if axis is None else (a, _axis(axis, a.ndim))
    length, values = a.shape[axis], values.reshape((1,) * (a.ndim - values.ndim) + values.shape)
    before = xp.arange(length)[before] if isinstance(before, slice) else before
    places = _positions(xp, before, a, axis, beyond=1)
    if places.size == 1:  # it takes any number of new items
        values = values if places.ndim else xp.moveaxis(values, 0, axis)
        places = xp.repeat(places.ravel(), values.shape[axis])
    new = xp.broadcast_to(values, (*a.shape[:axis], len(places), *a.shape[axis + 1 :]))
    places = xp.concatenate([xp.where(places < 0, places + length, places), xp.arange(length)])
    joined = xp.concatenate([new.astype(a.dtype), a], axis)
    return xp.take(joined, xp.argsort(places, kind="stable"), axis)


# ---- Shapes ----


@_corrects("unstack")
def _unstack(xp: Any, own: Any, a: Any, axis: int = 0) -> tuple[Any, ...]:
    moved = xp.moveaxis(a, axis, 0)
    return tuple(moved[place, ...] for place in range(len(moved)))


@_corrects("block")
def _block(xp: Any, own: Any, blocks: Any) -> Any:
    def depth(item: Any) -> int:
        return 1 + depth(item[0]) if isinstance(item, list) else 0

    def most_axes(item: Any) -> int:
        return max(map(most_axes, item)) if isinstance(item, list) else int(item.ndim)

    def join(item: Any, levels: int) -> Any:
        if isinstance(item, list) != (levels > 0):
            raise ValueError("the lists of blocks must all be nested equally deep")
        if not levels:
            return item.reshape((1,) * (ndim - item.ndim) + item.shape)
        return xp.concatenate([join(part, levels - 1) for part in item], -levels)

    ndim = max(depth(blocks), most_axes(blocks))
    return join(blocks, depth(blocks)).copy()


@_corrects("histogram2d histogramdd")
def _histogram(xp: Any, own: Any, *samples: Any, bins: Any = 10, **options: Any) -> Any:
    if isinstance(bins, list | tuple):
        bins = [xp.asarray(edges) if np.ndim(edges) else edges for edges in bins]
        is_edges = len(samples) == 2 != len(bins)  # the same ones for both axes
        bins = [xp.asarray(bins)] * 2 if is_edges else bins
    return own(*samples, bins=bins, **options)


# ---- Linear algebra ----


@_corrects("vecdot linalg.vecdot")
def _vecdot(xp: Any, own: Any, a: Any, b: Any, axis: int = -1) -> Any:
    a, b = xp.moveaxis(a, axis, -1), xp.moveaxis(b, axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"the vectors have lengths {a.shape[-1]} and {b.shape[-1]}")
    products = a.conj().astype(a.dtype, copy=False) * b
    return products.sum(-1, products.dtype)


@_corrects("matvec")
def _matvec(xp: Any, own: Any, matrix: Any, vector: Any) -> Any:
    return xp.matmul(matrix, vector[..., None])[..., 0]


@_corrects("vecmat")
def _vecmat(xp: Any, own: Any, vector: Any, matrix: Any) -> Any:
    row = vector.conj().astype(vector.dtype, copy=False)[..., None, :]
    return xp.matmul(row, matrix)[..., 0, :]


@_corrects("linalg.multi_dot")
def _multi_dot(xp: Any, own: Any, arrays: Any) -> Any:
    return functools.reduce(xp.dot, arrays)


@_corrects("linalg.vector_norm")
def _vector_norm(
    xp: Any, own: Any, a: Any, axis: Any = None, keepdims: bool = False, ord: Any = 2
) -> Any:
    axes = [_axis(n, a.ndim) for n in (range(a.ndim) if axis is None else np.ravel(axis).tolist())]
    moved = xp.moveaxis(a, axes, list(range(len(axes))))
    rows = moved.reshape(math.prod(moved.shape[: len(axes)]), *moved.shape[len(axes) :])
    norms = xp.linalg.norm(rows, ord, 0)
    return xp.expand_dims(norms, tuple(axes)) if keepdims else norms


@_corrects("linalg.cholesky")
def _cholesky(xp: Any, own: Any, a: Any, upper: bool = False) -> Any:
    return own(a.swapaxes(-1, -2)).swapaxes(-1, -2) if upper else own(a)


@_corrects("linalg.eig linalg.eigvals")
def _eig(xp: Any, own: Any, a: Any) -> Any:
    """Some versions of NumPy give real results where they can."""
    found, example = own(a), getattr(np.linalg, own.__name__)(np.ones((1, 1), a.dtype))
    parts = list(found) if isinstance(found, tuple) else [found]
    if np.isrealobj(example[0]) and not parts[0].imag.any():
        parts = [part.real for part in parts]
    return type(example)(*parts) if isinstance(found, tuple) else parts[0]


@_corrects("linalg.eigh linalg.qr linalg.slogdet linalg.svd")
def _with_field_names(xp: Any, own: Any, a: Any, hermitian: bool = False, **options: Any) -> Any:
    found = own(a, **options)
    if not isinstance(found, tuple) or options.get("mode") == "raw":
        return found
    return type(getattr(np.linalg, own.__name__)(np.ones((1, 1))))(*found)


@_corrects("linalg.pinv")
def _pinv(xp: Any, own: Any, a: Any, hermitian: bool = False, **tolerance: Any) -> Any:
    return own(a, *tolerance.values())  # rcond or rtol, which mean the same


_CORRECTIONS |= {
    "linalg.diagonal": lambda xp, _, a, offset=0: xp.diagonal(a, offset, -2, -1),
    "linalg.trace": lambda xp, _, a, offset=0, dtype=None: xp.trace(a, offset, -2, -1, dtype),
    "linalg.outer": lambda xp, _, a, b: xp.outer(a, b),
    "linalg.tensordot": lambda xp, _, a, b, axes=2: xp.tensordot(a, b, axes),
    "linalg.svdvals": lambda xp, _, a: xp.linalg.svd(a, compute_uv=False),
    "linalg.matrix_norm": lambda xp, _, a, keepdims=False, ord="fro": xp.linalg.norm(
        a, ord, (-2, -1), keepdims
    ),
}
