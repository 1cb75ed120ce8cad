"""The passes of a deposit: one for each real component, in rounds that the bins have room for."""

from __future__ import annotations

import math

import numpy as np

from .. import _core
from .._ops import elementwise
from .._runtime.view import FLOAT64, INT64, Shape, View, double_type
from . import _bins
from ._axes import Domain
from ._bunch import Bunch
from ._inputs import finite_magnitude


class _Sums:
    """The bins, and the totals that they are drained into whenever they could overflow."""

    def __init__(self, bunch: Bunch, shape: Shape, exponent: int) -> None:
        self._device, self._nodes = bunch.device, math.prod(shape)
        layout = _bins.choose_layout(shape, bunch.count, bunch.device)
        bits = _bins.word_bits(bunch.count)
        self._words = self._zeros(layout.copies * layout.copy_size)
        self._carried: View | None = None
        self.bins = _bins.Bins(self._words.ptr, layout, bits, exponent)
        self.capacity = self._room = _bins.capacity(bits)

    def make_room(self, particles: int) -> None:
        if particles > self._room:
            if self._carried is None:
                self._carried = self._zeros(2 * self._nodes)  # 128 bits each
            self.drain(None)
            elementwise.fill_zero(self._words)
            self._room = self.capacity
        self._room -= particles

    def drain(self, out: View | None) -> None:
        carried = 0 if self._carried is None else self._carried.ptr
        _core.drain(self._device.handle, self.bins, self._nodes, carried, out)

    def _zeros(self, words: int) -> View:
        view = self._device.empty((words,), INT64)
        elementwise.fill_zero(view)
        return view


def _pass(out: View, bunch: Bunch, domain: Domain, weights: View | None, exponent: int) -> float:
    """Returns the heaviest weight that was kept, if the domain drops particles."""
    sums = _Sums(bunch, domain.shape, exponent)
    for part, slab in bunch.slabs(sums.capacity):
        sums.make_room(slab.positions.shape[0])
        some = None
        if weights is not None:
            some = elementwise.as_type(weights.along(0, part), bunch.device, FLOAT64)
        _core.deposit(bunch.device.handle, slab, domain, sums.bins, some)
    sums.drain(out)
    return bunch.check(domain.refusal("drop")).heaviest


def _real_rows(view: View) -> list[View]:
    """Each vector along the last axis, and of a complex one each part."""
    rows = [view.select(*index) for index in np.ndindex(view.shape[:-1])]
    if view.dtype.kind != "c":
        return rows
    return [part for row in rows for part in (row.real, row.imag)]


def deposited(bunch: Bunch, domain: Domain, weights: View | None) -> View:
    """`weights` has shape (..., N), and the result (..., *domain.shape)."""
    batch = () if weights is None else weights.shape[:-1]
    dtype = FLOAT64 if weights is None else double_type(weights.dtype)
    out = bunch.device.empty((*batch, *domain.shape), dtype)
    outs = _real_rows(out.reshaped((*batch, math.prod(domain.shape))))
    if len(outs) > 1:
        bunch.keep_on_device()
    for nodes, row in zip(outs, [None] if weights is None else _real_rows(weights), strict=True):
        exponent = _bins.exponent_above(1 if row is None else finite_magnitude(row, "weights"))
        heaviest = _pass(nodes, bunch, domain, row, exponent)
        if heaviest and _bins.exponent_above(heaviest) < exponent:  # a dropped one set the scale
            _pass(nodes, bunch, domain, row, _bins.exponent_above(heaviest))
    return out
