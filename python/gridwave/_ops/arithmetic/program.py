"""Elementwise work as a list of steps, whose types are all decided: one kernel's worth."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from ..._runtime.device import Device
from ..._runtime.view import DType, Shape

# The operations that are not ufuncs. COMPLEX joins a real and an imaginary part.
WHERE, REAL, IMAG, CAST, COMPLEX = "where", "real", "imag", "astype", "complex"


class Step(NamedTuple):
    """One operation. Values are known by their numbers."""

    operation: Any  # a ufunc, or one of the names above
    operands: tuple[int, ...]
    results: tuple[int, ...]
    types: tuple[DType, ...]  # to which each operand is cast, and then those of the results


# All that a kernel knows in advance of an operand: of an array, those fields of its View.
Layout: TypeAlias = tuple[DType, Shape, Shape, Device]  # dtype, shape, strides, device


class Program(NamedTuple):
    """Its kernel takes the inputs, then a mask if it is `masked`, then an array for each result.

    The inputs are arrays and NumPy scalars. Only a program of one ufunc is masked.
    """

    inputs: tuple[int, ...]
    steps: tuple[Step, ...]
    results: tuple[int, ...]
    masked: bool = False

    def pruned(self) -> Program:
        """Without the steps and inputs on which no result depends."""
        needed, steps = set(self.results), []
        for step in reversed(self.steps):
            if needed.intersection(step.results):
                needed.update(step.operands)
                steps.append(step)
        inputs = tuple(number for number in self.inputs if number in needed)
        return self._replace(inputs=inputs, steps=tuple(reversed(steps)))

    def result_types(self) -> list[DType]:
        types: dict[int, DType] = {}
        for step in self.steps:
            types.update(zip(step.results, step.types[len(step.operands) :], strict=True))
        return [types[number] for number in self.results]
