"""The passes of a deposit: one for each real component, in rounds that the bins have room for."""

from __future__ import annotations

import math

import numpy as np

from .. import _core
from .._runtime import primitives
from .._runtime.view import COMPLEX128, FLOAT64, INT64, View, double_type
from . import _bins
from ._arguments import largest
from ._axes import Domain
from ._bunch import Bunch


def _real_rows(view: View) -> list[View]:
    """Each vector along the last axis, and of a complex one each part."""
    rows = [view.select(*index) for index in np.ndindex(view.shape[:-1])]
    return [p for row in rows for p in (row.real, row.imag)] if view.dtype.kind == "c" else rows


def _pass(out: View, bunch: Bunch, domain: Domain, weights: View | None, exponent: int) -> float:
    """Returns the heaviest weight that was kept, if the domain drops particles."""
    device, bits = bunch.device, _bins.word_bits(bunch.count)
    layout = _bins.choose_layout(domain.shape, bunch.count, device)
    words = device.empty((layout.copies, layout.copy_size), INT64)
    bins, capacity = _bins.Bins(words.ptr, layout, bits, exponent), _bins.capacity(bits)
    carried = (
        device.empty(out.shape, COMPLEX128) if bunch.count > capacity else None
    )  # as large as the totals
    if carried:
        primitives.fill_zero(carried)
    primitives.fill_zero(words)
    held = 0
    for part, slab in bunch.slabs(capacity):
        held += slab.positions.shape[0]
        if carried and held > capacity:
            _core.drain(device.handle, bins, out.size, carried.ptr, None)
            primitives.fill_zero(words)
            held = slab.positions.shape[0]
        some = weights and primitives.converted(weights.along(0, part), device, FLOAT64)
        _core.deposit(device.handle, slab, domain, bins, some)
    _core.drain(device.handle, bins, out.size, carried.ptr if carried else 0, out)
    return bunch.check(domain.refusal("drop"))


def deposited(bunch: Bunch, domain: Domain, weights: View | None) -> View:
    """`weights` has shape (..., N), and the result (..., *domain.shape)."""
    batch = weights.shape[:-1] if weights else ()
    dtype = double_type(weights.dtype) if weights else FLOAT64
    out = bunch.device.empty((*batch, *domain.shape), dtype)
    outs = _real_rows(out.reshaped((*batch, math.prod(domain.shape))))
    if len(outs) > 1:
        bunch.keep_on_device()
    for sums, row in zip(outs, _real_rows(weights) if weights else [None], strict=True):
        exponent = _bins.exponent_above(largest(row, "weights") if row else 1)
        heaviest = _pass(sums, bunch, domain, row, exponent)
        if heaviest and _bins.exponent_above(heaviest) < exponent:  # a dropped one set the scale
            _pass(sums, bunch, domain, row, _bins.exponent_above(heaviest))
    return out
