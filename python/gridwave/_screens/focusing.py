"""An Objective's field: each sample of its pupil is a plane wave, to be summed at the screen.

The screen is taken as layers (band_limited/layers.py). Along an axis that a layer shares with the
pupil, the sum is a matrix product. Along the others, each wave is evaluated for each layer.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _core
from .._ops import elementwise
from .._runtime.progress import Progress
from .._runtime.view import View, even_part, slices
from .band_limited.layers import layers_of, parallel_axes, places_of, screen_of
from .costs import Usage
from .dft import carry, layer_table, long_phases
from .methods.blocked import memory_unit
from .mixing import Chain, Mix, terms_of
from .objective import Objective
from .plane_dft import DftAxis, matrix_dfts, plane_dft
from .polarisation import wave_weights
from .problem import Problem
from .rayleigh import plane_weights

_SLAB_UNITS = 2  # of memory, for each of the few arrays that a slab of layers takes


def focusing(problem: Problem, lens: Objective, usage: Usage) -> Chain:
    """A vector field comes as its Ex and Ey."""
    wavelength, f = problem.wavelength, lens.focal_length
    # Beyond the rim a sine only has to be dark, and far beyond it could overflow.
    sines = [np.clip(-axis, -1e3 * f, 1e3 * f) / f for axis in (lens.x, lens.y)]
    weights = plane_weights(problem, -1j / (wavelength * f))
    u, v = map(problem.uploads.add, sines)
    waves = _WaveSum(problem, lens, sines, usage)
    return Chain(
        Mix(terms_of(np.eye(2 if problem.kernel.wanted else 1)), gains=weights()),
        wave_weights(problem, _core.BEHIND_LENS, u(), v()),
        waves,
    )


class _WaveSum:
    def __init__(self, problem: Problem, lens: Objective, sines: list[Any], usage: Usage) -> None:
        self._problem, uploads, frame = problem.without_arrays(), problem.uploads, lens._focal_plane
        k, grid = math.tau / problem.wavelength, problem.screen.grid
        parallel = parallel_axes(frame, grid, problem.tol * problem.wavelength)
        layers = layers_of(frame, (0, 0), screen_of(problem.screen), parallel)
        *across, z = (origin.ravel() for origin in layers.origins)
        axes = [
            DftAxis(k * s, np.ones(len(s)), offsets.ravel(), np.ones(offsets.size))
            for s, offsets in zip(sines, layers.offsets, strict=True)
        ]
        # Waves are summed along their rows as they are made, so a lone shared axis goes down them.
        self._is_swapped = parallel[0] is not None and parallel[1] is None
        row, column = (0, 1) if self._is_swapped else (1, 0)
        phases = long_phases(z, problem.wavelength)
        table = layer_table(k * across[row], k * across[column], k * z, phases)
        choices = (np.ones(a.shape, bool) for a in (layers.origins[2], *layers.offsets[::-1]))
        places = places_of(layers.shape, *choices) if problem.screen.size else None
        queued = [uploads.add(array) for array in (sines[row] + 0j, sines[column] + 0j, table)]
        order = None if places is None else uploads.add(places)

        self._waves = len(sines[row]), len(sines[column])
        self._layer = len(axes[row].sines), len(axes[column].sines)
        self._has_planes = None not in parallel
        if self._has_planes:
            frames = usage.frames * usage.calls * max(len(problem.kernel.wanted), 1) * len(z)
            self._dft = plane_dft(axes[1], axes[0], problem, frames)
        else:
            (self._line_dft,) = matrix_dfts([axes[row]], uploads)
        row_sines, column_sines, self._layers = (upload() for upload in queued)
        self._sines, self._places = (row_sines, column_sines), order and order()

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        return (self._from_screen if transposed else self._to_screen)(fields, progress)

    def _to_screen(self, fields: View, progress: Progress) -> View:
        device, rows = fields.device, fields.shape[0]
        spectrum = self._turned(fields.reshaped((rows, *self._problem.source.shape)))
        out = device.empty((rows, self._problem.screen.size), fields.dtype)
        each = rows, self._waves[0], self._waves[1] if self._has_planes else 1
        for some, its_progress in progress.over(self._slabs(spectrum)):
            waves = device.empty((some.stop - some.start, *each), fields.dtype)
            carry(waves, spectrum, *self._sines, self._layers, some, transposed=False)
            elementwise.copy(
                self._on_layers(out, some), self._transform(waves, its_progress, False)
            )
            del waves  # before the next are made
        return elementwise.reordered(out, self._places, device, back=True) if self._places else out

    def _from_screen(self, fields: View, progress: Progress) -> View:
        device, rows = fields.device, fields.shape[0]
        fields = elementwise.reordered(fields, self._places, device) if self._places else fields
        spectrum = device.empty((rows, *self._waves), fields.dtype)
        for some, its_progress in progress.over(self._slabs(spectrum)):
            waves = elementwise.contiguous(self._on_layers(fields, some), device, fields.dtype)
            waves = self._transform(waves, its_progress, True)
            carry(waves, spectrum, *self._sines, self._layers, some, transposed=True)
        return self._turned(spectrum).reshaped((rows, math.prod(self._waves)))

    def _turned(self, frames: View) -> View:
        """From the pupil's order of axes to the waves', or back."""
        frames = frames.swapped(1, 2) if self._is_swapped else frames
        return elementwise.contiguous(frames, frames.device, frames.dtype)

    def _on_layers(self, fields: View, some: slice) -> View:
        shape = fields.shape[0], self._layers.shape[0], *self._layer
        return fields.reshaped(shape).swapped(0, 1).along(0, some)

    def _slabs(self, spectrum: View) -> list[slice]:
        device, (rows, down, across), depth = spectrum.device, spectrum.shape, self._layers.shape[0]
        frames = rows // max(len(self._problem.kernel.wanted), 1)
        room = min(_SLAB_UNITS * memory_unit(self._problem, frames), device.samples_per_slab)
        each = max(down * (across if self._has_planes else 1), math.prod(self._layer))
        waves = device.pairs_per_slab * device.slabs_at_once // 2
        most = min(room // (rows * each), waves // spectrum.size)
        return slices(depth, even_part(depth, max(most, 1)))

    def _transform(self, values: View, progress: Progress, transposed: bool) -> View:
        """Along the shared axes of (layer, row of the field, y, x)."""
        depth, rows, down, across = values.shape
        if self._has_planes:
            frames = values.reshaped((depth * rows, down, across))
            out = self._dft.of(frames, progress, transposed=transposed)
            return out.reshaped((depth, rows, *out.shape[1:]))
        lines = values.reshaped((depth, rows, down))
        out = self._line_dft.of_rows(lines, values.device, transposed=transposed, progress=progress)
        return out.reshaped((*out.shape, 1))
