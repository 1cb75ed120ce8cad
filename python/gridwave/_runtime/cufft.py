"""cuFFT's plans on one GPU."""

from __future__ import annotations

from typing import NamedTuple

from .. import _core
from .._ops.transforms.job import REAL, REAL_INVERSE
from . import libraries
from .device import Device, Handle
from .interrupts import uninterrupted
from .view import Shape, View

MOST_PLANS = 32
MOST_SAMPLES = 2**25  # the lengths of the kept plans, in all: their tables can take 100 bytes each


class FftShape(NamedTuple):
    """gw_fft_shape in csrc/gridwave.h."""

    kind: int
    lengths: Shape
    batch: int
    columns: bool

    def mixes_signals(self) -> bool:
        """Whether cuFFT may pack two real signals of the batch into one complex transform.

        Each would then get the other's rounding error, which swamps a weak signal, and its NaNs.
        """
        return self.kind in (REAL, REAL_INVERSE) and self.batch > 1 and self.lengths[-1] % 2 == 1


class FftPlans:
    """Keeps the most recently used plans. Their work areas come from the pool, call by call."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._plans: dict[FftShape, tuple[int, int]] = {}  # oldest first

    @uninterrupted
    def run(self, handle: Handle, operands: tuple[View, View], shape: FftShape) -> None:
        data, out = operands
        # The plan leaves the cache while in use, so a shortage of memory cannot destroy it.
        plan, work_bytes = self._plans.pop(shape) if shape in self._plans else self._make(shape)
        try:
            work = self._device.memory.take(work_bytes) if work_bytes else None
            _core.run_fft(handle, plan, shape.kind, data.ptr, out.ptr, work.ptr if work else 0)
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
