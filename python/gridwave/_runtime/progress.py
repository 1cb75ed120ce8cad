"""The fraction of a call that is done, as nested loops divide it among their slabs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

_Item = TypeVar("_Item")


class Progress(NamedTuple):
    """The interval of a call's progress bar that belongs to one part of its work."""

    show: Callable[[float], None] | None = None  # takes the fraction of the call that is done
    start: float = 0.0
    length: float = 1.0

    def part(self, before: float, length: float) -> Progress:
        """A smaller interval. Its offset and length are fractions of this one."""
        if self.show is None:
            return self
        return Progress(self.show, self.start + before * self.length, length * self.length)

    def over(
        self, items: Sequence[_Item], weights: Sequence[float] = ()
    ) -> Iterable[tuple[_Item, Progress]]:
        """Yields each item with an interval of its own, equal or by weight, and moves the bar."""
        return [(items[0], self)] if len(items) == 1 else self._parts(items, weights)

    def _parts(
        self, items: Sequence[_Item], weights: Sequence[float]
    ) -> Iterator[tuple[_Item, Progress]]:
        before, total = 0.0, sum(weights) or len(items)
        for number, item in enumerate(items):
            weight = weights[number] if weights else 1
            part = self.part(before / total, weight / total)
            if number and self.show:
                self.show(part.start)
            yield item, part
            before += weight


UNSHOWN = Progress()
