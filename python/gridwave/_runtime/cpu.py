"""The CPU device, whose memory is the host's."""

from __future__ import annotations

import os
from typing import Any

from numpy.typing import NDArray

from .. import _core
from .device import Device
from .view import DType, Shape, View

_FFT_WORK_PER_SAMPLE = 64  # bytes of twiddles and scratch in SciPy, roughly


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


class Cpu(Device):
    pairs_per_slab = 2**27
    largest_cache = 2**31

    def __init__(self) -> None:
        super().__init__("cpu", (_core.CPU_TABLE, 0))
        self.set_threads(_default_threads())

    def set_threads(self, count: int) -> None:
        self.threads = count
        _core.set_threads(count)

    def borrow(self, array: NDArray[Any]) -> View:
        """A view of an aligned array in native byte order, without a copy."""
        return View(_core.address_of(array), array.dtype, array.shape, array.strides, self, array)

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

    def fft(self, kind: int, data: View, axis: int, length: int) -> View:
        import scipy.fft  # takes longer than all the rest of gridwave

        transforms: dict[int, tuple[Any, str]] = {
            _core.FFT_REAL: (scipy.fft.rfft, "backward"),
            _core.FFT_COMPLEX: (scipy.fft.fft, "backward"),
            _core.FFT_REAL_INVERSE: (scipy.fft.irfft, "forward"),
            _core.FFT_COMPLEX_INVERSE: (scipy.fft.ifft, "forward"),
        }
        transform, unscaled = transforms[kind]
        # The system would grant these one by one, and then kill the process for using them.
        self.memory.require_room(data.nbytes + _FFT_WORK_PER_SAMPLE * length)
        array, overwrite = _core.as_ndarray(data), kind != _core.FFT_REAL
        with scipy.fft.set_backend("scipy", only=True):
            return self.borrow(transform(array, length, axis, unscaled, overwrite, self.threads))

    def memory_usage(self) -> dict[str, int]:
        in_use, cached = self.memory.usage()
        return {"host_in_use": in_use, "host_cached": cached}

    def free_memory(self) -> None:
        self.memory.clear()

    def after_fork(self) -> None:
        self.memory.after_fork(may_release=True)


HOST = Cpu()
