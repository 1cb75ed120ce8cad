"""Arithmetic on the CPU."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import partial
from typing import Any

import numpy as np

from ... import _core
from ..._runtime.cpu import HOST
from ..._runtime.view import DType, View, ceil_div, new_view, slices, stored_type
from ..threads import run_in_threads
from .library import Kernel, Library
from .program import CAST, COMPLEX, WHERE, Layout, Program, Step

_BLOCK = 2**15  # elements that go through all of a program's steps together, while in the cache
_LEAST_FOR_A_THREAD = 2**18  # elements; fewer take less time than starting one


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


def _run(work: Callable[[list[Any]], None], operands: tuple[Any, ...]) -> None:
    """NumPy's loops release the GIL, so threads take a part each of large arrays."""
    arrays = [_core.as_ndarray(x) if type(x) is View else x for x in operands]
    out = arrays[-1]
    threads = min(HOST.threads, out.size // _LEAST_FOR_A_THREAD)
    if threads < 2:
        work(arrays)
        return
    # The outermost axis in memory that is long enough to divide evenly, or else the longest.
    axis = max(range(out.ndim), key=lambda a: (min(out.shape[a], 8 * threads), abs(out.strides[a])))
    whole = [
        np.broadcast_to(a, out.shape) if a.ndim and a.shape != out.shape else a for a in arrays
    ]
    context = copy_context()  # which holds the user's np.errstate

    def run_part(part: slice) -> None:
        key = (slice(None),) * axis + (part,)
        context.copy().run(work, [array[key] if array.ndim else array for array in whole])

    length = out.shape[axis]
    run_in_threads(run_part, slices(length, ceil_div(length, threads)), threads, whole=True)


def _run_ufunc(program: Program, arrays: list[Any]) -> None:
    count = len(program.inputs)
    outs, mask = tuple(arrays[count + program.masked :]), arrays[count] if program.masked else True
    _apply(program.steps[0], *arrays[:count], out=outs, where=mask)


def _run_steps(program: Program, arrays: Sequence[Any]) -> None:
    values = dict(zip(program.inputs, arrays, strict=False))
    outs = dict(zip(program.results, arrays[len(program.inputs) :], strict=True))
    for step in program.steps:
        operands = [values[number] for number in step.operands]
        if step.results[0] in outs and isinstance(step.operation, np.ufunc):
            found = _apply(step, *operands, out=tuple(outs.pop(n, None) for n in step.results))
        else:
            found = _apply(step, *operands)
        values.update(zip(step.results, found if step.results[1:] else [found], strict=True))
    for number, out in outs.items():
        out[...] = values[number]


def _run_in_blocks(program: Program, arrays: list[Any]) -> None:
    if arrays[-1].size <= _BLOCK:
        _run_steps(program, arrays)
        return
    places = [place for place, array in enumerate(arrays) if array.ndim]
    uses: Any = [["readonly" if place < len(program.inputs) else "readwrite"] for place in places]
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
        return partial(_run, partial(_run_ufunc if is_one_ufunc else _run_in_blocks, program))

    def function(self, name: str) -> Callable[..., Any]:
        found = operator.attrgetter(name)(np)
        return lambda args, options: found(*args, **options)

    def call(self, work: Callable[..., Any], arguments: Sequence[Any], views: list[View]) -> Any:
        return work(*arguments)
