"""Splits r² between two planes into nearest² + a share from the y axes + one from the x axes.

Measuring from the nearest pair of points keeps both shares positive, so that r never cancels.
"""

from __future__ import annotations

import cmath
import itertools
import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._runtime.structs import Vector
from ..geometry import Box, dot, vector_of
from ..placement import separation
from ..problem import Problem, UnfitError

Nodes: TypeAlias = NDArray[np.float64]
Range: TypeAlias = tuple[float, float]
Line: TypeAlias = NDArray[np.complex128]  # gw_line_point in csrc/gridwave.h

# docs/accuracy.md states the floor: so much for each wavelength of |r - z|, and at least this.
_FLOOR_PER_WAVELENGTH, _LOWEST_FLOOR = 5e-15, 1e-13
_SKEW_SHARE = 1 / 8  # of the error allowed


class AxisPair(NamedTuple):
    """The same axis of the source and of the screen, in that order and in the user's unit."""

    source: Nodes
    screen: Nodes
    sign: float  # -1 where the screen's axis was turned round, to run the way the source's does
    ends: tuple[Range, Range]
    anchors: tuple[float, float]  # the coordinates from which the share is measured
    leads: tuple[float, float]  # from anchor to anchor, along each of the two axes
    chord: float  # between the axes' unit vectors

    @property
    def cosine(self) -> float:
        return 1 - self.chord**2 / 2

    @property
    def sine_squared(self) -> float:
        return self.chord**2 * (1 - self.chord**2 / 4)

    def source_point(self, along: Nodes | float) -> tuple[Nodes | float, Nodes | float]:
        """The position and square of csrc/formula/wave_table.h, so far from the anchor."""
        return along, -2 * self.leads[0] * along

    def screen_point(self, along: Nodes | float) -> tuple[Nodes | float, Nodes | float]:
        return self.cosine * along, along * (2 * self.leads[1] + self.sine_squared * along)

    def share(self, source: float, screen: float) -> float:
        here, own = self.source_point(source - self.anchors[0])
        there, other = self.screen_point(screen - self.anchors[1])
        return float((there - here) ** 2 + own + other)

    def largest_share(self) -> float:
        return max(0.0, *itertools.starmap(self.share, itertools.product(*self.ends)))

    def lines(self, k: float) -> tuple[Line, Line]:
        """The source's and the screen's, in radians."""
        return (
            line(*self.source_point(self.source - self.anchors[0]), k),
            line(*self.screen_point(self.screen - self.anchors[1]), k),
        )


class PlanePair(NamedTuple):
    """In radians, but for the axes."""

    axes: tuple[AxisPair, AxisPair]  # y, then x
    spans: tuple[float, float]  # the largest of each share
    nearest: float
    depth: float  # the largest r - nearest
    k: float
    gain: complex  # k exp(i nearest)
    allowed: float  # the relative error: tol, or the floor if that is more


def line(position: Nodes | float, square: Nodes | float, k: float) -> Line:
    return np.asarray(k * position + 1j * (k * k * square))


def split_distance(problem: Problem) -> PlanePair:
    source, screen, wavelength = problem.source, problem.screen, problem.wavelength
    if source.plane is None or screen.plane is None:
        raise UnfitError("source and screen must both be a Plane, not free points")
    centres = separation(source.box, screen.box, wavelength).lead
    ys, xs = (
        _nearest_coordinates(_axis_pair(problem, column, source.box, screen.box, centres))
        for column in (1, 0)
    )
    here, there = (
        box._replace(middle=(x, y, 0.0))
        for box, x, y in zip((source.box, screen.box), xs, ys, strict=True)
    )
    lead, turns, remainder = separation(here, there, wavelength)
    y, x = (_axis_pair(problem, column, here, there, lead) for column in (1, 0))

    k = math.tau / wavelength
    nearest, y_span, x_span = (
        k * math.hypot(*lead),
        k * k * y.largest_share(),
        k * k * x.largest_share(),
    )
    if nearest <= max(1e-6 * math.sqrt(y_span + x_span), 1e-30):
        raise UnfitError("the planes touch or cross")
    depth = (y_span + x_span) / (math.sqrt(nearest**2 + y_span + x_span) + nearest)
    beyond_z = nearest - k * abs(centres[2])
    floor = _FLOOR_PER_WAVELENGTH * max(abs(beyond_z), abs(beyond_z + depth)) / math.tau
    allowed = max(problem.tol, floor, _LOWEST_FLOOR)
    if k * k * _neglected_product(problem) / nearest > _SKEW_SHARE * allowed:
        raise UnfitError(
            "the planes must be tilted about one common axis: "
            "they need the same tilt_x, or else no tilt_y"
        )
    gain = cmath.rect(k, math.tau * remainder / (nearest / math.tau + turns))
    return PlanePair((y, x), (y_span, x_span), nearest, depth, k, gain, allowed)


def _axis_pair(problem: Problem, column: int, here: Box, there: Box, lead: Vector) -> AxisPair:
    """Anchored at the middles of those two boxes, which are `lead` apart."""
    along_source, along_screen = here.direction(column), there.direction(column)
    sign = math.copysign(1, dot(along_source, along_screen))
    along_screen = vector_of(sign * part for part in along_screen)
    source, screen = problem.source, problem.screen
    return AxisPair(
        source.axis(column),
        sign * screen.axis(column),
        sign,
        (_ends(source.box, column, 1), _ends(screen.box, column, sign)),
        (here.middle[column], sign * there.middle[column]),
        (dot(lead, along_source), dot(lead, along_screen)),
        math.dist(along_source, along_screen),
    )


def _ends(box: Box, column: int, sign: float) -> Range:
    middle, half_width = sign * box.middle[column], box.half_widths[column]
    return middle - half_width, middle + half_width


def _nearest_coordinates(axis: AxisPair) -> tuple[float, float]:
    """As the planes have them. Two segments come nearest at an end of one, or where they cross."""
    anchors, ends, (source_lead, screen_lead), cosine = (
        axis.anchors,
        axis.ends,
        axis.leads,
        axis.cosine,
    )

    def within(side: int, along: float) -> float:
        return min(max(anchors[side] + along, ends[side][0]), ends[side][1])

    sources = [anchors[0], *ends[0]]  # of equally near pairs, the middle one keeps most digits
    sources += [within(0, cosine * (end - anchors[1]) + source_lead) for end in ends[1]]
    if axis.sine_squared > 0:
        sources.append(within(0, (source_lead - cosine * screen_lead) / axis.sine_squared))
    pairs = [(x, within(1, cosine * (x - anchors[0]) - screen_lead)) for x in sources]
    source, screen = min(pairs, key=lambda pair: axis.share(*pair))
    return source, axis.sign * screen


def _neglected_product(problem: Problem) -> float:
    """Half the most that r² gains where one plane's x axis leans toward the other's y axis."""
    source, screen = problem.source.box, problem.screen.box
    twist = math.sin(source.tilts[0] - screen.tilts[0])
    return sum(
        4 * abs(twist * math.sin(one.tilts[1])) * one.half_widths[0] * other.half_widths[1]
        for one, other in ((source, screen), (screen, source))
    )
