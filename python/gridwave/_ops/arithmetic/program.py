"""Elementwise work as a list of steps, whose types are all decided: one kernel's worth."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..._runtime.view import DType

# The operations that are not ufuncs. Each has the name of its function in NumPy.
WHERE, REAL, IMAG, CAST = "where", "real", "imag", "astype"


class Step(NamedTuple):
    """One operation. Values are known by their numbers."""

    operation: Any  # a ufunc, or one of the names above
    operands: tuple[int, ...]
    results: tuple[int, ...]
    types: tuple[DType, ...]  # to which each operand is cast, and then those of the results


class Program(NamedTuple):
    """Its kernel takes the inputs, which are arrays and NumPy scalars, and returns the results.

    If it `writes`, the kernel also takes an array for each result, and then a mask if it is
    `masked`. Such a program has one step.
    """

    inputs: tuple[int, ...]
    steps: tuple[Step, ...]
    results: tuple[int, ...]
    writes: bool = False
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

    def interpret(self, inputs: Sequence[Any], apply: Callable[..., Any]) -> list[Any]:
        """The results, with each step done by apply(step, *operands)."""
        values = dict(zip(self.inputs, inputs, strict=True))
        for step in self.steps:
            found = apply(step, *[values[number] for number in step.operands])
            values.update(zip(step.results, found if step.results[1:] else [found], strict=True))
        return [values[number] for number in self.results]
