"""Runs a fast method a piece at a time, which is what bounds its memory.

The bound is 20 units, a unit being the size of one frame of input and output. Copies of the field
and its weights take up to 5, a plan keeps up to KEPT_UNITS, and the rest is for the piece in hand.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol, TypeAlias

from ..._ops import elementwise
from ..._runtime.progress import Progress
from ..._runtime.view import COMPLEX128, Shape, View, ceil_div, even_part
from ..problem import Problem, Usage
from .distance_split import PlanePair
from .path_series import PathSeries, source_factors

KEPT_UNITS = 5
SCRATCH_UNITS = 2
SMALLEST_UNIT = (256 << 20) // (20 * COMPLEX128.itemsize)

# From some frames of one part to those of the other.
Stage: TypeAlias = Callable[[View, Progress], View]


class Piece(NamedTuple):
    """What one part of the input adds to one part of the output."""

    taken: tuple[range, range]
    given: tuple[range, range]
    make: Callable[[], Stage]
    size: int  # the elements that its stage holds
    scratch: int  # and those that it needs for each frame
    weight: int = 1  # its work, compared with the other pieces'


_Key: TypeAlias = tuple[bool, int, int]  # whether transposed, the order, and a place in it
_Steps: TypeAlias = Iterable[tuple[tuple[_Key, Piece], Progress]]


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
        self._kept: dict[_Key, Stage] = {}
        self._room = KEPT_UNITS * unit(problem) if keep else 0

    def __call__(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        problem, frames = self._problem, fields.shape[0]
        taken, given = (problem.source, problem.screen)[:: -1 if transposed else 1]
        out = problem.device.empty((frames, *given.shape), COMPLEX128)
        elementwise.fill_zero(out)
        if frames:
            run = self._add_transposed if transposed else self._add
            run(out, fields.reshaped((frames, *taken.shape)), progress)
        return out.reshaped((frames, given.size))

    def _add(self, out: View, fields: View, progress: Progress) -> None:
        weighted = fields if self._weight is None else out.device.empty(fields.shape, COMPLEX128)
        for order, steps in self._orders(progress, transposed=False):
            if factor := self._beta if order else self._weight:
                elementwise.multiply(weighted, weighted if order else fields, factor)
            for (key, piece), stretch in steps:
                self._add_piece(out, weighted, piece, key, stretch)

    def _add_transposed(self, out: View, fields: View, progress: Progress) -> None:
        for order, steps in self._orders(progress, transposed=True):  # by Horner's rule
            for (key, piece), stretch in steps:
                self._add_piece(out, fields, piece, key, stretch)
            if factor := self._beta if order else self._weight:
                elementwise.multiply(out, out, factor)

    def _orders(self, progress: Progress, *, transposed: bool) -> Iterator[tuple[int, _Steps]]:
        """Each with its pieces; the last comes first in a transposed sum."""
        orders = range(self._method.series.orders)
        orders = orders[:: -1 if transposed else 1]
        pieces = {n: list(self._method.pieces(n, transposed=transposed)) for n in orders}
        weights = {n: [piece.weight for piece in pieces[n]] for n in orders}
        for order, stretch in progress.over(orders, [sum(weights[n]) for n in orders]):
            keyed = [((transposed, order, n), piece) for n, piece in enumerate(pieces[order])]
            yield order, stretch.over(keyed, weights[order])

    def _add_piece(
        self, out: View, fields: View, piece: Piece, key: _Key, progress: Progress
    ) -> None:
        stage = self._kept.get(key) or piece.make()
        if key not in self._kept and piece.size <= self._room:
            self._room -= piece.size
            self._kept[key] = stage
        out, fields, frames = _part(out, piece.given), _part(fields, piece.taken), out.shape[0]
        groups = cut(range(frames), frames_at_once(self._problem, frames, piece.scratch))
        for some, stretch in progress.over(groups):
            total, taken = out.along(0, as_slice(some)), fields.along(0, as_slice(some))
            elementwise.multiply_add(total, stage(taken, stretch), 1.0, total)
