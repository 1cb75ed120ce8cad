"""The four-step FFT: one long real transform as short ones down and across a matrix.

The libraries take a long length with a large prime factor through Bluestein's algorithm, a
convolution several times as long. Short transforms do that within the cache, and columns of zeros
need no transform. csrc/formula/flat.h has the mathematics.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

from ... import _core
from ..._runtime.device import Device
from ..._runtime.precision import Precision
from ..._runtime.structs import FourStepShape
from ..._runtime.view import DType, Shape, View, row_major_strides
from .. import elementwise
from . import dispatch
from .job import COMPLEX, COMPLEX_INVERSE, Fft
from .smooth import is_smooth
from .tuning import TUNING

_SHORTEST_SIDE = 16


def _scratch(shape: FourStepShape, dtype: DType, device: Device) -> tuple[View, View]:
    columns = device.empty((shape.m, shape.batch, shape.pairs), dtype)
    return columns, device.empty((shape.batch * (shape.m // 2 + 1), shape.n), dtype)


class FourStep(NamedTuple):
    """The FFT of a flattened array of shape down + across, seen as an m x n matrix."""

    batch: Shape
    down: Shape  # the padded array's first axes, whose product is m
    across: Shape  # its other axes, whose product is n

    def forward(self, spectrum: View, signal: View) -> None:
        device = spectrum.device
        filled = (min(signal.shape[-len(self.across)], self.across[0]), *self.across[1:])
        shape = self._shape(filled, inverse=False)
        columns, rows = _scratch(shape, spectrum.dtype, device)
        down = (*map(min, signal.shape[len(self.batch) :], self.down[:1]), *self.down[1:])
        top = columns.along(0, slice(math.prod(down)))  # each transform pads its own axis
        elementwise.pad(self._as_signal(top, down + filled), signal)
        if math.prod(filled) % 2:  # the last column has no neighbour
            elementwise.fill_zero(top.select(..., -1).imag)
        dispatch.run(Fft(COMPLEX, columns, top, {0: shape.m}))
        device.launch(_core.flat_step, (rows, columns), _core.FLAT_TWIDDLE, shape)
        dispatch.run(Fft(COMPLEX, rows, rows.along(1, slice(math.prod(filled))), {1: shape.n}))
        device.launch(_core.flat_step, (rows, spectrum), _core.FLAT_BINS, shape)

    def inverse(self, spectrum: View, device: Device, precision: Precision) -> View:
        """The real signal, unscaled and not contiguous."""
        shape = self._shape(self.across, inverse=True)
        spectrum = elementwise.contiguous(spectrum, device, precision.complex)
        columns, rows = _scratch(shape, spectrum.dtype, device)
        device.launch(_core.flat_step, (rows, spectrum), _core.FLAT_BINS, shape)
        dispatch.run(Fft(COMPLEX_INVERSE, rows, rows, {1: shape.n}))
        device.launch(_core.flat_step, (rows, columns), _core.FLAT_TWIDDLE, shape)
        dispatch.run(Fft(COMPLEX_INVERSE, columns, columns, {0: shape.m}))
        return self._as_signal(columns, self.down + self.across)

    def _shape(self, filled: Shape, *, inverse: bool) -> FourStepShape:
        batch, m, n = math.prod(self.batch), math.prod(self.down), math.prod(self.across)
        return FourStepShape(inverse, batch, m, n, pairs=(math.prod(filled) + 1) // 2)

    def _as_signal(self, columns: View, shape: Shape) -> View:
        """`columns`, which packs two real columns into each complex one, on the signal's axes."""
        row_stride, signal_stride, _ = columns.strides
        down, across = shape[: len(self.down)], shape[len(self.down) :]
        return columns.real.as_strided(
            self.batch + shape,
            row_major_strides(self.batch, signal_stride)
            + row_major_strides(down, row_stride)
            + row_major_strides(across, columns.real.dtype.itemsize),
        )


@functools.lru_cache(maxsize=256)
def _squarest_cut(lengths: Shape) -> tuple[int, int]:
    """For the cut of the axes that gives the squarest matrix: its shorter side, and the cut."""
    sides = [min(math.prod(lengths[:cut]), math.prod(lengths[cut:])) for cut in range(len(lengths))]
    return max(sides), sides.index(max(sides))


def choose_four_step(batch: Shape, lengths: Shape, device: Device) -> FourStep | None:
    """How to transform the flattened array, or None where one long transform is quicker."""
    total, (shorter_side, cut) = math.prod(lengths), _squarest_cut(lengths)
    tuning = TUNING[device.kind]
    smooth = is_smooth(total, tuning.largest_quick_prime)
    shortest = tuning.smooth_four_step if smooth else tuning.rough_four_step
    if total < shortest or shorter_side < _SHORTEST_SIDE:
        return None
    return FourStep(batch, lengths[:cut], lengths[cut:])
