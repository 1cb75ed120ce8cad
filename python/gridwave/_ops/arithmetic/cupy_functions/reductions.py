"""Reductions and statistics."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from .table import CORRECTIONS, corrects, named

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


CORRECTIONS |= {name: partial(_reduce, ufunc) for ufunc, name in _REDUCTIONS.items()}
CORRECTIONS |= {"amax": CORRECTIONS["max"], "amin": CORRECTIONS["min"]}


@corrects("std var nanstd nanvar")
def _spread(xp: Any, own: Any, a: Any, correction: float = 0, **options: Any) -> Any:
    return own(a, **{"ddof": correction, **options})


@corrects("count_nonzero")
def _count_nonzero(xp: Any, own: Any, a: Any, **options: Any) -> Any:
    return (a != 0).sum(dtype=np.intp, **options)


@corrects("allclose array_equal array_equiv")
def _as_bool(xp: Any, own: Any, a: Any, b: Any, **options: Any) -> bool:
    return bool(own(*(x if hasattr(x, "shape") else xp.asarray(x) for x in (a, b)), **options))


@corrects("cov")
def _cov(
    xp: Any, own: Any, m: Any, fweights: Any = None, aweights: Any = None, **options: Any
) -> Any:
    """CuPy's takes the deviations from a mean that is not weighted."""
    if fweights is None and aweights is None:
        return own(m, **options)
    parts = [xp.atleast_2d(x) for x in (m, options.get("y")) if x is not None]
    rows = xp.concatenate([x if options.get("rowvar", True) or len(x) == 1 else x.T for x in parts])
    counts, sureness = (1.0 if w is None else w.astype(float) for w in (fweights, aweights))
    weights: Any = counts * sureness
    if weights.shape != rows.shape[1:] or (xp.minimum(counts, sureness) < 0).any():
        raise ValueError("there must be one weight for each observation, and none can be negative")
    total, ddof = weights.sum(), options.get("ddof", int(not options.get("bias")))
    deviations = rows - (rows * weights).sum(1, keepdims=True) / total
    sums = deviations @ (deviations * weights).T.conj()
    found = sums / xp.maximum(total - ddof * (weights * sureness).sum() / total, 0)
    return found.squeeze().astype(options.get("dtype", found.dtype))


@corrects("median nanmedian")
def _median(xp: Any, own: Any, a: Any, overwrite_input: bool = False, **options: Any) -> Any:
    return own(a, **options) if a.size else a.sum(**options) * np.nan


@corrects("quantile percentile")
def _quantile(
    xp: Any, own: Any, a: Any, q: Any, overwrite_input: bool = False, **options: Any
) -> Any:
    """CuPy sorts NaN to the end, and ignores it."""
    if options.get("method", "linear") not in ("linear", "lower", "higher", "midpoint", "nearest"):
        raise NotImplementedError("CuPy lacks that method")
    found = own(a, xp.asarray(q), **options)
    if a.dtype.kind != "f":
        return found
    has_nan = xp.isnan(a).any(options.get("axis"), keepdims=options.get("keepdims", False))
    dtype = a.dtype if type(q) in (int, float) else found.dtype  # a Python number promotes nothing
    return xp.where(has_nan, np.nan, found).astype(dtype)


@corrects("histogram_bin_edges")
def _bin_edges(
    xp: Any, own: Any, a: Any, bins: Any = 10, range: Any = None, weights: Any = None
) -> Any:
    if isinstance(bins, str) or a.dtype.kind == "c":
        raise NotImplementedError("it takes real values, and the bins' number or their edges")
    if np.ndim(bins):
        edges = xp.asarray(bins)
        if edges.ndim != 1 or (edges[:-1] > edges[1:]).any():
            raise ValueError("bins must be a vector that does not fall")
        return edges
    ends = np.array([a.min().item(), a.max().item()] if a.size else [], a.dtype)
    return xp.asarray(np.histogram_bin_edges(ends, bins, range))


@corrects("histogram")
def _histogram(
    xp: Any, own: Any, a: Any, density: Any = None, weights: Any = None, **bins: Any
) -> Any:
    """CuPy's counts integers beyond the last edge too."""
    if weights is not None and weights.shape != a.shape:
        raise ValueError("weights should have the same shape as a")
    edges, values = _bin_edges(xp, None, a, **bins), a.ravel()
    common = np.result_type(edges.dtype, a.dtype)
    places = xp.searchsorted(edges.astype(common), values.astype(common), "right")
    places -= values == edges[-1]  # the last bin holds both of its edges
    addends = xp.ones((), np.intp) if weights is None else weights.ravel()
    counts = xp.zeros(len(edges) + 1, addends.dtype)
    named("add.at", xp)(counts, places, addends)
    counts = counts[1:-1]
    return counts / xp.diff(edges).astype(float) / counts.sum() if density else counts, edges


@corrects("histogram2d histogramdd")
def _histogram_of_points(xp: Any, own: Any, *samples: Any, bins: Any = 10, **options: Any) -> Any:
    if len(samples) == 2 and not isinstance(bins, int) and len(bins) != 2:
        bins = [bins] * 2  # the same edges for both axes
    if not isinstance(bins, int):
        bins = [xp.asarray(edges) if np.ndim(edges) else int(edges) for edges in bins]
    return own(*samples, bins=bins, **options)


# The methods of ufuncs take the ufunc's name in place of CuPy's function.


@corrects("ufunc.reduce")
def _ufunc_reduce(xp: Any, ufunc: str, a: Any, axis: Any = 0, **options: Any) -> Any:
    if ufunc in _REDUCTIONS:
        return named(_REDUCTIONS[ufunc], xp)(a, axis=axis if a.ndim else None, **options)
    if options or not a.size or not isinstance(axis, int | None):
        raise NotImplementedError("it takes only a full array and one axis")
    a, axis = (a.ravel(), 0) if axis is None else (a, axis)
    return xp.take(_accumulate(xp, ufunc, a, axis), a.shape[axis] - 1, axis)


@corrects("ufunc.accumulate")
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
