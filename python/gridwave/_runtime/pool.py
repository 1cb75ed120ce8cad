"""A caching allocator, since getting fresh memory takes longer than most calls do."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from .. import _core
from .._core import Block as Block
from .._core import DeviceError


@functools.lru_cache(maxsize=256)
def block_size(nbytes: int) -> int:
    """Rounds up, by an eighth or 16 MiB at most, so that similar requests reuse blocks."""
    step = 1 << min(max(nbytes.bit_length() - 4, 8), 24)
    return max(-(-nbytes // step), 1) * step


def in_gib(nbytes: int) -> str:
    return f"{nbytes / 2**30:.3g} GiB"


class Pool(_core.Ledger):
    """Hands out at most `capacity` bytes, and keeps up to `cache_cap` of returned ones.

    csrc/binding/pool.c keeps the accounts and the cache. It calls `_fresh` and `_free` with signals
    held back, and on any number of threads at once.
    """

    def __init__(
        self,
        name: str,
        allocate: Callable[[int], int],
        release: Callable[[int, int], None],
        capacity: int,
        cache_cap: int,
        wait_for_others: Callable[[], None] = lambda: None,
    ) -> None:
        self.name = name
        self.capacity = capacity
        self.cache_cap = cache_cap
        self.on_shortage: list[Callable[[], None]] = []  # each empties another cache
        self._wait_for_others = wait_for_others  # before the reuse of a block that was shared
        self._allocate = allocate
        self._release = release
        self._being_freed: set[int] = set()

    def take(self, nbytes: int) -> Block:
        return self.take_exactly(block_size(nbytes))

    def require_room(self, nbytes: int) -> None:
        """Raises MemoryError unless that much more would fit, as before SciPy allocates it."""
        used, _ = self.usage()
        if used + nbytes > self.capacity:
            self._refuse(nbytes, used)

    def after_fork(self, *, may_release: bool) -> None:
        """Call in the child. CUDA's blocks may not be released: only the parent can free them."""
        self._being_freed.clear()  # by threads that are gone
        if not may_release:
            self._release = lambda ptr, size: None

    def _fresh(self, size: int) -> int:
        """Memory for a block that counts as in use already."""
        with suppress(MemoryError):
            return self._allocate(size)
        for empty_cache in self.on_shortage:
            empty_cache()
        self.clear()
        while self._being_freed:  # by other threads
            time.sleep(0.001)
        with suppress(MemoryError):
            return self._allocate(size)
        return self._refuse(size, self.usage()[0] - size)

    def _free(self, ptr: int, size: int) -> None:
        self._being_freed.add(ptr)
        try:
            with suppress(DeviceError):  # a failed GPU reports itself at the next call
                self._release(ptr, size)
        finally:
            self._being_freed.discard(ptr)

    def _refuse(self, size: int, used: int) -> NoReturn:
        raise MemoryError(
            f"cannot allocate {in_gib(size)} of {self.name}: it has {in_gib(self.capacity)} in "
            f"all, of which gridwave is using {in_gib(used)}"
        )
