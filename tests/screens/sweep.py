"""Random sources and screens, for the tests of accuracy and for the benchmark of "auto"."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

import gridwave as gw

from ..reference import normal, positions, rayleigh_sum, screen_sum

KERNELS = ("spherical", "rayleigh-sommerfeld")
KINDS = ("volume", "curved", "clusters", "line", "cloud")  # of points, besides a plane


class Setting(NamedTuple):
    source: Any
    screen: Any
    wavelength: float
    kernel: str
    path: Any
    tol: float
    precision: str = "double"

    def plan(self, method: str, device: str) -> gw.ScreenPlan:
        options = {"path": self.path, "method": method, "tol": self.tol, "device": device}
        return gw.ScreenPlan(*self[:3], kernel=self.kernel, precision=self.precision, **options)

    def run(self, field: Any, method: str, device: str) -> Any:
        function = gw.accumulate_screen if self.kernel == "spherical" else gw.propagate
        options = {"path": self.path, "method": method, "tol": self.tol, "device": device}
        return function(field, *self[:3], precision=self.precision, **options)

    def exact(self, field: Any, screen: Any = None) -> Any:
        """In long double, on the screen or on other points."""
        reference = screen_sum if self.kernel == "spherical" else rayleigh_sum
        path = 0.0 if self.path is None else self.path
        screen = self.screen if screen is None else screen
        return reference(field, self.source, screen, self.wavelength, path)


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


def free_setting(rng: np.random.Generator, sides: tuple[float, float], hardest: float) -> Setting:
    """Both tilts of both sides to 80°, any kind of points on one side, and rough paths too.

    `hardest` is about the most cycles that the kernel makes across a side, for each of its samples.
    """
    wavelength = log_uniform(rng, 1e-7, 10)
    distance, side = log_uniform(rng, 10, 1e7), log_uniform(rng, *sides)
    ratio = log_uniform(rng, 0.1, 8)
    width = math.sqrt(log_uniform(rng, hardest / 100, hardest) * side * distance / ratio)
    width = min(width, 3 * distance / (1 + ratio)) * wavelength
    distance *= wavelength
    offset = rng.normal(size=2) * rng.choice([0, 0.5 * width, 0.5 * distance])

    kinds = ["plane", str(rng.choice(["plane", "plane", *KINDS]))][:: rng.choice([1, 1, -1])]
    source = random_points(rng, kinds[0], side, width, (0, 0, 0))
    screen = random_points(rng, kinds[1], side, width * ratio, (*offset, distance))

    path: Any = None
    if (choice := rng.random()) < 0.25 and kinds[0] == "plane":
        path = gw.lens_path(source, distance * rng.choice([1, 1, -2]))
    elif choice < 0.5:
        roughness = log_uniform(rng, wavelength, max(distance / 100, wavelength))
        path = roughness * rng.uniform(-1, 1, shape_of(source))
    is_in_front = kinds[0] == "plane" and heights(source, screen).min() > 1e-3 * distance
    kernel = str(rng.choice(KERNELS)) if is_in_front else "spherical"
    tol = float(rng.choice([1e-3, 1e-5, 1e-8, 1e-10, 1e-10, 1e-11]))
    return Setting(source, screen, wavelength, kernel, path, tol)


def random_points(rng: np.random.Generator, kind: str, side: float, width: float, at: Any) -> Any:
    """About `side` squared of them, over about that width."""
    tilts = np.radians(rng.uniform(-80, 80, 2)) * (rng.random(2) < 0.8)
    place = {"origin": at, "tilt_x": tilts[0], "tilt_y": tilts[1]}

    def axis(length: float) -> Any:
        count = max(round(length * log_uniform(rng, 0.6, 1.6)), 2)
        nodes = np.linspace(-width / 2, width / 2, count) * log_uniform(rng, 0.6, 1)
        uneven = nodes + rng.uniform(-0.4, 0.4, count) * (nodes[1] - nodes[0])
        return [nodes, nodes, nodes, nodes[::-1], uneven, rng.permutation(uneven)][rng.integers(6)]

    if kind == "volume":
        depths = axis(side ** (2 / 3)) * log_uniform(rng, 0.1, 1)
        return gw.Volume(axis(side ** (2 / 3)), axis(side ** (2 / 3)), depths, **place)
    plane = gw.Plane(axis(side), axis(side), **place)
    if kind == "plane":
        return plane
    points = rng.permutation(plane.points().reshape(-1, 3) - at)
    if kind == "curved":
        points += normal(plane).astype(float) * (points**2).sum(axis=1, keepdims=True) / width
    elif kind == "clusters":
        sizes = width * 10 ** rng.uniform(-4, -1, (rng.integers(1, 9), 1))
        which = rng.integers(len(sizes), size=len(points))
        points = points[which] + sizes[which] * rng.normal(size=points.shape)
    elif kind == "line":
        points = rng.uniform(-1, 1, (len(points), 1)) * points[0]
    else:
        points = rng.uniform(-0.5, 0.5, points.shape) * width
    return points + at


def shape_of(points: Any) -> tuple[int, ...]:
    return tuple(points.shape[:-1] if isinstance(points, np.ndarray) else points.shape)


def heights(source: gw.Plane, screen: Any) -> Any:
    """Of a plane's corners, or else of all the points."""
    if isinstance(screen, gw.Plane):
        ends = [[axis.min(), axis.max()] for axis in (screen.x, screen.y)]
        screen = gw.Plane(*ends, origin=screen.origin, tilt_x=screen.tilt_x, tilt_y=screen.tilt_y)
    return ((positions(screen) - source.origin) @ normal(source)).astype(float)
