"""The field at infinity, which is a Fourier sum along each of the source's axes."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from .. import _core
from .._ops import elementwise
from .._runtime.progress import Progress
from .._runtime.view import COMPLEX128, View
from .band_limited.band import Band
from .cells import sorted_axes
from .dft import MatrixDft, layer_table
from .geometry import Directions, Plane
from .problem import Problem
from .rayleigh import emitting_plane, path_phases

_ON_THE_EDGE = 1e-12  # of a band: directions within this are inside it


@functools.lru_cache(maxsize=4)  # takes as long as a sum of 1024² samples does on a GPU
def _tables(source: Plane, screen: Directions, wavelength: float, *edges: float) -> list[Any]:
    """Of a `MatrixDft` along x, and of one along y. It is dark beyond those sines."""
    tables = []
    for n, gain in enumerate((-1j / wavelength, 1)):
        places, sines = -math.tau / wavelength * source._axes[n], np.clip(screen._axes[n], -1, 1)
        samples = layer_table(0, places, 0, gain * sorted_axes(source)[1 - n].widths())
        tables += [samples, sines + 0j, (abs(sines) <= edges[n] * (1 + _ON_THE_EDGE)) + 0j]
    return tables


class FarField:
    def __init__(self, problem: Problem) -> None:
        source, screen, wavelength = emitting_plane(problem), problem.directions, problem.wavelength
        assert screen is not None
        edges = Band(source, wavelength, problem.tol).edges if problem.band_limited else [1, 1]
        sent = problem.uploads.send(*_tables(source, screen, wavelength, *edges))
        self._x, self._y = (MatrixDft(sent[n], sent[n + 1], sent[n + 2]) for n in (0, 3))
        self._shapes, self._phases = (source.shape, screen.shape), path_phases(problem)

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        device, frames = fields.device, fields.shape[0]
        inputs, outputs = self._shapes[:: -1 if transposed else 1]
        if not frames or 0 in self._shapes[1]:
            return elementwise.zeros((frames, math.prod(outputs)), COMPLEX128, device)
        data = fields.reshaped((frames, *inputs))
        if transposed or self._phases:
            data = self._weigh(device.empty(data.shape, COMPLEX128), data, on_screen=transposed)
        # The order that leaves less between the two steps, which bounds the memory.
        steps = [self._x.of_rows, self._y.of_columns]
        step = 1 if inputs[0] * outputs[1] <= inputs[1] * outputs[0] else -1
        for transform, its_progress in progress.over(steps[::step]):
            data = transform(data, device, transposed=transposed, progress=its_progress)
        if not transposed or self._phases:
            self._weigh(data, data, on_screen=not transposed)
        return data.reshaped((frames, math.prod(outputs)))

    def _weigh(self, out: View, data: View, *, on_screen: bool) -> View:
        if on_screen:
            sines = self._x.sines.real, self._y.sines.real.select(..., None)
            out.device.launch(_core.apply_obliquity, (out, data, *sines))
        elif self._phases:
            elementwise.multiply(out, data, self._phases)
        return out
