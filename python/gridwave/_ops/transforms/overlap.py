"""A large transform from the host to the host, in parts, so that the bus never waits for a GPU.

Rows go up and are transformed along their own axes, a few at a time. In a batch they come straight
down again. Otherwise the first axis is transformed next, and comes down in bands of columns.
"""

from __future__ import annotations

import itertools

from ..._runtime.gpu import Gpu
from ..._runtime.precision import Precision
from ..._runtime.view import View
from . import dispatch
from .job import COMPLEX, REAL, REAL_INVERSE, Fft, Lengths, output_form

SMALLEST_PART = 4 << 20  # bytes, which take longer to cross than a part does to launch
_MOST_PARTS = 16
_NARROWEST_BAND = 4096  # bytes; narrower rows do not cross at the full rate
_LARGEST_PITCH = 1 << 30


def _parts(view: View, axis: int, most: int = _MOST_PARTS) -> list[slice]:
    count = max(min(view.nbytes // SMALLEST_PART, most), 1)
    length = view.shape[axis]
    cuts = sorted({length * number // count for number in range(count + 1)})
    return list(itertools.starmap(slice, itertools.pairwise(cuts)))


def _suits(kind: int, data: View, lengths: Lengths) -> bool:
    if not lengths or list(lengths)[-1] == 0 or (kind == REAL_INVERSE and 0 in lengths):
        return False
    return data.shape[0] > 1 and data.strides[0] > abs(data.strides[1]) and all(data.strides)


def transformed_on_host(
    kind: int, data: View, lengths: Lengths, scale: float, gpu: Gpu, precision: Precision
) -> View | None:
    """None, with nothing done, if the job does not gain by it. The GPU has to be waited for."""
    if data.nbytes < SMALLEST_PART or not _suits(kind, data, lengths):
        return None
    shape, dtype = output_form(kind, data.shape, lengths, precision)
    out, transfers = gpu.empty(shape, dtype), gpu.transfers
    if not 2 * SMALLEST_PART <= out.nbytes <= _LARGEST_PITCH * shape[0]:
        return None
    result = gpu.host_empty(shape, dtype)
    if not transfers.is_pinned(result):
        return None
    data = data.corner(Fft(kind, out, data, lengths).input_form()[0])
    sent, others = gpu.empty(data.shape, data.dtype), {a: n for a, n in lengths.items() if a}
    gpu.synchronize()  # earlier work may still be using that memory

    for rows in _parts(sent if 0 in lengths else out, 0):
        transfers.upload_ahead(sent.along(0, rows), data.along(0, rows))
        dispatch.transform_into(out.along(0, rows), kind, sent.along(0, rows), others, scale)
        if 0 not in lengths:
            transfers.download_behind(result.along(0, rows), out.along(0, rows))
    if 0 in lengths:
        for band in _parts(out, 1, min(out.strides[0] // _NARROWEST_BAND, _MOST_PARTS)):
            gpu.replay(_down_columns, (out.along(1, band),), kind, data.shape[0])
            transfers.download_behind(result.along(1, band), out.along(1, band))
    gpu.synchronize()
    return result


def _down_columns(band: View, kind: int, filled: int) -> None:
    kind = COMPLEX if kind == REAL else kind
    dispatch.run(Fft(kind, band, band.along(0, slice(filled)), {0: band.shape[0]}))
