"""A caching allocator, since getting fresh memory takes longer than most calls do."""

from __future__ import annotations

import functools
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

from .._core import DeviceError
from .interrupts import uninterrupted

_MOST_CACHED_BLOCKS = 256
_Returned: TypeAlias = tuple[int, int, int, bool]  # a Block's ptr, size, generation and shared


@functools.lru_cache(maxsize=256)
def block_size(nbytes: int) -> int:
    """Rounds up, by an eighth or 16 MiB at most, so that similar requests reuse blocks."""
    step = 1 << min(max(nbytes.bit_length() - 4, 8), 24)
    return max(-(-nbytes // step), 1) * step


def in_gib(nbytes: int) -> str:
    return f"{nbytes / 2**30:.3g} GiB"


class Block:
    """An allocation, which goes back to its pool when the last view of it dies."""

    __slots__ = ("generation", "pool", "ptr", "shared", "size")

    def __init__(self, pool: Pool, ptr: int, size: int) -> None:
        self.pool, self.ptr, self.size = pool, ptr, size
        self.generation = pool.generation
        self.shared = False  # with another library, which may queue work of its own on it

    @uninterrupted
    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():  # by when this module's names may be gone
            self.pool.take_back((self.ptr, self.size, self.generation, self.shared))


class Adopted(Block):
    """Memory that a NumPy array allocated and will free. The pool only counts it."""

    __slots__ = ("array",)

    def __init__(self, pool: Pool, array: object, size: int) -> None:
        super().__init__(pool, 0, size)
        self.array = array


class Pool:
    """Hands out at most `capacity` bytes, and keeps up to `cache_cap` of returned ones."""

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
        self.generation = 0  # raising it retires all existing blocks: none is reused
        self._cached_generation = 0
        self._wait_for_others = wait_for_others
        self._others_may_be_working = False  # other libraries, on a block that is now cached
        self._allocate = allocate
        self._release = release
        self._lock = threading.Lock()
        self._returned: deque[_Returned] = deque()
        self._cached: dict[int, int] = {}  # size by address, oldest first
        self._cached_bytes = 0
        self._used_bytes = 0

    @uninterrupted
    def take(self, nbytes: int) -> Block:
        size = block_size(nbytes)
        with self._lock:
            if self._returned or self._cached_generation != self.generation:
                self._collect_returned()
            if self._used_bytes + size > self.capacity:
                raise self._shortage(size)
            for ptr, held in reversed(self._cached.items()):
                if held == size:
                    if self._others_may_be_working:
                        self._wait_for_others()
                        self._others_may_be_working = False
                    self._cached_bytes -= self._cached.pop(ptr)
                    break
            else:
                self._evict(self.capacity - self._used_bytes - size)
                ptr = self._allocate_fresh(size)
            self._used_bytes += size
            return Block(self, ptr, size)

    @uninterrupted
    def adopt(self, array: object, nbytes: int) -> Block:
        """An owner for `array`, which counts as in use for as long as that lives."""
        with self._lock:
            self._used_bytes += nbytes
            return Adopted(self, array, nbytes)

    def require_room(self, nbytes: int) -> None:
        """Raises MemoryError unless that much more would fit, as before SciPy allocates it."""
        if self.usage()[0] + nbytes > self.capacity:
            raise self._shortage(nbytes)

    def take_back(self, block: _Returned) -> None:
        """Called by a block's finaliser, which can run even inside `take`: so it never blocks."""
        self._returned.append(block)
        if self._lock.acquire(blocking=False):
            try:
                self._collect_returned()
            finally:
                self._lock.release()

    @uninterrupted
    def usage(self) -> tuple[int, int]:
        """Bytes in use, and bytes cached."""
        with self._lock:
            self._collect_returned()
            return self._used_bytes, self._cached_bytes

    @uninterrupted
    def clear(self) -> None:
        with self._lock:
            self._collect_returned()
            self._evict(0)

    def after_fork(self, *, may_release: bool) -> None:
        """Call in the child. A thread that held the lock is gone, so the lock is replaced.

        `may_release` is false for CUDA's blocks, which only the parent can free.
        """
        self._lock = threading.Lock()
        if not may_release:
            self._release = lambda ptr, size: None

    def _allocate_fresh(self, size: int) -> int:
        with suppress(MemoryError):
            return self._allocate(size)
        for empty_cache in self.on_shortage:
            empty_cache()
        self._collect_returned()
        self._evict(0)
        with suppress(MemoryError):
            return self._allocate(size)
        raise self._shortage(size)

    def _shortage(self, size: int) -> MemoryError:
        return MemoryError(
            f"cannot allocate {in_gib(size)} of {self.name}: it has {in_gib(self.capacity)} in "
            f"all, of which gridwave is using {in_gib(self._used_bytes)}"
        )

    def _collect_returned(self) -> None:
        """Caches or releases the blocks that `take_back` has queued. Needs the lock."""
        if self._cached_generation != self.generation:
            self._cached_generation = self.generation
            self._evict(0)
        while self._returned:
            ptr, size, generation, shared = self._returned.popleft()
            self._used_bytes -= size
            if not ptr:  # adopted
                continue
            self._others_may_be_working |= shared
            if size > self.cache_cap or generation != self.generation:
                self._release_quietly(ptr, size)
            else:
                self._cached[ptr] = size
                self._cached_bytes += size
                self._evict(self.cache_cap)

    def _evict(self, keep_bytes: int) -> None:
        while self._cached_bytes > keep_bytes or len(self._cached) > _MOST_CACHED_BLOCKS:
            oldest = next(iter(self._cached))
            size = self._cached.pop(oldest)
            self._cached_bytes -= size
            self._release_quietly(oldest, size)

    def _release_quietly(self, ptr: int, size: int) -> None:
        with suppress(DeviceError):  # a failed GPU reports itself at the next call
            self._release(ptr, size)
