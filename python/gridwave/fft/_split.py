"""A flat real FFT as short transforms down the columns and along the rows of a matrix.

The libraries take a long length with a large prime factor through a convolution several times as
long. Short transforms do that within the cache, and columns of zeros need none.
csrc/formula/flat.h has the mathematics.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from .. import _core
from .._runtime import primitives
from .._runtime.device import Device
from .._runtime.fft.job import COMPLEX, COMPLEX_INVERSE, Fft, is_smooth
from .._runtime.view import COMPLEX128, FLOAT64, Shape, View, row_major_strides

_SHORTEST_SIDE = 16


class Steps(NamedTuple):
    """From `inverse` to `pairs` in gw_flat_step, csrc/gridwave.h."""

    inverse: bool
    batch: int
    m: int
    n: int
    pairs: int


class Split(NamedTuple):
    batch: Shape
    down: Shape  # the buffer's axes that make a column of the matrix
    across: Shape  # and those that make a row
    device: Device

    def forward(self, signal: View, spectrum: View) -> None:
        filled = (min(signal.shape[-len(self.across)], self.across[0]), *self.across[1:])
        steps, columns, rows = self._prepare(filled, inverse=False)
        primitives.pad(self._as_signal(columns, filled), signal)
        if math.prod(filled) % 2:  # the last column has no neighbour
            primitives.fill_zero(columns.select(..., -1).imag)
        Fft(COMPLEX, columns, columns, {0: steps.m}).run()
        _core.flat_step(self.device.handle, _core.FLAT_TWIDDLE, steps, rows.ptr, columns.ptr)
        Fft(COMPLEX, rows, rows, {1: steps.n}).run()
        _core.flat_step(self.device.handle, _core.FLAT_BINS, steps, rows.ptr, spectrum.ptr)

    def inverse(self, spectrum: View) -> View:
        """Unscaled, and not contiguous."""
        steps, columns, rows = self._prepare(self.across, inverse=True)
        spectrum = primitives.packed(spectrum, self.device, COMPLEX128)
        _core.flat_step(self.device.handle, _core.FLAT_BINS, steps, rows.ptr, spectrum.ptr)
        Fft(COMPLEX_INVERSE, rows, rows, {1: steps.n}).run()
        _core.flat_step(self.device.handle, _core.FLAT_TWIDDLE, steps, rows.ptr, columns.ptr)
        Fft(COMPLEX_INVERSE, columns, columns, {0: steps.m}).run()
        return self._as_signal(columns, self.across)

    def _prepare(self, filled: Shape, *, inverse: bool) -> tuple[Steps, View, View]:
        batch, m, n = math.prod(self.batch), math.prod(self.down), math.prod(self.across)
        pairs = (math.prod(filled) + 1) // 2
        columns = self.device.empty((m, batch, pairs), COMPLEX128)
        rows = self.device.empty((batch * (m // 2 + 1), n), COMPLEX128)
        return Steps(inverse, batch, m, n, pairs), columns, rows

    def _as_signal(self, columns: View, filled: Shape) -> View:
        """The paired columns as real numbers, on the signal's own axes."""
        row_stride, signal_stride, _ = columns.strides
        return columns.real.laid_out(
            self.batch + self.down + filled,
            row_major_strides(self.batch, signal_stride)
            + row_major_strides(self.down, row_stride)
            + row_major_strides(filled, FLOAT64.itemsize),
        )


def choose_split(batch: Shape, lengths: Shape, device: Device) -> Split | None:
    """The squarest matrix that the buffer's axes make, unless one long transform is quicker."""
    total = math.prod(lengths)
    smooth = is_smooth(total, device.largest_quick_prime)
    if total < (device.smooth_split_length if smooth else device.rough_split_length):
        return None

    def shorter_side(cut: int) -> int:
        return min(math.prod(lengths[:cut]), math.prod(lengths[cut:]))

    cut = max(range(len(lengths)), key=shorter_side)
    if shorter_side(cut) < _SHORTEST_SIDE:
        return None
    return Split(batch, lengths[:cut], lengths[cut:], device)
