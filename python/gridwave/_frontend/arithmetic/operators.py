"""Python's operators, each as a ufunc."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .operands import NUMBERS, is_array_like

_Binary: TypeAlias = Callable[[Any, Any], Any]


def _is_operand(value: object) -> bool:
    """Otherwise Python asks the value's own operator, or finds the two unequal."""
    if type(value) in NUMBERS or isinstance(value, (Operators, int, float, complex, np.number)):
        return True
    has_own_operators = getattr(type(value), "__array_ufunc__", True) is None
    return is_array_like(value) and not has_own_operators and not isinstance(value, np.matrix)


def _unary(ufunc: np.ufunc) -> Callable[[Any], Any]:
    return lambda self: self._operate(ufunc, (self,))


def _binary(ufunc: np.ufunc) -> _Binary:
    return lambda a, b: a._operate(ufunc, (a, b)) if _is_operand(b) else NotImplemented


def _reflected(ufunc: np.ufunc) -> _Binary:
    return lambda b, a: b._operate(ufunc, (a, b)) if _is_operand(a) else NotImplemented


def _in_place(ufunc: np.ufunc) -> _Binary:
    return lambda a, b: a._update(ufunc, (a, b)) if _is_operand(b) else NotImplemented


def _all_three(ufunc: np.ufunc) -> tuple[_Binary, _Binary, _Binary]:
    return _binary(ufunc), _reflected(ufunc), _in_place(ufunc)


def _unless_it_repeats(multiply: _Binary) -> _Binary:
    """[0] * n is a longer list, where the integer n is an array without axes too."""

    def method(a: Any, b: Any) -> Any:
        is_repeat = isinstance(b, (list, tuple)) and not a.shape and a.dtype.kind in "iu"
        return NotImplemented if is_repeat else multiply(a, b)

    return method


class Operators:
    """A base class. It calls `_operate`, or `_update` to put the result in the first operand."""

    __slots__ = ()
    _operate: Callable[[np.ufunc, tuple[Any, ...]], Any]
    _update: Callable[[np.ufunc, tuple[Any, ...]], Any]

    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)
    __eq__, __ne__ = _binary(np.equal), _binary(np.not_equal)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __add__, __radd__, __iadd__ = _all_three(np.add)
    __sub__, __rsub__, __isub__ = _all_three(np.subtract)
    _times, _times_reflected, __imul__ = _all_three(np.multiply)
    __mul__, __rmul__ = _unless_it_repeats(_times), _unless_it_repeats(_times_reflected)
    __matmul__, __rmatmul__, __imatmul__ = _all_three(np.matmul)
    __truediv__, __rtruediv__, __itruediv__ = _all_three(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _all_three(np.floor_divide)
    __mod__, __rmod__, __imod__ = _all_three(np.remainder)
    __divmod__, __rdivmod__ = _binary(np.divmod), _reflected(np.divmod)
    _power, __rpow__, __ipow__ = _all_three(np.power)
    __and__, __rand__, __iand__ = _all_three(np.bitwise_and)
    __or__, __ror__, __ior__ = _all_three(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _all_three(np.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _all_three(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _all_three(np.right_shift)

    def __pow__(self, exponent: Any) -> Any:
        is_square = type(exponent) is int and exponent == 2  # as ndarray's own operator has it
        return self._operate(np.square, (self,)) if is_square else self._power(exponent)
