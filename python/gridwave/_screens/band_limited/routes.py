"""Gives each part of a screen the cheapest route that is right there.

Near the source that is the angular spectrum, whose cost grows with the distance. Farther off, it is
the sum over the source's own samples, or over refined ones if the screen is wide. Where two routes
are right they agree to within `tol`, so the choice leaves no seam.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._ops import elementwise
from ..._runtime.progress import Progress
from ..._runtime.view import View
from ..costs import Usage
from ..geometry import Box, Plane
from ..methods.blocked import memory_unit
from ..operators import Conjugate, Operator
from ..placement import contact_distance
from ..polarisation import polariser
from ..problem import Path, Problem
from ..rayleigh import emitting_plane, path_phases
from . import costs
from .band import Band, Extent, distance_from, extent_between
from .layers import (
    Choice,
    Layers,
    Screen,
    bounds,
    chosen_part,
    layers_of,
    parallel_axes,
    places_of,
    screen_of,
)
from .point_sums import PointSumStep, point_sum
from .relay import Relay
from .spectrum import AngularSpectrum

_CROSSING = 1 / 4  # of Band.far: how deep a relay's screen may go behind the source
_SLACK = 1 + 1e-9  # so that rounding leaves no sample outside its own layer
_ON_THE_PLANE = 16  # roundings of a position


class _Part(NamedTuple):
    operator: Operator
    places: NDArray[np.int64] | None  # of its points in the screen, unless it has them all in order


def _by_side(chosen: Choice, layers: Layers) -> dict[int, Choice]:
    """Those in front of the source, under 1, and those behind it, under -1, if there are any."""
    halves = {1: chosen & (layers.origins[2] >= 0), -1: chosen & (layers.origins[2] < 0)}
    return {side: half for side, half in halves.items() if half.any()}


class _Router:
    def __init__(self, problem: Problem, source: Plane, usage: Usage) -> None:
        self._problem, self._source, self._usage = problem._replace(path=Path()), source, usage
        self._band = band = Band(source, problem.wavelength, problem.tol, problem.precision)
        rounding = contact_distance(source._box, problem.screen.box)
        self._contact = _ON_THE_PLANE * (rounding + sys.float_info.epsilon * band.far)

    def parts(self) -> Iterator[_Part]:
        """Points in none of them are dark."""
        band, (_, box, grid, _) = self._band, self._problem.screen
        parallel = parallel_axes(self._source, grid, band.tol * band.wavelength)
        if grid and parallel != [None, None]:
            self._screen: Screen = grid
            yield from self._by_layers(layers_of(self._source, band.middle, grid, parallel))
            return

        # A route for the whole screen saves looking at each of its points.
        whole, side, low, _ = self._placing(box)
        if low > self._contact and band.is_clear(whole):
            yield _Part(point_sum(self._problem, self._usage, side), None)
            return
        self._screen = screen_of(self._problem.screen)
        whole, side, low, high = self._placing(self._screen)
        waves = costs.waves(band, whole._replace(height=min(high, band.far)))
        is_dear = costs.is_worth_a_relay(band, self._problem.screen.size, waves)
        is_far = low > self._contact and self._is_far(whole) and not band.grazes
        if is_far or (is_dear and low > -_CROSSING * band.far):
            yield _Part(self._relay(self._source, self._screen, side), None)
        else:
            yield from self._by_layers(layers_of(self._source, band.middle, self._screen, parallel))

    def _placing(self, screen: Screen | Box) -> tuple[Extent, int, float, float]:
        """Its extent, the side of the source that it mostly lies on, and its heights there."""
        lows, highs = bounds(self._source, self._band.middle, screen)
        side = 1 if lows[2] + highs[2] >= 0 else -1
        low, high = sorted((side * lows[2], side * highs[2]))
        return extent_between(lows, highs), side, low, high

    def _is_far(self, extent: Extent) -> Any:
        return distance_from(extent, self._band.refined_half_widths) >= self._band.far

    def _relay(self, source: Plane, screen: Screen, side: int) -> Relay:
        return Relay(self._problem, self._band, source, screen, side, self._usage)

    def _by_layers(self, layers: Layers) -> Iterator[_Part]:
        band, extents = self._band, layers.extents()
        is_lit = np.True_
        if not band.grazes:
            is_lit = np.logical_and(*map(np.less_equal, extents.nearest, band.lit(extents.height)))
        clear = is_lit & band.is_clear(extents)
        far = is_lit & ~clear & self._is_far(extents)
        near = is_lit & ~clear & ~far
        cores = self._cores(extents, near)
        waves = costs.waves(band, cores)

        is_points = all(offsets.size == 1 for offsets in layers.offsets)
        if is_points and costs.is_worth_a_relay(band, near.sum(), waves.max(where=near, initial=0)):
            yield from self._by_points(near, layers, refined=True)
        else:
            if (clear | far).any() and not self._suits_a_point_sum(layers, clear):
                most = costs.most_waves(band, layers, extents, waves, [near, clear, far])
                near = is_lit & (waves <= most)
                clear, far = clear & ~near, far & ~near
            inside = layers.inside([_SLACK * a.max(where=near, initial=0) for a in cores.farthest])
            for chosen in _by_side(near, layers).values() if band.grazes else [near]:
                yield from self._by_spectrum(chosen, layers, inside)
            if band.grazes and not all(choice.all() for choice in inside):
                far = far | (near & ~(inside[0] & inside[1]))

        # Beside the source its plane is dark, but for grazing waves' H and normal E.
        is_reached = (extents.height > self._contact) | (
            band.grazes and bool(self._problem.kernel.wanted)
        )
        yield from self._by_points(clear & is_reached, layers, refined=False)
        yield from self._by_points(far & is_reached, layers, refined=True)

    def _cores(self, extents: Extent, near: Choice) -> Extent:
        """The part of each layer that a spectrum would take, since it grows with their width.

        The rest is dark; or if the band grazes, it is far enough aside for the refined samples.
        """
        band = self._band
        limits = band.lit(extents.height)
        if band.grazes:
            widths = (half + max(band.far, half) for half in band.refined_half_widths)
            limits = [np.where(near, width, np.inf) for width in widths]
        x, y = map(np.minimum, extents.farthest, limits)
        return extents._replace(farthest=(x, y))

    def _suits_a_point_sum(self, layers: Layers, clear: Choice) -> bool:
        """Whether it is one plane, for which that has a method as quick as any spectrum."""
        if (
            clear.size > 1 or max(self._problem.kernel.wanted, default=0) >= 3
        ):  # H has no such method
            return False
        return layers.have_pitch(self._band) if self._band.grazes else bool(clear)

    def _by_points(self, wanted: Choice, layers: Layers, *, refined: bool) -> Iterator[_Part]:
        for side, chosen in _by_side(wanted, layers).items():
            source, screen = chosen_part(self._source, self._screen, chosen)
            places = None if chosen.all() else np.flatnonzero(np.broadcast_to(chosen, layers.shape))
            if refined:
                yield _Part(self._relay(source, screen, side), places)
            else:
                given = self._problem, (source, screen), side, self._usage
                yield _Part(PointSumStep(*given, is_alone=places is None), places)

    def _by_spectrum(self, chosen: Choice, layers: Layers, inside: list[Choice]) -> Iterator[_Part]:
        along = []
        for offsets, is_inside in zip(layers.offsets, inside, strict=True):
            along.append(is_inside if offsets.size > 1 else np.ones(offsets.shape, bool))
            chosen = chosen if offsets.size > 1 else chosen & is_inside
        if not all(choice.any() for choice in (chosen, *along)):
            return
        x, y, z = (origin[chosen] for origin in layers.origins)
        offsets = [values[kept] for values, kept in zip(layers.offsets, along, strict=True)]
        is_behind = self._band.grazes and z.min() < 0
        unit, uploads = memory_unit(self._problem, frames=1), self._problem.uploads
        side = -1 if is_behind else 1  # a spectrum takes the mirror image of what is behind
        turn = polariser(self._problem, _core.IN_SPECTRUM, (1, 1, side))
        spectrum = AngularSpectrum(self._band, [x, y, side * z], offsets, unit, uploads, turn)
        places = places_of(layers.shape, chosen, *along[::-1])
        kept = spectrum.as_transfer_function(self._problem.precision) if places is None else None
        operator: Operator = kept or spectrum
        yield _Part(Conjugate(operator) if is_behind else operator, places)


class BandLimited:
    """A vector field comes as its two components along the source."""

    def __init__(self, problem: Problem, usage: Usage) -> None:
        router = _Router(problem, emitting_plane(problem), usage)
        parts = list(router.parts()) if problem.screen.size else []
        places = [None if p.places is None else problem.uploads.add(p.places) for p in parts]
        self._parts = [(part.operator, at and at()) for part, at in zip(parts, places, strict=True)]
        self._sizes = problem.source.size, problem.screen.size
        self._components = (2, len(wanted)) if (wanted := problem.kernel.wanted) else (1, 1)
        phases = path_phases(problem)
        self._phases = phases and phases.reshaped((phases.size,))

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        device, frames = fields.device, fields.shape[0] // self._components[transposed]
        if self._phases and not transposed:
            delayed = device.empty(fields.shape, fields.dtype)
            elementwise.multiply(delayed, fields, self._phases)
            fields = delayed
        if len(self._parts) == 1 and self._parts[0][1] is None:
            out = self._parts[0][0].sum(fields, progress, transposed=transposed)
        else:
            shape = frames * self._components[not transposed], self._sizes[not transposed]
            out = elementwise.zeros(shape, fields.dtype, device)
            for (operator, places), its_progress in progress.over(self._parts):
                assert places
                _add_part(out, fields, operator, places, its_progress, transposed)
        if self._phases and transposed:
            elementwise.multiply(out, out, self._phases)
        return out


def _add_part(
    out: View, fields: View, operator: Operator, places: View, progress: Progress, transposed: bool
) -> None:
    device, screen = out.device, fields if transposed else out
    firsts, stride = screen.along(1, slice(1)), screen.strides[1]
    if transposed:
        part = device.empty((fields.shape[0], places.size), fields.dtype)
        device.launch(_core.reorder, (part, firsts, places), stride, False)
        elementwise.multiply_add(out, operator.sum(part, progress, transposed=True), 1.0, out)
    else:
        part = operator.sum(fields, progress, transposed=False)
        device.launch(_core.reorder, (part, firsts, places), stride, True)
