"""Long work goes a slab at a time. Between slabs, Ctrl-C is answered and the bar moves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    from .device import Device

_Item = TypeVar("_Item")


class Progress(NamedTuple):
    """The stretch of a call's bar that belongs to some work."""

    show: Callable[[float], None] | None = None  # takes the fraction of the call that is done
    start: float = 0.0
    length: float = 1.0

    def part(self, before: float, share: float) -> Progress:
        """Both are fractions of this stretch."""
        if self.show is None:
            return self
        return Progress(self.show, self.start + before * self.length, share * self.length)

    def over(
        self, items: Sequence[_Item], device: Device, weights: Sequence[float] = ()
    ) -> Iterable[tuple[_Item, Progress]]:
        """Each item and its own stretch. Their work is equal, unless there are weights."""
        return [(items[0], self)] if len(items) == 1 else self._stretches(items, device, weights)

    def _stretches(
        self, items: Sequence[_Item], device: Device, weights: Sequence[float]
    ) -> Iterator[tuple[_Item, Progress]]:
        before, total = 0.0, sum(weights) or len(items)
        for number, item in enumerate(items):
            weight = weights[number] if weights else 1
            part = self.part(before / total, weight / total)
            if number:
                device.synchronize()  # or Ctrl-C would have to wait for a GPU's whole queue
                if self.show:
                    self.show(part.start)
            yield item, part
            before += weight


UNSHOWN = Progress()
