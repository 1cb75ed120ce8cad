"""Chooses the frame in which a pair sum keeps its digits; csrc/formula/spherical.h explains it."""

from __future__ import annotations

import decimal
import math
import sys
from decimal import Decimal
from typing import NamedTuple

from .geometry import Matrix, Vector
from .points import PointSet, times, vector_of

# In wavelengths. A wider set would overflow the phase reduction, and a longer distance could no
# longer be counted in whole wavelengths.
WIDEST_SET = 1e11
LONGEST_DISTANCE = 1e15
_SHORTEST_REFERENCE = 16

_NOWHERE: Vector = (0.0, 0.0, 0.0)
_EXTENDED = decimal.Context(prec=60)


class Placement(NamedTuple):
    """gw_placement in csrc/gridwave.h."""

    centre: Vector
    axes: Matrix
    shift: Vector
    lead: Vector
    remainder: float
    reference: float
    wavelength: float


class PairFrame(NamedTuple):
    """gw_pair_frame in csrc/gridwave.h."""

    near: bool
    reference: float
    wavenumber: float
    contact: float


class Layout(NamedTuple):
    frame: PairFrame
    source: Placement
    screen: Placement
    clearance: float  # no source is closer than this to a screen point


def _scaled(vector: Vector, factor: float) -> Vector:
    return vector_of(factor * value for value in vector)


def _centre(points: PointSet) -> list[Decimal]:
    offset = times(points.rotation, points.middle)
    return [Decimal(a) + Decimal(b) for a, b in zip(points.origin, offset, strict=True)]


def _half_widths_in_space(points: PointSet) -> Vector:
    return times((map(abs, row) for row in points.rotation), points.half_widths)


def choose_layout(source: PointSet, screen: PointSet, wavelength: float) -> Layout:
    radii = math.hypot(*source.half_widths) + math.hypot(*screen.half_widths)
    with decimal.localcontext(_EXTENDED):
        exact_lead = [b - a for a, b in zip(_centre(source), _centre(screen), strict=True)]
        lead = vector_of(map(float, exact_lead))
        distance = math.hypot(*lead)
        _check_limits(radii / wavelength, distance / wavelength)
        turns = round(distance / wavelength)
        remainder = float(sum((x / Decimal(wavelength)) ** 2 for x in exact_lead) - turns**2)

    boxes = zip(lead, _half_widths_in_space(source), _half_widths_in_space(screen), strict=True)
    between_boxes = math.hypot(*(max(abs(apart) - a - b, 0) for apart, a, b in boxes))
    clearance = max(between_boxes, distance - radii)
    if clearance < radii / 2 or turns < _SHORTEST_REFERENCE:
        return _near_layout(source, screen, wavelength)

    k, reference = math.tau / wavelength, math.tau * turns

    def about_own_centre(points: PointSet, direction: int, remainder: float) -> Placement:
        a, b, c = (_scaled(row, k) for row in points.rotation)
        own_lead = _scaled(lead, direction * k)
        return Placement(
            points.middle, (a, b, c), _NOWHERE, own_lead, remainder, reference, wavelength
        )

    return Layout(
        PairFrame(False, reference, k, contact=0.0),
        about_own_centre(source, -1, 0.0),
        about_own_centre(screen, +1, math.tau**2 * remainder),
        clearance,
    )


def _near_layout(source: PointSet, screen: PointSet, wavelength: float) -> Layout:
    # From a plane's own origin its samples keep their digits. Free points are exact as they are.
    anchor = source.origin if source.is_plane else screen.origin

    def from_anchor(points: PointSet) -> Placement:
        shift = vector_of(a - b for a, b in zip(points.origin, anchor, strict=True))
        return Placement(_NOWHERE, points.rotation, shift, _NOWHERE, 0.0, 0.0, wavelength)

    farthest = max(
        math.hypot(*points.origin) + math.hypot(*points.middle) + math.hypot(*points.half_widths)
        for points in (source, screen)
    )
    contact = 4 * sys.float_info.epsilon * farthest  # rounding in the coordinates
    frame = PairFrame(True, 0.0, math.tau / wavelength, contact)
    return Layout(frame, from_anchor(source), from_anchor(screen), clearance=0.0)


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
