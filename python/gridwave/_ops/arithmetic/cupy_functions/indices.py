"""Functions that take indices, which CuPy wraps round where they are out of range."""

from __future__ import annotations

from typing import Any

import numpy as np

from .table import checked_axis, corrects


def _require_in_range(indices: Any, least: int, length: int) -> None:
    if indices.size and indices.dtype.kind not in "iub":
        raise IndexError(f"indices must be integers, not {indices.dtype}")
    for index in (int(indices.min()), int(indices.max())) if indices.size else ():
        if not least <= index < length:
            raise IndexError(f"index {index} is out of range for an axis of length {length}")


def _positions(xp: Any, indices: Any, a: Any, axis: int | None, beyond: int = 0) -> Any:
    """The indices along an axis of `a`, or among all its elements, once they are checked."""
    indices, length = (
        xp.asarray(indices),
        a.size if axis is None else a.shape[checked_axis(axis, a.ndim)],
    )
    _require_in_range(indices, -length, length + beyond)
    return indices.astype(np.intp, copy=False)


@corrects("take")
def _take(xp: Any, own: Any, a: Any, indices: Any, axis: Any = None, mode: str = "raise") -> Any:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode != "raise" and a.size:
        length, indices = a.size if axis is None else a.shape[axis], xp.asarray(indices, np.intp)
        indices = indices % length if mode == "wrap" else indices.clip(0, length - 1)
    return own(a, _positions(xp, indices, a, axis), axis)


@corrects("take_along_axis")
def _take_along_axis(xp: Any, own: Any, a: Any, indices: Any, axis: Any = -1) -> Any:
    return own(a, _positions(xp, indices, a, axis), axis)


@corrects("put_along_axis")
def _put_along_axis(xp: Any, own: Any, a: Any, indices: Any, values: Any, axis: Any) -> None:
    own(a, _positions(xp, indices, a, axis), values, axis)


@corrects("put")
def _put(xp: Any, own: Any, a: Any, indices: Any, values: Any, mode: str = "raise") -> None:
    indices = _positions(xp, indices, a, None) if mode == "raise" else xp.asarray(indices)
    own(a, indices, values.astype(a.dtype), mode)


@corrects("compress")
def _compress(xp: Any, own: Any, condition: Any, a: Any, axis: Any = None) -> Any:
    if condition.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    return xp.take(a, _positions(xp, xp.flatnonzero(condition), a, axis), axis)


@corrects("extract")
def _extract(xp: Any, own: Any, condition: Any, a: Any) -> Any:
    return _compress(xp, None, condition.ravel(), a)


@corrects("delete")
def _delete(xp: Any, own: Any, a: Any, which: Any, axis: Any = None) -> Any:
    kept = xp.ones(a.size if axis is None else a.shape[checked_axis(axis, a.ndim)], bool)
    is_checked = isinstance(which, slice) or getattr(which, "dtype", None) == np.bool_
    kept[which if is_checked else _positions(xp, which, a, axis)] = False
    return xp.take(a, xp.flatnonzero(kept), axis)


@corrects("insert")
def _insert(xp: Any, own: Any, a: Any, before: Any, values: Any, axis: Any = None) -> Any:
    a, axis = (a.ravel(), 0) if axis is None else (a, checked_axis(axis, a.ndim))
    length, values = a.shape[axis], values.reshape((1,) * (a.ndim - values.ndim) + values.shape)
    before = xp.arange(length)[before] if isinstance(before, slice) else before
    before = xp.flatnonzero(before) if getattr(before, "dtype", None) == np.bool_ else before
    places = _positions(xp, before, a, axis, beyond=1)
    if places.size == 1:  # it takes any number of new items
        values = values if places.ndim else xp.moveaxis(values, 0, axis)
        places = xp.repeat(places.ravel(), values.shape[axis])
    new = xp.broadcast_to(values, (*a.shape[:axis], len(places), *a.shape[axis + 1 :]))
    places = xp.concatenate([xp.where(places < 0, places + length, places), xp.arange(length)])
    joined = xp.concatenate([new.astype(a.dtype), a], axis)
    return xp.take(joined, xp.argsort(places, kind="stable"), axis)


@corrects("add.reduceat")
def _add_reduceat(xp: Any, own: Any, a: Any, starts: Any, axis: int = 0, dtype: Any = None) -> Any:
    """CuPy's takes differences of one running sum, so a NaN spoils all that follow it."""
    lines = xp.moveaxis(a, axis, 0)
    _require_in_range(starts, 0, len(lines))
    starts = starts.astype(np.intp)
    lengths = xp.maximum(xp.diff(starts, append=len(lines)), 1)
    segments = xp.repeat(xp.arange(len(starts)), lengths)
    places = xp.arange(len(segments)) + (starts - xp.cumsum(lengths) + lengths)[segments]
    sums = xp.zeros((len(starts), *lines.shape[1:]), np.ones(1, a.dtype).sum(dtype=dtype).dtype)
    _at(xp, "add", sums, segments, lines[places])
    return xp.moveaxis(sums, 0, axis)


@corrects("fill_diagonal putmask")
def _fill(xp: Any, own: Any, *arrays: Any, **options: Any) -> None:
    if arrays[-1].size:  # CuPy would read beyond values that are empty
        own(*arrays, **options)


@corrects("ufunc.at")
def _at(xp: Any, ufunc: str, a: Any, key: Any, b: Any) -> None:
    """For the ufunc of that name. CuPy's atomics take only real types of 32 and 64 bits."""
    if ufunc == "subtract":
        _at(xp, "add", a, key, -b.astype(np.result_type(a.dtype, b.dtype)))
    elif ufunc == "add" and a.dtype.kind == "c":
        _at(xp, ufunc, a.real, key, b.real)
        _at(xp, ufunc, a.imag, key, b.imag)
    elif ufunc in ("maximum", "minimum") and a.dtype.kind == "f":  # CuPy's round to float32
        sign = 1 if ufunc == "maximum" else -1
        largest, others = (
            _in_order(xp.where(x == x, sign * x.astype(float), np.nan)) for x in (a, b)
        )
        xp.maximum.at(largest, key, others)
        a[...] = sign * _in_order(largest).view(float)
    elif a.dtype.itemsize < 4:
        wide = a.astype(np.int32)
        _at(xp, ufunc, wide, key, b.astype(a.dtype))
        a[...] = wide
    else:
        getattr(xp, ufunc).at(a, key, b)


def _in_order(values: Any) -> Any:
    """The bits of doubles as integers that are in the same order, with NaN last; and back."""
    bits = values.view(np.int64)
    return bits ^ ((bits >> 63) & (2**63 - 1))
