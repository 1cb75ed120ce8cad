"""A CUDA device."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from .. import _core
from . import libraries, rates
from .cpu import HOST
from .cufft import FftPlans
from .interrupts import delegated, uninterrupted
from .physical import Handle, PhysicalDevice
from .transfers import Transfers
from .view import DType, Shape, View

_LEAST_PAIRS = 2**23  # in a slab, for each multiprocessor: two whole tasks, or it would idle
_BYTES_PER_SAMPLE = 512  # of the card, for each in a slab, which takes a few complex arrays
_Result = TypeVar("_Result")

FORKED = (
    "CUDA cannot be used in a process forked from one that had started it; "
    "use multiprocessing's 'spawn' start method, or device='cpu'"
)


class _Queueing(AbstractContextManager[None]):
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu

    __enter__, __exit__ = delegated("_gpu.enter_queueing"), delegated("_gpu.__exit__")


class _WithinStream(AbstractContextManager[None]):
    """Our stream waits for another's, and that one for ours, by events.

    It does so after an error too: the other library may then reuse memory that our kernels write.
    """

    def __init__(self, gpu: Gpu, stream: int) -> None:
        self._gpu, self._stream = gpu, stream

    @uninterrupted
    def __enter__(self) -> None:
        self._gpu.enter_queueing()
        try:
            _core.order_streams(self._gpu.handle, self._stream, self._gpu.stream)
        except BaseException:
            self._gpu.__exit__()
            raise

    @uninterrupted
    def __exit__(self, *exception: object) -> None:
        try:
            _core.order_streams(self._gpu.handle, self._gpu.stream, self._stream)
        finally:
            self._gpu.__exit__()


class Gpu(_core.StreamLock, PhysicalDevice):
    """A GPU with one stream of kernels. One lock guards it, cuFFT's plans and the ring of buffers.

    The stream runs its work in order, so a freed block may be reused while work on it is queued.
    """

    kind = "cuda"
    # These are an H100's, on which each takes about 40 ms. A lesser card has smaller ones.
    pairs_per_slab, products_per_slab = 2**34, 2**40
    slabs_at_once = 1
    samples_per_slab = 2**25  # which bounds the scratch
    largest_cache = 2**34

    def __init__(self, name: str, handle: Handle) -> None:
        super().__init__(name, handle)
        self.handle = handle[0], handle[1], self.clear_caches
        self.processors = self.description.multiprocessors
        self.rates = rates.of_multiprocessor(self.description)
        self._fit_slabs()
        self.transfers = Transfers(self)
        self.plans = FftPlans(self)
        self.memory.on_shortage += self.plans.clear, self.recordings.cache_clear
        HOST.memory.on_shortage.append(self.transfers.results.clear)
        self.queueing = _Queueing(self)
        self._queued = 0.0  # slabs of work since the last wait

    def _fit_slabs(self) -> None:
        """A display's watchdog ends a kernel after 2 s, and Ctrl-C has to wait for one."""
        card, most = rates.of_card(self.description), self.pairs_per_slab
        least = min(_LEAST_PAIRS * self.processors, most)
        self.pairs_per_slab = max(int(most * card.float64), least)
        self.products_per_slab = int(self.products_per_slab * card.float64)
        self.single_slabs = max(int(most * card.float32) // self.pairs_per_slab, 1)
        room = 1 << (self.description.memory // _BYTES_PER_SAMPLE).bit_length() - 1
        self.samples_per_slab = min(self.samples_per_slab, room)

    def check_usable(self) -> None:
        if self.is_lost_in_fork:
            raise _core.DeviceError(FORKED)

    @uninterrupted
    def queue(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        with self.queueing:
            return work(*arguments)

    def within_stream(self, stream: int) -> AbstractContextManager[None]:
        return _WithinStream(self, stream)

    def synchronize(self) -> None:
        _core.synchronize(self.handle)
        self._queued = 0.0

    def throttle(self, slabs: float) -> None:
        if self._queued and self._queued + slabs > 1:  # Ctrl-C has to wait for the whole queue
            self.synchronize()
        self._queued += slabs

    replay = PhysicalDevice.replay_kernels

    def clear_caches(self) -> None:
        """Frees all the memory on the GPU that is only kept for reuse."""
        for empty_cache in self.memory.on_shortage:
            empty_cache()
        self.memory.clear()

    def upload(self, to: View, host: View) -> None:
        self.transfers.upload(to, host)

    def download(self, host: View, source: View) -> None:
        self.transfers.download(host, source)

    def host_empty(self, shape: Shape, dtype: DType) -> View:
        return self.transfers.host_empty(shape, dtype)

    def matmul(
        self, handle: Handle, operands: tuple[View, View, View], terms_vary: bool = False
    ) -> None:
        libraries.load("cuBLAS", handle)
        _core.matmul(handle, operands, terms_vary)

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
        if self.is_lost_in_fork:
            return
        with self:
            self.recordings.cache_clear()
            self.recent.cache_clear()
            self.plans.clear()
            self.transfers.free_memory()
            self.memory.clear()

    def after_fork(self, *, in_child: bool) -> None:
        if in_child:
            self.is_lost_in_fork = True
            for pool in (self.memory, self.transfers.results, self.transfers.ring):
                pool.after_fork(may_release=False)
        else:
            self.transfers.retire_pinned_memory()
