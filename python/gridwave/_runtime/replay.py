"""Records a job's launches once and replays them, since planning takes longer than a GPU's work.

The idea is that of a CUDA graph. The planning code runs on a `Recorder`, with placeholder views
whose addresses are too large for a pointer. So it cannot read an element, and a step that bypasses
`launch` raises instead of being left out of the recording.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeAlias

from .. import _core
from .device import Constants, Device, Entry, Operands, Work
from .physical import PhysicalDevice
from .view import COMPLEX128, DType, Shape, View, new_layout, new_view

# All that planning may know of a view: its offset from an aligned address, dtype, shape, strides
# and device.
Signature: TypeAlias = tuple[int, DType, Shape, Shape, Device]
ALIGNMENT = COMPLEX128.itemsize
_FEW_STEPS = 4
_FIXED = -1  # the array number of a view with a real address, such as a table that `work` holds


class RecordedView(NamedTuple):
    """A recorded view, as an offset in bytes into one of the recording's arrays."""

    array: int
    offset: int
    rest: tuple[object, ...]  # the View's fields after `ptr`


class Launch(NamedTuple):
    """One recorded launch."""

    entry: Callable[..., object]
    operands: list[RecordedView | None]
    constants: tuple[object, ...]
    allocates: list[tuple[int, int]]  # the number and size of each scratch array first used here
    frees: list[int]  # those last used here


class Recording(NamedTuple):
    """Arrays are numbered from 0: the caller's views, then scratch that each replay allocates."""

    steps: list[Launch]

    def play(self, gpu: PhysicalDevice, views: tuple[View, ...]) -> None:
        if len(self.steps) <= _FEW_STEPS:  # quicker to hold signals back once than in each step
            _core.call_uninterrupted(self._play, gpu, views)
        else:
            self._play(gpu, views)

    def _play(self, gpu: PhysicalDevice, views: tuple[View, ...]) -> None:
        addresses, scratch = {_FIXED: 0}, {}
        for array, view in enumerate(views):
            addresses[array] = view.ptr
        for entry, operands, constants, allocates, frees in self.steps:
            for array, nbytes in allocates:
                scratch[array] = gpu.memory.take(nbytes)
                addresses[array] = scratch[array].ptr
            placed = [o and new_view((addresses[o.array] + o.offset, *o.rest)) for o in operands]
            gpu.launch(entry, tuple(placed), *constants)
            for array in frees:
                del scratch[array]


class Recorder(Device):
    """Stands in for a GPU, and notes each launch. A placeholder's `owner` is its array number."""

    def __init__(self, gpu: PhysicalDevice) -> None:
        self.physical, self.name, self.kind = gpu, gpu.name, gpu.kind
        self.description, self.processors = gpu.description, gpu.processors
        self.pairs_per_slab, self.slabs_at_once = gpu.pairs_per_slab, gpu.slabs_at_once
        self.products_per_slab, self.samples_per_slab = gpu.products_per_slab, gpu.samples_per_slab
        self.rates, self.single_slabs = gpu.rates, gpu.single_slabs
        self.steps: list[Launch] = []
        self.last_steps: dict[int, Launch] = {}  # the last step that uses each scratch array
        self._unused: dict[int, int] = {}  # sizes of scratch arrays that no step has touched yet
        self._starts: list[int] = []  # each array's placeholder address

    def placeholder(
        self, offset: int, dtype: DType, shape: Shape, strides: Shape, device: Device
    ) -> View:
        array = len(self._starts)
        self._starts.append(((array + 1) << 96) + offset)
        device = self if device is self.physical else device
        return View(self._starts[array], dtype, shape, strides, device, array)

    def empty(self, shape: Shape, dtype: DType, *, pitched: bool = False) -> View:
        strides, nbytes = new_layout(shape, dtype.itemsize, pitched)
        self.physical.memory.require_room(nbytes)  # fail now, not after planning a huge job
        self._unused[len(self._starts)] = nbytes
        return self.placeholder(0, dtype, shape, strides, self)

    def launch(self, entry: Entry[*Constants], operands: Operands, *args: *Constants) -> None:
        step = Launch(entry, [], args, [], [])
        self.steps.append(step)
        for view in operands:
            if view is None or not isinstance(array := view.owner, int):
                step.operands.append(view and RecordedView(_FIXED, view.ptr, view[1:]))
                continue
            rest = view.dtype, view.shape, view.strides, None, None
            step.operands.append(RecordedView(array, view.ptr - self._starts[array], rest))
            if array in self._unused:
                step.allocates.append((array, self._unused.pop(array)))
            elif array not in self.last_steps:
                continue  # the caller's array, which is not ours to free
            self.last_steps[array] = step

    def upload(self, to: View, host: View) -> None:
        self.physical.upload(to, host)  # recorded too, since it launches on to.device

    def download(self, host: View, source: View) -> None:
        raise RuntimeError("work that reads its own results cannot be recorded")

    def throttle(self, slabs: float) -> None:
        gpu = self.physical
        self.launch(lambda *_: gpu.throttle(slabs), ())


def record(
    gpu: PhysicalDevice, work: Work, signatures: tuple[Signature, ...], *constants: Hashable
) -> Recording:
    recorder = Recorder(gpu)
    work(*[recorder.placeholder(*signature) for signature in signatures], *constants)
    for array, step in recorder.last_steps.items():
        step.frees.append(array)
    return Recording(recorder.steps)
