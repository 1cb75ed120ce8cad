"""Copies between the host and one GPU.

A download into pinned (page-locked) memory is direct. Everything else is staged through a ring of
pinned buffers, which csrc/ring.c drives.
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .cpu import HOST
from .device import Device
from .physical import Handle
from .pool import Block, Pool
from .view import NARROWEST_PITCHED_ROW, DType, Shape, View, row_major_strides

if TYPE_CHECKING:
    from .gpu import Gpu

_SMALLEST_PINNED_RESULT = 256 << 10  # below this, pinning costs more than staging does
_MOST_PINNED_BYTES = 4 << 30
_LARGEST_PITCH = 2**31 - 1  # cudaMemcpy2D's


def as_rows(view: View) -> tuple[int, int] | None:
    """The width and pitch in bytes of the view's rows, if a 2-D copy moves them at full rate."""
    if view.is_contiguous:
        nbytes = view.nbytes
        return nbytes, nbytes
    match view.merged_axes():
        case [(_, pitch), (length, view.dtype.itemsize)]:
            width = length * view.dtype.itemsize
            if NARROWEST_PITCHED_ROW <= width <= pitch <= _LARGEST_PITCH:
                return width, pitch
    return None


def _memory_order(view: View) -> list[int]:
    return sorted(range(view.ndim), key=lambda axis: -abs(view.strides[axis]))


def _empty_like(host: View, device: Device) -> View:
    """A new array of `host`'s type and axis order, so a transfer needs no cast or transpose."""
    order = _memory_order(host)
    packed = device.empty(host.transposed(order).shape, host.dtype)
    return packed.transposed([order.index(axis) for axis in range(host.ndim)])


def _download_pinned(
    handle: Handle, operands: tuple[View, View], width: int, pitch: int, order: int
) -> None:
    on_gpu, pinned = operands
    ends = (pinned.ptr, width), (on_gpu.ptr, pitch)
    _core.move_rows(handle, *ends, width, pinned.nbytes // width, order)


class Transfers:
    """Each element is transferred once, in the host array's own order and type.

    Where that is not the layout wanted on the GPU, a kernel transposes, casts or broadcasts there,
    which is far quicker than doing so on the host.
    """

    def __init__(self, device: Gpu) -> None:
        self._device = device
        cap = min(HOST.description.memory // 4, _MOST_PINNED_BYTES)
        self.results = Pool("page-locked memory", self._allocate_pinned, self._release, cap, cap)
        size = _core.RING_SLOTS * _core.SLOT_BYTES
        self.ring = Pool("staging memory", self._allocate_ring, self._release, size, size)
        self._slots: Block | None = None
        self._pageable_ring: int | None = None  # its address, if the system would not lock it
        self._ring_uses = 0

    def host_empty(self, shape: Shape, dtype: DType) -> View:
        """A host array for a result: pinned if it is large, and pinned memory can be had."""
        if math.prod(shape) * dtype.itemsize < _SMALLEST_PINNED_RESULT:
            return HOST.borrow(np.empty(shape, dtype))
        return self.pinned_empty(shape, dtype) or HOST.empty(shape, dtype)

    def pinned_empty(self, shape: Shape, dtype: DType) -> View | None:
        if not self._pageable_ring:
            with suppress(MemoryError, _core.DeviceError):  # past the cap, or the system refuses
                block = self.results.take(math.prod(shape) * dtype.itemsize)
                strides = row_major_strides(shape, dtype.itemsize)
                return View(block.ptr, dtype, shape, strides, HOST, block)
        return None

    def upload(self, to: View, host: View) -> None:
        if to.size == 0:
            return
        host = host.unbroadcast()
        if not self._try_transfer(to, host, upload=True):
            scratch = _empty_like(host, to.device)
            self._try_transfer(scratch, host, upload=True)
            to.device.launch(_core.copy, (to, scratch))

    def download(self, host: View, source: View) -> None:
        if host.size > 0 and not self._try_transfer(source, host, upload=False):
            scratch = _empty_like(host, source.device)
            source.device.launch(_core.copy, (scratch, source))
            self._try_transfer(scratch, host, upload=False)

    def upload_ahead(self, to: View, host: View) -> None:
        """Overlaps the kernels that are queued, so none of them may touch `to`.

        That is contiguous, and has the host array's shape and type.
        """
        self._device.launch(self._via_ring, (to, host), to.nbytes, to.nbytes, _core.AHEAD, True)

    def download_behind(self, pinned: View, source: View) -> None:
        """Overlaps the kernels that follow, so none of them may touch `source` before a wait.

        Both are contiguous, and of one type.
        """
        size = source.nbytes
        self._device.launch(_download_pinned, (source, pinned), size, size, _core.BEHIND)

    def free_memory(self) -> None:
        self._slots = None
        self.ring.clear()
        self.results.clear()

    def retire_pinned_memory(self) -> None:
        """Stops the reuse of blocks that were pinned before a fork.

        Linux before 5.9 copies such a page when it is next written, and the GPU keeps the old one.
        """
        self.ring.generation += 1
        self.results.generation += 1

    def _try_transfer(self, on_gpu: View, host: View, *, upload: bool) -> bool:
        """Returns False, with nothing done, unless `on_gpu` is rows in `host`'s order and type."""
        if on_gpu.shape != host.shape or on_gpu.dtype != host.dtype:
            return False
        if not host.is_contiguous:
            order = _memory_order(host)
            on_gpu, host = on_gpu.transposed(order), host.transposed(order)
        rows = as_rows(on_gpu)
        if rows is None:
            return False

        if not upload and self._is_pinned(host) and host.is_contiguous:
            on_gpu.device.launch(_download_pinned, (on_gpu, host), *rows, _core.IN_ORDER)
            self._device.synchronize()
        else:
            on_gpu.device.launch(self._via_ring, (on_gpu, host), *rows, _core.IN_ORDER, upload)
        return True

    def _via_ring(
        self,
        handle: Handle,
        operands: tuple[View, View],
        width: int,
        pitch: int,
        order: int,
        upload: bool,
    ) -> None:
        on_gpu, host = operands
        self._ring_uses += 1
        if self._slots is None or self._slots.generation != self.ring.generation:
            self._slots = None  # the pool has room for only one
            self._slots = self.ring.take(self.ring.capacity)
        ring = self._slots.ptr, self._ring_uses % _core.RING_SLOTS, order
        _core.ring_transfer(handle, ring, (on_gpu.ptr, width, pitch), (host,), upload)

    def _is_pinned(self, host: View) -> bool:
        return isinstance(host.owner, Block) and host.owner.pool is self.results

    def _allocate_ring(self, size: int) -> int:
        """Pinned if possible. CUDA copies from pageable memory too, though more slowly."""
        with suppress(MemoryError, _core.DeviceError):
            return self._allocate_pinned(size)
        self._pageable_ring = _core.allocate(HOST.handle, size)
        return self._pageable_ring

    def _allocate_pinned(self, size: int) -> int:
        ptr = _core.allocate(HOST.handle, size)
        try:
            _core.pin(self._device.handle, ptr, size)
        except (MemoryError, _core.DeviceError):
            _core.release(HOST.handle, ptr, size)
            raise
        return ptr

    def _release(self, ptr: int, size: int) -> None:
        if ptr == self._pageable_ring:
            self._device.synchronize()
            self._pageable_ring = None
        else:
            _core.unpin(self._device.handle, ptr, size)
        _core.release(HOST.handle, ptr, size)
