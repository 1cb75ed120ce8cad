"""Runs a fast method a piece at a time, which is what bounds its memory.

The bound is 20 units, a unit being the size of one frame of input and output. Copies of the field
and its weights take up to 5, a plan keeps up to KEPT_UNITS, and the rest is for the piece in hand.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, TypeAlias

from .._runtime import primitives
from .._runtime.view import COMPLEX128, Shape, View, ceil_div, even_part
from .problem import Problem, Usage
from .series import PathSeries, source_factors
from .shares import PlanePair

KEPT_UNITS = 5
SCRATCH_UNITS = 2
SMALLEST_UNIT = (256 << 20) // (20 * COMPLEX128.itemsize)

Stage: TypeAlias = Callable[[View], View]  # from some frames of one part to those of the other


class Piece(NamedTuple):
    """What one part of the input adds to one part of the output."""

    taken: tuple[range, range]
    given: tuple[range, range]
    make: Callable[[], Stage]
    size: int  # the elements that its stage holds
    scratch: int  # and those that it needs for each frame


class FastMethod(Protocol):
    pair: PlanePair
    series: PathSeries

    def pieces(self, order: int, *, transposed: bool) -> Iterator[Piece]: ...


def unit(problem: Problem, frames: int = 1) -> int:
    """In elements."""
    return max(frames * (problem.source.size + problem.screen.size), SMALLEST_UNIT)


def frames_at_once(problem: Problem, frames: int, scratch: int) -> int:
    return even_part(frames, max(SCRATCH_UNITS * unit(problem, frames) // scratch, 1))


def share_made(problem: Problem, usage: Usage, size: float) -> float:
    """Of stages that hold this many elements in all, how much the average call must make."""
    kept = min(KEPT_UNITS * unit(problem) / size, 1)
    return 1 - kept + kept / usage.calls


def halved_until(fits: Callable[..., bool], lengths: Shape) -> Shape:
    """Halves the longest, again and again."""
    parts = list(lengths)
    while not fits(*parts):
        longest = parts.index(max(parts))
        parts[longest] = ceil_div(parts[longest], 2)
    return tuple(parts)


def cut(indices: range, longest: int) -> list[range]:
    return [indices[first : first + longest] for first in range(0, len(indices), longest)]


def as_slice(indices: range) -> slice:
    return slice(indices.start, indices.stop if indices.stop >= 0 else None, indices.step)


def _part(frames: View, indices: tuple[range, range]) -> View:
    return frames.along(1, as_slice(indices[0])).along(2, as_slice(indices[1]))


class PiecewiseSum:
    """Adds up the orders of the path's series, and the pieces of each."""

    def __init__(self, problem: Problem, method: FastMethod, *, keep: bool) -> None:
        self._problem, self._method = problem.without_path_array(), method
        self._weight, self._beta = source_factors(problem, method.pair, method.series)
        self._kept: dict[tuple[bool, int, int], Stage] = {}
        self._room = KEPT_UNITS * unit(problem) if keep else 0

    def __call__(self, fields: View, *, transposed: bool) -> View:
        problem, frames = self._problem, fields.shape[0]
        taken, given = (problem.source, problem.screen)[:: -1 if transposed else 1]
        out = problem.device.empty((frames, *given.shape), COMPLEX128)
        primitives.fill_zero(out)
        if frames:
            run = self._add_transposed if transposed else self._add
            run(out, fields.reshaped((frames, *taken.shape)))
        return out.reshaped((frames, given.size))

    def _add(self, out: View, fields: View) -> None:
        weighted = fields if self._weight is None else out.device.empty(fields.shape, COMPLEX128)
        for order in range(self._method.series.orders):
            if factor := self._beta if order else self._weight:
                primitives.multiply(weighted, weighted if order else fields, factor)
            self._add_order(out, weighted, order, transposed=False)

    def _add_transposed(self, out: View, fields: View) -> None:
        for order in reversed(range(self._method.series.orders)):  # by Horner's rule
            self._add_order(out, fields, order, transposed=True)
            if factor := self._beta if order else self._weight:
                primitives.multiply(out, out, factor)

    def _add_order(self, out: View, fields: View, order: int, *, transposed: bool) -> None:
        for number, piece in enumerate(self._method.pieces(order, transposed=transposed)):
            if number:
                out.device.synchronize()  # an unbounded queue would leave Ctrl-C unanswered
            self._add_piece(out, fields, piece, (transposed, order, number))

    def _add_piece(self, out: View, fields: View, piece: Piece, key: tuple[bool, int, int]) -> None:
        stage = self._kept.get(key) or piece.make()
        if key not in self._kept and piece.size <= self._room:
            self._room -= piece.size
            self._kept[key] = stage
        out, fields, frames = _part(out, piece.given), _part(fields, piece.taken), out.shape[0]
        for some in cut(range(frames), frames_at_once(self._problem, frames, piece.scratch)):
            total = out.along(0, as_slice(some))
            primitives.multiply_add(total, stage(fields.along(0, as_slice(some))), 1.0, total)
