"""A Program as one CuPy kernel, with NumPy's definitions of the ufuncs for which CuPy's differ."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np

from ..._runtime.view import DType
from .program import CAST, Program, Step

_BOOL = np.dtype(bool)
_LOGICAL = np.logical_and, np.logical_or, np.logical_xor, np.logical_not
_INTEGERS, _FLOATS, _COMPLEX = "bBhHiIlL", "fd", "FD"  # NumPy's type codes

_HELPERS = """
/* From the exact remainder. floor(a / b) can round up, and leave a remainder of the wrong sign. */
template <typename T> __device__ T gw_divmod(T a, T b, T &remainder) {
    remainder = fmod(a, b);
    if (b == 0) return a / b;
    T quotient = rint((a - remainder) / b);
    if (remainder == 0) {
        remainder = copysign(T(0), b);
    } else if ((remainder < 0) != (b < 0)) {
        remainder += b;
        quotient -= 1;
    }
    return quotient == 0 ? copysign(T(0), a / b) : quotient;
}

/* Smith's method. CuPy's own gives NaN for a divisor of zero or infinity. */
template <typename T> __device__ complex<T> gw_divide(complex<T> a, complex<T> b) {
    if (b.real() == 0 && b.imag() == 0)
        return complex<T>(a.real() / fabs(b.real()), a.imag() / fabs(b.real()));
    if (!(fabs(b.real()) >= fabs(b.imag()))) { /* multiply both by -i */
        a = complex<T>(a.imag(), -a.real());
        b = complex<T>(b.imag(), -b.real());
    }
    T ratio = b.imag() / b.real(), scale = 1 / (b.real() + b.imag() * ratio);
    return complex<T>((a.real() + a.imag() * ratio) * scale, (a.imag() - a.real() * ratio) * scale);
}

/* The commonest powers are exact, and far quicker than pow. */
template <typename T> __device__ T gw_power(T a, T b) {
    return b == 2 ? a * a : b == T(0.5) && a >= 0 ? sqrt(a) : b == -1 ? 1 / a : pow(a, b);
}

/* Small whole powers are products, so that i squared is exactly -1. */
template <typename T> __device__ complex<T> gw_power(complex<T> a, complex<T> b) {
    T n = b.real();
    if (b == complex<T>(0)) return complex<T>(1);
    if (a == complex<T>(0)) return n > 0 ? complex<T>(0) : complex<T>(nan(""), nan(""));
    if (b == complex<T>(0.5)) return sqrt(a);
    if (b.imag() != 0 || n != rint(n) || fabs(n) >= 100) return pow(a, b);
    int left = (int)fabs(n);
    for (; left % 2 == 0; left /= 2) a *= a;
    complex<T> product = a;
    while (left /= 2) {
        a *= a;
        if (left % 2) product *= a;
    }
    return n > 0 ? product : gw_divide(complex<T>(1), product);
}

/* Keeps its digits near zero, where exp(z) - 1 cancels. */
template <typename T> __device__ complex<T> gw_expm1(complex<T> z) {
    T half = sin(z.imag() / 2);
    return complex<T>(expm1(z.real()) * cos(z.imag()) - 2 * half * half,
                      exp(z.real()) * sin(z.imag()));
}

template <typename T> __device__ T gw_lcm(T a, T b) {
    a = a < 0 ? -a : a;
    b = b < 0 ? -b : b;
    T divisor = a;
    for (T next = b, rest; next != 0; divisor = next, next = rest) rest = divisor % next;
    return divisor == 0 ? 0 : a / divisor * b;
}
"""
_SHIFT_FITS = "(unsigned long long)in1 < 8 * sizeof in0"  # C leaves other shifts undefined

# For each ufunc, the types for which CuPy's is not NumPy's, and CUDA code to use for those.
_CORRECTIONS = {
    "divide": (_COMPLEX, "out0 = gw_divide(in0, in1)"),
    "reciprocal": (_COMPLEX, "out0 = gw_divide(in0_type(1), in0)"),
    "floor_divide": (_FLOATS, "in0_type rest; out0 = gw_divmod(in0, in1, rest)"),
    "remainder": (_FLOATS, "gw_divmod(in0, in1, out0)"),
    "divmod": (_FLOATS, "out0 = gw_divmod(in0, in1, out1)"),
    "fmod": (_INTEGERS, "out0 = in1 == 0 ? 0 : in0 % in1"),
    "power": (_FLOATS + _COMPLEX, "out0 = gw_power(in0, in1)"),
    "float_power": ("dD", "out0 = gw_power(in0, in1)"),
    "exp2": (_FLOATS, "out0 = exp2(in0)"),
    "expm1": (_COMPLEX, "out0 = gw_expm1(in0)"),
    "lcm": (_INTEGERS, "out0 = gw_lcm(in0, in1)"),
    "left_shift": (_INTEGERS, f"out0 = {_SHIFT_FITS} ? in0 << in1 : 0"),
    "right_shift": (_INTEGERS, f"out0 = {_SHIFT_FITS} ? in0 >> in1 : -(in0 < 0)"),
    "spacing": (_FLOATS, "out0 = nextafter(in0, in0_type(in0 < 0 ? -1 : 1) / 0) - in0"),
}


@functools.cache
def _corrected(ufunc: np.ufunc) -> Any:
    codes, source = _CORRECTIONS[ufunc.__name__]
    loops = tuple(f"{code * ufunc.nin}->{code * ufunc.nout}" for code in codes)
    name = f"gridwave_{ufunc.__name__}"
    return cupy._core.create_ufunc(name, loops, source, preamble=_HELPERS)


def _cupys(step: Step) -> Any:
    """The function that does a step, once its operands have their types."""
    operation = step.operation
    if isinstance(operation, str):
        return getattr(cupy, operation)
    name = operation.__name__
    if getattr(np, name, None) is operation:
        codes, _ = _CORRECTIONS.get(name, ("", ""))
        is_wrong = any(step.types[0] == code for code in codes)
        found = _corrected(operation) if is_wrong else getattr(cupy, name, None)
    elif getattr(sys.modules.get("scipy.special"), name, None) is operation:
        found = getattr(importlib.import_module("cupyx.scipy.special"), name, None)
    else:
        found = None
    codes = "".join(dtype.char for dtype in step.types[: operation.nin])
    if not isinstance(found, cupy.ufunc) or not _has_loop(found, codes, operation in _LOGICAL):
        types = " and ".join(sorted({dtype.name for dtype in step.types[: operation.nin]}))
        raise TypeError(f"a GPU has no {name} for {types}; call to_numpy() first")
    return found


def _has_loop(ufunc: Any, codes: str, takes_anything: bool) -> bool:
    loops = (loop.partition("->")[0] for loop in ufunc.types if "E" not in loop)  # bfloat16's
    return takes_anything or any(all(map(np.can_cast, codes, loop)) for loop in loops)


def _cast(value: Any, dtype: DType) -> Any:
    if value.dtype == dtype:
        return value
    if dtype == _BOOL:
        return cupy.not_equal(value, False)
    return (cupy.real(value) if value.dtype.kind == "c" != dtype.kind else value).astype(dtype)


def _apply(step: Step, *operands: Any) -> Any:
    if step.operation == CAST:
        return _cast(operands[0], step.types[-1])
    types = [_BOOL] * len(operands) if step.operation in _LOGICAL else step.types
    found = _cupys(step)(*map(_cast, operands, types))
    results = map(_cast, found if step.results[1:] else [found], step.types[len(operands) :])
    return tuple(results) if step.results[1:] else next(results)


def fused(program: Program) -> Callable[..., Any]:
    for step in program.steps:
        _cupys(step)  # now, since cupy.fuse would swallow the error

    def trace(*arguments: Any) -> Any:
        count = len(program.inputs)
        results = program.interpret(arguments[:count], _apply)
        if not program.writes:
            return tuple(results) if results[1:] else results[0]
        for out, result in zip(arguments[count:], results, strict=False):
            value = _cast(result, out.dtype)
            out[...] = cupy.where(arguments[-1], value, out) if program.masked else value
        return None

    kernel: Callable[..., Any] = cupy.fuse(kernel_name="gridwave_elementwise")(trace)
    return kernel
