"""A cache of cuFFT's plans on one GPU."""

from __future__ import annotations

from collections import OrderedDict

import numpy as np

from .. import _core
from . import libraries
from .interrupts import uninterrupted
from .physical import Handle, PhysicalDevice
from .structs import FftShape
from .view import View

_BYTE = np.dtype("u1")
MOST_PLANS = 32
MOST_SAMPLES = 2**25  # the kept plans' lengths, summed; a plan can take 100 bytes for each sample


class FftPlans:
    """Keeps the most recently used plans. Their work areas come from the pool, call by call."""

    def __init__(self, device: PhysicalDevice) -> None:
        self._device = device
        # (plan, work bytes), oldest first
        self._plans: OrderedDict[FftShape, tuple[int, int]] = OrderedDict()
        self._in_use: FftShape | None = None  # which a shortage of memory must not destroy

    def run(self, handle: Handle, operands: tuple[View, View], shape: FftShape) -> None:
        """A kernel for `Device.launch`, whose operands are (data, out)."""
        try:
            self._in_use = shape
            plan, work_bytes = self._plans.get(shape) or self._make(shape)
            self._plans.move_to_end(shape)
            work = self._device.empty((work_bytes,), _BYTE) if work_bytes else None
            _core.run_fft(handle, (*operands, work), plan, shape.kind, shape.is_single)
        finally:
            self._in_use = None

    @uninterrupted
    def clear(self) -> None:
        while idle := [shape for shape in list(self._plans) if shape != self._in_use]:
            self._destroy(idle[0])

    def _destroy(self, shape: FftShape) -> None:
        plan, _ = self._plans.pop(shape)
        _core.destroy_fft(self._device.handle, plan)

    def _has_room_for(self, new: FftShape) -> bool:
        samples = sum(sum(shape.lengths) for shape in (*self._plans, new))
        return len(self._plans) < MOST_PLANS and samples <= MOST_SAMPLES

    @uninterrupted
    def _make(self, shape: FftShape) -> tuple[int, int]:
        libraries.load("cuFFT", self._device.handle)
        while self._plans and not self._has_room_for(shape):
            self._destroy(next(iter(self._plans)))
        made = self._plans[shape] = _core.plan_fft(self._device.handle, shape)
        return made
