"""A CUDA device."""

from __future__ import annotations

import math
import threading

from .. import _core
from . import primitives
from .cpu import HOST
from .device import Device, Handle
from .fft_plans import FftPlans, FftShape
from .link import Link
from .view import COMPLEX128, FLOAT64, DType, Shape, View

FORKED = (
    "CUDA cannot be used in a process forked from one that had started it; "
    "use multiprocessing's 'spawn' start method, or device='cpu'"
)


def _with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


class Gpu(Device):
    """One lock guards the stream, the plans and the ring.

    All work goes down the one stream, so a block may be reused while work on it is still queued.
    """

    pairs_per_slab = 2**34
    largest_cache = 2**34

    def __init__(self, name: str, handle: Handle) -> None:
        super().__init__(name, handle)
        self.link = Link(self)
        self.plans = FftPlans(self)
        self.memory.give_way.append(self.plans.clear)
        HOST.memory.give_way.append(self.link.results.clear)
        self._lock = threading.RLock()
        self._depth = 0  # only the outermost `with` waits for the stream
        self._forked = False

    def __enter__(self) -> None:
        if self._forked:
            raise _core.DeviceError(FORKED)
        self._lock.acquire()
        self._depth += 1

    def __exit__(self, *exception: object) -> None:
        try:
            self._depth -= 1
            if self._depth == 0:
                self.synchronize()
        finally:
            self._lock.release()

    def upload(self, to: View, host: View) -> None:
        self.link.upload(to, host)

    def download(self, host: View, source: View) -> None:
        self.link.download(host, source)

    def host_empty(self, shape: Shape, dtype: DType) -> View:
        return self.link.host_empty(shape, dtype)

    def fft(self, kind: int, data: View, axis: int, length: int) -> View:
        before, after = math.prod(data.shape[:axis]), math.prod(data.shape[axis + 1 :])
        if before > 1 and after > 1:  # a plan has one batch stride, and this needs two
            rows = self.fft(kind, self._packed(data.swapped(axis, -1)), data.ndim - 1, length)
            return self._packed(rows.swapped(axis, -1))
        shape = FftShape(kind, length, before * after, columns=after > 1)
        if kind in (_core.FFT_COMPLEX, _core.FFT_COMPLEX_INVERSE):
            self.plans.run(shape, data, data)
            return data

        forward = kind == _core.FFT_REAL
        out_length, dtype = (length // 2 + 1, COMPLEX128) if forward else (length, FLOAT64)
        out = self.empty(_with_length(data.shape, axis, out_length), dtype)
        if shape.mixes_signals():
            self._real_by_complex(forward, data, out, axis)
        else:
            aligned = data.ptr % COMPLEX128.itemsize == 0  # cuFFT reads real input in pairs
            self.plans.run(shape, data if aligned else self._packed(data), out)
        return out

    def _real_by_complex(self, forward: bool, data: View, out: View, axis: int) -> None:
        whole = self.empty((data if forward else out).shape, COMPLEX128)
        length = whole.shape[axis]
        if forward:
            primitives.copy(whole, data)
            self.fft(_core.FFT_COMPLEX, whole, axis, length)
            primitives.copy(out, whole.corner(out.shape))
            return
        # A bin and its missing mirror image add up to twice the bin's real part.
        primitives.copy(whole.corner(data.shape), data)
        primitives.fill_zero(whole.along(axis, slice(data.shape[axis], None)))
        mirrored = whole.along(axis, slice(1, (length + 1) // 2))
        primitives.multiply_add(mirrored, mirrored, 2.0)
        primitives.copy(out, self.fft(_core.FFT_COMPLEX_INVERSE, whole, axis, length).real)

    def memory_usage(self) -> dict[str, int]:
        in_use, cached = self.memory.usage()
        pinned_in_use, pinned_cached = self.link.results.usage()
        return {
            "device_in_use": in_use,
            "device_cached": cached,
            "pinned_in_use": pinned_in_use,
            "pinned_cached": pinned_cached + sum(self.link.ring.usage()),
        }

    def free_memory(self) -> None:
        if self._forked:
            return
        with self:
            self.plans.clear()
            self.link.free_memory()
            self.memory.clear()

    def after_fork(self) -> None:
        self._forked = True
        for pool in (self.memory, self.link.results, self.link.ring):
            pool.after_fork(may_release=False)

    def _packed(self, view: View) -> View:
        return primitives.copy_of(view, self)
