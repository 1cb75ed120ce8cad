"""Fourier sums along one axis: by an FFT, or by a matrix where the samples do not suit one."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._ops import elementwise
from .._ops.matmul import matmul
from .._ops.transforms import dispatch
from .._ops.transforms.job import COMPLEX_INVERSE
from .._runtime.device import SLAB_TIME, Device
from .._runtime.precision import precision_of
from .._runtime.progress import UNSHOWN, Progress
from .._runtime.view import DType, View, even_part, slices

_SMALLEST_SLAB = 1 << 20  # entries of a matrix, or its products would be too thin to be quick


def layer_table(x: Any, y: Any, z: Any, gain: Any) -> NDArray[np.float64]:
    """A gw_layer in each row. Lengths are multiplied by k."""
    table = np.empty((len(y), 5))
    for column, values in enumerate((x, y, z, gain.real, gain.imag)):
        table[:, column] = values
    return table


def long_phases(heights: Any, wavelength: float) -> NDArray[np.complex128]:
    """exp(ikz), from long doubles."""
    turns = heights / wavelength
    return np.asarray(np.exp(1j * math.tau * (turns - turns.round()).astype(float)))


def carry(
    waves: View,
    spectrum: View,
    row_sines: View,
    column_sines: View,
    layers: View,
    some: slice,
    *,
    transposed: bool,
    damped: bool = False,
) -> None:
    """A spectrum's waves to some of the layers; or back, adding to those of the layers before."""
    device = waves.device
    pairs = 2 * waves.shape[0] * spectrum.size / (device.pairs_per_slab * device.slabs_at_once)
    device.throttle(pairs + waves.size / device.samples_per_slab * SLAB_TIME)
    operands = waves, spectrum, row_sines, column_sines, layers.along(0, some)
    device.launch(_core.carry_waves, operands, damped, transposed, some.start > 0)


class Dft(Protocol):
    def of_rows(self, rows: View, device: Device, *, transposed: bool) -> View:
        """Transforms the last axis. The result is new, and its rows may be apart."""


class Fft(NamedTuple):
    """Zero-padded to `length`, and cropped afterwards."""

    kind: int
    length: int
    inputs: int
    outputs: int

    def of_rows(self, rows: View, device: Device, *, transposed: bool) -> View:
        lengths, precision = {rows.ndim - 1: self.length}, precision_of(rows.dtype)
        whole = dispatch.transformed(self.kind, rows, lengths, 1.0, device, precision)
        return whole.along(-1, slice(self.inputs if transposed else self.outputs))


class RefiningFft(NamedTuple):
    """From an odd number of waves, in an FFT's order, to samples at half the FFT's own pitch."""

    waves: int
    outputs: int

    def of_rows(self, rows: View, device: Device, *, transposed: bool) -> View:
        waves, batch, half = self.waves, rows.shape[:-1], self.waves // 2
        inverse = Fft(COMPLEX_INVERSE, 2 * waves, 2 * waves, self.outputs)
        if transposed:
            rows = inverse.of_rows(rows, device, transposed=True)
        moved = elementwise.zeros((*batch, waves if transposed else 2 * waves), rows.dtype, device)
        for signs in slice(half + 1), slice(-half, None):
            elementwise.copy(moved.along(-1, signs), rows.along(-1, signs))
        return moved if transposed else inverse.of_rows(moved, device, transposed=False)


class MatrixDft(NamedTuple):
    """The matrix gain[n] exp(i y[n] sine[m]) weight[m], from samples n to waves m, or `inverse`.

    It is made as it is needed, in slabs, since that takes far less time than its product does.
    """

    samples: View  # a layer_table: the waves' kernel sees each sample as a layer at (0, y, 0)
    sines: View  # complex, as the weights are
    weights: View
    inverse: bool = False
    damped: bool = False  # whether the sines have imaginary parts

    def of_rows(
        self, rows: View, device: Device, *, transposed: bool, progress: Progress = UNSHOWN
    ) -> View:
        rows, count = elementwise.contiguous(rows, device, rows.dtype), self.outputs(transposed)
        data = rows.reshaped((rows.size // rows.shape[-1], rows.shape[-1]))
        out = device.empty((1, data.shape[0], count), rows.dtype)
        for part, its_progress in progress.over(self._slabs(transposed)):
            matrix = self.matrix(part, device, out.dtype, transposed=transposed)
            right = matrix.as_strided((1, *matrix.shape), (0, *matrix.strides))
            matmul(out.along(2, part), data, right, its_progress)
        return out.reshaped((*rows.shape[:-1], count))

    def of_columns(
        self, frames: View, device: Device, *, transposed: bool, progress: Progress = UNSHOWN
    ) -> View:
        """Transforms the middle one of three contiguous axes."""
        shape = frames.shape[0], self.outputs(transposed), frames.shape[2]
        out = device.empty(shape, frames.dtype)
        for part, its_progress in progress.over(self._slabs(transposed)):
            left = self.matrix(part, device, out.dtype, transposed=transposed).swapped(0, 1)
            matmul(out.along(1, part), left, frames, its_progress)
        return out

    def for_waves(self, part: slice) -> MatrixDft:
        return self._replace(sines=self.sines.along(0, part), weights=self.weights.along(0, part))

    def outputs(self, transposed: bool) -> int:
        return (self.sines if self.inverse == transposed else self.samples).shape[0]

    def _slabs(self, transposed: bool) -> list[slice]:
        outputs, inputs = self.outputs(transposed), self.outputs(not transposed)
        return slices(outputs, even_part(outputs, max(_SMALLEST_SLAB // inputs, 1)))

    def matrix(self, outputs: slice, device: Device, dtype: DType, *, transposed: bool) -> View:
        """(input, output), for some of the outputs."""
        samples, sines, weights, inverse, damped = self
        if inverse == transposed:
            sines, weights = sines.along(0, outputs), weights.along(0, outputs)
        else:
            samples = samples.along(0, outputs)
        shape = samples.shape[0], sines.shape[0]
        waves = device.empty((shape[0], 1, 1, shape[1]), dtype)
        operands = waves, weights.as_strided((1, 1, shape[1]), (0, 0, 0)), None, sines, samples
        device.launch(_core.carry_waves, operands, damped, False, False)
        matrix = waves.as_strided(shape, waves.strides[2:])
        return matrix if inverse == transposed else matrix.swapped(0, 1)
