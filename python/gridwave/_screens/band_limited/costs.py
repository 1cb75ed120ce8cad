"""Roughly what each route costs, in real plane waves that are summed at one point.

Every route is right where it is allowed, so these figures decide only the time.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .band import Band, Extent, distance_from
from .layers import Choice, Layers
from .quadrature import damped_count

_FFT, _PRODUCT = 14, 1 / 6  # for each wave; the second for each of a matrix's samples too
_DAMPED = 4
_PAIR = 2  # a sample and a point, in a direct sum
_BUTTERFLY = 600  # for each sample and each point
_REFINEMENT = 4  # samples for each of the source's
_RELAY_BEHIND = 25_000  # for each of the source's samples


def waves(band: Band, extent: Extent) -> Any:
    """How many an angular spectrum takes."""
    if band.grazes:
        spans = map(np.add, extent.farthest, band.half_widths)
        return math.prod(damped_count(band, n, span, extent.height) for n, span in enumerate(spans))
    sides = zip(band.axes, extent.farthest, band.lit(extent.height), strict=True)
    return math.prod((np.minimum(end, lit) + lit) / abs(axis.pitch) for axis, end, lit in sides)


def _samples(band: Band) -> float:
    widths = zip(band.refined_half_widths, band.axes, strict=True)
    return math.prod(2 * half_width / abs(axis.pitch) for half_width, axis in widths)


def is_worth_a_relay(band: Band, points: int, waves: float) -> bool:
    """For points that are near the source."""
    return not band.grazes and points * waves > _RELAY_BEHIND * _samples(band)


def most_waves(
    band: Band, layers: Layers, extents: Extent, waves: Any, routes: list[Choice]
) -> float:
    """The best size for a spectrum, which takes every layer that needs no more.

    `routes` chooses those that must have the spectrum, those that may go to the source's own
    samples, and those that may go to refined ones.
    """
    is_lit, samples = np.logical_or.reduce(routes), _samples(band)
    order, lengths = np.argsort(waves[is_lit]), [offsets.size for offsets in layers.offsets]
    sizes = np.append(0, waves[is_lit][order])

    def left_over(amounts: Any) -> Any:
        """Their sum over the layers that each of those sizes does not take."""
        return np.append(amounts[is_lit][order][::-1].cumsum()[::-1], 0)

    analysis = _FFT + _PRODUCT * band.axes[1].length * band.grazes
    synthesis: float = _DAMPED if band.grazes else 1
    if min(lengths) > 1:
        synthesis = _FFT + _PRODUCT * lengths[1] * (band.grazes or not layers.have_pitch(band))
    costs = sizes * (analysis + np.arange(len(sizes)) * synthesis)

    # A butterfly gains little on a source that is wide for its distance.
    distances = np.maximum(distance_from(extents, band.half_widths), band.wavelength)
    a_point = _BUTTERFLY * (1 + 4 * math.prod(band.half_widths) / distances**2)
    near, own, refined = routes
    for chosen, share in (own, 1), (refined, _REFINEMENT):
        points = chosen * math.prod(lengths)
        butterfly = _BUTTERFLY * samples + left_over(points * a_point)
        costs += share * np.minimum(_PAIR * samples * left_over(points), butterfly)
    return float(sizes[np.where(left_over(near), np.inf, costs).argmin()])
