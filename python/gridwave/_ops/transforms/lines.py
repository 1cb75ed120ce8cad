"""Transforms of lines that fit in fast memory; csrc/formula/line_fft.h has the scheme.

A library needs a pass over the array to pad it, to transpose it, to multiply it and to scale it.
Here all of those, and a transform each way, are one.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._runtime.cpu import HOST
from ..._runtime.device import Device
from ..._runtime.precision import Precision, precision_of
from ..._runtime.structs import LineBlock
from ..._runtime.view import DType, View, ceil_div, even_part
from .. import elementwise
from .job import COMPLEX, REAL_INVERSE
from .tuning import TUNING

_RADICES = 16, 15, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2  # GW_RADICES
_MOST_THREADS = 512
_THREADS_FOR_ROWS, _THREADS_FOR_COLUMNS = 128, 256  # in a block, if its lines are short enough
_SECTOR = 32  # bytes; columns that fill only half of one take three times as long
_MOST_TOGETHER = 16


class Lines(NamedTuple):
    """Transforms of one length."""

    length: int
    radices: tuple[int, ...]
    most_together: int  # that fit in a block's shared memory

    def suits_columns(self, dtype: DType) -> bool:
        return self.most_together * dtype.itemsize >= _SECTOR

    def transform(
        self, kind: int, out: View, data: View, axis: int, scale: float = 1.0, first: int = 0
    ) -> None:
        """Pads, and keeps the outputs from `first` on. The data may be the start of `out`."""
        self._launch(kind, (out, data, None), axis, None, first, scale)

    def convolve(
        self, kind: int, out: View, data: View, spectrum: View, axis: int, first: int = 0
    ) -> None:
        """As `transform`, then times the spectrum, and then the opposite transform, unscaled."""
        self._launch(kind, (out, data, spectrum), axis, None, first, 1.0)

    def interleave(self, kind: int, out: View, data: View, axis: int, scale: float) -> None:
        """A complex transform, padded to a multiple of this length, from data that is no longer.

        Each set of evenly spaced bins is the transform of the data times a ramp of phase. They
        all read the data, so this cannot work in place.
        """
        length, places = out.shape[axis], np.arange(data.shape[axis])
        parts, data = length // self.length, _readable(kind, data, out, may_use_out=False)
        ramps = _on_device(_roots(-np.arange(parts)[:, None] * places, length), out)
        for part in range(parts):
            views = out.along(axis, slice(part, None, parts)), data, None
            self._launch(kind, views, axis, ramps.select(part) if part else None, 0, scale)

    def bluestein(self, out: View, data: View, axis: int, turns: int, scale: float) -> None:
        """out[k] = scale Σ data[n] exp(2πi nk / turns), as a convolution between two chirps."""
        inputs, outputs = data.shape[axis], out.shape[axis]
        places = np.arange(max(inputs, outputs))
        chirp = _roots(places**2, 2 * turns)
        taps = np.zeros(self.length, complex)
        taps[-places[:inputs]], taps[:outputs] = chirp[:inputs].conj(), chirp[:outputs].conj()
        sent = _on_device(np.concatenate([np.fft.fft(taps, norm="forward"), chirp]), out)
        shape = [self.length if other == axis else 1 for other in range(out.ndim)]
        spectrum = sent.along(0, slice(self.length)).reshaped(tuple(shape))
        chirps = sent.along(0, slice(self.length, None))
        self._launch(COMPLEX, (out, data, spectrum), axis, chirps, 0, scale)

    def _launch(
        self,
        kind: int,
        views: tuple[View, View, View | None],
        axis: int,
        chirp: View | None,
        first: int,
        scale: float,
    ) -> None:
        out, data, spectrum = views
        axis %= out.ndim
        data = _readable(kind, data, out)
        columns = [view for view in (out, data) if view.strides[axis] != view.dtype.itemsize]
        strides = (columns or [out])[0].strides
        order = sorted(range(out.ndim), key=lambda a: (a == axis, -abs(strides[a])))
        spectrum = spectrum and spectrum.select(*[None] * (out.ndim - spectrum.ndim), ...)
        operands = (view and view.transposed(order) for view in (out, data, spectrum))
        block = self._block([view.dtype.itemsize for view in columns])
        out.device.launch(_core.transform_lines, (*operands, chirp), kind, first, scale, block)

    def _block(self, column_bytes: list[int]) -> LineBlock:
        """`column_bytes` are the elements' sizes, in those arrays whose lines are columns."""
        # A thread has one butterfly of each of the larger radices, and several of a small one.
        usual = min(radix for radix in self.radices if 3 * radix > 2 * self.radices[0])
        butterflies = self.length // usual
        wanted = (_THREADS_FOR_COLUMNS if column_bytes else _THREADS_FOR_ROWS) // butterflies
        wanted = max(wanted, _SECTOR // max(column_bytes, default=_SECTOR))
        together = 2 ** int(math.log2(min(wanted, self.most_together, _MOST_TOGETHER)))
        # Two blocks to a multiprocessor let one compute while the other waits for memory.
        blocks = 2 if 2 * together <= self.most_together else 1
        threads = even_part(butterflies, _MOST_THREADS // (blocks * together))
        return LineBlock(self.radices, together, threads)


def _readable(kind: int, data: View, out: View, *, may_use_out: bool = True) -> View:
    """On the device, and in its precision. A copy goes at the start of `out`, if it fits there."""
    precision, is_complex = precision_of(out.dtype), data.dtype.kind == "c" or kind == REAL_INVERSE
    dtype = precision.complex if is_complex else precision.real
    if data.device is out.device and data.dtype == dtype:
        return data
    copy = out.corner(data.shape)
    if not may_use_out or (copy.shape, copy.dtype) != (data.shape, dtype):
        copy = out.device.empty(data.shape, dtype)
    elementwise.copy(copy, data)
    return copy


def _roots(powers: NDArray[np.int64], n: int) -> NDArray[np.complex128]:
    """exp(2πi powers / n), rounded only once."""
    turn = 8 * np.arctan(np.longdouble(1))
    return np.asarray(np.exp(1j * (turn * (powers % abs(n)) / n)), complex)


def _on_device(table: NDArray[np.complex128], like: View) -> View:
    """It is sent now, and not at each replay."""
    return elementwise.copy_of(HOST.borrow(table.astype(like.dtype)), like.device.physical)


@functools.lru_cache(maxsize=1024)
def _radices(length: int) -> tuple[int, ...] | None:
    """The fewest whose product is the length, and of those the most even, largest first."""
    if length == 1:
        return ()
    rests = [(radix, _radices(length // radix)) for radix in _RADICES if length % radix == 0]
    choices = [sorted((radix, *rest), reverse=True) for radix, rest in rests if rest is not None]
    best = min(choices, key=lambda c: (len(c), -c[-1], -c[0]), default=None)
    return None if best is None else tuple(best)


def lines_of(
    length: int, device: Device, precision: Precision, count: float = math.inf
) -> Lines | None:
    """None where the library is quicker at `count` of them, or for a prime factor above 7."""
    tuning = TUNING[device.kind]
    room = device.description.line_bytes // precision.complex.itemsize
    # Twiddles are computed, where cuFFT reads them, which does not suit a card that is slow at it.
    is_slow = 2 * device.rates.arithmetic(precision) < device.rates.bandwidth
    if not tuning.shortest_line <= length <= room or count < tuning.fewest_lines or is_slow:
        return None
    radices = _radices(length)
    if not radices or not (together := room // (length + radices[0])):
        return None
    return Lines(length, radices, together)


def lines_of_at_least(length: int, device: Device, precision: Precision) -> Lines | None:
    """The shortest of those with the fewest radices, up to the next power of two."""
    longest = min(1 << (length - 1).bit_length(), device.description.line_bytes)
    lengths = range(ceil_div(length, 16) * 16, longest + 1, 16)
    found = filter(None, (lines_of(n, device, precision) for n in lengths))
    return min(found, key=lambda lines: len(lines.radices), default=None)
