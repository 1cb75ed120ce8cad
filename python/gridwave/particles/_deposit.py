"""The cloud-in-cell deposit in fixed point: a pass over the particles for each real component."""

from __future__ import annotations

import math

import numpy as np

from .. import _core
from .._ops import elementwise
from .._runtime.structs import Bins, MeshShape
from .._runtime.view import FLOAT64, INT64, View, double_type
from . import _bins
from ._axes import why_outside
from ._bunch import Bunch
from ._inputs import finite_magnitude


def _pass(out: View, bunch: Bunch, mesh: MeshShape, weights: View | None, exponent: int) -> float:
    """Deposits weights below 2^exponent. With outside="drop", returns the largest one kept."""
    device, bits = bunch.device, _bins.word_bits(bunch.count)
    layout = _bins.choose_layout(tuple(axis.length for axis in mesh.axes), bunch.count, device)
    bins = Bins(*layout[:3], bits, exponent)
    words, carried = elementwise.zeros((bins.copies * bins.copy_size,), INT64, device), None
    room = capacity = _bins.capacity(bits)
    for slab in bunch.slabs(capacity):
        if slab.stop - slab.start > room:  # the words could overflow: move them to 128-bit totals
            carried = carried or elementwise.zeros((2 * out.size,), INT64, device)
            device.launch(_core.drain, (None, words, carried), bins, out.size)
            elementwise.fill_zero(words)
            room = capacity
        room -= slab.stop - slab.start
        some = weights and elementwise.as_type(weights.along(0, slab), device, FLOAT64)
        bunch.launch(_core.deposit, slab, (words, some), mesh, bins)
    device.launch(_core.drain, (out, words, carried), bins, out.size)
    return bunch.check(why_outside(mesh, "drop"))


def _real_rows(view: View) -> list[View]:
    """The vectors along the last axis, with a complex one split into real and imaginary parts."""
    rows = [view.select(*index) for index in np.ndindex(view.shape[:-1])]
    if view.dtype.kind != "c":
        return rows
    return [part for row in rows for part in (row.real, row.imag)]


def deposited(bunch: Bunch, mesh: MeshShape, weights: View | None) -> View:
    """Sums `weights` of shape (..., N), or ones, into a new array of shape (..., *mesh shape)."""
    shape = tuple(axis.length for axis in mesh.axes)
    batch = () if weights is None else weights.shape[:-1]
    dtype = FLOAT64 if weights is None else double_type(weights.dtype)
    out = bunch.device.empty((*batch, *shape), dtype)
    outs = _real_rows(out.reshaped((*batch, math.prod(shape))))
    if len(outs) > 1:
        bunch.keep_on_device()
    for nodes, row in zip(outs, [None] if weights is None else _real_rows(weights), strict=True):
        exponent = _bins.exponent_above(1 if row is None else finite_magnitude(row, "weights"))
        heaviest = _pass(nodes, bunch, mesh, row, exponent)
        # If a dropped particle set the scale, repeat with the finer scale of those that were kept.
        if heaviest and _bins.exponent_above(heaviest) < exponent:
            _pass(nodes, bunch, mesh, row, _bins.exponent_above(heaviest))
    return out
