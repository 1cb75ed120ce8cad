"""Where the light of a band-limited source can go, and where a sum over its samples stands for it.

A pitch p holds direction sines up to wavelength/(2p), the band's edge. A sum over samples adds
copies of the band beyond that edge, or beyond three times it if the samples are first refined to
half the pitch. The sum is right at a point that no copy reaches, which is called clear.

Coordinates are along the source's axes, from its middle. Pairs are (x, y).
"""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._runtime.precision import DOUBLE, Precision
from ..geometry import Plane

# Beyond where its rays go, light is followed for so many pitches and Fresnel lengths. A field that
# has died out at the edges needs neither; they hold the tails of one that has not.
_TAIL_PITCHES, _TAIL_SHARE, _FRESNEL_LENGTHS = 32, 1 / 16, 4
# Unrefined samples' copies touch the band, so what its four edges diffract needs a wider berth.
# The fewer the samples, the more of the light that is: the second figure is divided by them.
_FRESNEL_LENGTHS_UNREFINED = 7, 200
_FINEST_PITCH = 1e-3  # in wavelengths; a damped spectrum has some 7 waves for each pitch in one
_STEEPEST = 0.75  # sine squared; in a band that reaches further, light may graze the source
_SPARE_DECAY = 5  # e-foldings beyond tol


class EvenAxis(NamedTuple):
    middle: np.longdouble
    pitch: float  # negative if the axis falls
    length: int

    @property
    def half_width(self) -> float:
        return abs(self.pitch) * (self.length - 1) / 2


def unevenness(nodes: NDArray[Any], pitch: float, tol: float) -> NDArray[np.float64]:
    """How far each is from its place, counting from the first; or 0, if that does not matter."""
    errors = abs(nodes - nodes[0] - np.arange(len(nodes)) * pitch)
    rounding = 4 * sys.float_info.epsilon * max(abs(nodes[0]), abs(nodes[-1]))
    return np.where(errors > max(tol * abs(pitch) / 2, rounding), errors, 0)


def _even_axis(nodes: NDArray[np.float64], name: str, tol: float) -> EvenAxis:
    first, last = np.longdouble(nodes[0]), np.longdouble(nodes[-1])
    pitch = float((last - first) / (len(nodes) - 1))
    errors = unevenness(nodes, pitch, tol)
    if pitch == 0 or errors.any():
        worst, cause = int(errors.argmax()), "it ends where it starts"
        if pitch:
            share = float(errors[worst]) / abs(pitch)
            cause = f"{name}[{worst}] is off by {share:.2g} of a pitch"
            cause += "; if it went through single precision or a text file, make it again" * (
                share < 0.01
            )
        raise ValueError(
            "band_limited needs samples that are evenly spaced and in order, but the source's "
            f"{name} is uneven: {cause}"
        )
    return EvenAxis((first + last) / 2, pitch, len(nodes))


class Extent(NamedTuple):
    """Of a box, or of each in an array of boxes or points. All are absolute values."""

    nearest: tuple[Any, Any]
    farthest: tuple[Any, Any]
    height: Any  # the least


def extent_between(lows: Any, highs: Any) -> Extent:
    x, y, z = (np.maximum(np.maximum(a, -b), 0) for a, b in zip(lows, highs, strict=True))
    return Extent((x, y), (np.maximum(-lows[0], highs[0]), np.maximum(-lows[1], highs[1])), z)


class Band:
    def __init__(
        self, source: Plane, wavelength: float, tol: float, precision: Precision = DOUBLE
    ) -> None:
        self.wavelength, self.tol, self.precision = wavelength, tol, precision
        self.axes = _even_axis(source.x, "x", tol), _even_axis(source.y, "y", tol)
        if (pitch := min(abs(axis.pitch) for axis in self.axes)) < _FINEST_PITCH * wavelength:
            raise ValueError(
                f"band_limited needs a pitch of at least {_FINEST_PITCH} wavelengths, not "
                f"{pitch / wavelength:.3g}; is the source in the same unit as wavelength?"
            )
        self.middle = self.axes[0].middle, self.axes[1].middle
        self.edges = [wavelength / abs(2 * axis.pitch) for axis in self.axes]
        self.half_widths = [axis.half_width for axis in self.axes]
        self.refined_half_widths = [a.half_width + _TAIL_PITCHES * abs(a.pitch) for a in self.axes]
        self.decay = _SPARE_DECAY - math.log(max(tol, sys.float_info.epsilon))
        corner = sum(edge**2 for edge in self.edges)
        self.grazes = corner > _STEEPEST
        self._least_cosine = 1.0 if self.grazes else math.sqrt(1 - corner)
        # From this far off, every point is dark or clear of the refined samples' copies.
        self.far = max(map(self._far_along, (0, 1)))

    def is_damped(self, height: float) -> bool:
        """Whether a spectrum needs damped waves, which it does not on the source's own plane."""
        return (
            self.grazes
            and math.tau * math.hypot(*self.edges) * height > self.tol * self.wavelength / 4
        )

    def reach(self, height: Any) -> list[Any]:
        """How far light gets beyond the source's edges. If the band grazes, only at height 0."""
        way = abs(height) / self._least_cosine
        fresnel = _FRESNEL_LENGTHS * np.sqrt(self.wavelength * way) / self._least_cosine
        return [
            way * edge + fresnel + abs(axis.pitch) * (_TAIL_PITCHES + _TAIL_SHARE * axis.length)
            for axis, edge in zip(self.axes, self.edges, strict=True)
        ]

    def lit(self, height: Any) -> list[Any]:
        """The half widths that it then covers."""
        return [half + way for half, way in zip(self.half_widths, self.reach(height), strict=True)]

    def is_clear(self, extent: Extent, refined: list[float] | None = None) -> Any:
        """Of the source's own samples; or of refined ones, over those half widths."""
        half_widths, is_clear = refined or self.half_widths, np.True_
        gaps = _gaps(extent, half_widths)
        least, extra = (_FRESNEL_LENGTHS, 0) if refined else _FRESNEL_LENGTHS_UNREFINED
        lengths = least + extra / max(min(axis.length for axis in self.axes), 8)
        with np.errstate(all="ignore"):  # on the source itself
            turns = distance_from(extent, half_widths) / self.wavelength
            margin = lengths / np.sqrt(turns) + self.decay / (math.tau * turns)
            for n, edge in enumerate(self.edges):
                copy, span = edge * (3 if refined else 1), extent.farthest[n] + half_widths[n]
                sine = span / np.sqrt(span**2 + gaps[1 - n] ** 2 + extent.height**2)
                is_clear = is_clear & ((sine + margin < copy) | (turns >= self._dying(copy)))
        return is_clear

    def _dying(self, sine: float) -> float:
        """The wavelengths in which waves beyond that sine die away, if they are evanescent."""
        return self.decay / (math.tau * math.sqrt(sine**2 - 1)) if sine > 1 else math.inf

    def _far_along(self, axis: int) -> float:
        """Where the source's angular size, with both margins, fits between band and copy."""
        edge, half_widths = self.edges[axis], self.refined_half_widths
        size = 2 * (half_widths[axis] + min(3 * edge, 1) * half_widths[1 - axis]) / self.wavelength
        # size/turns + 2 margin = 2 edge is a quadratic in the root of turns.
        discriminant = _FRESNEL_LENGTHS**2 + 2 * edge * (size + self.decay / math.pi)
        turns = ((_FRESNEL_LENGTHS + math.sqrt(discriminant)) / (2 * edge)) ** 2
        return min(turns, self._dying(3 * edge)) * self.wavelength


def _gaps(extent: Extent, half_widths: list[float]) -> list[Any]:
    return [np.maximum(a - half, 0) for a, half in zip(extent.nearest, half_widths, strict=True)]


def distance_from(extent: Extent, half_widths: list[float]) -> Any:
    """The least, from a source of those half widths."""
    x, y = _gaps(extent, half_widths)
    return np.sqrt(x**2 + y**2 + extent.height**2)
