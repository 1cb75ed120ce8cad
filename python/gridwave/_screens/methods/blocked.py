"""What the methods for two planes have in common: the sum is a matrix, applied block by block.

That bounds their memory at 20 units, a unit being the size of one frame of input and output. Copies
of the field and its weights take up to 5, a plan keeps up to KEPT_UNITS, and the rest is for the
submatrix in hand.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from ..._ops import elementwise
from ..._runtime.device import Device
from ..._runtime.progress import Progress
from ..._runtime.view import COMPLEX128, Shape, View, even_part
from ..costs import Usage
from ..problem import Method, Problem, UnfitError
from .distance_split import split_distance
from .path_series import path_series, source_factors

KEPT_UNITS = 5
SCRATCH_UNITS = 2
SMALLEST_UNIT = (256 << 20) // (20 * COMPLEX128.itemsize)  # any job may use 256 MiB
_UNITS_IN_MEMORY = 32  # at the least, which leaves room for the copies of a larger frame

Patch: TypeAlias = tuple[range, range]  # some rows and columns of a plane
# Applies a submatrix: from some frames on one patch to new ones on another.
Operator: TypeAlias = Callable[[View, Progress], View]


class Submatrix(NamedTuple):
    """What one patch of the input adds to one patch of the output."""

    inputs: Patch
    outputs: Patch
    make: Callable[[Device], Operator]
    size: int  # the elements that its operator holds
    scratch: int  # and those that it needs for each frame
    weight: int = 1  # its work, compared with the others'


_Key: TypeAlias = tuple[bool, int, int]  # whether transposed, the order, and a place in it
_Steps: TypeAlias = Iterable[tuple[tuple[_Key, Submatrix], Progress]]


class BlockedMethod(Method):
    """Adds up the orders of the path's series (path_series.py), and the submatrices of each."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._pair = problem, split_distance(problem)
        if problem.kernel.is_dyadic:
            raise UnfitError("of vector fields it gives only E, and only from a Plane")
        self._series = path_series(problem, self._pair)
        self._unit = memory_unit(problem, frames=1)

    @abstractmethod
    def _submatrices(self, order: int, *, transposed: bool) -> Iterator[Submatrix]: ...

    def prepare(self, usage: Usage) -> None:
        # Order n of the series is applied to field * weight * beta^n.
        self._weight, self._beta = source_factors(self._problem, self._pair, self._series)
        self._problem = self._problem.without_arrays()
        self._kept: dict[_Key, Operator] = {}
        self._room = KEPT_UNITS * self._unit if usage.calls > 1 else 0

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        (inputs, outputs), frames = self._shapes(transposed=transposed), fields.shape[0]
        out = elementwise.zeros((frames, *outputs), fields.dtype, fields.device)
        if frames:
            add = self._add_transposed if transposed else self._add
            add(out, fields.reshaped((frames, *inputs)), progress)
        return out.reshaped((frames, outputs[0] * outputs[1]))

    def _shapes(self, *, transposed: bool) -> tuple[Shape, Shape]:
        """Of the input and the output."""
        source, screen = self._problem.source.shape, self._problem.screen.shape
        return (screen, source) if transposed else (source, screen)

    def _fraction_made(self, usage: Usage, size: float) -> float:
        """Of operators that hold this many elements in all, how much the average call must make."""
        kept = min(KEPT_UNITS * self._unit / size, 1)
        return 1 - kept + kept / usage.calls

    def _add(self, out: View, fields: View, progress: Progress) -> None:
        weighted = fields if self._weight is None else out.device.empty(fields.shape, out.dtype)
        for order, steps in self._orders(progress, transposed=False):
            if factor := self._beta if order else self._weight:
                elementwise.multiply(weighted, weighted if order else fields, factor)
            self._add_order(out, weighted, steps)

    def _add_transposed(self, out: View, fields: View, progress: Progress) -> None:
        for order, steps in self._orders(progress, transposed=True):  # by Horner's rule
            self._add_order(out, fields, steps)
            if factor := self._beta if order else self._weight:
                elementwise.multiply(out, out, factor)

    def _orders(self, progress: Progress, *, transposed: bool) -> Iterator[tuple[int, _Steps]]:
        """Each with its submatrices; the last comes first in a transposed sum."""
        orders = range(self._series.orders)[:: -1 if transposed else 1]
        blocks = {n: list(self._submatrices(n, transposed=transposed)) for n in orders}
        weights = {n: [block.weight for block in blocks[n]] for n in orders}
        for order, its_progress in progress.over(orders, [sum(weights[n]) for n in orders]):
            keyed = [((transposed, order, n), block) for n, block in enumerate(blocks[order])]
            yield order, its_progress.over(keyed, weights[order])

    def _operator(self, key: _Key, block: Submatrix, device: Device) -> Operator:
        if block.size > self._room:
            return block.make(device)
        operator = block.make(device.physical)
        if key not in self._kept and block.size <= self._room:  # another thread may have been first
            self._room -= block.size
            self._kept[key] = operator
        return operator

    def _add_order(self, out: View, fields: View, steps: _Steps) -> None:
        frames = out.shape[0]
        scratch = SCRATCH_UNITS * memory_unit(self._problem, frames)
        for (key, block), progress in steps:
            apply = self._kept.get(key) or self._operator(key, block, out.device)
            groups = cut(range(frames), even_part(frames, max(scratch // block.scratch, 1)))
            for some, its_progress in progress.over(groups):
                total, inputs = _part(out, some, block.outputs), _part(fields, some, block.inputs)
                elementwise.multiply_add(total, apply(inputs, its_progress), 1.0, total)
            del apply  # before the next one is made


def memory_unit(problem: Problem, frames: int) -> int:
    """In elements. It is less than the frames' size if the device could not hold so many units."""
    largest = problem.device.description.memory // (_UNITS_IN_MEMORY * problem.dtype.itemsize)
    return int(min(max(frames * problem.frame_size, SMALLEST_UNIT), largest) * problem.memory_share)


def cut(indices: range, longest: int) -> list[range]:
    return [indices[first : first + longest] for first in range(0, len(indices), longest)]


def as_slice(indices: range) -> slice:
    return slice(indices.start, indices.stop if indices.stop >= 0 else None, indices.step)


def _part(view: View, frames: range, patch: Patch) -> View:
    for axis, indices in enumerate((frames, *patch)):
        view = view.along(axis, as_slice(indices))
    return view
