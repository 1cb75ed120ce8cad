"""Arithmetic on the CPU."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ... import _core
from ..._runtime.view import View, new_view, stored_type
from .library import Library
from .program import CAST, WHERE, Program, Step

_BLOCK = 2**14  # elements that go through all of a program's steps together, while in the cache


def _apply(step: Step, *operands: Any, **options: Any) -> Any:
    operation, _, _, types = step
    if isinstance(operation, np.ufunc):
        if types[0].kind + types[1].kind not in ("iu", "ui"):  # NumPy finds those loops only itself
            options["signature"] = types
        return operation(*operands, casting="unsafe", order="C", **options)
    if operation == CAST:
        return operands[0].astype(types[-1])
    if operation == WHERE:
        return np.where(*operands).astype(types[-1], copy=False)
    return getattr(np, operation)(*operands)


def _write(program: Program, *arguments: Any) -> None:
    inputs, others = arguments[: len(program.inputs)], arguments[len(program.inputs) :]
    mask = others[-1] if program.masked else True
    _apply(program.steps[0], *inputs, out=others[: len(program.results)], where=mask)


def _run_in_blocks(program: Program, *inputs: Any) -> Any:
    types = {
        n: t for s in program.steps for n, t in zip(s.results[::-1], s.types[::-1], strict=False)
    }
    shape = np.broadcast_shapes(*(value.shape for value in inputs))
    outs = tuple(np.empty(shape, types[number]) for number in program.results)
    arrays = {place: value for place, value in enumerate(inputs) if value.ndim}
    values = list(inputs)
    with np.nditer(
        [*arrays.values(), *outs],
        ["external_loop", "buffered", "zerosize_ok"],
        [["readonly"]] * len(arrays) + [["writeonly"]] * len(outs),
        buffersize=_BLOCK,
    ) as blocks:
        for _ in blocks:
            for operand, place in enumerate(arrays):
                values[place] = blocks[operand]
            for operand, result in enumerate(program.interpret(values, _apply), len(arrays)):
                blocks[operand][...] = result
    return outs if outs[1:] else outs[0]


class ByNumpy(Library):
    arrays = np.ndarray, np.generic

    def twin(self, view: View) -> Any:
        return _core.as_ndarray(view)

    def view_of(self, array: Any) -> tuple[View, None]:
        array = base = np.asarray(array, stored_type(array.dtype))
        while isinstance(base, np.ndarray):  # a twin's bases end in its View
            base = base.base
        owner = base.owner if type(base) is View else self.device.memory.adopt(array, array.nbytes)
        address = _core.address_of(array)
        return new_view(
            (address, array.dtype, array.shape, array.strides, self.device, owner)
        ), None

    def kernel(self, program: Program) -> Callable[..., Any]:
        if program.writes:
            return partial(_write, program)
        first, *others = program.steps
        is_whole = (first.operands, first.results) == (program.inputs, program.results)
        if is_whole and not others and isinstance(first.operation, np.ufunc):
            return partial(_apply, first)
        return partial(_run_in_blocks, program)

    def function(self, name: str) -> Callable[..., Any]:
        found = operator.attrgetter(name)(np)
        return lambda args, options: found(*args, **options)

    def call(self, work: Callable[..., Any], arguments: Sequence[Any], views: list[View]) -> Any:
        return work(*arguments)
