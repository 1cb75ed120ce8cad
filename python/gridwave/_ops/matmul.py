"""Matrix products, cut into slabs between which Ctrl-C is answered."""

from __future__ import annotations

import itertools
import math

from .._runtime.progress import UNSHOWN, Progress
from .._runtime.view import View, ceil_div, even_part, slices

_BLAS_TILE = 16  # a slab's sides are multiples of this, which keeps the libraries' own tiles whole
_THIN = 64  # a product with a shorter side is bound by memory, and takes about as long


def matmul(
    out: View, left: View, right: View, progress: Progress = UNSHOWN, *, terms_vary: bool = False
) -> None:
    """out[b] = left @ right[b], all on one device, not empty, and of one floating type.

    Each matrix has contiguous rows, except that `left` and `right` may have such columns instead.
    `left` may be a batch too. A GPU adds floats in short runs, since equal terms all round alike,
    unless `terms_vary`.
    """
    device, (batch, rows, columns) = out.device, out.shape
    products_each = left.shape[-1] * (4 if out.dtype.kind == "c" else 1)
    most = device.products_per_slab * device.slabs_of(out.dtype)
    outputs = max(most // products_each, 1)
    slabs = [(out, left, right)]
    if batch * rows * columns > outputs:
        height = _side(rows, max(math.isqrt(outputs), outputs // columns))
        width = _side(columns, outputs // height)
        depth = even_part(batch, max(outputs // (height * width), 1))
        parts = itertools.product(*map(slices, out.shape, (depth, height, width)))
        slabs = [
            (
                out.select(some, down, across),
                left.select(some, down) if left.ndim == 3 else left.along(0, down),
                right.select(some, ..., across),
            )
            for some, down, across in parts
        ]
    for operands, _ in progress.over(slabs):
        count, height, width = operands[0].shape
        padded = count * max(height, _THIN) * max(width, _THIN) * max(products_each, _THIN)
        device.throttle(padded / most)
        device.launch(device.physical.matmul, operands, terms_vary)


def _side(length: int, longest: int) -> int:
    return min(ceil_div(even_part(length, max(longest, 1)), _BLAS_TILE) * _BLAS_TILE, length)
