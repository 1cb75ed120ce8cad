"""How many nodes a grid needs along each axis, for tiles of a given size; and a check of that.

Seen from a tile with centre c, the wave from s to a point t has the smooth phase |t - s| - |c - s|.
Its derivatives along the grid are in proportion to t - c, by factors that depend only on the vector
t - s. They are sampled on some such vectors, the sightlines. Lengths are multiplied by k.
"""

from __future__ import annotations

import functools
import itertools
import math
from typing import Any

import numpy as np

from ...placement import contact_distance
from ...problem import Problem
from .nodes import Floats, Nodes, nodes_needed
from .regions import Region

_LOWEST_TOL = 1e-13  # rounding leaves no less
_NODE_BUDGET = 1 / 8  # of the error allowed, for each interpolation
_CHECK_BUDGET = 1 / 4  # and the most that its check lets pass
_LEAST_DECAY = 5.0
_LEAST_LEFT = 1e-2  # the fraction of the distance that a negative path must leave
_NARROW = 0.25  # below this ratio of radii to distance, the nearest sightline is not sought
_CHECKED_GAPS = 24  # between nodes


@functools.cache
def _lattice(is_wide: tuple[bool, ...]) -> Floats:
    """The ends and the middle of each axis that has any width."""
    return np.array([*itertools.product(*((-1.0, 0.0, 1.0) if w else (0.0,) for w in is_wide))])


class Sightlines:
    """From a grid to the region that is cut into tiles, in the grid's own frame.

    A sightline is `lead + place @ spans`. A place has six coordinates from -1 to 1: three for its
    start in the grid, and three for its end among the tiles.
    """

    def __init__(self, problem: Problem, grid: Region, tiled: Region) -> None:
        self.k = k = math.tau / problem.wavelength
        self.allowed = max(problem.tol, _LOWEST_TOL)
        self.decay = max(-math.log(_NODE_BUDGET * self.allowed), _LEAST_DECAY)
        self._amplitude, self._path = problem.kernel.amplitude, k * min(problem.path.low, 0)
        self._own, self._theirs = k * grid.half_widths, k * tiled.half_widths
        self._cosines = grid.frame.T @ tiled.frame
        self._spans = np.concatenate([-np.diag(self._own), (self._cosines * self._theirs).T])
        apart = np.subtract(tiled.box.origin, grid.box.origin) + (tiled.offset - grid.offset)
        self._lead = k * apart @ grid.frame
        self.radii = math.hypot(*self._own) + math.hypot(*self._theirs)

        self._places = self._chosen_places()
        lines = self._lead + self._places @ self._spans
        self._lengths = np.sqrt((lines * lines).sum(axis=1))
        self._directions = lines / np.maximum(self._lengths, 1e-300)[:, None]
        # No pair is nearer than the gap between the two boxes along any direction.
        tried = np.concatenate([self._directions, np.eye(3), self._cosines.T])
        gaps = abs(tried @ self._lead) - abs(tried @ self._spans.T).sum(axis=1)
        self.nearest = float(gaps.max()) - 2 * k * contact_distance(grid.box, tiled.box)
        self.depth = float(self._lengths.max()) - self.nearest

    @property
    def are_clear(self) -> bool:
        """Whether the kernel is smooth on all of them."""
        left = self.nearest + self._path
        return left > max(_LEAST_LEFT * self.nearest, 1e-6 * self.radii, 1e-30)

    @property
    def are_wide(self) -> bool:
        """Whether some parts are so much nearer than others that they are better taken apart."""
        return self.radii > 2 * (self.nearest + self._path)

    def _chosen_places(self) -> Floats:
        places = _lattice(tuple((self._own > 0).tolist() + (self._theirs > 0).tolist()))
        distance = math.hypot(*self._lead)
        if self.radii <= _NARROW * distance:
            return places
        nearest = self._nearest_place()
        least = max(math.hypot(*self._lead + nearest @ self._spans), self.radii / 64)
        fractions = 0.5 ** np.arange(math.log2(1 + 4 * self.radii / least))
        closer = nearest + fractions[:, None, None] * (places - nearest)
        return np.concatenate([[nearest], *closer])

    def _nearest_place(self) -> Floats:
        """By coordinate descent."""
        products, slopes = (self._spans @ self._spans.T).tolist(), self._spans @ self._lead
        place = [0.0] * 6
        moving = [(n, row, float(slopes[n])) for n, row in enumerate(products) if row[n]]
        for n, row, slope in moving * 12:
            gradient = slope + sum(a * b for a, b in zip(row, place, strict=True))
            place[n] = min(max(place[n] - gradient / row[n], -1), 1)
        return np.array(place, float)

    @functools.cached_property
    def _derivatives(self) -> tuple[Floats, Floats]:
        """The phase's first and second, over half the grid, for each unit by which t - c grows.

        Each is (sightline, the grid's axis, the tiles' axis).
        """
        own, theirs = self._directions[:, :, None], (self._directions @ self._cosines)[:, None]
        ratio = (self._own / self._lengths[:, None])[:, :, None]
        first = (self._cosines - own * theirs) * ratio
        return first, (2 * own * self._cosines + theirs * (1 - 3 * own * own)) * ratio * ratio

    def weights(self) -> Floats:
        """How much a tile's width along each of its axes matters."""
        first, second = self._derivatives
        return np.asarray((abs(first) + 4 * abs(second)).max(axis=0).sum(axis=0))

    def node_counts(self, half_widths: Floats) -> Floats:
        """(depth, axis), for tiles of those half widths in the user's unit. They are not rounded.

        The terms beyond the plain frequency are fitted to the counts that pass `interpolate`.
        """
        widths, decay = self.k * half_widths.T, self.decay
        frequency, chirp = (
            np.einsum("saj,jd->sda", abs(d), widths).max(axis=0) for d in self._derivatives
        )
        # A chirp reaches higher frequencies beyond the grid's ends, which the nodes feel too. So
        # they do the kernel's singularity, where r or r + path vanishes for a complex s.
        bandwidth = (frequency + np.sqrt(frequency**2 + 2 * decay * chirp)) / 2
        bandwidth += chirp * (decay / (bandwidth + decay)) ** 0.25
        singular = decay / 2 * self._own / math.sqrt(self.nearest**2 - self._path**2)
        return np.asarray(nodes_needed(np.hypot(bandwidth, singular), decay) + 0.5)

    def interpolate(self, nodes: Nodes, axis: int, half_widths: Floats) -> bool:
        """Whether the nodes are enough for the kernel itself, at the corners of the worst tiles."""
        widths, slopes = self.k * half_widths, self._derivatives[0][:, axis]
        frequencies = abs(slopes) @ widths
        worst = [frequencies.argmax(), self._lengths.argmin()]
        places, room = self._places[worst], np.maximum(self._theirs - widths, 0)
        centres = np.clip(places[:, 3:] * self._theirs, -room, room) @ self._cosines.T
        starts = places[:, :3] * self._own
        starts[:, axis] = 0
        corners = np.copysign(widths, slopes[worst]) @ self._cosines.T
        to_centres = np.tile(self._lead + centres - starts, (2, 1))

        positions, count = nodes.positions, len(nodes.positions)
        gaps = np.arange(0, count - 1, count // _CHECKED_GAPS + 1)
        between = np.concatenate([(positions[gaps] + positions[gaps + 1]) / 2, (-1, 1)])
        along = np.concatenate([positions, between]).astype(np.longdouble) * self._own[axis]
        values = self._smooth_factor(to_centres, np.concatenate([corners, -corners]), axis, along)
        terms = nodes.weights / (between[:, None] - positions)
        found = np.einsum("bn,fn->fb", terms, values[:, :count]) / terms.sum(axis=1)
        errors = abs(found - values[:, count:]).max(axis=1) / abs(values).max(axis=1)
        rounding = 8 * np.finfo(float).eps * (frequencies.max() + count)
        return bool(errors.max() <= _CHECK_BUDGET * self.allowed + rounding)

    def _smooth_factor(self, to_centres: Floats, corners: Floats, axis: int, along: Any) -> Any:
        """(corner, place along the axis). In long double, as the phase is a small part of r."""
        near, step = to_centres.astype(np.longdouble), corners.astype(np.longdouble)

        def distances(lines: Any) -> Any:
            sideways = (np.delete(lines, axis, 1) ** 2).sum(axis=1)[:, None]
            return np.sqrt(sideways + (lines[:, axis, None] - along) ** 2)

        to_corner = distances(near + step)
        squares = (step * (2 * near + step)).sum(axis=1)[:, None] - 2 * step[:, axis, None] * along
        phase = squares / (to_corner + distances(near))
        phase = (phase - phase[:, :1]).astype(float)
        return self._amplitude(to_corner.astype(float), self._path) * np.exp(1j * phase)
