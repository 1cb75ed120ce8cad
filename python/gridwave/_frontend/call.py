"""What every public function does around its work: pick the device, and hand results back."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np

from .. import _core
from .._ops import elementwise
from .._runtime import registry
from .._runtime.cpu import HOST
from .._runtime.interrupts import delegated
from .._runtime.physical import PhysicalDevice, lock_devices
from .._runtime.pool import Block
from .._runtime.view import DType, Shape, View
from . import modes
from .array import Result, device_of, device_of_items, is_shared, wrap

# Each is given a call's arguments, and waits for those that another thread needs a GPU to compute.
BEFORE_LOCKING: list[Callable[[tuple[object, ...]], object]] = []


class Call:
    """`with Call(device, *arrays) as call:` picks `call.device`, and locks every device involved.

    Their work has finished when the block ends, unless it is on DeviceArrays that no other library
    shares, and the user has asked for it only to be queued.
    """

    __slots__ = ("_held", "device", "is_resident")

    def __init__(self, device: str | None, *arguments: object) -> None:
        homes: set[PhysicalDevice] = set()  # where the device arrays are
        others: set[PhysicalDevice] = set()  # and those in lists, which do not choose the device
        for argument in arguments:
            if argument is None or type(argument) is np.ndarray:
                continue
            if home := device_of(argument):
                homes.add(home)
            elif home := device_of_items(argument):
                others.add(home)
        self.is_resident = bool(homes)
        if device is not None:
            self.device = registry.named(device)
        elif len(homes) > 1:
            names = " and ".join(sorted(home.name for home in homes))
            raise ValueError(f"the inputs are on {names}; choose one with device=")
        else:
            self.device = homes.pop() if homes else registry.default()
        if homes or others:
            others |= homes
            others.discard(self.device)
        self._held: AbstractContextManager[object] = self.device
        if BEFORE_LOCKING and (others or self.device is not HOST):
            for wait in BEFORE_LOCKING:
                wait(arguments)
        if others:
            modes.check_move(next(iter(others)).name, self.device.name)
            self._held = lock_devices(self.device, *others)
        elif self.is_resident and modes.is_asynchronous() and not any(map(is_shared, arguments)):
            self._held = self.device.queueing

    @property
    def __enter__(self) -> Callable[[], Call]:
        return functools.partial(_core.enter_and_return, self._held.__enter__, self)

    __exit__ = delegated("_held.__exit__")

    def empty_result(self, shape: Shape, dtype: DType) -> View:
        """An array that `result` need not copy, for work that fills it a part at a time."""
        return (self.device.empty if self.is_resident else self.device.host_empty)(shape, dtype)

    def result(self, view: View) -> Result:
        """A DeviceArray if an argument was one or was on a GPU, else a NumPy array."""
        if self.is_resident:
            if not isinstance(view.owner, Block):  # SciPy's result, which must count as in use
                view = view._replace(owner=self.device.memory.adopt(view.owner, view.nbytes))
            return wrap(view)
        if modes.FORBIDDEN.get():
            modes.check_download("the result, since no input is a DeviceArray", view.shape)
        return _core.as_ndarray(view if view.device is HOST else elementwise.copy_of(view, HOST))
