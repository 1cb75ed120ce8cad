"""The "fft" method. On one lattice the kernel depends only on differences, so the sum is a
convolution. Where one pitch is m times the other, the finer grid is m grids of the coarser pitch.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._ops.convolution.padded import PaddedFft
from ..._ops.convolution.window import Span
from ..._ops.transforms.smooth import fast_length
from ..._runtime.progress import Progress
from ..._runtime.structs import WaveShape
from ..._runtime.view import COMPLEX128, View, ceil_div
from ..problem import Problem, UnfitError, Usage
from . import blocked
from .blocked import Piece, Stage
from .costs import Work
from .distance_split import AxisPair, Line, Nodes, PlanePair, line
from .path_series import PathSeries
from .tables import fill_table

LARGEST_RATIO = 64
_SNAPPING_SHARE = 1 / 2  # of the error allowed, for each axis; the two add in quadrature
_LARGEST_TRANSFORM = 2.2  # units; planes of one size take 2, before the lengths are rounded up


class Lattice(NamedTuple):
    """Along one axis. Pairs are the source's and the screen's."""

    axis: AxisPair
    spacing: float
    steps: tuple[int, int]  # spacings from one sample to the next
    offset: float = 0.0  # between the middle samples, beyond that between the anchors

    @property
    def counts(self) -> tuple[int, int]:
        return len(self.axis.source), len(self.axis.screen)

    @property
    def coarse(self) -> int:
        return max(map(abs, self.steps))

    def phases(self, side: int) -> int:
        return self.coarse // abs(self.steps[side])

    def grids(self, side: int, longest: int) -> list[range]:
        """That side's samples, as rising grids of the coarser pitch."""
        rising, phases = (
            range(self.counts[side])[:: 1 if self.steps[side] > 0 else -1],
            self.phases(side),
        )
        return [
            part for first in range(phases) for part in blocked.cut(rising[first::phases], longest)
        ]

    def taps(self, taken: range, given: range, k: float, *, transposed: bool) -> Line:
        """The share of r² at every lag from one grid to the other."""
        firsts = (given[0], taken[0]) if transposed else (taken[0], given[0])
        source, screen = (
            step * (first - count // 2)
            for step, first, count in zip(self.steps, firsts, self.counts, strict=True)
        )
        lags = self.coarse * np.arange(1 - len(taken), len(given)) * (-1 if transposed else 1)
        apart = self.offset + (screen - source + lags) * self.spacing
        return line(0.0, apart * (apart + 2 * self.axis.leads[0]), k)


def _middle(nodes: Nodes) -> float:
    return float(nodes[len(nodes) // 2])


def _rough_pitch(nodes: Nodes) -> float:
    return float(nodes[-1] - nodes[0]) / max(len(nodes) - 1, 1)


def _pitch(nodes: Nodes) -> float:
    """By least squares, since the ends alone carry their own rounding."""
    rough, places = _rough_pitch(nodes), np.arange(len(nodes)) - (len(nodes) - 1) / 2
    return rough + float((_strays(nodes, rough) * places).sum() / max((places**2).sum(), 0.5))


def _strays(nodes: Nodes, pitch: float) -> Nodes:
    """From the even grid through the middle one."""
    return np.asarray(nodes - _middle(nodes) - (np.arange(len(nodes)) - len(nodes) // 2) * pitch)


def _misfit(strays: Nodes, contrast: float) -> float:
    """Their root mean square, if the waves from some samples may be so many times stronger."""
    sizes = abs(strays - strays.sum() / len(strays))
    return float(min(contrast * math.sqrt((sizes**2).sum() / len(sizes)), sizes.max()))


def _likely_lattice(name: str, axis: AxisPair) -> Lattice:
    """From the axes' ends alone."""
    own = _rough_pitch(axis.source), _rough_pitch(axis.screen)
    here, there = (pitch or sum(own) or 1.0 for pitch in own)  # a single sample fits any lattice
    finest = min(abs(here), abs(there))
    if max(abs(here), abs(there)) > (LARGEST_RATIO + 0.5) * finest:
        raise UnfitError(f"one pitch along {name} is more than {LARGEST_RATIO} times the other")
    return Lattice(axis, finest, (round(here / finest), round(there / finest)))


def _fitted(name: str, lattice: Lattice, leeway: float, contrast: float) -> Lattice:
    axis, steps = lattice.axis, lattice.steps
    sides = axis.source, axis.screen
    wider = int(abs(sides[1][-1] - sides[1][0]) > abs(sides[0][-1] - sides[0][0]))
    spacing = _pitch(sides[wider]) / steps[wider]
    here, there = (_strays(nodes, step * spacing) for nodes, step in zip(sides, steps, strict=True))
    if math.hypot(_misfit(here, contrast), _misfit(there, contrast)) <= leeway:
        start, end = (_middle(nodes) - at for nodes, at in zip(sides, axis.anchors, strict=True))
        shift = float(there.sum() / len(there) - here.sum() / len(here))
        return Lattice(axis, spacing, steps, end - start + shift)

    pitches = [_pitch(nodes) for nodes in sides]
    for side, nodes, pitch in zip(("source", "screen"), sides, pitches, strict=True):
        if (len(nodes) > 1 and pitch == 0) or _misfit(_strays(nodes, pitch), contrast) > leeway / 2:
            raise UnfitError(f"the {side}'s {name} is not evenly spaced, to within tol")
    raise UnfitError(
        f"the pitches along {name}, {pitches[0]:.15g} and {pitches[1]:.15g}, are not in a whole "
        "ratio, to within tol"
    )


class Convolutions:
    def __init__(self, problem: Problem, pair: PlanePair, series: PathSeries) -> None:
        self._problem, self.pair, self.series = problem.without_path_array(), pair, series
        self._least = pair.nearest + min(pair.k * problem.path.low, 0)  # of r and d
        self._leeways = [self._leeway(axis) for axis in (0, 1)]
        self._lattices = list(map(_likely_lattice, "yx", pair.axes))
        largest = _LARGEST_TRANSFORM * blocked.unit(problem)
        self._longest = blocked.halved_until(
            lambda *lengths: math.prod(_transform_shape(*lengths)) <= largest,
            tuple(
                ceil_div(a.counts[side], a.phases(side)) for side in (0, 1) for a in self._lattices
            ),
        )
        self._size = math.prod(_transform_shape(*self._longest))

    def prepare(self) -> None:
        contrast = (1 + self.pair.depth / self._least) ** 3 / (1 - self.series.beta) ** 2
        self._lattices = list(map(_fitted, "yx", self._lattices, self._leeways, [contrast] * 2))

    def preparation(self) -> Work:
        return Work(step=20)

    def pieces(self, order: int, *, transposed: bool) -> Iterator[Piece]:
        sides = [itertools.product(*self._grids(side)) for side in (0, 1)]
        for (j, i), (m, n) in itertools.product(*sides[:: -1 if transposed else 1]):
            make = partial(self._make, order, (j, i), (m, n), transposed=transposed)
            yield Piece((j, i), (m, n), make, self._size, self._size)

    def work(self, usage: Usage) -> Work:
        grids = [len(parts) for side in (0, 1) for parts in self._grids(side)]
        stages, frames = self.series.orders * math.prod(grids), usage.frames
        made = blocked.share_made(self._problem, usage, stages * self._size)
        (rows, columns), (taken, _, given, width) = _transform_shape(*self._longest), self._longest
        across, down = columns * math.log2(2 * columns), rows * math.log2(2 * rows)
        data = (taken + given) * across + 2 * columns * down
        return Work(
            step=stages * (12 + 8 * made),
            entry=stages * made * self._size,
            fft_level=stages * (frames * data + made * (rows * across + columns * down)),
            fft_element=stages * (frames * (2 * self._size + given * width) + made * self._size),
        )

    def _grids(self, side: int) -> list[list[range]]:
        return [a.grids(side, self._longest[2 * side + n]) for n, a in enumerate(self._lattices)]

    def _leeway(self, index: int) -> float:
        """How far the samples may stray from the lattice."""
        pair, axis = self.pair, self.pair.axes[index]
        # The kernel's relative change for each unit of r: its phase's, and its amplitude's.
        in_r = _SNAPPING_SHARE * pair.allowed / (pair.k * (1 + 3 / self._least))
        in_r -= axis.chord * 2 * self._problem.screen.box.half_widths[1 - index]
        if in_r < 0:
            raise UnfitError("the planes are not parallel, to within tol")
        widest = math.sqrt(pair.spans[index] + (pair.k * axis.leads[0]) ** 2)
        return in_r * math.hypot(widest, pair.nearest) / widest if widest else math.inf

    def _make(
        self,
        order: int,
        taken: tuple[range, range],
        given: tuple[range, range],
        *,
        transposed: bool,
    ) -> Stage:
        pair, series, device = self.pair, self.series, self._problem.device
        rows, columns = (
            lattice.taps(here, there, pair.k, transposed=transposed)
            for lattice, here, there in zip(self._lattices, taken, given, strict=True)
        )
        kernel = device.empty((len(rows), len(columns)), COMPLEX128)
        reach = pair.nearest + series.delay
        wave = WaveShape(self._problem.kernel, pair.nearest, reach, series.pivot, order)
        fill_table(kernel.select(..., None), wave, rows, columns, np.array([[pair.gain]]))
        window = tuple(
            Span(len(data), taps, len(data) - 1, len(out))
            for data, taps, out in zip(taken, kernel.shape, given, strict=True)
        )
        convolve = PaddedFft(kernel, window, device)

        def stage(fields: View, progress: Progress) -> View:
            out = device.empty((fields.shape[0], *map(len, given)), COMPLEX128)
            convolve(out, fields, progress)
            return out

        return stage


def _transform_shape(rows: int, columns: int, height: int, width: int) -> tuple[int, int]:
    return fast_length(rows + height - 1), fast_length(columns + width - 1)
