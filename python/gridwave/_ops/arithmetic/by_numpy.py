"""Arithmetic on the CPU."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ... import _core
from ..._runtime.view import DType, View, new_view, stored_type
from .library import Kernel, Library
from .program import CAST, COMPLEX, WHERE, Layout, Program, Step

_BLOCK = 2**14  # elements that go through all of a program's steps together, while in the cache


def _apply(step: Step, *operands: Any, **options: Any) -> Any:
    operation, _, _, types = step
    if isinstance(operation, np.ufunc):
        if types[0].kind + types[1].kind not in ("iu", "ui"):  # NumPy finds those loops only itself
            options["signature"] = types
        return operation(*operands, casting="unsafe", **options)
    if operation == CAST:
        return operands[0].astype(types[-1])
    if operation == WHERE:
        return np.where(*operands).astype(types[-1], copy=False)
    if operation == COMPLEX:
        joined = np.array(operands[0], types[-1])
        joined.imag = operands[1]
        return joined
    return getattr(np, operation)(*operands)


def _twins(operands: tuple[Any, ...]) -> list[Any]:
    return [_core.as_ndarray(x) if type(x) is View else x for x in operands]


def _run_ufunc(program: Program, operands: tuple[Any, ...]) -> None:
    arrays, count = _twins(operands), len(program.inputs)
    outs, mask = tuple(arrays[count + program.masked :]), arrays[count] if program.masked else True
    _apply(program.steps[0], *arrays[:count], out=outs, where=mask)


def _run_steps(program: Program, arrays: Sequence[Any]) -> None:
    values = dict(zip(program.inputs, arrays, strict=False))
    for step in program.steps:
        found = _apply(step, *[values[number] for number in step.operands])
        values.update(zip(step.results, found if step.results[1:] else [found], strict=True))
    for out, number in zip(arrays[len(program.inputs) :], program.results, strict=True):
        out[...] = values[number]


def _run_in_blocks(program: Program, operands: tuple[Any, ...]) -> None:
    arrays = _twins(operands)
    if arrays[-1].size <= _BLOCK:
        _run_steps(program, arrays)
        return
    places = [place for place, array in enumerate(arrays) if array.ndim]
    uses: Any = [["readonly" if place < len(program.inputs) else "writeonly"] for place in places]
    whole = [arrays[place] for place in places]
    with np.nditer(whole, ["external_loop", "buffered"], uses, buffersize=_BLOCK) as blocks:
        for parts in blocks:
            for place, part in zip(places, parts, strict=True):
                arrays[place] = part
            _run_steps(program, arrays)


class ByNumpy(Library):
    arrays = np.ndarray, np.generic

    def twin(self, view: View) -> Any:
        return _core.as_ndarray(view)

    def view_of(self, array: Any) -> tuple[View, None]:
        array = np.asarray(array, stored_type(array.dtype))
        base: object = array
        while isinstance(base, np.ndarray):  # a twin's bases end in its View
            base = base.base
        owner = base.owner if type(base) is View else self.device.memory.adopt(array, array.nbytes)
        address = _core.address_of(array)
        return new_view(
            (address, array.dtype, array.shape, array.strides, self.device, owner)
        ), None

    def kernel(self, program: Program, operands: Sequence[Layout | DType]) -> Kernel:
        first, *others = program.steps
        is_whole = (first.operands, first.results) == (program.inputs, program.results)
        is_one_ufunc = is_whole and not others and isinstance(first.operation, np.ufunc)
        return partial(_run_ufunc if is_one_ufunc else _run_in_blocks, program)

    def function(self, name: str) -> Callable[..., Any]:
        found = operator.attrgetter(name)(np)
        return lambda args, options: found(*args, **options)

    def call(self, work: Callable[..., Any], arguments: Sequence[Any], views: list[View]) -> Any:
        return work(*arguments)
