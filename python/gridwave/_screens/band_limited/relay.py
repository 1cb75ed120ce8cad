"""A band-limited field, by way of point sources on a plane that is parallel to its source.

The angular spectrum samples the field there at half the pitch. That plane is the source's own if
the screen is far enough away, and otherwise lies behind it.
"""

from __future__ import annotations

import itertools
import math

import numpy as np

from ..._ops import elementwise
from ..._runtime.progress import Progress
from ..._runtime.view import View, ceil_div, even_part
from ..costs import Usage
from ..geometry import Grid, Plane
from ..methods.blocked import memory_unit
from ..operators import Operator
from ..problem import Problem
from .band import Band, Extent, distance_from, extent_between
from .layers import Screen, bounds, layers_of, placed_as
from .point_sums import PointSumStep
from .spectrum import AngularSpectrum

_PIECE_UNITS = 1.5  # a piece of the plane and the screen, over the whole sum's input and output
_STEP_BACK = 1.1
_PROBES = np.append(0, np.geomspace(1e-4, 1, 32))  # of a screen's depth


def _relay_plane(band: Band, whole: Extent, low: float, high: float) -> tuple[float, list[float]]:
    """Its height and half widths, for a screen between those heights."""
    half_widths, height = band.refined_half_widths, min(low, 0.0)
    if band.grazes or (low > 0 and distance_from(whole, half_widths) >= band.far):
        return 0.0, half_widths
    heights = low + (high - low) * _PROBES
    x, y = map(np.minimum, whole.farthest, band.lit(heights))
    step = min(abs(axis.pitch) for axis in band.axes)
    while not band.is_clear(Extent((0, 0), (x, y), heights - height), half_widths).all():
        step *= _STEP_BACK
        height = min(low, 0.0) - step
        half_widths = band.lit(height)
    return height, half_widths


class Relay:
    """`side` is 1 if the light travels along the source's normal, and -1 if it is traced back."""

    def __init__(
        self, problem: Problem, band: Band, source: Plane, screen: Screen, side: int, usage: Usage
    ) -> None:
        self._unit = memory_unit(problem, frames=1)
        given, made = problem.kernel.components
        taken = min(made * problem.screen.size, self._unit)  # a small card's unit is less
        self._largest_piece = (int(_PIECE_UNITS * self._unit) - taken) // given
        lows, highs = bounds(source, band.middle, screen)
        low, high = sorted((side * lows[2], side * highs[2]))
        whole = extent_between(lows, highs)
        height, half_widths = _relay_plane(band, whole, low, high)

        planes = self._planes(band, source, side * height, half_widths)
        size = math.prod(screen._shape) if isinstance(screen, Grid) else len(screen)
        is_alone = len(planes) == 1 and size == problem.screen.size
        self._pieces: list[tuple[Operator, Operator]] = []
        for plane in planes:
            layers = layers_of(source, band.middle, plane, [0, 1])
            origins, offsets = ([array.ravel() for array in arrays] for arrays in layers[1:])
            spectrum = AngularSpectrum(band, origins, offsets, self._unit, problem.uploads)
            onward = PointSumStep(problem, (plane, screen), side, usage, is_alone=is_alone)
            self._pieces.append((spectrum, onward))

        # A point that a copy of the band may reach is dark.
        self._weights = None
        if not band.is_clear(whole._replace(height=low - height), half_widths):
            x, y, z = (
                a.astype(float) for a in layers_of(source, band.middle, screen, [None] * 2).origins
            )
            points = Extent((abs(x), abs(y)), (abs(x), abs(y)), side * z - height)
            (is_clear,) = problem.uploads.send(band.is_clear(points, half_widths).ravel() + 0j)
            self._weights = is_clear

    def _planes(self, band: Band, source: Plane, z: float, half_widths: list[float]) -> list[Plane]:
        """The pieces of the relay plane."""
        axes = []
        for axis, half_width in zip(band.axes, half_widths, strict=True):
            last = math.ceil(2 * half_width / abs(axis.pitch))
            axes.append(np.arange(-last, last + 1) * (axis.pitch / 2))
        x, y = axes
        most = self._largest_piece
        width = even_part(len(x), max(math.isqrt(most), most // len(y)))
        height = even_part(len(y), most // width)
        middle = [*map(float, band.middle), z]
        origin = np.add(source.origin, np.dot(source._box.rotation, middle))
        columns, rows = (
            np.array_split(a, ceil_div(len(a), n)) for a, n in ((x, width), (y, height))
        )
        return [placed_as(source, [*piece], origin) for piece in itertools.product(columns, rows)]

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        if transposed and self._weights:
            weighted = fields.device.empty(fields.shape, fields.dtype)
            elementwise.multiply(weighted, fields, self._weights)
            fields = weighted
        out = None
        for steps, piece_progress in progress.over(self._pieces):
            added = fields
            for step, its_progress in piece_progress.over(steps[:: -1 if transposed else 1]):
                added = step.sum(added, its_progress, transposed=transposed)
            if out:
                elementwise.multiply_add(out, added, 1.0, out)
            out = out or added
            del added  # before the next one is made
        assert out
        if not transposed and self._weights:
            elementwise.multiply(out, out, self._weights)
        return out
