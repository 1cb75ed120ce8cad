"""The angular spectrum onto one plane at the source's pitch, in three passes over lines."""

from __future__ import annotations

from typing import NamedTuple

from ..._ops.transforms.job import COMPLEX, COMPLEX_INVERSE
from ..._ops.transforms.lines import Lines
from ..._runtime.device import SLAB_TIME
from ..._runtime.progress import Progress
from ..._runtime.view import Shape, View, slices


class TransferFunction(NamedTuple):
    values: View  # (y, x), with y along its rows in memory
    lines: tuple[Lines, Lines]  # along y and x
    shapes: tuple[Shape, Shape]  # of the source and the screen
    frames_at_once: int

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        device, frames = fields.device, fields.shape[0]
        given, wanted = self.shapes[:: -1 if transposed else 1]
        out = device.empty((frames, *wanted), fields.dtype)
        fields = fields.reshaped((frames, *given))
        for some, _ in progress.over(slices(frames, self.frames_at_once)):
            samples = (some.stop - some.start) * self.values.size
            device.throttle(samples / device.samples_per_slab * SLAB_TIME)
            views = out.along(0, some), fields.along(0, some), self.values
            device.replay(_filter, views, self.lines, transposed)
        return out.reshaped((frames, wanted[0] * wanted[1]))


def _filter(
    out: View, fields: View, values: View, lines: tuple[Lines, Lines], transposed: bool
) -> None:
    """A DFT's matrix is symmetric, so the transpose only takes the inverse transforms first."""
    there, back = (COMPLEX, COMPLEX_INVERSE)[:: -1 if transposed else 1]
    (down, across), (frames, inputs, _), outputs = lines, fields.shape, out.shape[1]
    rows = out.device.empty((frames, max(inputs, outputs), across.length), out.dtype)
    given, filtered = (rows.along(1, slice(count)) for count in (inputs, outputs))
    across.transform(there, given, fields, axis=2)
    down.convolve(there, filtered, given, values, axis=1)
    across.transform(back, out, filtered, axis=2)
