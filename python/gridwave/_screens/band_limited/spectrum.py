"""The angular spectrum: a field's plane waves, carried to each layer of a screen and summed there.

The axes take turns, so the whole spectrum is never in memory. The outer axis is transformed first
and last. Between, a block of its waves at a time goes along the inner axis, to the layers and back.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..._ops import elementwise
from ..._ops.transforms.job import COMPLEX, COMPLEX_INVERSE
from ..._ops.transforms.lines import lines_of
from ..._ops.uploads import UploadBatch
from ..._runtime.precision import Precision
from ..._runtime.progress import Progress
from ..._runtime.view import View, even_part, slices
from ..dft import Dft, Fft, MatrixDft, RefiningFft, carry, layer_table, long_phases
from ..polarisation import Polariser
from .band import Band, unevenness
from .quadrature import Waves, damped_waves, real_waves
from .transfer_function import TransferFunction

# Memory, in units of one input and one output: for an array that lasts while the blocks go by, of
# which there are two, and for one of a block's own five.
_LASTING_UNITS, _BLOCK_UNITS = 2, 1.5
_THINNEST_PRODUCT = 256  # rows


class _Axis(NamedTuple):
    inputs: int
    outputs: int
    sines: View
    analysis: Dft
    synthesis: Dft
    ones: View  # as many as it has waves in all

    @property
    def longest(self) -> int:
        """Of the rows that its synthesis makes."""
        return max(
            self.sines.size * (3 if isinstance(self.synthesis, RefiningFft) else 1), self.outputs
        )

    def for_waves(self, part: slice) -> _Axis:
        analysis, synthesis = (
            dft.for_waves(part) if isinstance(dft, MatrixDft) else dft
            for dft in (self.analysis, self.synthesis)
        )
        return self._replace(
            sines=self.sines.along(0, part), analysis=analysis, synthesis=synthesis
        )


class _Sampling(NamedTuple):
    """Along one axis. Its transforms count from the first sample of the source and of a layer."""

    pitch: float
    inputs: int
    shifts: Any  # from the one to the other, for each layer
    offsets: Any  # of a layer's samples
    refinement: int  # 1 or 2 if those are at the source's pitch or half of it, and otherwise 0
    waves: Waves


def _sampling(
    band: Band, n: int, starts: Any, offsets: Any, height: float, *, damped: bool, polarised: bool
) -> _Sampling:
    _, pitch, length = axis = band.axes[n]
    fits = (m for m in (1, 2) if not unevenness(offsets, pitch / m, band.tol).any())
    refinement = next(fits, 0) if len(offsets) > 1 else 0
    shifts = (starts + offsets[0] + pitch * np.longdouble(length - 1) / 2).astype(float)
    span = axis.half_width + float(max(starts.max() + offsets.max(), -starts.min() - offsets.min()))
    if damped:
        waves = damped_waves(band, n, span, height)
    else:
        steps = shifts / pitch
        on_samples = refinement == 1 and not polarised and abs(steps - steps.round()).max() < 1e-6
        least = max(length, len(offsets) / refinement if refinement else 0)
        period = max(span + band.reach(height)[n], abs(pitch) * least)
        waves = real_waves(band, n, period, on_samples=on_samples)
    return _Sampling(pitch, length, shifts, offsets - offsets[0], refinement, waves)


class AngularSpectrum:
    """Onto layers with the same samples. Its results are in the order (layer, y, x).

    `origins` has the layers' x, y and z, and `offsets` their samples' x and y. If the band grazes,
    no z may be negative. `unit` is the memory's, in elements. With a `polariser`, it takes a vector
    field's two components along the source.
    """

    def __init__(
        self,
        band: Band,
        origins: list[Any],
        offsets: list[Any],
        unit: int,
        uploads: UploadBatch,
        polariser: Polariser | None = None,
    ) -> None:
        heights, self._k = origins[2], math.tau / band.wavelength
        height = float(abs(heights).max())
        self._polariser, polarised = polariser, polariser is not None
        # A grazing wave's normal E is infinite, even on the source's own plane.
        self._damped = damped = band.is_damped(height) or (band.grazes and polarised)
        x, y = (
            _sampling(band, n, origins[n], offsets[n], height, damped=damped, polarised=polarised)
            for n in (0, 1)
        )
        # The inner axis can be summed as its waves are made, if a layer has one sample along it.
        self._is_swapped = len(x.offsets) == 1 < len(y.offsets)
        outer, inner = (y, x) if self._is_swapped else (x, y)
        counts = len(outer.waves.sines), len(inner.waves.sines)
        self._lasting, self._block = int(_LASTING_UNITS * unit), int(_BLOCK_UNITS * unit)
        across = max(inner.inputs, len(inner.offsets))
        across *= max(len(polariser.projections), 2) if polariser else 1
        # Where even the outer axis's waves do not fit, they go in strips, whose sums are added.
        self._strips = slices(counts[0], even_part(counts[0], max(self._lasting // across, 1)))
        self._frames_at_once = max(self._block // (counts[0] * max(counts[1], across)), 1)

        gains = long_phases(heights, band.wavelength) / math.prod(counts)
        u, v, w = (self._k * lengths for lengths in (outer.shifts, inner.shifts, heights))
        layers = uploads.add(layer_table(u, v, w, gains))
        self._outer = self._axis(outer, uploads, by_fft=not self._damped and len(self._strips) == 1)
        self._inner, self._layers = self._axis(inner, uploads, by_fft=not self._damped), layers()

    def _axis(self, sampling: _Sampling, uploads: UploadBatch, *, by_fft: bool) -> _Axis:
        pitch, inputs, _, offsets, refinement, waves = sampling
        count, outputs = len(waves.sines), len(offsets)
        sent = uploads.send(
            waves.sines,
            layer_table(0, -self._k * pitch * np.arange(0 if by_fft else inputs), 0, 1),
            waves.weights,
            layer_table(0, self._k * offsets, 0, 1),
            np.ones(count, complex),
        )
        sines, sources, weights, targets, ones = sent
        analysis: Dft = MatrixDft(sources, sines, weights, False, self._damped)
        synthesis: Dft = MatrixDft(targets, sines, ones, True, self._damped)
        if by_fft:
            analysis = Fft(COMPLEX, count, inputs, count)
        if by_fft and refinement == 1:
            synthesis = Fft(COMPLEX_INVERSE, count, count, outputs)
        if by_fft and refinement == 2:
            synthesis = RefiningFft(count, outputs)
        return _Axis(inputs, outputs, sines, analysis, synthesis, ones)

    def as_transfer_function(self, precision: Precision) -> TransferFunction | None:
        """The same sum, if it is a product between two FFTs whose whole spectrum may be kept."""
        x, y, device = self._outer, self._inner, self._layers.device
        by_ffts = all(isinstance(dft, Fft) for a in (x, y) for dft in (a.analysis, a.synthesis))
        shape = x.sines.size, y.sines.size
        if not by_ffts or self._polariser or self._layers.shape[0] > 1:
            return None
        across, down = (lines_of(length, device, precision) for length in shape)
        if not across or not down or math.prod(shape) > self._lasting:
            return None
        values = device.empty((1, 1, *shape), precision.complex)
        elementwise.copy(values, y.ones)
        self._carry(values, values.select(0), x.sines, self._layers, slice(0, 1), False)
        shapes = (y.inputs, x.inputs), (y.outputs, x.outputs)
        values = values.select(0, 0).swapped(0, 1)
        return TransferFunction(values, (down, across), shapes, self._frames_at_once)

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        x, y = (self._inner, self._outer) if self._is_swapped else (self._outer, self._inner)
        components = (2, len(self._polariser.projections)) if self._polariser else (1, 1)
        frames, depth = fields.shape[0] // components[transposed], self._layers.shape[0]
        source = frames * components[0], y.inputs, x.inputs
        screen = frames * components[1], depth, y.outputs, x.outputs
        given, wanted = (screen, source) if transposed else (source, screen)
        out = fields.device.empty((wanted[0], math.prod(wanted[1:])), fields.dtype)
        data, sums = fields.reshaped(given), out.reshaped(wanted)
        if self._is_swapped:
            data, sums = data.swapped(-1, -2), sums.swapped(-1, -2)
        run = self._from_screen if transposed else self._to_screen
        groups = slices(frames, self._frames_at_once)
        if self._polariser:  # the rows of one frame's components
            groups = [slice(frame, None, frames) for frame in range(frames)]
        steps = [(some, strip) for some in groups for strip in self._strips]
        for (some, strip), its_progress in progress.over(steps):
            axis = self._outer.for_waves(strip)
            run(sums.along(0, some), data.along(0, some), axis, its_progress, adds=strip.start > 0)
        return out

    def _to_screen(
        self, out: View, fields: View, outer: _Axis, progress: Progress, *, adds: bool
    ) -> None:
        device, inner, frames = out.device, self._inner, out.shape[0]
        lines = outer.analysis.of_rows(fields, device, transposed=False).swapped(1, 2)
        blocks = self._blocks(out, fields, outer)
        for group, group_progress in progress.over(self._groups(frames, outer)):
            layers = self._layers.along(0, group)
            shape = layers.shape[0], frames, inner.outputs, outer.sines.size
            carried = device.empty(shape, fields.dtype)
            for block, block_progress in group_progress.over(blocks):
                sines = outer.sines.along(0, block)
                spectrum = inner.analysis.of_rows(lines.along(1, block), device, transposed=False)
                spectrum = self._polarised(spectrum, sines, transposed=False)
                for some, _ in block_progress.over(self._slabs(spectrum, layers)):
                    waves = self._empty_waves(spectrum, some)
                    self._carry(waves, spectrum, sines, layers, some, False)
                    if inner.outputs > 1:
                        waves = inner.synthesis.of_rows(waves, device, transposed=False)
                    elementwise.copy(carried.along(0, some).along(3, block), waves.swapped(2, 3))
                del spectrum, waves  # before the next are made
            sums = outer.synthesis.of_rows(carried, device, transposed=False)
            _store(out.along(1, group), sums.swapped(0, 1), adds=adds)
            del carried, sums

    def _from_screen(
        self, out: View, fields: View, outer: _Axis, progress: Progress, *, adds: bool
    ) -> None:
        device, inner, frames = out.device, self._inner, fields.shape[0]
        lines = device.empty((out.shape[0], inner.inputs, outer.sines.size), fields.dtype)
        blocks = self._blocks(out, fields, outer)
        for group, group_progress in progress.over(self._groups(frames, outer)):
            layers, given = self._layers.along(0, group), fields.along(1, group).swapped(0, 1)
            carried = outer.synthesis.of_rows(given, device, transposed=True).swapped(2, 3)
            for block, block_progress in group_progress.over(blocks):
                sines = outer.sines.along(0, block)
                spectrum = device.empty((frames, sines.size, inner.sines.size), fields.dtype)
                for some, _ in block_progress.over(self._slabs(spectrum, layers)):
                    waves = carried.along(0, some).along(2, block)
                    if inner.outputs > 1:
                        waves = inner.synthesis.of_rows(waves, device, transposed=True)
                    waves = elementwise.contiguous(waves, device, fields.dtype)
                    self._carry(waves, spectrum, sines, layers, some, True)
                del waves
                spectrum = self._polarised(spectrum, sines, transposed=True)
                spectrum = inner.analysis.of_rows(spectrum, device, transposed=True)
                _store(lines.along(2, block), spectrum.swapped(1, 2), adds=group.start > 0)
                del spectrum
            del carried
        _store(out, outer.analysis.of_rows(lines, device, transposed=True), adds=adds)

    def _groups(self, frames: int, outer: _Axis) -> list[slice]:
        """Of layers, which share one pass over the spectrum."""
        depth, each = self._layers.shape[0], frames * self._inner.outputs * outer.sines.size
        return slices(depth, even_part(depth, max(self._lasting // each, 1)))

    def _blocks(self, out: View, fields: View, outer: _Axis) -> list[slice]:
        """Of the outer axis's waves."""
        inner, count = self._inner, outer.sines.size
        each = max(out.shape[0], fields.shape[0]) * inner.longest
        rows = out.device.samples_per_slab // each
        if isinstance(inner.synthesis if inner.outputs > 1 else inner.analysis, MatrixDft):
            rows = max(rows, _THINNEST_PRODUCT)
        return slices(count, even_part(count, max(min(rows, self._block // each), 1)))

    def _slabs(self, spectrum: View, layers: View) -> list[slice]:
        """Of the layers in a group, which go into one launch."""
        device, inner, depth = spectrum.device, self._inner, layers.shape[0]
        lines = spectrum.shape[0] * spectrum.shape[1]
        if inner.outputs > 1:
            each = lines * inner.longest
            most = min(device.samples_per_slab, self._block) // each
        else:
            most = device.pairs_per_slab * device.slabs_at_once // (2 * spectrum.size)
        return slices(depth, even_part(depth, max(most, 1)))

    def _empty_waves(self, spectrum: View, some: slice) -> View:
        columns = spectrum.shape[2] if self._inner.outputs > 1 else 1
        shape = some.stop - some.start, *spectrum.shape[:2], columns
        return spectrum.device.empty(shape, spectrum.dtype)

    def _carry(
        self, waves: View, spectrum: View, sines: View, layers: View, some: slice, transposed: bool
    ) -> None:
        given = waves, spectrum, sines, self._inner.sines, layers, some
        carry(*given, damped=self._damped, transposed=transposed)

    def _polarised(self, spectrum: View, sines: View, *, transposed: bool) -> View:
        if not self._polariser:
            return spectrum
        u, v = (sines.select(..., None), self._inner.sines)[:: -1 if self._is_swapped else 1]
        return self._polariser.of(spectrum, u, v, damped=self._damped, transposed=transposed)


def _store(to: View, values: View, *, adds: bool) -> None:
    if adds:
        elementwise.multiply_add(to, values, 1.0, to)
    else:
        elementwise.copy(to, values)
