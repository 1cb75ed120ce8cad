"""Inputs and references for the screen rows of the CPU and the GPU."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tests.reference import complex_noise, positions, rayleigh_sum, relative_error, screen_sum

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._runtime.cpu import HOST
from gridwave._screens.costs import Usage
from gridwave._screens.kernels import SPHERICAL
from gridwave._screens.methods import choice
from gridwave._screens.problem import read_problem

from ..harness import on_host

# Float64 instructions for one source and one pixel, with three components (see cuda/pair_batch.cuh).
INSTRUCTIONS_PER_PAIR = 40
# With tensor cores, a pair takes as long as this many (see cuda/pairs_by_matrices.cuh).
TENSOR_CORE_INSTRUCTIONS_PER_PAIR = 34
DIRECT_TOLERANCE = 1e-11
DEFAULT_TOL = 1e-10
PLAIN_TOLERANCE = 1e-8  # the baselines lose digits, since the phase k * d is large
_STRIP = 64  # source rows that one thread of the reference sums at a time


def _sampled_pixels(count: int) -> NDArray[np.int64]:
    return np.asarray(np.r_[0, np.random.default_rng(1).integers(count, size=10), -1])


class ScreenCase:
    """Three random components through the tilted lens."""

    def __init__(
        self, source_size: int, screen_size: int, tilt: float = 10, ratio: float = 4
    ) -> None:
        self.source, wide, self.path = jobs.focus(source_size, screen_size, tilt)
        self.screen = gw.Plane(wide.x * (ratio / 4), wide.y * (ratio / 4), origin=wide.origin)
        self.field = complex_noise(np.random.default_rng(0), 3, source_size, source_size)
        self.pairs = (source_size * screen_size) ** 2
        self.label = f"screen {source_size}² → {screen_size}², {tilt}°"
        self._pixels = _sampled_pixels(screen_size**2)
        sample = positions(self.screen).reshape(-1, 3)[self._pixels]

        def from_strip(first: int) -> NDArray[np.complex128]:
            rows = slice(first, first + _STRIP)
            strip = gw.Plane(self.source.x, self.source.y[rows], tilt_y=self.source.tilt_y)
            return screen_sum(self.field[:, rows], strip, sample, jobs.WAVELENGTH, self.path[rows])

        with ThreadPoolExecutor(gw.get_num_threads()) as pool:
            self._expected = np.sum([*pool.map(from_strip, range(0, source_size, _STRIP))], axis=0)

    def accumulate(self, field: Any, path: Any, method: str, device: str, **options: Any) -> Any:
        options = {"screen": self.screen, "path": path, "method": method} | options
        return gw.accumulate_screen(
            field, self.source, wavelength=jobs.WAVELENGTH, device=device, **options
        )

    def some_pixels(self, fraction: float) -> NDArray[np.float64]:
        """That fraction of the screen's points, starting with those that are checked."""
        points = self.screen.points().reshape(-1, 3)
        if fraction == 1:
            return points
        return points[np.r_[self._pixels, len(self._pixels) : round(fraction * len(points))]]

    def plain_arguments(self, fraction: float = 1) -> list[NDArray[Any]]:
        """Sources (x, y, z, path), field and pixels, as the baselines take them."""
        sources = np.column_stack([self.source.points().reshape(-1, 3), self.path.ravel()])
        return [sources, self.field.reshape(3, -1), self.some_pixels(fraction)]

    def error_of(self, result: Any) -> float:
        sums = on_host(result).reshape(3, -1)
        is_whole = sums.shape[1] * self.path.size == self.pairs
        checked = sums[:, self._pixels] if is_whole else sums[:, : len(self._pixels)]
        return relative_error(checked, self._expected)

    def products(self, tol: float = DEFAULT_TOL) -> float:
        """The complex multiply-adds of the separable method."""
        geometry = self.source, self.screen, jobs.WAVELENGTH, self.path
        problem, usage = read_problem(SPHERICAL, *geometry, tol, HOST), Usage(frames=3, calls=1)
        _, method = choice.prepared(problem, "separable", usage)
        return method.estimate(usage).call.product


class ParallelCase:
    """One random field between equal planes."""

    def __init__(self, size: int) -> None:
        x = jobs.pixels(size) * jobs.PITCH
        self.source, self.screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, jobs.FOCAL_LENGTH))
        self.field = complex_noise(np.random.default_rng(0), size, size)
        self.label = f"`propagate` {size}², parallel"
        self._pixels = _sampled_pixels(size**2)

        def at(point: NDArray[Any]) -> NDArray[np.complex128]:
            return rayleigh_sum(self.field, self.source, point, jobs.WAVELENGTH)

        with ThreadPoolExecutor(gw.get_num_threads()) as pool:
            self._expected = np.array(
                [*pool.map(at, positions(self.screen).reshape(-1, 3)[self._pixels])]
            )

    def propagate(self, device: str) -> Any:
        return gw.propagate(self.field, self.source, self.screen, jobs.WAVELENGTH, device=device)

    def error_of(self, result: Any) -> float:
        return relative_error(result.ravel()[self._pixels], self._expected)
