"""Small host arrays cross to a GPU together, since a transfer costs more than their bytes do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._runtime.cpu import HOST
from .._runtime.device import Device
from .._runtime.view import FLOAT64, View
from . import elementwise

Upload: TypeAlias = Callable[[], View]


class UploadBatch:
    """The first use of any array that was added sends all those that are waiting."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._waiting: list[tuple[NDArray[Any], list[View]]] = []

    def add(self, array: NDArray[Any]) -> Upload:
        """Queues an array, and returns a function that gives its View on the device.

        Its elements have 8 or 16 bytes. It must not change, since the CPU uses it in place.
        """
        array = np.ascontiguousarray(array)
        if self.device is HOST:
            return lambda: HOST.borrow(array)
        sent: list[View] = []
        self._waiting.append((array, sent))

        def view() -> View:
            if not sent:
                self.flush()
            return sent[0]

        return view

    def send(self, *arrays: NDArray[Any]) -> list[View]:
        """Uploads these now, together with all that are queued."""
        return [upload() for upload in [*map(self.add, arrays)]]

    def flush(self) -> None:
        """Uploads all that are queued."""
        if not self._waiting:
            return
        self._waiting.sort(key=lambda entry: -entry[0].itemsize)  # which keeps them all aligned
        words = np.concatenate([array.reshape(-1).view(FLOAT64) for array, _ in self._waiting])
        ptr, _, _, _, device, owner = elementwise.copy_of(HOST.borrow(words), self.device)
        for array, sent in self._waiting:
            sent.append(View(ptr, array.dtype, array.shape, array.strides, device, owner))
            ptr += array.nbytes
        self._waiting.clear()
