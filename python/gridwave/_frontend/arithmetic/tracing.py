"""Runs an elementwise function on stand-ins for its arrays, and then its steps as one kernel.

The function runs at every call, which takes microseconds. Its numbers are the kernel's arguments,
so they count at their present values, and a new value compiles nothing.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from ..._ops.arithmetic.program import CAST, IMAG, REAL, WHERE, Program, Step
from ..._runtime import registry
from ..._runtime.physical import PhysicalDevice
from ..._runtime.view import DType, Shape, stored_type
from ..array import Resident
from . import lending, promotion
from .operands import NUMBERS, common_device, is_array_like, number_or_resident
from .operators import Operators


def _refuse(what: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"a fused function works on one element at a time, so it cannot {what}")

    return refuse


class _Tape:
    """The steps so far. Values are numbered as they appear."""

    def __init__(self, device: PhysicalDevice) -> None:
        self.device = device
        self.inputs: dict[int, Any] = {}  # DeviceArrays and NumPy scalars
        self.steps: list[Step] = []
        self._known: dict[object, int] = {}  # so that an input is passed once, however often used
        self._numbers = itertools.count()

    def input(self, value: Any) -> int:
        key = id(value) if isinstance(value, Resident) else (value.dtype, value.tobytes())
        if key not in self._known:
            self._known[key] = number = next(self._numbers)
            self.inputs[number] = value
        return self._known[key]

    def traced(self, value: Any) -> Any:
        """A number as it is, and an array as a Traced."""
        if isinstance(value, Traced):
            if value._tape is not self:
                raise TypeError("a value from inside one fused function was used in another")
            return value
        value = number_or_resident(value, self.device)
        if not isinstance(value, Resident):
            return value
        view = value._view
        if view.device is not self.device:
            common_device([value, *self.inputs.values()])
        return Traced(self, self.input(value), view.dtype, view.shape)

    def record(self, operation: object, operands: Sequence[Any], types: tuple[DType, ...]) -> Any:
        numbers = [
            x._number if isinstance(x, Traced) else self.input(dtype.type(x))
            for x, dtype in zip(operands, types, strict=False)
        ]
        shape = promotion.broadcast_shape([x.shape for x in operands if isinstance(x, Traced)])
        results = [Traced(self, next(self._numbers), t, shape) for t in types[len(operands) :]]
        self.steps.append(
            Step(operation, tuple(numbers), tuple([r._number for r in results]), types)
        )
        return tuple(results) if results[1:] else results[0]

    def evaluate(self, results: Sequence[Any]) -> list[Any]:
        """The results, with a DeviceArray for each Traced. It takes a kernel for each shape."""
        values, by_shape = dict(self.inputs), dict[Shape, dict[int, None]]()
        for result in results:
            if isinstance(result, Traced) and self.traced(result)._number not in values:
                by_shape.setdefault(result.shape, {})[result._number] = None
        for numbers in by_shape.values():
            whole = Program(tuple(self.inputs), tuple(self.steps), tuple(numbers))
            needed, kernel = _compiled(self.device, whole)
            found = lending.lend(self.device, kernel, [values[number] for number in needed])
            values.update(zip(numbers, found if len(numbers) > 1 else [found], strict=True))
        return [values[r._number] if isinstance(r, Traced) else r for r in results]


@functools.lru_cache(maxsize=256)
def _compiled(device: PhysicalDevice, whole: Program) -> tuple[tuple[int, ...], lending.Work]:
    program = whole.pruned()
    return program.inputs, lending.kernel_for(device, program)


class Traced(Operators):
    """What a fused function is given in place of an array."""

    __slots__ = ("_number", "_tape", "dtype", "shape")

    def __init__(self, tape: _Tape, number: int, dtype: DType, shape: Shape) -> None:
        self._tape, self._number, self.dtype, self.shape = tape, number, dtype, shape

    __bool__ = _refuse("branch on its operands; choose between values with where()")
    __float__ = __int__ = __complex__ = __index__ = _refuse("make a Python number of an operand")
    __getitem__ = __setitem__ = __iter__ = __len__ = _refuse("index its operands")
    __array__ = _refuse("pass an operand to a function of whole arrays")
    sum = prod = mean = max = min = any = all = reshape = ravel = __array__

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def real(self) -> Any:
        return self._part(REAL) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> Any:
        return self._part(IMAG)

    def conj(self) -> Any:
        return self._operate(np.conjugate, (self,)) if self.dtype.kind == "c" else self

    conjugate = conj

    def astype(self, dtype: DTypeLike) -> Any:
        return self._tape.record(CAST, [self], (self.dtype, stored_type(np.dtype(dtype))))

    def copy(self) -> Any:
        return self.astype(self.dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            _refuse("use a ufunc's methods or keywords")()
        return self._operate(ufunc, operands)

    def __array_function__(self, function: Any, types: object, args: Any, kwargs: Any) -> Any:
        if function.__name__ not in ELEMENTWISE:
            _refuse(f"call {function.__name__}")()
        return ELEMENTWISE[function.__name__](*args, **kwargs)

    def _part(self, which: str) -> Any:
        return self._tape.record(which, [self], (self.dtype, np.empty(0, self.dtype).real.dtype))

    def _operate(self, ufunc: np.ufunc, operands: Sequence[Any]) -> Any:
        if ufunc.signature:
            _refuse(f"call {ufunc.__name__}")()
        operands = promotion.adjusted(ufunc, [self._tape.traced(x) for x in operands])
        types = (*map(promotion.type_of, operands), *[None] * ufunc.nout)
        return self._tape.record(ufunc, operands, promotion.loop_types(ufunc, types))

    def _update(self, ufunc: np.ufunc, operands: Sequence[Any]) -> Any:
        result = self._operate(ufunc, operands)
        if not self.shape:
            return result
        if self._number in self._tape.inputs:
            raise TypeError(
                "a fused function cannot change its operands; write x = x + y for x += y"
            )
        if result.shape != self.shape:
            raise ValueError(f"cannot put a result of shape {result.shape} into {self.shape}")
        if not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise TypeError(f"cannot put a result of type {result.dtype} into {self.dtype}")
        self._number = (result if result.dtype == self.dtype else result.astype(self.dtype))._number
        return self


def call_fused(function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """function(*args, **kwargs), as one kernel if an argument is an array."""
    given = [*args, *kwargs.values()]
    if any(isinstance(value, Traced) for value in given):  # inside another fused function
        tape = next(value._tape for value in given if isinstance(value, Traced))
        return _call_on(tape, function, args, kwargs)
    arrays = [value for value in given if _is_array(value)]
    if not arrays:
        return function(*args, **kwargs)
    tape = _Tape(common_device(arrays) or registry.default())
    found = _call_on(tape, function, args, kwargs)
    results = found if isinstance(found, tuple) else [found]
    if not all(isinstance(r, Traced | Resident) or type(r) in NUMBERS for r in results):
        raise TypeError("a fused function must return an array or a number, or a tuple of them")
    values = tape.evaluate(results)
    return tuple(values) if isinstance(found, tuple) else values[0]


def _is_array(value: object) -> bool:
    return isinstance(value, Resident) or (type(value) not in NUMBERS and is_array_like(value))


def _call_on(tape: _Tape, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    return function(
        *[tape.traced(value) if _is_array(value) else value for value in args],
        **{name: tape.traced(v) if _is_array(v) else v for name, v in kwargs.items()},
    )


# ---- NumPy's elementwise functions that are not ufuncs. Each is given at least one Traced. ----


def _where(condition: Any, x: Any, y: Any) -> Any:
    tape = next(value._tape for value in (condition, x, y) if isinstance(value, Traced))
    operands = [tape.traced(value) for value in (condition, x, y)]
    dtype = promotion.common_type(*map(promotion.type_of, operands[1:]))
    return tape.record(WHERE, operands, (np.dtype(bool), dtype, dtype, dtype))


def _angle(z: Any, deg: bool = False) -> Any:
    radians = np.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return radians * (180 / np.pi) if deg else radians


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if isinstance(a, Traced) and a.dtype.kind in "iu":  # a bound may be beyond the type's range
        limits = np.iinfo(a.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    if low is None and high is None:
        return a.copy()
    raised = a if low is None else np.maximum(a, low)
    return raised if high is None else np.minimum(raised, high)


ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "where": _where,
    "angle": _angle,
    "clip": _clip,
    "real": lambda val: val.real,
    "imag": lambda val: val.imag,
}
