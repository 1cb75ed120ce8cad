"""Sorting, joining, choosing and interpolating."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .table import corrects


@corrects("sort argsort")
def _sort(xp: Any, own: Any, a: Any, kind: Any = None, stable: Any = None, **options: Any) -> Any:
    return own(a, kind="stable", **options)  # the only kind that CuPy has


@corrects("lexsort")
def _lexsort(xp: Any, own: Any, keys: Any) -> Any:
    """A stable sort by each key in turn. CuPy's needs all the keys in one type."""
    order = xp.argsort(keys[0], kind="stable")
    for key in keys[1:]:
        ranks = xp.argsort(xp.take_along_axis(key, order, -1), kind="stable")
        order = xp.take_along_axis(order, ranks, -1)
    return order


@corrects("unique")
def _unique(
    xp: Any, own: Any, a: Any, axis: Any = None, sorted: bool = True, **options: Any
) -> Any:
    """Along an axis, CuPy's sorts in Python."""
    if axis is None:
        return own(a, **options)
    rows = xp.moveaxis(a, axis, 0).reshape(
        a.shape[axis], math.prod(a.shape) // max(a.shape[axis], 1)
    )
    order = _lexsort(xp, None, rows.T[::-1])
    is_first = xp.ones(len(rows), bool)
    is_first[1:] = (rows[order[1:]] != rows[order[:-1]]).any(1)
    inverse, starts = xp.empty_like(order), xp.flatnonzero(is_first)
    inverse[order] = xp.cumsum(is_first) - 1
    counts = xp.diff(starts, append=len(rows))
    extras = {"return_index": order[starts], "return_inverse": inverse, "return_counts": counts}
    found = xp.take(a, order[starts], axis), *(v for k, v in extras.items() if options.get(k))
    return found if found[1:] else found[0]


@corrects("unstack")
def _unstack(xp: Any, own: Any, a: Any, axis: int = 0) -> tuple[Any, ...]:
    moved = xp.moveaxis(a, axis, 0)
    return tuple(moved[place, ...] for place in range(len(moved)))


@corrects("block")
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


@corrects("atleast_1d atleast_2d atleast_3d broadcast_arrays gradient")
def _as_tuple(xp: Any, own: Any, *args: Any, **options: Any) -> Any:
    found = own(*args, **options)
    return tuple(found) if isinstance(found, list) else found


def _in_one_type(xp: Any, values: Any) -> list[Any]:
    """Arrays and numbers as arrays. Python's numbers take the type of the others."""
    dtype = np.result_type(*(getattr(value, "dtype", value) for value in values))
    return [xp.asarray(value, dtype) for value in values]


@corrects("choose")
def _choose(xp: Any, own: Any, a: Any, choices: Any, **options: Any) -> Any:
    if isinstance(choices, list | tuple):
        choices = xp.stack(xp.broadcast_arrays(*_in_one_type(xp, choices)))
    return own(a, choices, **options)


@corrects("select")
def _select(xp: Any, own: Any, conditions: Any, choices: Any, default: Any = 0) -> Any:
    result, *choices = _in_one_type(xp, [default, *choices])
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        result = xp.where(condition, choice, result)
    return result


@corrects("pad")
def _pad(xp: Any, own: Any, *args: Any, **options: Any) -> Any:
    if options.get("mode") == "median":
        raise NotImplementedError("CuPy lacks that mode")
    return own(*args, **options)


@corrects("i0")
def _i0(xp: Any, own: Any, x: Any) -> Any:
    return own(x if x.dtype.kind in "fc" else x.astype(float))


@corrects("interp")
def _interp(xp: Any, own: Any, x: Any, nodes: Any, values: Any, **options: Any) -> Any:
    """CuPy's works in the arrays' own types, and takes only contiguous ones."""
    if "c" in (x.dtype.kind, nodes.dtype.kind):
        raise TypeError("the coordinates must be real")
    values = values.astype(np.result_type(values.dtype, float), order="C", copy=False)
    x, nodes = (a.astype(float, order="C", copy=False) for a in (x, nodes))
    return own(x, nodes, values, **options)
