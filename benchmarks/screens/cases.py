"""Inputs and references for the screen rows of the CPU and the GPU."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from tests.reference import (
    Points,
    complex_noise,
    positions,
    rayleigh_sum,
    relative_error,
    screen_sum,
)
from tests.screens.sweep import shape_of

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._runtime import registry
from gridwave._screens.costs import Usage, Work
from gridwave._screens.kernels import SPHERICAL
from gridwave._screens.methods import choice
from gridwave._screens.problem import read_problem

from ..harness import on_host

# Float64 instructions for one source and one pixel, with three components: cuda/pair_batch.cuh.
INSTRUCTIONS_PER_PAIR = 40
# With tensor cores, a pair takes as long as this many (see cuda/pairs_by_matrices.cuh).
TENSOR_CORE_INSTRUCTIONS_PER_PAIR = 34
DIRECT_TOLERANCE = 1e-11
DEFAULT_TOL = 1e-10
PLAIN_TOLERANCE = 1e-8  # the baselines lose digits, since the phase k * d is large
_STRIP = 2**16  # sources that one thread of the reference sums at a time


class Hardware(Protocol):
    device: str
    fma_rate: float
    product_rate: float


def _sampled_pixels(count: int) -> NDArray[np.int64]:
    return np.asarray(np.r_[0, np.random.default_rng(1).integers(count, size=10), -1])


class ScreenCase:
    """Three random components."""

    def __init__(self, label: str, source: Points, screen: Points, path: Any = None) -> None:
        self.label, self.source, self.screen, self.path = label, source, screen, path
        self.field = complex_noise(np.random.default_rng(0), 3, *shape_of(source))
        self._pixel_count = math.prod(shape_of(screen))
        self.pairs = self.field[0].size * self._pixel_count
        self._pixels = _sampled_pixels(self._pixel_count)
        sample = positions(screen).reshape(-1, 3)[self._pixels]
        sources, fields = positions(source).reshape(-1, 3), self.field.reshape(3, -1)

        def from_strip(first: int) -> NDArray[np.complex128]:
            some = slice(first, first + _STRIP)
            delays = 0 if path is None else path.ravel()[some]
            return screen_sum(fields[:, some], sources[some], sample, jobs.WAVELENGTH, delays)

        with ThreadPoolExecutor(gw.get_num_threads()) as pool:
            self._expected = np.sum([*pool.map(from_strip, range(0, len(sources), _STRIP))], axis=0)

    def accumulate(self, field: Any, path: Any, method: str, device: str, **options: Any) -> Any:
        options = {"screen": self.screen, "path": path, "method": method} | options
        return gw.accumulate_screen(
            field, self.source, wavelength=jobs.WAVELENGTH, device=device, **options
        )

    def some_pixels(self, fraction: float) -> NDArray[np.float64]:
        """That fraction of the screen's points, starting with those that are checked."""
        points = _listed(self.screen)
        if fraction == 1:
            return points
        return points[np.r_[self._pixels, len(self._pixels) : round(fraction * len(points))]]

    def plain_arguments(self, fraction: float = 1) -> list[NDArray[Any]]:
        """Sources (x, y, z, path), field and pixels, as the baselines take them."""
        path = np.zeros(self.field[0].size) if self.path is None else self.path.ravel()
        sources = np.column_stack([_listed(self.source), path])
        return [sources, self.field.reshape(3, -1), self.some_pixels(fraction)]

    def error_of(self, result: Any) -> float:
        sums = on_host(result).reshape(3, -1)
        is_whole = sums.shape[1] == self._pixel_count
        checked = sums[:, self._pixels] if is_whole else sums[:, : len(self._pixels)]
        return relative_error(checked, self._expected)

    def ceilings(self, hardware: Hardware, tol: float = DEFAULT_TOL) -> tuple[float, float]:
        """The least seconds for the matrix products of the method chosen, and for its pairs."""
        geometry, usage = (self.source, self.screen, jobs.WAVELENGTH, self.path), Usage(3, calls=1)
        with (device := registry.named(hardware.device)):
            problem = read_problem(SPHERICAL, *geometry, tol, device)
            work = choice.prepared(problem, "auto", usage)[1].estimate(usage).call
        return ceilings_of(work, hardware)


def ceilings_of(work: Work, hardware: Hardware) -> tuple[float, float]:
    products = work.product + work.level_product / 4  # complex ones
    return products / hardware.product_rate, (work.wave + 4 * work.pair) / hardware.fma_rate


def _listed(points: Points) -> NDArray[np.float64]:
    return (points if isinstance(points, np.ndarray) else points.points()).reshape(-1, 3)


def through_lens(
    source_size: int, screen_size: int, tilt: float = 10, ratio: float = 4
) -> ScreenCase:
    source, wide, path = jobs.focus(source_size, screen_size, tilt)
    screen = gw.Plane(wide.x * (ratio / 4), wide.y * (ratio / 4), origin=wide.origin)
    label = f"{source_size}² → {screen_size}², {tilt}°"
    return ScreenCase(label + f", pitch ratio {ratio}" * (ratio != 4), source, screen, path)


def doubly_tilted(size: int, distance: float = jobs.FOCAL_LENGTH) -> ScreenCase:
    x, (a, b, c, d) = jobs.pixels(size) * jobs.PITCH, np.radians([20, 30, -25, 15])
    screen = gw.Plane(4 * x, 4 * x, origin=(0, 0, distance), tilt_x=c, tilt_y=d)
    label = f"{size}² → {size}², both tilted twice"
    return ScreenCase(label, gw.Plane(x, x, tilt_x=a, tilt_y=b), screen)


def sphere(size: int, *, back: bool) -> ScreenCase:
    x = jobs.pixels(size) * jobs.PITCH
    points = _listed(gw.Plane(4 * x, 4 * x))
    points[:, 2] = np.sqrt(jobs.FOCAL_LENGTH**2 - (points**2).sum(axis=1))
    points = np.random.default_rng(2).permutation(points)
    if back:
        return ScreenCase(f"{size}² shuffled points on a sphere → {size}²", points, gw.Plane(x, x))
    return ScreenCase(f"{size}² → {size}² shuffled points on a sphere", gw.Plane(x, x), points)


def focal_volume(size: int, side: int) -> ScreenCase:
    source, screen, path = jobs.focus(size, 1)
    across, along = (np.linspace(-width / 2, width / 2, side) for width in (0.6e-3, 20e-3))
    volume = gw.Volume(across, across, along, origin=screen.origin)
    return ScreenCase(f"{size}², 10° → a focal `Volume` of {side}³", source, volume, path)


class ParallelCase:
    """One random field between equal planes."""

    def __init__(self, size: int) -> None:
        x = jobs.pixels(size) * jobs.PITCH
        self.source, self.screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, jobs.FOCAL_LENGTH))
        self.field = complex_noise(np.random.default_rng(0), size, size)
        self._pixels = _sampled_pixels(size**2)

        def at(point: NDArray[Any]) -> NDArray[np.complex128]:
            return rayleigh_sum(self.field, self.source, point, jobs.WAVELENGTH)

        with ThreadPoolExecutor(gw.get_num_threads()) as pool:
            self._expected = np.array(
                [*pool.map(at, positions(self.screen).reshape(-1, 3)[self._pixels])]
            )

    def error_of(self, result: Any) -> float:
        return relative_error(on_host(result).ravel()[self._pixels], self._expected)
