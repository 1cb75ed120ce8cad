"""The checks behind a `SamplingWarning`, which each call's fields go through."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeAlias

import numpy as np

from .._ops import elementwise
from .._runtime.view import FLOAT64, View
from .aliasing import SamplingWarning, plane_check, surface_check
from .cells import (
    NOTICEABLE,
    PoorCells,
    find_gaps,
    find_near_cells,
    first_illuminated,
    sorted_axes,
)
from .objective import Objective
from .problem import Problem
from .rayleigh import emitting_plane
from .repeats import find_pupil_repeats
from .surfaces import Mirror, Surface

Verdict: TypeAlias = Callable[[], SamplingWarning | None]  # which may wait for the GPU
_ROUNDING = 1e-9  # so that a step of just half a wavelength passes


class Check(Protocol):
    def start(self, fields: View) -> Verdict:
        """Queues its work. `fields` is contiguous complex (components, frames, sources)."""


class PointSourceCheck:
    """Whether a sum over the samples stands for the integral. Its arrays join the uploads."""

    def __init__(self, problem: Problem) -> None:
        self._poor_cells: list[PoorCells] = []
        emitter, self._false_images = problem.emitter, None
        if isinstance(
            surface := emitter.surface if isinstance(emitter, Mirror) else emitter, Surface
        ):
            self._false_images = surface_check(problem, surface)
            return
        plane = emitting_plane(problem)
        y, x = sorted_axes(plane)
        self._poor_cells = find_gaps(plane.shape, y, x)
        if isinstance(emitter, Objective):
            self._poor_cells += find_pupil_repeats(problem, emitter, y, x)
        else:
            self._false_images = plane_check(problem, y, x)

    def add_near_points(self, problem: Problem, lowest: float) -> None:
        """No screen point is nearer than `lowest` to the source. Only a Plane is checked."""
        if plane := problem.source.plane:
            self._poor_cells += find_near_cells(problem, *sorted_axes(plane), lowest)

    def __bool__(self) -> bool:
        return bool(self._false_images or self._poor_cells)

    def start(self, fields: View) -> Verdict:
        false_images = self._false_images
        steps = false_images and false_images.phase_steps(fields)

        def verdict() -> SamplingWarning | None:
            if cells := first_illuminated(self._poor_cells, fields):
                return SamplingWarning(cells.text)
            return false_images.warning(steps) if false_images and steps else None

        return verdict


class PathCheck:
    """Whether a band-limited field's samples resolve its path's phase, where there is light."""

    def __init__(self, problem: Problem) -> None:
        self._steep: View | None = None  # 1 at the samples beside too long a step
        path, longest = problem.path.lengths, problem.wavelength / 2 * (1 + _ROUNDING)
        if not path or problem.path.high - problem.path.low <= longest:
            return
        if max(_largest(_steps(path, axis)) for axis in (0, 1)) <= longest:
            return
        steep = np.zeros(path.shape, bool)
        for axis in (0, 1):
            is_long = np.moveaxis(abs(elementwise.as_numpy(_steps(path, axis))) > longest, axis, 0)
            np.moveaxis(steep, axis, 0)[1:] |= is_long
            np.moveaxis(steep, axis, 0)[:-1] |= is_long
        (self._steep,) = problem.uploads.send(steep.ravel() + 0j)

    def __bool__(self) -> bool:
        return self._steep is not None

    def start(self, fields: View) -> Verdict:
        def verdict() -> SamplingWarning | None:
            assert self._steep
            components, frames, sources = fields.shape
            on_steps = fields.device.empty((components, sources), fields.dtype)
            for frame in (fields.select(slice(None), number) for number in range(frames)):
                elementwise.multiply(on_steps, frame, self._steep)
                brightest = max(_largest(frame.select(n)) for n in range(components))
                if _largest(on_steps) > NOTICEABLE * brightest:
                    return SamplingWarning(
                        "path steps by over half a wavelength between neighbouring samples that "
                        "carry light, and band_limited cannot tell that from a gentler slope. "
                        "Sample the source more finely; or, if the jumps are meant, as in a "
                        "wrapped phase, multiply it into the field"
                    )
            return None

        return verdict


def _steps(path: View, axis: int) -> View:
    later, earlier = path.along(axis, slice(1, None)), path.along(axis, slice(-1))
    steps = path.device.empty(later.shape, FLOAT64)
    elementwise.multiply_add(steps, earlier, -1.0, later)
    return steps


def _largest(view: View) -> float:
    """In size, among a contiguous array's real and imaginary parts."""
    step = view.real.dtype.itemsize
    low, high = elementwise.extrema(view.real.as_strided([view.nbytes // step], [step]))
    return max(-low, high)
