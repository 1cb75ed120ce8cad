"""The types in which a ufunc works. NumPy decides them, so they are the same on every device."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ..._runtime.view import FLOAT64, DType, stored_type
from .operands import WEAK

OperandType: TypeAlias = DType | type  # a Python number's type stands for itself
_COMPARISONS = np.less, np.less_equal, np.equal, np.not_equal, np.greater_equal, np.greater


def type_of(operand: Any) -> OperandType:
    kind = type(operand)
    return kind if kind in WEAK else np.dtype(bool) if kind is bool else operand.dtype


@functools.lru_cache(maxsize=4096)
def loop_types(
    ufunc: np.ufunc,
    types: tuple[OperandType | None, ...],
    signature: Any = None,
    casting: Any = "same_kind",
) -> tuple[DType, ...]:
    """Those of the inputs and then of the results. `types` has None for a result that is new."""
    options = {} if signature is None else {"signature": signature}
    return tuple(map(stored_type, ufunc.resolve_dtypes(types, casting=casting, **options)))


def common_type(*types: OperandType) -> DType:
    return stored_type(np.result_type(*(t if isinstance(t, np.dtype) else t(0) for t in types)))


def adjusted(ufunc: np.ufunc, operands: Sequence[Any]) -> Sequence[Any]:
    """The operands, checked and adjusted where NumPy looks at the value of an integer."""
    if ufunc in _COMPARISONS:
        a, b = operands
        return _within_reach(a, b), _within_reach(b, a)
    is_whole_power = ufunc is np.power and isinstance(operands[1], (int, np.integer))
    if is_whole_power and common_type(*map(type_of, operands)).kind == "i":
        refuse_negative_power(operands[1])
    return operands


def refuse_negative_power(least_exponent: float) -> None:
    if least_exponent < 0:
        raise ValueError("integers cannot be raised to negative integer powers; make one a float")


def _within_reach(number: Any, other: Any) -> Any:
    """An integer that the other operand's type cannot hold compares as an infinity does."""
    if type(number) is not int or getattr(other, "dtype", FLOAT64).kind not in "iu":
        return number
    limits = np.iinfo(other.dtype)
    return number if limits.min <= number <= limits.max else math.inf if number > 0 else -math.inf
