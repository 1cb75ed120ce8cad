"""Takes particles through a kernel a slab at a time, and says why it refused one."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .._ops import elementwise
from .._runtime.device import Device, Operands
from .._runtime.structs import Ruler
from .._runtime.view import FLOAT64, INT64, View
from ._tuning import TUNING


class Bunch:
    """Only one slab of positions from elsewhere, or of another type, is on the device at a time."""

    def __init__(self, positions: View, rulers: Sequence[Ruler], device: Device) -> None:
        self.count, self.device = positions.shape[0], device
        self._positions, self._rulers = positions, rulers
        self._findings = device.empty((2,), INT64)  # gw_findings in csrc/gridwave.h

    def keep_on_device(self) -> None:
        """For several passes, if the bunch is small enough."""
        if self.count <= self.device.samples_per_slab:
            self._positions = elementwise.as_type(self._positions, self.device, FLOAT64)

    def slabs(self, most: int = sys.maxsize) -> list[slice]:
        """Starts a pass over the particles. `check` ends it."""
        size = min(TUNING[self.device.kind].slab, most)
        elementwise.fill_zero(self._findings)
        return [slice(first, min(first + size, self.count)) for first in range(0, self.count, size)]

    def launch(
        self, entry: Callable[..., None], slab: slice, operands: Operands, *constants: object
    ) -> None:
        positions = elementwise.as_type(self._positions.along(0, slab), self.device, FLOAT64)
        remaining = self.count - slab.start
        self.device.launch(entry, (positions, self._findings, *operands), remaining, *constants)

    def check(self, outside: str = "") -> float:
        """Raises for the first particle that was refused. Returns the heaviest weight kept."""
        fault, heaviest = elementwise.as_numpy(self._findings).view("i8,f8").item()
        if fault:
            particle = self.count - fault
            position = elementwise.as_numpy(self._positions.select(particle)).astype(float).tolist()
            cause = self._cause(position) or outside
            raise ValueError(f"positions has particle {particle} at {position}, {cause}")
        return float(heaviest)

    def _cause(self, position: list[float]) -> str | None:
        if not all(map(math.isfinite, position)):
            return "which is not finite"
        for x, (origin, spacing, shift) in zip(position, self._rulers, strict=True):
            if not -(2.0**63) <= (x - origin) / spacing + shift < 2.0**63:
                return "so far out that its cell's index exceeds int64"
        return None


@contextmanager
def filling(part: View, device: Device) -> Iterator[View]:
    """The part of a result itself if it is on the device, else a stand-in that is copied to it."""
    target = part if part.device is device else device.empty(part.shape, part.dtype)
    yield target
    if target is not part:
        elementwise.copy(part, target)
