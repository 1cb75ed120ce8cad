"""A CUDA device."""

from __future__ import annotations

import functools
import math
import threading
from collections.abc import Callable, Hashable

from .. import _core
from .._ops.transforms import gpu as gpu_fft
from .._ops.transforms.job import Fft
from . import libraries
from .cpu import HOST
from .cufft import FftPlans
from .device import ConvolutionCosts, Device, Handle, ScreenWork
from .interrupts import uninterrupted
from .replay import ALIGNMENT, Recorder, Recording, Signature
from .transfers import Transfers
from .view import DType, Shape, View

_PATIENCE = 0.05  # seconds
_MOST_RECORDINGS = 256

FORKED = (
    "CUDA cannot be used in a process forked from one that had started it; "
    "use multiprocessing's 'spawn' start method, or device='cpu'"
)


class Gpu(Device):
    """One lock guards the stream, the plans and the ring.

    All work goes down the one stream, so a block may be reused while work on it is still queued.
    """

    pairs_per_slab = 2**34
    products_per_slab = 2**39
    slabs_at_once = 1
    particles_per_slab = 2**23
    longest_awaited_signal = math.inf
    bin_room, unshared_bin_axes = 24 << 20, 2  # half of an H100's L2 cache
    # On an H100.
    convolution_costs = ConvolutionCosts(4.4e-5, 1.2e-11, 1.4e-10, 4e-5, 1.6e-10, 0.023)
    screen_costs = ScreenWork(
        2.8e-5, 6e-7, 5e-10, 5e-9, 1e-11, 4.2e-11, 2e-11, 1e-9, 1.5e-10, 2e-9, 1.2e-10, 2.5e-9
    )
    pair_width = 512
    cells_per_sorted_index = 4096
    largest_cache = 2**34
    largest_quick_prime, rough_split_length, smooth_split_length = 127, 2**19, math.inf

    def __init__(self, name: str, handle: Handle) -> None:
        super().__init__(name, handle)
        self.handle = handle[0], handle[1], self._give_way
        self.transfers = Transfers(self)
        self.plans = FftPlans(self)
        self.recordings = functools.lru_cache(_MOST_RECORDINGS)(self._record)
        self.memory.give_way.append(self.plans.clear)
        HOST.memory.give_way.append(self.transfers.results.clear)
        self._lock = threading.RLock()
        self._depth = 0  # only the outermost `with` waits for the stream
        self._forked = False

    @property
    def processors(self) -> int:
        return self.description.multiprocessors

    @property
    def samples_per_slab(self) -> int:
        return 2**25  # which bounds the scratch

    def check_usable(self) -> None:
        if self._forked:
            raise _core.DeviceError(FORKED)

    @uninterrupted
    def __enter__(self) -> None:
        self.check_usable()
        while not self._lock.acquire(True, _PATIENCE):  # another thread has the GPU
            _core.answer_interrupt()
        self._depth += 1

    @uninterrupted
    def __exit__(self, *exception: object) -> None:
        try:
            self._depth -= 1
            if self._depth == 0:
                self.synchronize()
        finally:
            self._lock.release()

    def replay(
        self, work: Callable[..., object], views: tuple[View, ...], *constants: Hashable
    ) -> None:
        signatures = []
        for ptr, dtype, shape, strides, device, _ in views:
            if device is not self and device is not HOST:  # another GPU, which has to be waited for
                return super().replay(work, views, *constants)
            signatures.append((ptr % ALIGNMENT, dtype, shape, strides, device))
        return self.recordings(work, tuple(signatures), *constants).play(self, views)

    def _give_way(self) -> None:
        self.plans.clear()
        self.memory.clear()

    def _record(
        self, work: Callable[..., object], signatures: tuple[Signature, ...], *constants: Hashable
    ) -> Recording:
        return Recorder(self).record(work, signatures, *constants)

    def upload(self, to: View, host: View) -> None:
        self.transfers.upload(to, host)

    def download(self, host: View, source: View) -> None:
        self.transfers.download(host, source)

    def host_empty(self, shape: Shape, dtype: DType) -> View:
        return self.transfers.host_empty(shape, dtype)

    def fft(self, job: Fft) -> None:
        gpu_fft.run(job, self.plans)

    def matmul(self, out: View, left: View, right: View) -> None:
        libraries.load("cuBLAS", self.handle)
        _core.matmul(self.handle, out, left, right)

    def memory_usage(self) -> dict[str, int]:
        in_use, cached = self.memory.usage()
        pinned_in_use, pinned_cached = self.transfers.results.usage()
        return {
            "device_in_use": in_use,
            "device_cached": cached,
            "pinned_in_use": pinned_in_use,
            "pinned_cached": pinned_cached + sum(self.transfers.ring.usage()),
        }

    def free_memory(self) -> None:
        if self._forked:
            return
        with self:
            self.recordings.cache_clear()
            self.plans.clear()
            self.transfers.free_memory()
            self.memory.clear()

    def after_fork(self, *, in_child: bool) -> None:
        if in_child:
            self._forked = True
            for pool in (self.memory, self.transfers.results, self.transfers.ring):
                pool.after_fork(may_release=False)
        else:
            self.transfers.retire_pinned_memory()
