"""NumPy's elementwise functions that are not ufuncs, in terms of ufuncs, for fusing."""

from __future__ import annotations

from typing import Any

import numpy as np


def angle(z: Any, deg: bool = False) -> Any:
    radians = np.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return radians * (180 / np.pi) if deg else radians


def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if hasattr(a, "dtype") and a.dtype.kind in "iu":  # a bound may be beyond the type's range
        limits = np.iinfo(a.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    if low is None and high is None:
        return a.copy()
    raised = a if low is None else np.maximum(a, low)
    return raised if high is None else np.minimum(raised, high)


def rounded(a: Any, decimals: int = 0) -> Any:
    if a.dtype.kind in "iu":
        return a.copy() if decimals >= 0 else rounded(a.astype(float), decimals).astype(a.dtype)
    if decimals == 0:
        return np.rint(a)
    if a.dtype.kind == "c":  # scaled as a whole, an infinite part would make the other NaN
        return rounded(a.real, decimals).with_imag(rounded(a.imag, decimals))
    scale = 10.0 ** abs(decimals)
    return np.rint(a * scale) / scale if decimals > 0 else np.rint(a / scale) * scale


def sinc(x: Any) -> Any:
    turned = np.pi * x
    turned = np.where(turned == 0, np.finfo(turned.dtype).eps, turned)
    return np.sin(turned) / turned
