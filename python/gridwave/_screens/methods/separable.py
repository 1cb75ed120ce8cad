"""The separable method: out = Σ left @ field @ right, over the terms that lowrank.py finds.

A group of terms takes two products. Its right factors lie side by side, and its left ones are
interleaved to match, so that the second product also adds the terms up.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ..._ops import elementwise
from ..._ops.matmul import matmul
from ..._runtime.device import Device
from ..._runtime.progress import Progress
from ..._runtime.structs import WaveShape
from ..._runtime.view import DType, Shape, View, ceil_div, even_part, halved_until
from ..costs import Estimate, Usage, Work
from ..problem import Problem, UnfitError
from .blocked import SCRATCH_UNITS, BlockedMethod, Operator, Patch, Submatrix, as_slice, cut
from .lowrank import TOO_WIDE, ResidualKernel
from .tables import fill_table

_TABLE_UNITS, _COEFFICIENT_UNITS = 4, 2  # of memory, as blocked.py counts it
_TERMS_AT_ONCE = 4  # GW_TERMS_AT_ONCE


class Blocking(NamedTuple):
    """The size of a submatrix. Each pair is for the left factor and the right one."""

    axes: tuple[int, int]  # 0 for y, 1 for x
    inputs: Shape  # the lengths of a patch of the input along those axes
    outputs: Shape  # and of the output
    group: int  # how many terms it takes

    @property
    def tables(self) -> tuple[int, int]:
        """Elements of each factor."""
        return self.inputs[0] * self.outputs[0], self.inputs[1] * self.outputs[1]

    @property
    def halfway(self) -> int:
        """Elements of field @ right, for a frame and a term."""
        return self.inputs[0] * self.outputs[1]


class Separable(BlockedMethod):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._residual = ResidualKernel(problem.kernel, self._pair, self._series)
        self._lengths = self._residual.likely_lengths()
        self._terms = [min(terms, *self._lengths) for terms in self._residual.likely_terms()]
        if sum(self._terms) * sum(self._lengths) > _COEFFICIENT_UNITS * self._unit:
            raise UnfitError(TOO_WIDE)

    def prepare(self, usage: Usage) -> None:
        problem, orders = self._problem, self._residual.factorise()
        self._terms = [len(factors.x) for factors in orders]
        self._lengths = orders[0].y.shape[1], orders[0].x.shape[1]
        lines = [axis.lines(problem, self._pair.k) for axis in self._pair.axes]
        sent = problem.uploads.send(*itertools.chain(*lines, *orders))
        pairs = list(zip(sent[::2], sent[1::2], strict=True))
        # By axis, the source's and the screen's; and by order, those along y and along x.
        self._lines, self._coefficients = pairs[:2], pairs[2:]
        super().prepare(usage)

    def _submatrices(self, order: int, *, transposed: bool) -> Iterator[Submatrix]:
        blocking, terms = self._blocking(transposed=transposed), self._terms[order]
        shapes, (y, x) = self._shapes(transposed=transposed), blocking.axes
        inputs, outputs = (
            list(itertools.product(cut(range(ny), part[y]), cut(range(nx), part[x])))
            for (ny, nx), part in zip(shapes, (blocking.inputs, blocking.outputs), strict=True)
        )
        groups = cut(range(terms), even_part(terms, blocking.group)) if terms else []
        size, scratch = blocking.group * sum(blocking.tables), blocking.group * blocking.halfway
        for here, there, group in itertools.product(inputs, outputs, groups):
            make = partial(self._make, blocking, order, group, (here, there), transposed)
            yield Submatrix(here, there, make, size, scratch, weight=len(group))

    def estimate(self, usage: Usage) -> Estimate:
        blocking = self._blocking(transposed=False)
        sides = self._problem.source.size * self._problem.screen.size
        blocks = sides / math.prod(blocking.inputs + blocking.outputs)
        terms, frames = blocks * sum(self._terms), usage.frames
        groups = [ceil_div(count, blocking.group) for count in self._terms]
        passes = sum(
            count * ceil_div(ceil_div(rank, count), _TERMS_AT_ONCE)
            for rank, count in zip(self._terms, groups, strict=True)
            if count
        )
        operators, lengths = blocks * sum(groups), self._lengths
        made = self._fraction_made(usage, terms * sum(blocking.tables))
        degrees = sum(n * lengths[a] for a, n in zip(blocking.axes, blocking.tables, strict=True))
        call = Work(
            step=operators * (3 + 4 * made),
            product=frames * terms * blocking.halfway * (blocking.inputs[1] + blocking.outputs[0]),
            entry=made * operators * sum(blocking.tables),
            coefficient=made * blocks * passes * degrees,
            element=terms * (frames * blocking.halfway + sum(blocking.tables))
            + frames * operators * 2 * math.prod(blocking.outputs),
        )
        orders = self._series.orders
        nodes = orders * math.prod(lengths)
        set_up = Work(step=50 + 10 * orders, node=nodes, node_by_length=nodes * min(lengths))
        return Estimate(set_up, call)

    def _blocking(self, *, transposed: bool) -> Blocking:
        (rows, columns), (height, width) = self._shapes(transposed=transposed)
        y_first = height * columns * (rows + width) < rows * width * (columns + height)
        axes = (1, 0) if y_first else (0, 1)
        lengths = (columns, rows, width, height) if y_first else (rows, columns, height, width)
        unit = self._unit

        def largest_group(*parts: int) -> int:
            one = Blocking(axes, parts[:2], parts[2:], 1)
            return min(_TABLE_UNITS * unit // sum(one.tables), SCRATCH_UNITS * unit // one.halfway)

        parts = halved_until(lambda *parts: largest_group(*parts) > 0, lengths)
        return Blocking(axes, parts[:2], parts[2:], min(largest_group(*parts), max(self._terms)))

    def _make(
        self,
        blocking: Blocking,
        order: int,
        group: range,
        patches: tuple[Patch, Patch],
        transposed: bool,
        device: Device,
    ) -> Operator:
        def fill(table: View, axis: int, *, rows_are_inputs: bool) -> None:
            lines = self._lines[axis][:: -1 if transposed else 1]
            both = [a.along(0, as_slice(p[axis])) for a, p in zip(lines, patches, strict=True)]
            rows, columns = both if rows_are_inputs else both[::-1]
            series = self._coefficients[order][axis].along(0, as_slice(group))
            fill_table(table, self._wave(axis), rows, columns, series)

        (inputs, outputs), (second, first), terms = patches, blocking.axes, len(group)
        empty = partial(_empty, device, self._problem.dtype)
        rooms = [blocking.group * size for size in blocking.tables]
        left = empty((len(outputs[second]), len(inputs[second]), terms), rooms[0])
        right = empty((len(inputs[first]), terms, len(outputs[first])), rooms[1])
        fill(left, second, rows_are_inputs=False)
        fill(right.swapped(1, 2), first, rows_are_inputs=True)
        return partial(_multiply, left, right, blocking)

    def _wave(self, axis: int) -> WaveShape:
        """The kernel along that axis, with the other part of r² at its middle."""
        span, other = self._pair.spans[axis], self._pair.spans[1 - axis]
        reference = math.sqrt(self._pair.nearest**2 + other / 2)
        reach, scale = reference + self._series.delay, 2 / span if span > 1e-300 else 0.0
        return WaveShape(self._problem.kernel.code, reference, reach, series_scale=scale)


def _multiply(
    left: View, right: View, blocking: Blocking, fields: View, progress: Progress
) -> View:
    device, frames = fields.device, fields.shape[0]
    (height, rows, terms), (columns, _, width) = left.shape, right.shape
    order = (0, *(1 + axis for axis in blocking.axes))
    stacked = elementwise.contiguous(fields.transposed(order), device, fields.dtype)
    room = frames * blocking.group * blocking.halfway
    halfway = _empty(device, fields.dtype, (1, frames * rows, terms * width), room)
    right = right.reshaped((1, columns, terms * width))
    fraction = columns / (columns + height)  # of the work, in the first product
    matmul(halfway, stacked.reshaped((frames * rows, columns)), right, progress.part(0, fraction))
    out = device.empty((frames, height, width), fields.dtype)
    left = left.reshaped((height, rows * terms))
    halfway = halfway.reshaped((frames, rows * terms, width))
    matmul(out, left, halfway, progress.part(fraction, 1 - fraction))
    return out.transposed(order)


def _empty(device: Device, dtype: DType, shape: Shape, room: int) -> View:
    """In a block of `room` elements, so that a short last group reuses the others' blocks."""
    return device.empty((room,), dtype).corner((math.prod(shape),)).reshaped(shape)
