"""The CPU device, whose memory is the host's."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._ops.transforms import tiny
from .device import ConvolutionCosts, Device, ScreenWork
from .fork_guard import FORK_GUARD
from .interrupts import uninterrupted
from .view import DType, Shape, View, new_view

if TYPE_CHECKING:
    from .._ops.transforms.job import Fft, Lengths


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


@functools.cache
def _scipy_fft() -> Any:
    from .._ops.transforms import cpu  # SciPy takes longer to import than all the rest of gridwave

    return cpu


class Cpu(Device):
    pairs_per_slab = 2**25
    particles_per_slab = 2**22
    longest_awaited_signal = 2**20
    bin_room, unshared_bin_axes = 2**30, 0
    convolution_costs = ConvolutionCosts(1.8e-5, 2.2e-11, 4.6e-10, 4.2e-5, 6e-10, 1.1)  # AVX-512
    screen_costs = ScreenWork(
        2.8e-5, 4e-7, 1e-9, 2e-7, 6.4e-11, 1.8e-10, 1.9e-10, 2e-8, 9e-10, 1.5e-9, 1e-10, 1e-8
    )
    pair_width = 32
    cells_per_sorted_index = 16
    largest_cache = 2**31
    largest_quick_prime, rough_split_length, smooth_split_length = 31, 2**15, 2**21

    def __init__(self) -> None:
        super().__init__("cpu", (_core.CPU_TABLE, 0))
        self.set_threads(_default_threads())

    def set_threads(self, count: int) -> None:
        self.threads = count
        self.slabs_at_once = min(max(count // 2, 1), 8)
        self.products_per_slab = min(count, 4) << 31  # BLAS may have been given only one thread
        _core.set_threads(count)

    @property
    def processors(self) -> int:
        return self.threads

    @property
    def samples_per_slab(self) -> int:
        return self.threads << 17  # which stay in the caches

    def borrow(self, array: NDArray[Any]) -> View:
        """A view of an aligned array in native byte order, without a copy."""
        fields = _core.address_of(array), array.dtype, array.shape, array.strides, self, array
        return new_view(fields)

    def check_usable(self) -> None:
        """It always is."""

    def __enter__(self) -> None:
        """Calls share nothing but the pools, which have their own locks."""

    def __exit__(self, *exception: object) -> None:
        """Nothing is ever queued."""

    def upload(self, to: View, host: View) -> None:
        _core.copy(self.handle, (to, host))

    def download(self, host: View, source: View) -> None:
        _core.copy(self.handle, (host, source))

    def host_empty(self, shape: Shape, dtype: DType) -> View:
        return self.empty(shape, dtype)

    def fft(self, job: Fft) -> None:
        _scipy_fft().run(job)

    def library_fft(self, kind: int, data: View, lengths: Lengths) -> View | None:
        if len(lengths) == 1 and data.device is self:
            ((axis, length),) = lengths.items()
            if transform := tiny.transform_for(kind, data.shape, data.dtype, axis, length):
                return self.borrow(transform(_core.as_ndarray(data)))
        result: View | None = _scipy_fft().in_one_call(kind, data, lengths)
        return result

    @uninterrupted
    def matmul(self, out: View, left: View, right: View) -> None:
        with FORK_GUARD, np.errstate(all="ignore"):
            np.matmul(*map(_core.as_ndarray, (left, right, out)))

    def memory_usage(self) -> dict[str, int]:
        in_use, cached = self.memory.usage()
        return {"host_in_use": in_use, "host_cached": cached}

    def free_memory(self) -> None:
        self.memory.clear()

    def after_fork(self, *, in_child: bool) -> None:
        if in_child:
            self.memory.after_fork(may_release=True)


HOST = Cpu()
