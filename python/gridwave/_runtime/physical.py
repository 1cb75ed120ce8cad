"""What the CPU and the GPUs have in common: a C back end, a memory pool and `with device:`."""

from __future__ import annotations

import functools
import operator
from abc import abstractmethod
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack
from typing import TypeAlias, TypeVar

from .. import _core
from .device import Constants, Device, Entry, Operands, Work
from .interrupts import uninterrupted
from .pool import Pool
from .replay import ALIGNMENT, record
from .structs import Description
from .view import DType, Shape, View, new_layout, new_view

# How the C binding names a device: the back end's table of functions, the device's index, and for a
# GPU a function that frees cached memory when there is too little to load a kernel's code.
Handle: TypeAlias = tuple[object, int] | tuple[object, int, Callable[[], None]]
_Result = TypeVar("_Result")
_MOST_RECENT = 4
_MOST_RECORDINGS = 256


class PhysicalDevice(Device, AbstractContextManager[None]):
    """Work runs inside `with device:`, and has finished when that block ends.

    `with device.queueing:` does not wait at its end, unless a `with device:` was nested in it.
    """

    largest_cache: int  # bytes of freed blocks that the pool may keep
    queueing: AbstractContextManager[None]
    is_lost_in_fork = False  # true of a GPU in a forked child

    def __init__(self, name: str, handle: Handle) -> None:
        self.name, self.handle, self.physical = name, handle, self
        self.description = Description(*_core.describe(handle))
        self.stream = _core.open_device(handle)
        self.memory = Pool(
            f"{name} memory",
            functools.partial(_core.allocate, handle),
            functools.partial(_core.release, handle),
            capacity=self.description.memory,
            cache_cap=min(self.description.memory // 4, self.largest_cache),
            wait_for_others=self.wait_for_others,
        )
        # recent(make, *arguments) is make(*arguments), kept with the memory that it holds here.
        self.recent = functools.lru_cache(_MOST_RECENT)(operator.call)
        self.memory.on_shortage.append(self.recent.cache_clear)
        self.recordings = functools.lru_cache(_MOST_RECORDINGS)(functools.partial(record, self))
        self._pair_waves: dict[bool, int] = {}

    def pair_wave(self, *, is_single: bool) -> int:
        """The tasks of a pair sum that run at once. A GPU has to load a kernel to tell."""
        if is_single not in self._pair_waves:
            self._pair_waves[is_single] = _core.count_pair_tasks(self.handle, is_single)
        return self._pair_waves[is_single]

    def empty(self, shape: Shape, dtype: DType, *, pitched: bool = False) -> View:
        strides, nbytes = new_layout(shape, dtype.itemsize, pitched)
        block = self.memory.take(nbytes)
        return new_view((block.ptr, dtype, shape, strides, self, block))

    def launch(self, entry: Entry[*Constants], operands: Operands, *args: *Constants) -> object:
        return entry(self.handle, operands, *args)

    def replay_kernels(self, work: Work, views: tuple[View, ...], *constants: Hashable) -> None:
        signatures: list[tuple[object, ...]] = []
        for ptr, dtype, shape, strides, device, _ in views:
            if device is not self and device.kind != "cpu":  # another GPU, to be waited for
                return super().replay_kernels(work, views, *constants)
            signatures.append((ptr % ALIGNMENT, dtype, shape, strides, device))
        return self.recordings(work, tuple(signatures), *constants).play(self, views)

    def queue(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        """Calls `work` inside `with device.queueing:`. A GPU holds signals back meanwhile."""
        return work(*arguments)

    def call_on_shared(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        """For work on memory that another library shares: waits before it, and after it."""
        with self:
            self.wait_for_others()
            return work(*arguments)

    def within_stream(self, stream: int) -> AbstractContextManager[None]:
        """As `queueing`, with the work ordered as if it were on another library's CUDA stream."""
        return self.queueing

    def wait_for_others(self) -> None:
        """Waits until other libraries have finished all the work that they have queued here."""
        self.check_usable()
        _core.wait_for_others(self.handle)

    def check_usable(self) -> None:
        """Raises for a GPU in a forked child."""

    @abstractmethod
    def host_empty(self, shape: Shape, dtype: DType) -> View:
        """A new host array, in the kind of memory that this device downloads to fastest."""

    @abstractmethod
    def matmul(
        self, handle: Handle, operands: tuple[View, View, View], terms_vary: bool = False
    ) -> None:
        """A kernel for `launch` on (out, left, right): out[b] = left @ right[b].

        Each has any pitch, and `left` and `right` may be transposed. `left` may be a batch too.
        """

    @abstractmethod
    def memory_usage(self) -> dict[str, int]: ...

    @abstractmethod
    def free_memory(self) -> None: ...

    @abstractmethod
    def after_fork(self, *, in_child: bool) -> None: ...


class _DeviceGroup:
    """Enters several devices, or none of them if one fails."""

    def __init__(self, devices: set[PhysicalDevice]) -> None:
        # Always in the same order, so that two threads cannot deadlock.
        self._devices = sorted(devices, key=lambda device: device.name)

    @uninterrupted
    def __enter__(self) -> None:
        with ExitStack() as entered:
            for device in self._devices:
                device.__enter__()
                entered.callback(device.__exit__, None, None, None)
            self._entered = entered.pop_all()

    @uninterrupted
    def __exit__(self, *exception: object) -> None:
        self._entered.close()


def lock_devices(*devices: PhysicalDevice) -> AbstractContextManager[object]:
    """A context manager that enters, and so locks, all of the devices."""
    distinct = set(devices)
    return devices[0] if len(distinct) == 1 else _DeviceGroup(distinct)
