"""Takes particles through a kernel a slab at a time, and says why it refused one."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from .._ops import elementwise
from .._runtime.device import Device
from .._runtime.view import FLOAT64, INT64, View


class Ruler(NamedTuple):
    """gw_ruler in csrc/gridwave.h."""

    origin: float
    spacing: float
    shift: float


class Findings(NamedTuple):
    """gw_findings in csrc/gridwave.h."""

    fault: int
    heaviest: float


class Slab(NamedTuple):
    """What csrc/binding/particles.c makes a gw_slab of."""

    positions: View
    remaining: int
    findings: int


class Bunch:
    """Only one slab of positions from elsewhere, or of another type, is on the device at a time."""

    def __init__(self, positions: View, rulers: Sequence[Ruler], device: Device) -> None:
        self.count, self.device = positions.shape[0], device
        self._positions, self._rulers = positions, rulers
        self._findings = device.empty((2,), INT64)

    def keep_on_device(self) -> None:
        """For several passes, if the bunch is small enough."""
        if self.count <= self.device.samples_per_slab:
            self._positions = elementwise.as_type(self._positions, self.device, FLOAT64)

    def slabs(self, most: int = sys.maxsize) -> Iterator[tuple[slice, Slab]]:
        """One pass, after which `check` is due."""
        size = min(self.device.particles_per_slab, most)
        elementwise.fill_zero(self._findings)
        for first in range(0, self.count, size):
            part = slice(first, first + size)
            positions = elementwise.as_type(self._positions.along(0, part), self.device, FLOAT64)
            yield part, Slab(positions, self.count - first, self._findings.ptr)

    def check(self, outside: str = "") -> Findings:
        """Raises for the first particle that the pass refused."""
        words = elementwise.as_numpy(self._findings)
        findings = Findings(int(words[0]), float(words.view(FLOAT64)[1]))
        if findings.fault:
            particle = self.count - findings.fault
            position = elementwise.as_numpy(self._positions.select(particle)).astype(float).tolist()
            cause = self._cause(position) or outside
            raise ValueError(f"positions has particle {particle} at {position}, {cause}")
        return findings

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
