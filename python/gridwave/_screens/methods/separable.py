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
from ..._runtime.view import COMPLEX128, Shape, View, ceil_div, even_part
from ..problem import Problem, UnfitError, Usage
from . import blocked
from .blocked import Piece, Stage, as_slice, cut
from .costs import Work
from .distance_split import Line, PlanePair
from .lowrank import TOO_WIDE, Factors, ResidualKernel
from .path_series import PathSeries
from .tables import fill_table

_TABLE_UNITS, _COEFFICIENT_UNITS = 4, 2
_TERMS_AT_ONCE = 4  # GW_TERMS_AT_ONCE


class Blocking(NamedTuple):
    """Lengths are of the left factor's axis and the right one's."""

    axes: tuple[int, int]
    taken: Shape
    given: Shape
    group: int  # terms

    @property
    def tables(self) -> tuple[int, int]:
        """Elements of each factor."""
        return self.taken[0] * self.given[0], self.taken[1] * self.given[1]

    @property
    def halfway(self) -> int:
        """Elements of field @ right, for a frame and a term."""
        return self.taken[0] * self.given[1]


class Separable:
    def __init__(self, problem: Problem, pair: PlanePair, series: PathSeries) -> None:
        self._problem, self.pair, self.series = problem.without_path_array(), pair, series
        self._rest = ResidualKernel(problem.kernel, pair, series)
        self._lengths = self._rest.likely_lengths()
        self._terms = [min(terms, *self._lengths) for terms in self._rest.likely_terms()]
        if sum(self._terms) * sum(self._lengths) > _COEFFICIENT_UNITS * blocked.unit(problem):
            raise UnfitError(TOO_WIDE)

    def prepare(self) -> None:
        """Replaces the estimates."""
        self._factors = self._rest.factorise()
        self._terms = [len(factors.x) for factors in self._factors]
        self._lengths = self._factors[0].y.shape[1], self._factors[0].x.shape[1]
        self._lines = [axis.lines(self.pair.k) for axis in self.pair.axes]

    def preparation(self) -> Work:
        orders, lengths = self.series.orders, self._lengths
        nodes = orders * math.prod(lengths)
        return Work(step=50 + 10 * orders, node=nodes, node_by_length=nodes * min(lengths))

    def pieces(self, order: int, *, transposed: bool) -> Iterator[Piece]:
        blocking, terms = self._blocking(transposed=transposed), self._terms[order]
        (taken, given), (y, x) = self._shapes(transposed=transposed), blocking.axes
        inputs, outputs = (
            list(itertools.product(cut(range(ny), part[y]), cut(range(nx), part[x])))
            for (ny, nx), part in ((taken, blocking.taken), (given, blocking.given))
        )
        groups = cut(range(terms), even_part(terms, blocking.group)) if terms else []
        size, scratch = blocking.group * sum(blocking.tables), blocking.group * blocking.halfway
        for here, there, group in itertools.product(inputs, outputs, groups):
            factors = Factors(*(rows[as_slice(group)] for rows in self._factors[order]))
            make = partial(self._make, blocking, factors, here, there, transposed=transposed)
            yield Piece(here, there, make, size, scratch, weight=len(group))

    def work(self, usage: Usage) -> Work:
        blocking = self._blocking(transposed=False)
        sides = self._problem.source.size * self._problem.screen.size
        blocks = sides / math.prod(blocking.taken + blocking.given)
        terms, frames = blocks * sum(self._terms), usage.frames
        groups = [ceil_div(count, blocking.group) for count in self._terms]
        passes = sum(
            count * ceil_div(ceil_div(rank, count), _TERMS_AT_ONCE)
            for rank, count in zip(self._terms, groups, strict=True)
            if count
        )
        stages, lengths = blocks * sum(groups), self._lengths
        made = blocked.share_made(self._problem, usage, terms * sum(blocking.tables))
        degrees = sum(n * lengths[a] for a, n in zip(blocking.axes, blocking.tables, strict=True))
        return Work(
            step=stages * (3 + 4 * made),
            product=frames * terms * blocking.halfway * (blocking.taken[1] + blocking.given[0]),
            entry=made * stages * sum(blocking.tables),
            coefficient=made * blocks * passes * degrees,
            element=terms * (frames * blocking.halfway + sum(blocking.tables))
            + frames * stages * 2 * math.prod(blocking.given),
        )

    def _shapes(self, *, transposed: bool) -> tuple[Shape, Shape]:
        source, screen = self._problem.source.shape, self._problem.screen.shape
        return (screen, source) if transposed else (source, screen)

    def _blocking(self, *, transposed: bool) -> Blocking:
        (rows, columns), (height, width) = self._shapes(transposed=transposed)
        y_first = height * columns * (rows + width) < rows * width * (columns + height)
        axes = (1, 0) if y_first else (0, 1)
        lengths = (columns, rows, width, height) if y_first else (rows, columns, height, width)
        unit = blocked.unit(self._problem)

        def largest_group(*parts: int) -> int:
            one = Blocking(axes, parts[:2], parts[2:], 1)
            return min(
                _TABLE_UNITS * unit // sum(one.tables), blocked.SCRATCH_UNITS * unit // one.halfway
            )

        parts = blocked.halved_until(lambda *parts: largest_group(*parts) > 0, lengths)
        return Blocking(axes, parts[:2], parts[2:], min(largest_group(*parts), max(self._terms)))

    def _make(
        self,
        blocking: Blocking,
        factors: Factors,
        taken: tuple[range, range],
        given: tuple[range, range],
        *,
        transposed: bool,
    ) -> Stage:
        device, terms, (second, first) = self._problem.device, len(factors.x), blocking.axes
        rooms = [blocking.group * size for size in blocking.tables]
        left = _empty(device, (len(given[second]), len(taken[second]), terms), rooms[0])
        right = _empty(device, (len(taken[first]), terms, len(given[first])), rooms[1])

        def lines(axis: int) -> tuple[Line, Line]:
            inputs, outputs = self._lines[axis][:: -1 if transposed else 1]
            return inputs[as_slice(taken[axis])], outputs[as_slice(given[axis])]

        inputs, outputs = lines(second)
        fill_table(left, self._wave(second), outputs, inputs, factors[second])
        inputs, outputs = lines(first)
        fill_table(right.swapped(1, 2), self._wave(first), inputs, outputs, factors[first])
        return partial(_multiply, left, right, blocking)

    def _wave(self, axis: int) -> WaveShape:
        """With the other share at its middle."""
        span, other = self.pair.spans[axis], self.pair.spans[1 - axis]
        reference = math.sqrt(self.pair.nearest**2 + other / 2)
        reach, scale = reference + self.series.delay, 2 / span if span > 1e-300 else 0.0
        return WaveShape(self._problem.kernel, reference, reach, series_scale=scale)


def _multiply(
    left: View, right: View, blocking: Blocking, fields: View, progress: Progress
) -> View:
    device, frames = fields.device, fields.shape[0]
    (height, rows, terms), (columns, _, width) = left.shape, right.shape
    order = (0, *(1 + axis for axis in blocking.axes))
    stacked = elementwise.contiguous(fields.transposed(order), device, COMPLEX128)
    room = frames * blocking.group * blocking.halfway
    halfway = _empty(device, (1, frames * rows, terms * width), room)
    right = right.reshaped((1, columns, terms * width))
    share = columns / (columns + height)
    matmul(halfway, stacked.reshaped((frames * rows, columns)), right, progress.part(0, share))
    out = device.empty((frames, height, width), COMPLEX128)
    left = left.reshaped((height, rows * terms))
    halfway = halfway.reshaped((frames, rows * terms, width))
    matmul(out, left, halfway, progress.part(share, 1 - share))
    return out.transposed(order)


def _empty(device: Device, shape: Shape, room: int) -> View:
    """In a block of the full size, so that short groups reuse the long ones' blocks."""
    return device.empty((room,), COMPLEX128).corner((math.prod(shape),)).reshaped(shape)
