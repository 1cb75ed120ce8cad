"""Random pairs of planes, for the tests of accuracy and for the benchmark of "auto"."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

import gridwave as gw

from ..reference import normal

KERNELS = ("spherical", "rayleigh-sommerfeld")


class Setting(NamedTuple):
    source: gw.Plane
    screen: gw.Plane
    wavelength: float
    kernel: str
    path: Any
    tol: float

    def plan(self, method: str, device: str) -> gw.ScreenPlan:
        options = {"path": self.path, "method": method, "tol": self.tol, "device": device}
        return gw.ScreenPlan(*self[:3], kernel=self.kernel, **options)

    def run(self, field: Any, method: str, device: str) -> Any:
        function = gw.accumulate_screen if self.kernel == "spherical" else gw.propagate
        options = {"path": self.path, "method": method, "tol": self.tol, "device": device}
        return function(field, *self[:3], **options)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_setting(rng: np.random.Generator, sides: tuple[float, float], hardest: float) -> Setting:
    """Tilts to 60°, pitch ratios from 0.1 to 8, and distances from 10 to 10⁷ wavelengths.

    `hardest` is about the most turns that the kernel makes beyond its one-variable factors.
    """
    wavelength = log_uniform(rng, 1e-7, 10)
    distance = log_uniform(rng, 10, 1e7)
    half_angle = min((log_uniform(rng, 1e-3, hardest) / distance) ** 0.25, 1.5)
    distance *= wavelength
    side = log_uniform(rng, *sides)
    counts = [max(round(side * log_uniform(rng, 0.6, 1.6)), 2) for _ in range(4)]

    is_lattice = rng.random() < 0.4
    whole = rng.choice([1, 1, 1, 1, -1, 2, 3, 8, 1 / 2, 1 / 3, 1 / 10])
    ratio = whole if is_lattice else log_uniform(rng, 0.1, 8)
    pitch = 2 * half_angle * distance / (side * (1 + abs(ratio)))
    axes = [(np.arange(n) - n // 2) * pitch * (ratio if a > 1 else 1) for a, n in enumerate(counts)]
    if not is_lattice and rng.random() < 0.3:
        axes = [
            nodes + rng.uniform(-0.4, 0.4, len(nodes)) * (nodes[1] - nodes[0]) for nodes in axes
        ]

    about = str(rng.choice(["tilt_x", "tilt_y"]))
    tilts = np.radians(rng.uniform(0, 60, 2)) * rng.choice([-1, 0, 1], 2)
    offset = rng.normal(size=2) * rng.choice([0, 0.5]) * half_angle * distance
    source = gw.Plane(*axes[:2], **{about: tilts[0]})
    screen = gw.Plane(
        *axes[2:], origin=(*offset, distance), **{about: tilts[0 if is_lattice else 1]}
    )

    path = gw.lens_path(source, distance * rng.choice([1, 1, -2])) if rng.random() < 0.5 else None
    is_in_front = heights(source, screen).min() > 0
    kernel = str(rng.choice(KERNELS)) if is_in_front else "spherical"
    tol = float(rng.choice([1e-3, 1e-5, 1e-8, 1e-10, 1e-10, 1e-11]))
    return Setting(source, screen, wavelength, kernel, path, tol)


def heights(source: gw.Plane, screen: gw.Plane) -> Any:
    """Of the screen's corners."""
    ends = [[axis.min(), axis.max()] for axis in (screen.x, screen.y)]
    corners = gw.Plane(*ends, origin=screen.origin, tilt_x=screen.tilt_x, tilt_y=screen.tilt_y)
    return (corners.points() - source.origin) @ normal(source).astype(float)
