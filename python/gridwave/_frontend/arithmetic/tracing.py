"""Runs an elementwise function on stand-ins for its arrays, and then its steps as one kernel.

The function runs at every call, which takes microseconds. Its numbers are the kernel's arguments,
so they count at their present values, and a new value compiles nothing.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from ..._ops.arithmetic import jobs
from ..._ops.arithmetic.program import CAST, COMPLEX, IMAG, REAL, WHERE, Program, Step
from ..._runtime.physical import PhysicalDevice
from ..._runtime.view import DType, Shape, stored_type
from ..array import Resident, wrap
from . import formulas, promotion
from .operands import (
    NUMBERS,
    chosen_device,
    is_array_like,
    number_or_resident,
    rebuilt,
    refuse_devices,
)
from .operators import Operators


def _refuse(what: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"a fused function works on one element at a time, so it cannot {what}")

    return refuse


class _Tape:
    """The steps so far, each as the fields of a Step. Values are numbered as they appear."""

    __slots__ = ("count", "device", "inputs", "known", "steps")

    def __init__(self, device: PhysicalDevice) -> None:
        self.device, self.count = device, 0
        self.inputs: dict[int, Any] = {}  # DeviceArrays and NumPy scalars
        self.known: dict[object, int] = {}  # so that an input is passed once, however often used
        self.steps: list[tuple[Any, ...]] = []

    def input(self, key: object, value: Any) -> int:
        number = self.known.setdefault(key, self.count)
        if number == self.count:
            self.inputs[number] = value
            self.count += 1
        return number

    def traced(self, value: Any) -> Any:
        """A number as it is, and an array as a Traced."""
        if type(value) is Traced:
            if value._tape is not self:
                raise TypeError("a value from inside one fused function was used in another")
            return value
        if not isinstance(value, Resident):
            value = number_or_resident(value, self.device)
            if not isinstance(value, Resident):
                return value
        _, dtype, shape, _, device, _ = value._view
        if device is not self.device:
            refuse_devices(device.physical, self.device)
        return Traced(self, self.input(id(value), value), dtype, shape)

    def record(self, operation: object, operands: Sequence[Any], types: tuple[DType, ...]) -> Any:
        numbers, shape = [], None
        for operand, dtype in zip(operands, types, strict=False):
            if type(operand) is not Traced:
                scalar = dtype.type(operand)
                numbers.append(self.input((dtype, scalar.data.tobytes()), scalar))
                continue
            numbers.append(operand._number)
            if operand.shape != shape:
                shape = jobs.broadcast_shape([shape, operand.shape]) if shape else operand.shape
        first, made = self.count, types[len(operands) :]
        self.count += len(made)
        self.steps.append((operation, tuple(numbers), tuple(range(first, self.count)), types))
        if len(made) == 1:
            return Traced(self, first, made[0], shape)
        return tuple(Traced(self, n, dtype, shape) for n, dtype in enumerate(made, first))

    def evaluate(self, results: Sequence[Any]) -> list[Any]:
        """The results, with a DeviceArray for each Traced. It takes a kernel for each shape."""
        arrays, by_shape = dict(self.inputs), dict[Shape, dict[int, None]]()
        for result in results:
            if type(result) is Traced and self.traced(result)._number not in arrays:
                by_shape.setdefault(result.shape, {})[result._number] = None
        forms: list[Any] = [
            (n, x._view[1:5] if isinstance(x, Resident) else x.dtype) for n, x in arrays.items()
        ]
        for numbers in by_shape.values():
            needed, job = _plan(self.device, tuple(forms), tuple(self.steps), tuple(numbers))
            found = job.run([getattr(arrays[number], "_view", arrays[number]) for number in needed])
            arrays.update(zip(numbers, map(wrap, found[len(needed) :]), strict=True))
        return [arrays[r._number] if type(r) is Traced else r for r in results]


@functools.lru_cache(maxsize=1024)
def _plan(
    device: PhysicalDevice, forms: Any, steps: Any, results: tuple[int, ...]
) -> tuple[tuple[int, ...], jobs.Job]:
    """The numbers of the inputs that those results need, and the job."""
    layouts = dict(forms)
    program = Program(tuple(layouts), tuple(map(Step._make, steps)), results).pruned()
    return program.inputs, jobs.elementwise(device, program, [layouts[n] for n in program.inputs])


class Traced(Operators):
    """What a fused function is given in place of an array."""

    __slots__ = ("_number", "_parts", "_tape", "dtype", "shape")

    def __init__(self, tape: _Tape, number: int, dtype: DType, shape: Any) -> None:
        self._tape, self._number, self.dtype, self.shape = tape, number, dtype, shape
        self._parts: dict[str, Traced] | None = {}  # its real and imag views; None in those

    __bool__ = _refuse("branch on its operands; choose between values with where()")
    __float__ = __int__ = __complex__ = __index__ = _refuse(
        "make a Python number of an operand; use ufuncs, not math"
    )
    __getitem__ = __setitem__ = __iter__ = __len__ = _refuse("index or count its operands")
    __array__ = _refuse("use functions of whole arrays, but only those that help(fuse) lists")
    sum = prod = mean = max = min = any = all = reshape = ravel = __array__

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def real(self) -> Any:
        return self._part(REAL) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> Any:
        return self._part(IMAG)

    def conj(self) -> Any:
        return self._operate(np.conjugate, (self,)) if self.dtype.kind == "c" else self

    conjugate = conj

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Any:
        return self._tape.record(CAST, [self], (self.dtype, stored_type(np.dtype(dtype))))

    round, clip = formulas.rounded, formulas.clip

    def with_imag(self, imag: Any) -> Any:
        """The complex numbers with these real parts."""
        types = self.dtype, self.dtype, np.result_type(self.dtype, np.complex64)
        return self._tape.record(COMPLEX, [self, imag], types)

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
        part = self._tape.record(which, [self], (self.dtype, np.empty(0, self.dtype).real.dtype))
        part._parts = None
        return part if self._parts is None else self._parts.setdefault(which, part)

    def _operate(self, ufunc: np.ufunc, operands: Sequence[Any]) -> Any:
        if ufunc.signature:
            _refuse(f"call {ufunc.__name__}")()
        tape, given, types = self._tape, [], []
        for x in operands:
            is_ready = type(x) in NUMBERS or (type(x) is Traced and x._tape is tape)
            given.append(x if is_ready else tape.traced(x))
        for x in (adjusted := promotion.adjusted(ufunc, given)):
            types.append(x.dtype if type(x) is Traced else promotion.type_of(x))
        return tape.record(
            ufunc, adjusted, promotion.loop_types(ufunc, (*types, *[None] * ufunc.nout))
        )

    def _update(self, ufunc: np.ufunc, operands: Sequence[Any]) -> Any:
        result = self._operate(ufunc, operands)
        if not self.shape:
            return result
        if self._number in self._tape.inputs or self._parts is None:
            raise TypeError(
                "a fused function cannot change its operands, or a real or imag; "
                "write x = x + y for x += y"
            )
        if result.shape != self.shape:
            raise ValueError(f"cannot put a result of shape {result.shape} into {self.shape}")
        if not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise TypeError(f"cannot put a result of type {result.dtype} into {self.dtype}")
        self._number = (result if result.dtype == self.dtype else result.astype(self.dtype))._number
        for which, view in self._parts.items():
            view._number = self.copy()._part(which)._number
        return self


def call_fused(function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """function(*args, **kwargs), as one kernel if an argument is an array."""
    tape = None
    for value in (*args, *kwargs.values()):
        if type(value) is Traced:  # inside another fused function
            return _call_on(value._tape, function, args, kwargs)
        if isinstance(value, Resident):
            tape = tape or _Tape(value._view.device.physical)
    if tape is None:
        if not (arrays := list(filter(_is_array, (*args, *kwargs.values())))):
            return function(*args, **kwargs)
        tape = _Tape(chosen_device(*arrays))
    found = _call_on(tape, function, args, kwargs)
    results = found if isinstance(found, tuple) else [found]
    if not all(isinstance(r, (Traced, Resident)) or type(r) in NUMBERS for r in results):
        raise TypeError("a fused function must return an array or a number, or a tuple of them")
    values = tape.evaluate(results)
    return rebuilt(found, values) if isinstance(found, tuple) else values[0]


def _is_array(value: object) -> bool:
    """A tuple is not: it holds a function's parameters, or several arrays."""
    return not isinstance(value, tuple) and type(value) not in NUMBERS and is_array_like(value)


def _stand_in(tape: _Tape, value: Any) -> Any:
    if isinstance(value, tuple):
        return rebuilt(value, [_stand_in(tape, item) for item in value])
    return tape.traced(value) if isinstance(value, Resident) or _is_array(value) else value


def _call_on(tape: _Tape, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    options = {name: _stand_in(tape, value) for name, value in kwargs.items()} if kwargs else kwargs
    return function(*[_stand_in(tape, value) for value in args], **options)


def _where(condition: Any, x: Any, y: Any) -> Any:
    tape = next(value._tape for value in (condition, x, y) if isinstance(value, Traced))
    operands = [tape.traced(value) for value in (condition, x, y)]
    dtype = promotion.common_type(*map(promotion.type_of, operands[1:]))
    return tape.record(WHERE, operands, (np.dtype(bool), dtype, dtype, dtype))


# NumPy's elementwise functions that are not ufuncs. Each is given at least one Traced.
ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "where": _where,
    "angle": formulas.angle,
    "clip": formulas.clip,
    "round": formulas.rounded,
    "around": formulas.rounded,
    "sinc": formulas.sinc,
    "real": lambda val: val.real,
    "imag": lambda val: val.imag,
}


def call_elementwise(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """One of those, as a kernel of its own or as part of a fused function. A tuple is an array."""
    arrays = [list(value) if isinstance(value, tuple) else value for value in args]
    return call_fused(ELEMENTWISE[name], arrays, kwargs)
