"""A Program as the source of one CUDA kernel, which has a thread for each element."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._runtime.view import DType, Shape
from .cupy_ufuncs import Formula, formula_for
from .program import CAST, COMPLEX, IMAG, REAL, WHERE, Layout, Program, Step

THREADS = 256
_C_TYPES = {
    np.dtype(code): name
    for code, name in zip(
        "?bBhHiIlLfdFD",
        "bool,signed char,unsigned char,short,unsigned short,int,unsigned,long long,"
        "unsigned long long,float,double,complex<float>,complex<double>".split(","),
        strict=True,
    )
}
_NOT_UFUNCS = {
    WHERE: "out0 = in0 ? in1 : in2",
    CAST: "out0 = in0",
    COMPLEX: "out0 = out0_type(in0, in1)",
    REAL: "out0 = in0.real()",
    IMAG: "out0 = in0.imag()",
}

_TEMPLATE = """
#include <cupy/complex.cuh>
#include <cupy/carray.cuh>
#include <cupy/math_constants.h>
{preambles}

struct Loop {{ long long size, shape[{axes}], strides[{arrays}][{axes}]; }};

extern "C" __global__ void elementwise(const Loop loop, {parameters}) {{
    {index} rest = blockIdx.x * ({index})blockDim.x + threadIdx.x;
    if (rest >= loop.size)
        return;
    char *at[] = {{{addresses}}};
#pragma unroll
    for (int axis = {axes} - 1; axis >= 0; axis--) {{
        {index} length = loop.shape[axis], place = axis ? rest % length : rest;
        rest /= length;
#pragma unroll
        for (int array = 0; array < {arrays}; array++)
            at[array] += place * loop.strides[array][axis];
    }}
    {body}
}}
"""


class Loop(NamedTuple):
    shape: Shape
    strides: tuple[Shape, ...]  # each array's

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def packed(self) -> bytes:
        return np.array([self.size, *self.shape, *sum(self.strides, ())], np.int64).tobytes()


def loop_over(operands: Sequence[Layout | DType]) -> Loop:
    """The fewest axes that visit every element, in the order of the last array's memory."""
    arrays = [operand for operand in operands if isinstance(operand, tuple)]
    whole = arrays[-1][1]
    broadcast = [
        [0] * (len(whole) - len(shape)) + [s * (n > 1) for n, s in zip(shape, strides, strict=True)]
        for _, shape, strides, _ in arrays
    ]
    axes: list[tuple[int, Shape]] = []  # the length of each, and every array's stride along it
    for length, *steps in sorted(zip(whole, *broadcast, strict=True), key=lambda a: -abs(a[-1])):
        if length != 1:
            is_run = bool(axes) and axes[-1][1] == tuple(length * step for step in steps)
            axes.append((length * axes.pop()[0] if is_run else length, tuple(steps)))
    lengths, by_axis = zip(*axes or [(1, (0,) * len(arrays))], strict=True)
    return Loop(lengths, tuple(zip(*by_axis, strict=True)))


def _cast(value: str, source: DType, target: DType) -> str:
    if target.kind == "b":
        return f"{value} != ({_C_TYPES[source]})0"
    part = ".real()" if source.kind == "c" != target.kind else ""
    return value if source == target else f"({_C_TYPES[target]}){value}{part}"


def _formula(step: Step) -> Formula:
    if isinstance(step.operation, np.ufunc):
        return formula_for(step.operation, step.types)
    if step.operation == IMAG and step.types[0].kind != "c":
        return Formula("out0 = 0", step.types, "")
    types = step.types[1:] * 2 if step.operation == CAST else step.types
    return Formula(_NOT_UFUNCS[step.operation], types, "")


def _lines_of(step: Step, formula: Formula, types: dict[int, DType]) -> Iterator[str]:
    """Value n is the variable vn. `types` has each one's, and gains those of the results."""
    count = len(step.operands)
    types.update(zip(step.results, step.types[count:], strict=True))
    yield from (f"{_C_TYPES[types[number]]} v{number};" for number in step.results)
    yield "{"
    for place, number in enumerate(step.operands):
        value = _cast(f"v{number}", types[number], step.types[place])  # as NumPy would
        value = _cast(f"({value})", step.types[place], formula.types[place])
        yield f"typedef {_C_TYPES[formula.types[place]]} in{place}_type;"
        yield f"const in{place}_type in{place} = {value};"
    for place, dtype in enumerate(formula.types[count:]):
        yield f"typedef {_C_TYPES[dtype]} out{place}_type; out{place}_type out{place};"
    yield f"{formula.statements};"
    for place, number in enumerate(step.results):
        yield f"v{number} = {_cast(f'out{place}', formula.types[count + place], types[number])};"
    yield "}"


def source(
    program: Program, operands: Sequence[tuple[DType, bool]], axes: int, is_huge: bool
) -> str:
    """`operands` has the type of each, and whether it is an array."""
    parameters, arrays, elements = [], list[str](), []
    for place, (dtype, is_array) in enumerate(operands):
        name, c_type = f"operand{place}", _C_TYPES[dtype]
        parameters.append(f"char *{name}" if is_array else f"{c_type} {name}")
        elements.append(f"*({c_type} *)at[{len(arrays)}]" if is_array else name)
        arrays += [name] * is_array

    count, formulas = len(program.inputs), list(map(_formula, program.steps))
    types = {number: operands[place][0] for place, number in enumerate(program.inputs)}
    lines = [f"if (!{elements[count]}) return;"] * program.masked
    for number, element in zip(program.inputs, elements, strict=False):
        lines.append(f"const {_C_TYPES[types[number]]} v{number} = {element};")
    for step, formula in zip(program.steps, formulas, strict=True):
        lines += _lines_of(step, formula, types)
    for place, number in enumerate(program.results, count + program.masked):
        lines.append(
            f"{elements[place]} = {_cast(f'v{number}', types[number], operands[place][0])};"
        )
    return _TEMPLATE.format(
        preambles="\n".join(dict.fromkeys(formula.preamble for formula in formulas)),
        axes=axes,
        arrays=len(arrays),
        parameters=", ".join(parameters),
        index="unsigned long long" if is_huge else "unsigned",
        addresses=", ".join(arrays),
        body="\n    ".join(lines),
    )
