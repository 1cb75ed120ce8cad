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
from ..._runtime.device import Device
from ..._runtime.progress import Progress
from ..._runtime.structs import WaveShape
from ..._runtime.view import View, ceil_div, halved_until
from ..costs import Estimate, Usage, Work
from ..problem import Problem, UnfitError
from .blocked import KEPT_UNITS, BlockedMethod, Operator, Patch, Submatrix, cut
from .distance_split import AxisPair, Line, Nodes, line
from .tables import fill_table

LARGEST_RATIO = 64
_SNAPPING_BUDGET = 1 / 2  # of the error allowed, for each axis; the two add in quadrature
# Memory, in units of one input plus one output field. The FFT between equal planes takes 2, before
# its lengths are rounded up.
_LARGEST_TRANSFORM = 2.2


class Lattice(NamedTuple):
    """Along one axis. Pairs are the source's and the screen's."""

    axis: AxisPair
    nodes: tuple[Nodes, Nodes]
    spacing: float
    steps: tuple[int, int]  # spacings from one sample to the next
    offset: float = 0.0  # between the middle samples, beyond that between the anchors

    @property
    def coarse(self) -> int:
        return max(map(abs, self.steps))

    def phases(self, side: int) -> int:
        """That side's polyphase components: the grids of the coarser pitch that interleave."""
        return self.coarse // abs(self.steps[side])

    def grids(self, side: int, longest: int) -> list[range]:
        """That side's samples, as rising grids of the coarser pitch."""
        rising = range(len(self.nodes[side]))[:: 1 if self.steps[side] > 0 else -1]
        phases = self.phases(side)
        return [part for first in range(phases) for part in cut(rising[first::phases], longest)]

    def line(self, source: range, screen: range, k: float) -> Line:
        """This axis's part of r², at every lag from one grid to the other."""
        start, end = (
            step * (grid[0] - len(nodes) // 2)
            for step, grid, nodes in zip(self.steps, (source, screen), self.nodes, strict=True)
        )
        lags = self.coarse * np.arange(1 - len(source), len(screen))
        apart = self.offset + (end - start + lags) * self.spacing
        return line(0.0, apart * (apart + 2 * self.axis.leads[0]), k)


def _middle(nodes: Nodes) -> float:
    return float(nodes[len(nodes) // 2])


def _rough_pitch(nodes: Nodes) -> float:
    return float(nodes[-1] - nodes[0]) / max(len(nodes) - 1, 1)


def _pitch(nodes: Nodes) -> float:
    """By least squares, since the ends alone carry their own rounding."""
    rough, places = _rough_pitch(nodes), np.arange(len(nodes)) - (len(nodes) - 1) / 2
    return rough + float((_deviations(nodes, rough) * places).sum() / max((places**2).sum(), 0.5))


def _deviations(nodes: Nodes, pitch: float) -> Nodes:
    """How far each lies from the even grid through the middle one."""
    return np.asarray(nodes - _middle(nodes) - (np.arange(len(nodes)) - len(nodes) // 2) * pitch)


def _rms_error(deviations: Nodes, amplitude_ratio: float) -> float:
    """Their root mean square, allowing that some samples' waves are so many times stronger."""
    sizes = abs(deviations - deviations.sum() / len(deviations))
    return float(min(amplitude_ratio * math.sqrt((sizes**2).sum() / len(sizes)), sizes.max()))


def _likely_lattice(name: str, axis: AxisPair, nodes: tuple[Nodes, Nodes]) -> Lattice:
    """From the axes' ends alone."""
    own = _rough_pitch(nodes[0]), _rough_pitch(nodes[1])
    here, there = (pitch or sum(own) or 1.0 for pitch in own)  # a single sample fits any lattice
    finest = min(abs(here), abs(there))
    if max(abs(here), abs(there)) > (LARGEST_RATIO + 0.5) * finest:
        raise UnfitError(f"one pitch along {name} is more than {LARGEST_RATIO} times the other")
    return Lattice(axis, nodes, finest, (round(here / finest), round(there / finest)))


def _fitted(name: str, lattice: Lattice, tolerance: float, amplitude_ratio: float) -> Lattice:
    """By least squares. The nodes must come within `tolerance` of it."""
    axis, sides, _, steps, _ = lattice
    wider = int(abs(sides[1][-1] - sides[1][0]) > abs(sides[0][-1] - sides[0][0]))
    spacing = _pitch(sides[wider]) / steps[wider]
    here, there = map(_deviations, sides, (steps[0] * spacing, steps[1] * spacing))
    error_of = partial(_rms_error, amplitude_ratio=amplitude_ratio)
    if math.hypot(error_of(here), error_of(there)) <= tolerance:
        start, end = (_middle(nodes) - at for nodes, at in zip(sides, axis.anchors, strict=True))
        shift = float(there.sum() / len(there) - here.sum() / len(here))
        return Lattice(axis, sides, spacing, steps, end - start + shift)

    pitches = [_pitch(nodes) for nodes in sides]
    for side, nodes, pitch in zip(("source", "screen"), sides, pitches, strict=True):
        if (len(nodes) > 1 and pitch == 0) or error_of(_deviations(nodes, pitch)) > tolerance / 2:
            raise UnfitError(f"the {side}'s {name} is not evenly spaced, to within tol")
    raise UnfitError(
        f"the pitches along {name}, {pitches[0]:.15g} and {pitches[1]:.15g}, are not in a whole "
        "ratio, to within tol"
    )


class LatticeConvolution(BlockedMethod):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        pair = self._pair
        self._least_distance = pair.nearest + min(pair.k * problem.path.low, 0)  # r, or r + path
        self._tolerances = [self._tolerance(axis) for axis in (0, 1)]
        nodes = [axis.nodes(problem) for axis in pair.axes]
        self._lattices = list(map(_likely_lattice, "yx", pair.axes, nodes))
        lengths = [ceil_div(len(a.nodes[s]), a.phases(s)) for s in (0, 1) for a in self._lattices]
        largest = _LARGEST_TRANSFORM * self._unit
        self._longest = halved_until(
            lambda *parts: math.prod(_transform_shape(*parts)) <= largest, tuple(lengths)
        )
        self._size = math.prod(_transform_shape(*self._longest))
        self._grids = [  # by side, then by axis
            [a.grids(side, self._longest[2 * side + n]) for n, a in enumerate(self._lattices)]
            for side in (0, 1)
        ]

    def prepare(self, usage: Usage) -> None:
        farthest = 1 + self._pair.depth / self._least_distance
        amplitude_ratios = [farthest**3 / (1 - self._series.beta) ** 2] * 2
        self._lattices = [*map(_fitted, "yx", self._lattices, self._tolerances, amplitude_ratios)]
        sources, screens = self._grids
        keys = [(n, a, b) for n in (0, 1) for a in sources[n] for b in screens[n]]
        size = sum(len(a) + len(b) for _, a, b in keys)
        if size > KEPT_UNITS * self._unit:  # only between long, thin planes
            keys, size = [], 0  # so each line is sent when it is needed
        gain, lines = np.array([[self._pair.gain]]), itertools.starmap(self._line, keys)
        self._gain, *sent = self._problem.uploads.send(gain, *lines)
        self._lines = dict(zip(keys, sent, strict=True))
        super().prepare(usage)
        self._room -= size

    def _submatrices(self, order: int, *, transposed: bool) -> Iterator[Submatrix]:
        sides = [itertools.product(*grids) for grids in self._grids]
        for (j, i), (m, n) in itertools.product(*sides[:: -1 if transposed else 1]):
            make = partial(self._make, order, (j, i), (m, n), transposed)
            yield Submatrix((j, i), (m, n), make, self._size, self._size)

    def estimate(self, usage: Usage) -> Estimate:
        patches = math.prod(map(len, itertools.chain(*self._grids)))
        operators, frames = self._series.orders * patches, usage.frames
        made = self._fraction_made(usage, operators * self._size)
        (rows, columns), size = _transform_shape(*self._longest), self._size
        rows_in, _, rows_out, columns_out = self._longest
        across, down = columns * math.log2(2 * columns), rows * math.log2(2 * rows)
        data = (rows_in + rows_out) * across + 2 * columns * down
        call = Work(
            step=operators * (12 + 8 * made),
            entry=operators * made * size,
            fft_level=operators * (frames * data + made * (rows * across + columns * down)),
            fft_element=operators * (frames * (2 * size + rows_out * columns_out) + made * size),
        )
        return Estimate(Work(step=20), call)

    def _tolerance(self, index: int) -> float:
        """How far the samples along that axis may lie from the lattice."""
        pair, axis = self._pair, self._pair.axes[index]
        # The kernel's relative change for each unit of r: its phase's, and its amplitude's.
        error_in_r = _SNAPPING_BUDGET * pair.allowed / (pair.k * (1 + 3 / self._least_distance))
        error_in_r -= axis.chord * 2 * self._problem.screen.box.half_widths[1 - index]
        if error_in_r < 0:
            raise UnfitError("the planes are not parallel, to within tol")
        widest = math.sqrt(pair.spans[index] + (pair.k * axis.leads[0]) ** 2)
        return error_in_r * math.hypot(widest, pair.nearest) / widest if widest else math.inf

    def _line(self, axis: int, source: range, screen: range) -> Line:
        return self._lattices[axis].line(source, screen, self._pair.k)

    def _make(
        self, order: int, inputs: Patch, outputs: Patch, transposed: bool, device: Device
    ) -> Operator:
        pair, series, problem = self._pair, self._series, self._problem
        source, screen = (outputs, inputs) if transposed else (inputs, outputs)
        rows, columns = (
            self._lines.get(key) or problem.uploads.send(self._line(*key))[0]
            for key in zip((0, 1), source, screen, strict=True)
        )
        kernel = device.empty((rows.size, columns.size), problem.dtype)
        reach = pair.nearest + series.delay
        wave = WaveShape(problem.kernel.code, pair.nearest, reach, series.pivot, order)
        fill_table(kernel.select(..., None), wave, rows, columns, self._gain)
        if transposed:
            kernel = kernel.select(*[slice(None, None, -1)] * 2)
        window = tuple(
            Span(len(data), taps, len(data) - 1, len(out))
            for data, taps, out in zip(inputs, kernel.shape, outputs, strict=True)
        )
        convolve = PaddedFft(kernel, window, device, problem.precision)

        def apply(fields: View, progress: Progress) -> View:
            out = fields.device.empty((fields.shape[0], *map(len, outputs)), fields.dtype)
            convolve(out, fields, progress)
            return out

        return apply


def _transform_shape(rows: int, columns: int, height: int, width: int) -> tuple[int, int]:
    return fast_length(rows + height - 1), fast_length(columns + width - 1)
