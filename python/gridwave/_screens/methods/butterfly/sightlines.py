"""How many nodes a grid needs along each axis, for tiles of a given size; and a check of that.

Seen from a tile with centre c, the wave from s to a point t has the smooth phase |t - s| - |c - s|.
Its derivatives along the grid are in proportion to t - c, by factors that depend only on the vector
t - s. They are sampled on some such vectors, the sightlines. Lengths are multiplied by k.
"""

from __future__ import annotations

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from ...placement import contact_distance
from ...problem import Problem
from ...single import path_keeps_digits
from .nodes import Floats, error_probe, nodes_needed
from .regions import Region

_LOWEST_TOL = 1e-13  # rounding leaves no less
_NODE_BUDGET = 1 / 8  # of the error allowed, for each interpolation
_CHECK_BUDGET = 1 / 4  # and the most that its check lets pass
_LEAST_DECAY = 5.0
_LEAST_LEFT = 1e-2  # the fraction of the distance that a negative path must leave
_NARROW = 0.25  # below this ratio of radii to distance, the nearest sightline is not sought
_ROUNDING = 1e-15  # for each radian
_SINGLE_ROUNDING = 3e-8  # the root mean square, for each radian that the terms can add up to
_BOTH_WAYS = np.array([[1], [1], [-1], [-1]])
_SIDEWAYS = (1 - np.eye(3))[:, :, None]  # each sums the two other axes


class Corners(NamedTuple):
    """Of tiles, as seen from a line along an axis of the grid. Each row is a vector."""

    axis: int
    to_centres: Floats  # from the middle of the line
    from_centres: Floats
    frequency: float  # the highest of any tile's phase, in radians over half the line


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
        self._frames = grid.frame, tiled.frame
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
    def may_clear(self) -> bool:
        """Whether some are, with room to spare, although the path may cancel others."""
        return bool(self._own.any()) and self.nearest + self.depth + 2 * self._path > 0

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
        # Near the nearest, they change on every scale. Corners and faces' middles do for those.
        fractions = 0.5 ** np.arange(1, math.log2(1 + 4 * self.radii / least))
        counts = np.count_nonzero(places, axis=1)
        fewer = places[(counts == 1) | (counts == counts.max())]
        closer = nearest + fractions[:, None, None] * (fewer - nearest)
        return np.concatenate([[nearest], places, *closer])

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

        Each is (the grid's axis, sightline, the tiles' axis).
        """
        own, theirs = self._directions.T[:, :, None], self._directions @ self._cosines
        cosines, ratio = self._cosines[:, None], (self._own[:, None] / self._lengths)[:, :, None]
        first = (cosines - own * theirs) * ratio
        return first, (2 * own * cosines + theirs * (1 - 3 * own * own)) * ratio * ratio

    def weights(self) -> Floats:
        """How much a tile's width along each of its axes matters."""
        first, second = self._derivatives
        return np.asarray((abs(first) + 4 * abs(second)).max(axis=1).sum(axis=0))

    def node_counts(self, half_widths: Floats) -> Floats:
        """(depth, axis), for tiles of those half widths in the user's unit. They are not rounded.

        The terms beyond the plain frequency are fitted to the counts that pass `can_interpolate`.
        """
        widths, decay = self.k * half_widths.T, self.decay
        frequency, chirp = ((abs(d) @ widths).max(axis=1).T for d in self._derivatives)
        # A chirp reaches higher frequencies beyond the grid's ends, which the nodes feel too. So
        # they do the kernel's singularity, where r or r + path vanishes for a complex s.
        bandwidth = (frequency + np.sqrt(frequency**2 + 2 * decay * chirp)) / 2
        bandwidth += chirp * (decay / (bandwidth + decay)) ** 0.25
        closeness = self._own / math.sqrt(self.nearest**2 - self._path**2)
        far, near = decay * closeness / 2, decay * closeness**2 / (1 + closeness)
        bandwidth = np.maximum(np.hypot(bandwidth, far), bandwidth + near)
        return np.asarray(nodes_needed(bandwidth, decay) + 0.5)

    def single_rounding(self, half_widths: Floats) -> Floats:
        """By depth, the relative error of leaves in floats; see csrc/formula/single_rays.h."""
        if not path_keeps_digits(self._path, self.nearest):
            return np.full(len(half_widths), np.inf)
        (own, theirs), widths = self._frames, self.k * half_widths
        # The terms are along the axes of space. Of δ, they have the part across the sightline.
        units = self._directions @ own.T
        across = abs(theirs - units[:, :, None] * (units @ theirs)[:, None]) @ widths.T
        sigma, delta = abs(own) @ self._own, np.linalg.norm(widths, axis=1)
        reach, aside = math.hypot(*self._own), (across**2).sum(axis=1).max(axis=0)
        bends = (delta * reach + aside) * reach / (2 * self.nearest)
        terms = (sigma @ across).max(axis=0) + bends
        least_sum = 4 * self.nearest**2 / (np.hypot(delta, 2 * self.nearest) + delta)  # r + ρ
        # Each end's position is rounded too, which tells beside a much shorter ray.
        return np.asarray(_SINGLE_ROUNDING * (2 * terms + 4 * self.radii) / least_sum)

    def worst_corners(self, axis: int, half_widths: Floats) -> Corners:
        """Two of the tile whose phase turns fastest along that axis, and two of the nearest."""
        widths, slopes = self.k * half_widths, self._derivatives[0][axis]
        frequencies = abs(slopes) @ widths
        worst = [frequencies.argmax(), self._lengths.argmin()] * 2
        places, room = self._places[worst], np.maximum(self._theirs - widths, 0)
        centres = np.maximum(np.minimum(places[:, 3:] * self._theirs, room), -room)
        starts = places[:, :3] * self._own
        starts[:, axis] = 0
        steps = np.copysign(widths, slopes[worst]) * _BOTH_WAYS
        to_centres = self._lead + centres @ self._cosines.T - starts
        return Corners(axis, to_centres, steps @ self._cosines.T, frequencies.max())

    def can_interpolate(self, corners: Corners, count: int) -> bool:
        """Whether that many nodes are enough for the kernel itself, between them."""
        positions, errors_from = error_probe(count, self.decay)
        axis, near, step, frequency = corners
        along, far = positions * self._own[axis], near + step
        to_centre, to_corner = (
            np.sqrt((line * line) @ _SIDEWAYS[axis] + (line[:, axis, None] - along) ** 2)
            for line in (near, far)
        )
        squares = (step * (near + far)).sum(axis=1)[:, None] - 2 * step[:, axis, None] * along
        # A tile's nearest point need not be one of those. At worst it is over the middle of the
        # line, where the nodes are sparsest, or beyond its end on the most slanting sightline.
        inward, slant = self._own[axis] - along, abs(self._directions[:, axis]).max()
        to_end = np.sqrt(self.nearest**2 + inward * (inward + 2 * slant * self.nearest))
        lengths = np.vstack([to_corner, np.hypot(self.nearest, along), to_end])
        phase = np.vstack([squares / (to_corner + to_centre), *[frequency * positions] * 2])
        amplitude = self._amplitude(lengths, self._path)
        values = amplitude / abs(amplitude).max(axis=1)[:, None] * np.exp(1j * phase)
        error = abs(errors_from @ values.T.copy().view(float)).max()
        rounding = _ROUNDING * (abs(phase).max() + count)
        return bool(error <= _CHECK_BUDGET * self.allowed + rounding)
