"""The functions that cannot simply be forwarded to a device's library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._filters import convolution
from .._frontend import modes
from .._frontend.arithmetic import functions, methods, operands, outputs, tracing, ufuncs
from .._frontend.arithmetic.operands import chosen_device
from .._frontend.array import device_of, wrap
from .._frontend.device_array import DeviceArray
from .._runtime import registry
from .._runtime.view import STORABLE
from ._creation import asarray, empty
from ._forwarding import named_as, on_the_host

_MODES = "full", "same", "valid"


def _elementwise(name: str) -> Callable[..., Any]:
    """It can be part of a fused function, and is one kernel by itself too."""
    original = getattr(np, name)

    def function(*args: Any, **kwargs: Any) -> Any:
        if not any(map(operands.is_array_like, [*args, *kwargs.values()])):
            return operands.uploaded(original(*args, **kwargs), registry.default())
        return tracing.call_elementwise(name, args, kwargs)

    return function


_where, _angle, _sinc = map(_elementwise, ("where", "angle", "sinc"))


def where(condition: Any, *choices: Any) -> Any:
    if len(choices) not in (0, 2):
        raise ValueError("either both or neither of x and y should be given")
    return _where(condition, *choices) if choices else functions.call("nonzero", (condition,), {})


def angle(z: Any, deg: bool = False) -> Any:
    return _angle(z, deg)


def sinc(x: Any) -> Any:
    return _sinc(x)


def round(a: Any, decimals: int = 0, out: Any = None) -> Any:
    if isinstance(a, tracing.Traced) and out is None:
        return a.round(decimals)
    return functions.call("round", (a, decimals, out), {})


def clip(a: Any, *args: Any, **kwargs: Any) -> Any:
    has_array = any(map(operands.is_array_like, [a, *args, *kwargs.values()]))
    return (methods.clip if has_array else np.clip)(a, *args, **kwargs)


def _as_operand(value: Any) -> Any:
    is_ready = isinstance(value, tracing.Traced) or not operands.is_array_like(value)
    return value if is_ready else operands.resident(value, chosen_device(value))


def real(val: Any) -> Any:
    return _as_operand(val).real


def imag(val: Any) -> Any:
    return _as_operand(val).imag


def nan_to_num(x: Any, copy: bool = True, *args: Any, **kwargs: Any) -> Any:
    result = functions.call("nan_to_num", (x, True, *args), kwargs)
    return result if copy or not hasattr(x, "shape") or np.isscalar(x) else outputs.into(x, result)


def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    """The plain case is written out, since on a small mesh CuPy's takes three times as long."""
    is_plain = isinstance(f, DeviceArray) and f.dtype.kind in "fc" and min(f.shape, default=0) > 2
    steps = (varargs or (1,)) * f.ndim if is_plain and len(varargs) < 2 else varargs
    is_plain = is_plain and len(steps) == f.ndim and {int, float}.issuperset(map(type, steps))
    if not is_plain or axis is not None or edge_order != 1:
        return functions.call("gradient", (f, *varargs), {"axis": axis, "edge_order": edge_order})
    slopes = [empty(f.shape, f.dtype, device=f.device) for _ in steps]
    for along, (slope, step, n) in enumerate(zip(slopes, steps, f.shape, strict=True)):
        inside = np.s_[1:-1, 2:, :-2], 2 * step
        ends = np.s_[:: n - 1, 1 :: n - 2, : -1 : n - 2], step
        for parts, span in inside, ends:
            views = zip((slope._view, f._view, f._view), parts, strict=True)
            out, *sides = (wrap(view.along(along, part)) for view, part in views)
            ufuncs.call_into(np.divide, (ufuncs.call_into(np.subtract, sides, out), span), out)
    return tuple(slopes) if slopes[1:] else slopes[0]


def _convolved(name: str, a: Any, v: Any, mode: str) -> Any:
    """Floats take gridwave's direct sum. CuPy's FFT would spread a NaN, and drown small values."""
    device = chosen_device(a, v)
    a, v = (operands.resident(x, device) for x in (a, v))
    dtype, (short, long) = np.result_type(a.dtype, v.dtype), sorted((a.size, v.size))
    if dtype.kind not in "fc" or max(a.ndim, v.ndim) > 1 or not short or mode not in _MODES:
        return functions.call(name, (a, v, mode), {})
    other = v.ravel() if name == "convolve" else v.ravel()[::-1].conj()
    data, kernel = (a.ravel(), other) if a.size == long else (other, a.ravel())
    full = modes.queued(convolution.convolve, data, kernel, method="direct")
    middle = short // 2 if name == "correlate" and a.size < long else (short - 1) // 2
    kept = {
        "full": np.s_[:],
        "same": np.s_[middle : middle + long],
        "valid": np.s_[short - 1 : long],
    }
    return full[kept[mode]].astype(dtype)


def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    return _convolved("convolve", a, v, mode)


def correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    return _convolved("correlate", a, v, mode)


def isfortran(a: Any) -> bool:
    is_here = isinstance(a, DeviceArray)
    return a.T._view.is_contiguous and not a._view.is_contiguous if is_here else np.isfortran(a)


def fromfunction(
    function: Callable[..., Any], shape: Any, *, dtype: Any = float, **kwargs: Any
) -> Any:
    device = kwargs.pop("device", None)
    return function(*on_the_host(np.indices, shape, dtype, device=device), **kwargs)


def meshgrid(*xi: Any, device: str | None = None, **options: Any) -> Any:
    place = chosen_device(xi, named=device).name
    lines = [asarray(x, device=place) for x in xi]
    return tuple(functions.call("meshgrid", lines, options))


def ix_(*args: Any) -> Any:
    if operands.common_device(args) is None:
        return on_the_host(np.ix_, *args)
    place = chosen_device(args).name
    return functions.call("ix_", [asarray(line, device=place) for line in args], {})


def may_share_memory(a: Any, b: Any, max_work: int | None = None) -> bool:
    if isinstance(a, DeviceArray) and isinstance(b, DeviceArray):
        return a._view.may_overlap(b._view)
    return not device_of(a) and not device_of(b) and np.may_share_memory(a, b)


def shares_memory(a: Any, b: Any, max_work: int | None = None) -> bool:
    if not isinstance(a, DeviceArray) or not isinstance(b, DeviceArray):
        return not device_of(a) and not device_of(b) and np.shares_memory(a, b)
    return may_share_memory(a, b) and bool(functions.call("shares_memory", (a, b), {}))


class _Info:
    """What the Python array API standard asks of a namespace."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> str:
        return registry.default().name

    def devices(self) -> list[str]:
        return registry.usable()

    def default_dtypes(self, *, device: str | None = None) -> Any:
        return np.__array_namespace_info__().default_dtypes()

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> dict[str, Any]:
        return {t.name: t for t in STORABLE if kind is None or np.isdtype(t, kind)}


_FUNCTIONS = (
    where,
    angle,
    sinc,
    round,
    clip,
    real,
    imag,
    nan_to_num,
    gradient,
    convolve,
    correlate,
    isfortran,
    fromfunction,
    meshgrid,
    ix_,
)
FUNCTIONS: dict[str, Any] = {
    function.__name__: named_as(getattr(np, function.__name__))(function)
    for function in (*_FUNCTIONS, may_share_memory, shares_memory)
} | {
    "around": round,
    "__array_namespace_info__": _Info,
}
