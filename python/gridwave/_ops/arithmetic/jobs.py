"""Elementwise work and matrix products, planned once for their operands' layouts.

A GPU does such work on small arrays in a few microseconds, so as little as possible is left for
each call: to allocate the results, and to launch.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._runtime.physical import PhysicalDevice
from ..._runtime.view import COMPLEX128, FLOAT64, DType, Shape, new_layout, new_view
from .choice import library_of
from .library import Kernel
from .program import Layout, Program


class Job(NamedTuple):
    device: PhysicalDevice
    kernel: Kernel
    new: tuple[tuple[int, Layout], ...]  # the bytes and layout of each result that it allocates

    def run(self, operands: list[Any]) -> list[Any]:
        """Takes Views of the pools' memory, and NumPy scalars. Adds the new results to them."""
        device, kernel, new = self
        with device.queueing:
            is_shared = False
            for operand in operands:
                is_shared |= isinstance(operand, tuple) and operand[-1].shared  # a View's Block
            for nbytes, layout in new:
                block = device.memory.take(nbytes)
                operands.append(new_view((block.ptr, *layout, block)))
            if is_shared:
                device.call_on_shared(kernel, tuple(operands))
            else:
                kernel(tuple(operands))
        return operands


def _new_array(device: PhysicalDevice, shape: Shape, dtype: DType) -> tuple[int, Layout]:
    strides, nbytes = new_layout(shape, dtype.itemsize, False)
    return nbytes, (dtype, shape, strides, device)


def broadcast_shape(shapes: Sequence[Shape]) -> Shape:
    distinct = set(shapes) - {()}
    if len(distinct) < 2:  # the usual case; np.broadcast_shapes is slow
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        listed = " and ".join(str(shape) for shape in shapes if shape)
        raise ValueError(f"operands could not be broadcast together with shapes {listed}") from None


def elementwise(
    device: PhysicalDevice, program: Program, operands: Sequence[Layout | DType]
) -> Job:
    """If the operands end before the program's results, those are new contiguous arrays."""
    shape = broadcast_shape([operand[1] for operand in operands if isinstance(operand, tuple)])
    outs = operands[len(program.inputs) + program.masked :]
    for out in outs:
        if isinstance(out, tuple) and out[1] != shape:
            raise ValueError(f"out has shape {out[1]}, but the result has shape {shape}")
    new = () if outs else tuple(_new_array(device, shape, t) for t in program.result_types())
    if len(operands) + len(new) > _core.MAX_PARAMETERS:
        raise ValueError(f"one kernel can use at most {_core.MAX_PARAMETERS} arrays and numbers")
    return Job(device, library_of(device).kernel(program, [*operands, *(n[1] for n in new)]), new)


def _suits_blas(dtype: DType, shape: Shape, strides: Shape) -> bool:
    """Whether it is a matrix whose rows, or else whose columns, are contiguous and apart."""
    if len(shape) != 2 or min(shape) < 2 or dtype not in (FLOAT64, COMPLEX128):
        return False
    size = dtype.itemsize
    return any(strides[a] == size and strides[1 - a] >= shape[a] * size for a in (0, 1))


def product(device: PhysicalDevice, left: Layout, right: Layout) -> Job | None:
    """left @ right, if the device's own matmul takes those. It starts far sooner than CuPy's."""
    (dtype, shape, _, _), (other_type, other_shape, strides, _) = left, right
    if dtype != other_type or not _suits_blas(*left[:3]) or not _suits_blas(*right[:3]):
        return None
    if shape[1] != other_shape[0]:
        return None
    nbytes, out = _new_array(device, (shape[0], other_shape[1]), dtype)
    # Each as a batch of one.
    rights, outs = (dtype, (1, *other_shape), (0, *strides)), (dtype, (1, *out[1]), (0, *out[2]))

    def kernel(operands: tuple[Any, ...]) -> None:
        a, b, c = operands
        batches = new_view((c[0], *outs, *c[4:])), a, new_view((b[0], *rights, *b[4:]))
        device.launch(device.matmul, batches)

    return Job(device, kernel, ((nbytes, out),))
