"""CUDA code for each ufunc: CuPy's own, or NumPy's definition where CuPy's differs from it."""

from __future__ import annotations

import importlib
import sys
from typing import Any, NamedTuple

import cupy
import numpy as np

from ..._runtime.view import STORABLE, DType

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
_LOG2_OF_RATIO = "log1p(exp2(-fabs(in0 - in1))) / log(2.0)"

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
    "log1p": (_COMPLEX, "out0 = {log(abs(in0 + in0_type(1))), arg(in0 + in0_type(1))}"),
    "log2": (_COMPLEX, "out0 = log(in0) / log(in0_type::value_type(2))"),
    "logaddexp2": (_FLOATS, f"out0 = in0 == in1 ? in0 + 1 : fmax(in0, in1) + {_LOG2_OF_RATIO}"),
    "lcm": (_INTEGERS, "out0 = gw_lcm(in0, in1)"),
    "left_shift": (_INTEGERS, f"out0 = {_SHIFT_FITS} ? in0 << in1 : 0"),
    "right_shift": (_INTEGERS, f"out0 = {_SHIFT_FITS} ? in0 >> in1 : -(in0 < 0)"),
    "spacing": (_FLOATS, "out0 = nextafter(in0, in0_type(in0 < 0 ? -1 : 1) / 0) - in0"),
}


class Formula(NamedTuple):
    """Statements that set out0, out1... from in0, in1..., whose types are named as in0_type."""

    statements: str
    types: tuple[DType, ...]  # of the operands, and then of the results
    preamble: str  # the functions that they call


def formula_for(ufunc: np.ufunc, types: tuple[DType, ...]) -> Formula:
    """For NumPy's loop of those types. The formula's own may be wider."""
    name, theirs = ufunc.__name__, None
    if getattr(np, name, None) is ufunc:
        codes, statements = _CORRECTIONS.get(name, ("", ""))
        if any(types[0] == code for code in codes):
            return Formula(statements, types, _HELPERS)
        theirs = getattr(cupy, name, None)
    elif getattr(sys.modules.get("scipy.special"), name, None) is ufunc:
        theirs = getattr(importlib.import_module("cupyx.scipy.special"), name, None)
    given = [np.dtype(bool)] * ufunc.nin if ufunc in _LOGICAL else types[: ufunc.nin]
    if isinstance(theirs, cupy.ufunc) and (formula := _cupys(theirs, given)):
        return formula
    listed = " and ".join(sorted({dtype.name for dtype in given}))
    raise TypeError(f"a GPU has no {name} for {listed}; call to_numpy() first")


def _cupys(ufunc: Any, given: Any) -> Formula | None:
    """Its first loop that can take those types, as CuPy itself chooses."""
    for loop in ufunc._ops.ops:
        types = tuple(map(np.dtype, (*loop.in_types, *loop.out_types)))
        if all(dtype in STORABLE for dtype in types) and all(map(np.can_cast, given, types)):
            return Formula(f"{ufunc._loop_prep};{loop.routine}", types, ufunc._preamble)
    return None
