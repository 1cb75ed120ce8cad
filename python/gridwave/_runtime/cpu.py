"""The CPU device, whose memory is the host's."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .fork_guard import FORK_GUARD
from .interrupts import uninterrupted
from .physical import Handle, PhysicalDevice
from .view import DType, Shape, View


def _default_threads() -> int:
    setting = os.environ.get("GRIDWAVE_NUM_THREADS", "").strip()
    if not setting:
        return min(len(os.sched_getaffinity(0)), _core.MAX_THREADS)
    if not setting.isdecimal() or not 1 <= int(setting) <= _core.MAX_THREADS:
        raise ValueError(
            f"GRIDWAVE_NUM_THREADS must be a whole number from 1 to {_core.MAX_THREADS}, "
            f"not {setting!r}"
        )
    return int(setting)


class Cpu(PhysicalDevice):
    kind = "cpu"
    pairs_per_slab = 2**25
    largest_cache = 2**31

    def __init__(self) -> None:
        super().__init__("cpu", (_core.CPU_TABLE, 0))
        self.queueing = self
        self.set_threads(_default_threads())

    def set_threads(self, count: int) -> None:
        self.threads = self.processors = count
        self.samples_per_slab = count << 17  # few enough to stay in the caches
        self.slabs_at_once = min(max(count // 2, 1), 8)
        self.products_per_slab = min(count, 4) << 31  # BLAS may have been given only one thread
        self.recordings.cache_clear()  # whose slabs were cut for other threads
        _core.set_threads(count)

    def borrow(self, array: NDArray[Any]) -> View:
        """A view of an aligned array in native byte order, without a copy."""
        return _core.view_of(View, self, array)

    def __enter__(self) -> None:
        """Takes no lock: the only state common to calls is the pool, which has its own."""

    def __exit__(self, *exception: object) -> None:
        """Does not wait: the CPU's kernels have finished when they return."""

    def upload(self, to: View, host: View) -> None:
        self.launch(_core.copy, (to, host))

    def download(self, host: View, source: View) -> None:
        self.launch(_core.copy, (host, source))

    def host_empty(self, shape: Shape, dtype: DType) -> View:
        return self.empty(shape, dtype)

    @uninterrupted
    def matmul(
        self, handle: Handle, operands: tuple[View, View, View], terms_vary: bool = False
    ) -> None:
        out, left, right = map(_core.as_ndarray, operands)
        with FORK_GUARD, np.errstate(all="ignore"):
            np.matmul(left, right, out)

    def memory_usage(self) -> dict[str, int]:
        in_use, cached = self.memory.usage()
        return {"host_in_use": in_use, "host_cached": cached}

    def free_memory(self) -> None:
        self.recordings.cache_clear()
        self.recent.cache_clear()
        self.memory.clear()

    def after_fork(self, *, in_child: bool) -> None:
        if in_child:
            self.memory.after_fork(may_release=True)


HOST = Cpu()
