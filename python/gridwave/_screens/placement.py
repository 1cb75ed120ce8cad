"""Chooses coordinates in which distances keep their digits; csrc/formula/distance.h says how."""

from __future__ import annotations

import decimal
import functools
import math
import operator
import sys
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from .. import _core
from .._runtime.structs import PairMetric, Placement, Vector
from .geometry import Box, dot, rotation_by, vector_of

# In wavelengths. A wider set would overflow the phase reduction, and a longer distance could no
# longer be counted in whole wavelengths.
WIDEST_SET = 1e11
LONGEST_DISTANCE = 1e15
_SHORTEST_REFERENCE = 16

# 1 / (sqrt(1 + u) + 1) in powers of u = r²/reference² - 1, lowest first, from
# tools/fit_polynomials.py. It is as exact as a double while |u| is within the limit.
_SERIES = (
    0.5000000000000001,
    -0.12500000000000006,
    0.062499999978236964,
    -0.03906249998231749,
    0.027344934370377542,
    -0.020508774802589506,
)
_PARAXIAL_LIMIT = 0.007

_NOWHERE: Vector = (0.0, 0.0, 0.0)
_EXTENDED = decimal.Context(prec=60)


class PairGeometry(NamedTuple):
    metric: PairMetric
    source: Placement
    screen: Placement


class Separation(NamedTuple):
    lead: Vector  # from the middle of one box to that of the other
    turns: int  # its length in whole wavelengths
    remainder: float  # (length / wavelength)² - turns²


def _times(matrix: Iterable[Iterable[float]], vector: Vector) -> Vector:
    return vector_of(dot(row, vector) for row in matrix)


def _scaled(vector: Vector, factor: float) -> Vector:
    return vector_of(factor * value for value in vector)


def _centre(box: Box) -> list[Decimal]:
    if not any(box.tilts) or not any(box.middle):
        return [Decimal(a) + Decimal(b) for a, b in zip(box.origin, box.middle, strict=True)]
    # Axes may lie far from their origin, which magnifies the rounding of a sine.
    tilt_x, tilt_y = map(np.longdouble, box.tilts)
    offsets = np.array(_times(rotation_by(tilt_x, tilt_y, np), box.middle))
    heads = offsets.astype(float)
    parts = zip(box.origin, heads, (offsets - heads).astype(float), strict=True)
    return [Decimal(a) + Decimal(b) + Decimal(c) for a, b, c in parts]


def _half_widths_in_space(box: Box) -> Vector:
    return _times((map(abs, row) for row in box.rotation), box.half_widths)


@functools.lru_cache(maxsize=32)
def separation(source: Box, screen: Box, wavelength: float) -> Separation:
    with decimal.localcontext(_EXTENDED):
        exact_lead = [b - a for a, b in zip(_centre(source), _centre(screen), strict=True)]
        lead = vector_of(map(float, exact_lead))
        distance = math.hypot(*lead)
        _check_limits(_radii(source, screen) / wavelength, distance / wavelength)
        turns = round(distance / wavelength)
        remainder = float(sum((x / Decimal(wavelength)) ** 2 for x in exact_lead) - turns**2)
    return Separation(lead, turns, remainder)


def _radii(source: Box, screen: Box) -> float:
    return math.hypot(*source.half_widths) + math.hypot(*screen.half_widths)


def span_of(source: Box, screen: Box, wavelength: float) -> float:
    """No pair is farther apart."""
    return math.hypot(*separation(source, screen, wavelength).lead) + _radii(source, screen)


def _joint_half_widths(source: Box, screen: Box) -> list[float]:
    return [*map(operator.add, _half_widths_in_space(source), _half_widths_in_space(screen))]


def clearance(source: Box, screen: Box, lead: Vector) -> float:
    """No pair is closer."""
    pairs = zip(lead, _joint_half_widths(source, screen), strict=True)
    between_boxes = math.hypot(*(max(abs(apart) - width, 0) for apart, width in pairs))
    return max(between_boxes, math.hypot(*lead) - _radii(source, screen))


def contact_distance(source: Box, screen: Box) -> float:
    """Points that are nearer than this may differ only by the rounding of their coordinates."""
    farthest = max(
        math.hypot(*box.origin) + math.hypot(*box.middle) + math.hypot(*box.half_widths)
        for box in (source, screen)
    )
    return 8 * sys.float_info.epsilon * farthest


@functools.lru_cache(maxsize=32)  # takes as long as a small sum does on a GPU
def pair_geometry(source: Box, screen: Box, wavelength: float, least_path: float) -> PairGeometry:
    lead, turns, remainder = separation(source, screen, wavelength)
    radii, distance = _radii(source, screen), math.hypot(*lead)
    widths, nearest = _joint_half_widths(source, screen), clearance(source, screen, lead)
    # FAR and PARAXIAL need both r and r + path to stay well clear of zero; otherwise it is NEAR.
    if nearest < max(radii / 2, -2 * least_path) or turns < _SHORTEST_REFERENCE:
        if distance > 4 * WIDEST_SET * wavelength:  # only a negative path brings this here
            raise ValueError(
                f"path cannot cancel a distance of {distance / wavelength:.3g} wavelengths"
            )
        return _near_geometry(source, screen, lead, wavelength)

    k, reference = math.tau / wavelength, math.tau * turns
    depth = sum(abs(apart) * width for apart, width in zip(lead, widths, strict=True))
    if (radii**2 + 2 * depth) / wavelength**2 + abs(remainder) <= _PARAXIAL_LIMIT * turns**2:
        series = [c / reference ** (2 * power + 1) for power, c in enumerate(_SERIES)]
        metric = PairMetric(
            _core.PARAXIAL, reference, k, _scaled(lead, k), series=tuple(reversed(series))
        )
    else:
        metric = PairMetric(_core.FAR, reference, k, _scaled(lead, k))

    def about_own_centre(box: Box, direction: int, remainder: float) -> Placement:
        a, b, c = (_scaled(row, k) for row in box.rotation)
        own_lead = _scaled(lead, direction * k)
        return Placement(
            box.middle, (a, b, c), _NOWHERE, own_lead, remainder, reference, wavelength
        )

    return PairGeometry(
        metric,
        about_own_centre(source, -1, 0.0),
        about_own_centre(screen, +1, math.tau**2 * remainder),
    )


def centred_geometry(
    source: Box, screen: Box, wavelength: float, least_path: float
) -> PairGeometry:
    """One in which each placement's `centre` is its box's middle."""
    geometry = pair_geometry(source, screen, wavelength, least_path)
    if geometry.metric.regime != _core.NEAR:
        return geometry
    lead = separation(source, screen, wavelength).lead
    return _near_geometry(source, screen, lead, wavelength, centred=True)


@functools.lru_cache(maxsize=32)
def single_geometry(source: Box, screen: Box, wavelength: float) -> PairGeometry:
    """For a direct sum in single precision, which subtracts coordinates at any distance."""
    lead = separation(source, screen, wavelength).lead
    metric, here, there = _near_geometry(source, screen, lead, wavelength, centred=True)
    # The differences of its multiples are exact in floats, and the rests have 24 more bits.
    turns = span_of(source, screen, wavelength) / wavelength
    quantum = math.ldexp(1, math.frexp(turns)[1] - 23)
    contact = max(metric.contact, quantum * wavelength / 2**22)
    return PairGeometry(metric._replace(contact=contact, quantum=quantum), here, there)


def _near_geometry(
    source: Box, screen: Box, lead: Vector, wavelength: float, *, centred: bool = False
) -> PairGeometry:
    contact = contact_distance(source, screen)
    metric = PairMetric(_core.NEAR, 0.0, math.tau / wavelength, _NOWHERE, contact)

    def placed(box: Box, centre: Vector, shift: Vector) -> Placement:
        return Placement(centre, box.rotation, shift, _NOWHERE, 0.0, 0.0, wavelength)

    if centred or any(source.tilts + screen.tilts):  # a rotation rounds least about the middle
        return PairGeometry(
            metric, placed(source, source.middle, _NOWHERE), placed(screen, screen.middle, lead)
        )
    # Measured from a plane's own origin, its samples keep their digits. Free points have theirs at
    # zero, and are exact as they are.
    anchor = source.origin if any(source.origin) else screen.origin
    here, there = (
        placed(box, _NOWHERE, vector_of(map(operator.sub, box.origin, anchor)))
        for box in (source, screen)
    )
    return PairGeometry(metric, here, there)


def _check_limits(radii: float, distance: float) -> None:
    if not radii <= WIDEST_SET:
        raise ValueError(
            f"source and screen together can be at most {WIDEST_SET:.0e} wavelengths in radius, "
            f"not {radii:.3g}; are they in the same unit as wavelength?"
        )
    if not distance <= LONGEST_DISTANCE:
        raise ValueError(
            f"source and screen can be at most {LONGEST_DISTANCE:.0e} wavelengths apart, "
            f"not {distance:.3g}; are they in the same unit as wavelength?"
        )
