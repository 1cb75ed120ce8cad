"""A large transform from the host to the host, in parts, so that the bus need not wait for a GPU.

Rows go up a few at a time, and are transformed along their own axes while the next ones follow. In
a batch they come straight down again. Otherwise nothing can come down until the first axis is
transformed too, and bands of columns would cross more slowly than the whole does.
"""

from __future__ import annotations

import itertools

from ..._runtime.cpu import HOST
from ..._runtime.device import Device
from ..._runtime.gpu import Gpu
from ..._runtime.precision import Precision
from ..._runtime.view import View
from .dispatch import transform_into, transformed
from .job import COMPLEX, REAL, REAL_INVERSE, Lengths, input_form, output_form

# The fewest bytes of transformed rows that repay a part: in a batch, and otherwise.
BATCH_PART, ROWS_PART = 4 << 20, 64 << 20
_MOST_PARTS = 12


def overlapped(
    kind: int, data: View, lengths: Lengths, scale: float, gpu: Device, precision: Precision
) -> View | None:
    """The transform, on the host or the GPU. None, with nothing done, if parts would not gain."""
    if gpu is HOST or data.device is not HOST or data.nbytes < BATCH_PART:
        return None
    if not lengths or list(lengths)[-1] == 0 or (kind == REAL_INVERSE and 0 in lengths):
        return None
    if not all(data.strides) or data.strides[0] < abs(data.strides[1]):
        return None
    assert isinstance(gpu, Gpu)
    data = data.corner(input_form(kind, data.shape, lengths, precision)[0])
    others, is_batch = {axis: n for axis, n in lengths.items() if axis}, 0 not in lengths
    rows = gpu.empty(*output_form(kind, data.shape, others, precision))
    worth = rows.nbytes // (BATCH_PART if is_batch else ROWS_PART)
    if (count := min(worth, _MOST_PARTS, data.shape[0])) < 2:
        return None
    result = gpu.host_empty(rows.shape, rows.dtype) if is_batch else None
    if result and not gpu.transfers.is_pinned(result):
        return None

    sent = gpu.empty(data.shape, data.dtype)
    gpu.synchronize()  # earlier work may still be using that memory
    cuts = (data.shape[0] * number // count for number in range(count + 1))
    for part in itertools.starmap(slice, itertools.pairwise(cuts)):
        gpu.transfers.upload_ahead(sent.along(0, part), data.along(0, part))
        transform_into(rows.along(0, part), kind, sent.along(0, part), others, scale)
        if result:
            gpu.transfers.download_behind(result.along(0, part), rows.along(0, part))
    if result:
        gpu.synchronize()
        return result
    del sent
    return transformed(COMPLEX if kind == REAL else kind, rows, {0: lengths[0]}, 1, gpu, precision)
