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

from .._convolution.padded import PaddedFft
from .._convolution.window import Span
from .._runtime.device import ScreenWork
from .._runtime.fft.job import fast_length
from .._runtime.view import COMPLEX128, View, ceil_div
from . import pieces
from .pieces import Piece, Stage
from .problem import Problem, UnfitError, Usage
from .series import PathSeries
from .shares import AxisPair, Line, Nodes, PlanePair, line
from .tables import WaveShape, fill_table

LARGEST_RATIO = 64
_SNAPPING_SHARE = 1 / 2  # of the error allowed, for each axis; the two add in quadrature
_LARGEST_TRANSFORM = 2.2  # units; planes of one size take 2, before the lengths are rounded up


class Lattice(NamedTuple):
    """Along one axis. Pairs are the source's and the screen's."""

    axis: AxisPair
    spacing: float
    steps: tuple[int, int]  # spacings from one sample to the next
    offset: float  # between the middle samples, beyond that between the anchors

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
        rising, phases = range(self.counts[side])[:: np.sign(self.steps[side])], self.phases(side)
        return [
            part for first in range(phases) for part in pieces.cut(rising[first::phases], longest)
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


def _pitch(nodes: Nodes) -> float:
    """By least squares, since the ends alone carry their own rounding."""
    if len(nodes) == 1:
        return 0.0
    rough, places = (nodes[-1] - nodes[0]) / (len(nodes) - 1), np.linspace(-1, 1, len(nodes))
    tilt = (_strays(nodes, rough) * places).sum() / (places**2).sum()
    return float(rough + 2 * tilt / (len(nodes) - 1))


def _strays(nodes: Nodes, pitch: float) -> Nodes:
    """From the even grid through the middle one."""
    return np.asarray(nodes - _middle(nodes) - (np.arange(len(nodes)) - len(nodes) // 2) * pitch)


def _misfit(strays: Nodes, contrast: float) -> float:
    """Their root mean square, if the waves from some samples may be so many times stronger."""
    from_mean = strays - strays.mean()
    return float(min(contrast * math.sqrt(np.mean(from_mean**2)), abs(from_mean).max()))


def _find_lattice(name: str, axis: AxisPair, leeway: float, contrast: float) -> Lattice:
    sides = {"source": axis.source, "screen": axis.screen}
    own = [_pitch(nodes) for nodes in sides.values()]
    for (side, nodes), pitch in zip(sides.items(), own, strict=True):
        if len(nodes) > 1 and (pitch == 0 or _misfit(_strays(nodes, pitch), contrast) > leeway):
            raise UnfitError(f"the {side}'s {name} is not evenly spaced, to within tol")
    pitches = [pitch or sum(own) or 1.0 for pitch in own]  # a single sample fits any lattice
    finest = min(map(abs, pitches))
    if max(map(abs, pitches)) > (LARGEST_RATIO + 0.5) * finest:
        raise UnfitError(f"one pitch along {name} is more than {LARGEST_RATIO} times the other")
    steps = round(pitches[0] / finest), round(pitches[1] / finest)
    wider = int(np.ptp(axis.screen) > np.ptp(axis.source))  # whose pitch is known better
    spacing = pitches[wider] / steps[wider]
    here, there = _strays(axis.source, steps[0] * spacing), _strays(axis.screen, steps[1] * spacing)
    if math.hypot(_misfit(here, contrast), _misfit(there, contrast)) > leeway:
        raise UnfitError(
            f"the pitches along {name}, {own[0]} and {own[1]}, are not in a whole ratio, "
            "to within tol"
        )
    middles = (_middle(axis.screen) - axis.anchors[1]) - (_middle(axis.source) - axis.anchors[0])
    return Lattice(axis, spacing, steps, middles + float(there.mean() - here.mean()))


class Convolutions:
    def __init__(self, problem: Problem, pair: PlanePair, series: PathSeries) -> None:
        self._problem, self.pair, self.series = problem, pair, series
        self._lattices = [self._lattice(axis) for axis in (0, 1)]
        largest = _LARGEST_TRANSFORM * pieces.unit(problem)
        self._longest = pieces.halved_until(
            lambda *lengths: math.prod(_transform_shape(*lengths)) <= largest,
            tuple(
                ceil_div(a.counts[side], a.phases(side)) for side in (0, 1) for a in self._lattices
            ),
        )
        self._size = math.prod(_transform_shape(*self._longest))

    def prepare(self) -> None:
        """The lattices are all that it needs."""

    def preparation(self) -> ScreenWork:
        return ScreenWork(step=20)

    def pieces(self, order: int, *, transposed: bool) -> Iterator[Piece]:
        sides = [itertools.product(*self._grids(side)) for side in (0, 1)]
        for (j, i), (m, n) in itertools.product(*sides[:: -1 if transposed else 1]):
            make = partial(self._make, order, (j, i), (m, n), transposed=transposed)
            yield Piece((j, i), (m, n), make, self._size, self._size)

    def work(self, usage: Usage) -> ScreenWork:
        grids = [len(parts) for side in (0, 1) for parts in self._grids(side)]
        stages, frames = self.series.orders * math.prod(grids), usage.frames
        made = pieces.share_made(self._problem, usage, stages * self._size)
        (rows, columns), (taken, _, given, width) = _transform_shape(*self._longest), self._longest
        across, down = columns * math.log2(2 * columns), rows * math.log2(2 * rows)
        data = (taken + given) * across + 2 * columns * down
        return ScreenWork(
            step=stages * (12 + 8 * made),
            entry=stages * made * self._size,
            fft_level=stages * (frames * data + made * (rows * across + columns * down)),
            fft_element=stages * (frames * (2 * self._size + given * width) + made * self._size),
        )

    def _grids(self, side: int) -> list[list[range]]:
        return [a.grids(side, self._longest[2 * side + n]) for n, a in enumerate(self._lattices)]

    def _lattice(self, index: int) -> Lattice:
        pair, axis = self.pair, self.pair.axes[index]
        widest = math.sqrt(pair.spans[index] + (pair.k * axis.leads[0]) ** 2)
        least = pair.nearest + min(pair.k * self._problem.path.low, 0)
        # Relative change of the kernel for each unit of length: its phase's, then its amplitude's.
        sensitivity = pair.k * (1 + 3 / least)
        allowed = _SNAPPING_SHARE * pair.allowed / sensitivity
        allowed -= axis.chord * float(np.ptp(axis.screen))
        if allowed < 0:
            raise UnfitError("the planes are not parallel: they need the same tilt_x and tilt_y")
        slope = widest / math.hypot(widest, pair.nearest)
        contrast = (1 + pair.depth / least) ** 3 / (1 - self.series.beta) ** 2
        return _find_lattice("yx"[index], axis, allowed / max(slope, 1e-100), contrast)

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

        def stage(fields: View) -> View:
            out = device.empty((fields.shape[0], *map(len, given)), COMPLEX128)
            convolve(out, fields)
            return out

        return stage


def _transform_shape(rows: int, columns: int, height: int, width: int) -> tuple[int, int]:
    return fast_length(rows + height - 1), fast_length(columns + width - 1)
