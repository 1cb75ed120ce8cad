"""The plane waves that stand for a band along one axis, by the trapezoidal rule.

That rule repeats the source with a period, the more waves the longer. Real waves take a period so
long that no repeat's light reaches the screen.

Light that grazes the source has no such limit, and the integrand has a branch point there. So the
path of integration is moved off the real axis, on the side where a wave decays as it travels. That
leaves the integral as it is, and damps the repeats.
"""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._ops.transforms.smooth import fast_length
from .band import Band

_SHORTEST_SPAN = 16  # pitches
_FRESNEL_LENGTHS = 2
_BEND = 1.5  # the width of a contour's bends, over its distance from the real axis


class Waves(NamedTuple):
    sines: NDArray[np.complex128]
    weights: NDArray[np.complex128]  # whose mean is 1


def real_waves(band: Band, axis: int, period: float, *, on_samples: bool) -> Waves:
    """In an FFT's order. An even number has a wave on only one of the band's edges, which will do
    for a screen that is `on_samples`."""
    pitch = band.axes[axis].pitch
    count = fast_length(math.ceil(period / abs(pitch)))
    if not on_samples:
        count = next(n for n in map(fast_length, itertools.count(count)) if n % 2)
    sines = np.fft.fftfreq(count, pitch / band.wavelength) + 0j
    return Waves(sines, np.ones(count, complex))


def _growth(band: Band) -> float:
    """The exponent by which a damped wave, and its rounding, may grow along each axis."""
    return min(max(math.log(band.tol / band.precision.epsilon) / 3.5, 2), 6)


def damped_count(band: Band, axis: int, span: Any, height: Any) -> Any:
    """For a screen within `span` of every sample along this axis, and no higher than `height`."""
    # Near the origin, the contour must resolve the branch points and the Fresnel zones.
    pitch, fresnel = abs(band.axes[axis].pitch), np.sqrt(band.wavelength * height)
    span = np.maximum(span, max(_SHORTEST_SPAN * pitch, band.wavelength))
    return np.ceil(band.decay / _growth(band) * (span + _FRESNEL_LENGTHS * fresnel) / pitch)


def damped_waves(band: Band, axis: int, span: float, height: float) -> Waves:
    edge, count = band.edges[axis], int(damped_count(band, axis, span, height))
    depth = band.decay * edge / (math.pi * count)  # so that they die away in one period
    # The contour is periodic, and meets the real axis at 0 and at the band's edges.
    angles = (2 * np.arange(count) + 1 - count) * (math.pi / count)
    shape = np.tanh(np.sin(angles) * (edge / (math.pi * _BEND * depth)))
    slopes = (1 - shape**2) * np.cos(angles) / _BEND
    return Waves(angles * (edge / math.pi) - 1j * depth * shape, 1 - 1j * slopes)
