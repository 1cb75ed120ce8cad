"""Roughly what each route costs, in plane waves that are summed at one point.

Every route is right where it is allowed, so these figures decide only the time.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .band import Band, Extent
from .layers import Choice

_ANALYSIS, _SYNTHESIS = 12, 16  # for each wave; the second onto a layer that is a plane
_PAIR = 2  # a sample and a point, in a direct sum
_BUTTERFLY = 600  # for each sample and each point
_REFINEMENT = 4  # samples for each of the source's
_RELAY_BEHIND = 25_000  # for each of the source's samples


def waves(band: Band, extent: Extent) -> Any:
    """How many an angular spectrum takes, if they are real."""
    sides = zip(band.axes, extent.farthest, band.lit(extent.height), strict=True)
    return math.prod((np.minimum(end, lit) + lit) / abs(axis.pitch) for axis, end, lit in sides)


def _samples(band: Band) -> float:
    widths = zip(band.refined_half_widths, band.axes, strict=True)
    return math.prod(2 * half_width / abs(axis.pitch) for half_width, axis in widths)


def is_worth_a_relay(band: Band, points: int, waves: float) -> bool:
    """For points that are near the source."""
    return not band.grazes and points * waves > _RELAY_BEHIND * _samples(band)


def most_waves(band: Band, waves: Any, layer: list[int], routes: list[Choice]) -> float:
    """The best size for a spectrum, which takes every layer that needs no more.

    `layer` has the lengths of one. `routes` chooses those that must have the spectrum, those that
    may go to the source's own samples, and those that may go to refined ones.
    """
    is_lit, samples = np.logical_or.reduce(routes), _samples(band)
    order = np.argsort(waves[is_lit])
    sizes = np.append(0, waves[is_lit][order])
    # For each of those sizes, the layers that are left over.
    near, own, refined = (np.append(r[is_lit][order][::-1].cumsum()[::-1], 0) for r in routes)
    costs = sizes * (_ANALYSIS + np.arange(len(sizes)) * (_SYNTHESIS if min(layer) > 1 else 1))
    for layers, share in (own, 1), (refined, _REFINEMENT):
        points = layers * math.prod(layer)
        costs += share * np.minimum(_PAIR * samples * points, _BUTTERFLY * (samples + points))
    return float(sizes[np.where(near, np.inf, costs).argmin()])
