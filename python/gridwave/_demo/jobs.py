"""The inputs of the two jobs. The tests and the benchmark use them too, at other sizes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._screens.geometry import Plane, lens_path

WAVELENGTH = 800e-9
PITCH = 6e-6
FOCAL_LENGTH = 0.2
FLAT_SHAPE = (1831, 1831)


class Focus(NamedTuple):
    source: Plane
    screen: Plane
    path: NDArray[np.float64]


def pixels(count: int) -> NDArray[np.float64]:
    return np.arange(count, dtype=np.float64) - count // 2


def focus(source_size: int, screen_size: int, tilt_degrees: float = 10) -> Focus:
    """A tilted lens, and a screen of four times its pitch in the focal plane."""
    tilt, x, wide = math.radians(tilt_degrees), pixels(source_size), 4 * pixels(screen_size)
    source = Plane(x * PITCH / math.cos(tilt), x * PITCH, tilt_y=tilt)
    screen = Plane(wide * PITCH, wide * PITCH, origin=(0, 0, FOCAL_LENGTH))
    return Focus(source, screen, lens_path(source, FOCAL_LENGTH))


def beam(source: Plane) -> dict[str, NDArray[np.complex128]]:
    """A spot, a vortex and a pair of lobes, travelling along z through the tilted plane."""
    x, y, z = np.moveaxis(source.points(), -1, 0)
    waist = source.shape[0] * PITCH / 5
    spot = np.exp(-(x**2 + y**2) / waist**2 + 2j * np.pi * z / WAVELENGTH)
    return {"Ez": 0.2 * spot, "Ephi": (x + 1j * y) / waist * spot, "Erho": y / waist * spot}


def payoff_on_log_grid() -> NDArray[np.float64]:
    """A put on the lesser of two assets, interpolated from a 128² sinh grid to 916² log nodes."""
    strike, width = 100, 40
    first, last = math.asinh(-strike / width), math.asinh(4 * strike / width)
    prices = strike + width * np.sinh(np.linspace(first, last, 128))
    prices[[0, -1]] = 0, 5 * strike
    values = np.maximum(strike - np.minimum.outer(prices, prices), 0)
    nodes = np.exp((np.arange(916) - 457) * 2 * np.log(5 * strike) / 916)
    for _ in range(2):
        values = np.stack([np.interp(nodes, prices, row) for row in values], axis=1)
    return np.asarray(values)
