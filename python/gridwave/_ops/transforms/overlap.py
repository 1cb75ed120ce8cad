"""A large transform from the host to the host, in parts, so that the bus need not wait for a GPU.

Rows go up a few at a time, and are transformed along their own axes while the next ones follow. In
a batch they come straight down again. Otherwise nothing can come down until the first axis is
transformed too, and bands of columns would cross more slowly than the whole does.
"""

from __future__ import annotations

import itertools
import math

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
_MOST_OF_THE_CARD = 1 / 8  # parts need an array more than a transform in place does


def transformed_for_host(
    kind: int, data: View, lengths: Lengths, scale: float, device: Device, precision: Precision
) -> View:
    """As `transformed`, but the result may be on the host already."""
    if device is HOST or data.device is not HOST or not _comes_by_rows(kind, data, lengths):
        return transformed(kind, data, lengths, scale, device, precision)
    assert isinstance(device, Gpu)
    data = data.corner(input_form(kind, data.shape, lengths, precision)[0])
    others, is_batch = {axis: n for axis, n in lengths.items() if axis}, 0 not in lengths
    shape, dtype = output_form(kind, data.shape, others, precision)
    nbytes = math.prod(shape) * dtype.itemsize
    count = min(nbytes // (BATCH_PART if is_batch else ROWS_PART), _MOST_PARTS, data.shape[0])
    if count < 2 or data.nbytes + nbytes > _MOST_OF_THE_CARD * device.memory.capacity:
        return transformed(kind, data, lengths, scale, device, precision)

    rows, sent = device.empty(shape, dtype), device.empty(data.shape, data.dtype)
    # The parts are the same without page-locked memory for the result, and so are its last bits.
    result = device.transfers.pinned_empty(shape, dtype) if is_batch else None
    device.synchronize()  # earlier work may still be using that memory
    cuts = (data.shape[0] * number // count for number in range(count + 1))
    for part in itertools.starmap(slice, itertools.pairwise(cuts)):
        device.transfers.upload_ahead(sent.along(0, part), data.along(0, part))
        transform_into(rows.along(0, part), kind, sent.along(0, part), others, scale)
        if result:
            device.transfers.download_behind(result.along(0, part), rows.along(0, part))
    if is_batch:
        device.synchronize()
        return result or rows
    del sent
    kind = COMPLEX if kind == REAL else kind
    return transformed(kind, rows, {0: lengths[0]}, 1, device, precision)


def _comes_by_rows(kind: int, data: View, lengths: Lengths) -> bool:
    """Whether it is large, lies row after row in memory, and may leave its first axis till last."""
    if data.nbytes < BATCH_PART or not lengths:
        return False
    *_, real_axis = lengths
    if real_axis == 0 or (kind == REAL_INVERSE and 0 in lengths):
        return False
    return all(data.strides) and data.strides[0] >= abs(data.strides[1])
