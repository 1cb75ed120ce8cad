"""A cache of cuFFT's plans on one GPU."""

from __future__ import annotations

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
        self._plans: dict[FftShape, tuple[int, int]] = {}  # (plan, work bytes), oldest first

    @uninterrupted
    def run(self, handle: Handle, operands: tuple[View, View], shape: FftShape) -> None:
        """A kernel for `Device.launch`, whose operands are (data, out)."""
        # The plan leaves the cache while in use, so a shortage of memory cannot destroy it.
        plan, work_bytes = self._plans.pop(shape) if shape in self._plans else self._make(shape)
        try:
            work = self._device.empty((work_bytes,), _BYTE) if work_bytes else None
            _core.run_fft(handle, (*operands, work), plan, shape.kind, shape.is_single)
        finally:
            self._plans[shape] = plan, work_bytes

    @uninterrupted
    def clear(self) -> None:
        while self._plans:
            self._destroy_oldest()

    def _destroy_oldest(self) -> None:
        plan, _ = self._plans.pop(next(iter(self._plans)))
        _core.destroy_fft(self._device.handle, plan)

    def _has_room_for(self, new: FftShape) -> bool:
        samples = sum(sum(shape.lengths) for shape in (*self._plans, new))
        return len(self._plans) < MOST_PLANS and samples <= MOST_SAMPLES

    def _make(self, shape: FftShape) -> tuple[int, int]:
        libraries.load("cuFFT", self._device.handle)
        while self._plans and not self._has_room_for(shape):
            self._destroy_oldest()
        return _core.plan_fft(self._device.handle, shape)
