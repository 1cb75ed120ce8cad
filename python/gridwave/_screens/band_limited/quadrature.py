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
import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._ops.transforms.smooth import fast_length
from .band import Band

_SHORTEST_SPAN, _FRESNEL_LENGTHS = 16, 2  # in pitches; and what a contour adds to it for a height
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


def damped_waves(band: Band, axis: int, span: float, height: float) -> Waves:
    """For a screen within `span` of every sample along this axis, and no higher than `height`."""
    edge, pitch = band.edges[axis], abs(band.axes[axis].pitch)
    span = max(span, _SHORTEST_SPAN * pitch) + _FRESNEL_LENGTHS * math.sqrt(
        band.wavelength * height
    )
    # Waves grow by this exponent across the span, along each axis, and so does their rounding.
    growth = min(max(math.log(band.tol / sys.float_info.epsilon) / 3.5, 2), 6)
    depth = growth * band.wavelength / (math.tau * span)
    count = math.ceil(band.decay / growth * span / pitch)
    # The contour is periodic, and meets the real axis at 0 and at the band's edges.
    angles = (2 * np.arange(count) + 1 - count) * (math.pi / count)
    shape = np.tanh(np.sin(angles) * (edge / (math.pi * _BEND * depth)))
    slopes = (1 - shape**2) * np.cos(angles) / _BEND
    return Waves(angles * (edge / math.pi) - 1j * depth * shape, 1 - 1j * slopes)
