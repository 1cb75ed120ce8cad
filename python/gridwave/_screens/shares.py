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

from .geometry import Box, Vector, dot
from .placement import separation
from .problem import Problem, UnfitError

Nodes: TypeAlias = NDArray[np.float64]
Line: TypeAlias = NDArray[np.complex128]  # gw_line_point in csrc/gridwave.h

# docs/accuracy.md states the floor: so much for each wavelength of |r - z|, and at least this.
_FLOOR_PER_WAVELENGTH, _LOWEST_FLOOR = 5e-15, 1e-13
_SKEW_SHARE = 1 / 8  # of the error allowed


class AxisPair(NamedTuple):
    """The same axis of the source and of the screen, in the user's unit."""

    source: Nodes
    screen: Nodes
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
    nodes = (source.plane.y, screen.plane.y), (source.plane.x, screen.plane.x)
    ends = [(_ends(source.box, column), _ends(screen.box, column)) for column in (1, 0)]

    def pair_axes(here: Box, there: Box, lead: Vector) -> tuple[AxisPair, AxisPair]:
        y, x = (
            AxisPair(
                *nodes[1 - column],
                (here.middle[column], there.middle[column]),
                (dot(lead, here.direction(column)), dot(lead, there.direction(column))),
                math.dist(here.direction(column), there.direction(column)),
            )
            for column in (1, 0)
        )
        return y, x

    centres = separation(source.box, screen.box, wavelength).lead
    ys, xs = map(_nearest_pair, pair_axes(source.box, screen.box, centres), ends)
    here, there = (
        box._replace(middle=(x, y, 0.0))
        for box, x, y in zip((source.box, screen.box), xs, ys, strict=True)
    )
    lead, turns, remainder = separation(here, there, wavelength)
    axes, k = pair_axes(here, there, lead), math.tau / wavelength

    y_span, x_span = (
        k * k * max(0.0, *itertools.starmap(axis.share, itertools.product(*corners)))
        for axis, corners in zip(axes, ends, strict=True)
    )
    nearest = k * math.hypot(*lead)
    if nearest <= 1e-6 * math.sqrt(y_span + x_span):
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
    return PlanePair(axes, (y_span, x_span), nearest, depth, k, gain, allowed)


def _ends(box: Box, column: int) -> tuple[float, float]:
    middle, half_width = box.middle[column], box.half_widths[column]
    return middle - half_width, middle + half_width


def _nearest_pair(
    axis: AxisPair, ends: tuple[tuple[float, float], tuple[float, float]]
) -> tuple[float, float]:
    """Two segments come nearest at an end of one, or where they cross."""
    anchors, (source_lead, screen_lead), cosine = axis.anchors, axis.leads, axis.cosine

    def within(side: int, along: float) -> float:
        return min(max(anchors[side] + along, ends[side][0]), ends[side][1])

    sources = [anchors[0], *ends[0]]  # of equally near pairs, the middle one keeps most digits
    sources += [within(0, cosine * (end - anchors[1]) + source_lead) for end in ends[1]]
    if axis.sine_squared > 0:
        sources.append(within(0, (source_lead - cosine * screen_lead) / axis.sine_squared))
    pairs = [(x, within(1, cosine * (x - anchors[0]) - screen_lead)) for x in sources]
    return min(pairs, key=lambda pair: axis.share(*pair))


def _neglected_product(problem: Problem) -> float:
    """Half the most that r² gains where one plane's x axis leans toward the other's y axis."""
    total, sides = 0.0, (problem.source, problem.screen)
    for one, other in (sides, sides[::-1]):
        assert one.plane is not None
        assert other.plane is not None
        lean = math.sin(one.plane.tilt_y) * math.sin(one.plane.tilt_x - other.plane.tilt_x)
        total += abs(lean) * 4 * one.box.half_widths[0] * other.box.half_widths[1]
    return total
