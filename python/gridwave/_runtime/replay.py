"""Records a job's launches once and replays them, since planning can take longer than the work.

The idea is that of a CUDA graph. The planning code runs on a `Recorder`, with placeholder views
whose addresses are too large for a pointer. So it cannot read an element, and a step that bypasses
`launch` raises instead of being left out of the recording.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from .. import _core
from .device import Constants, Device, Entry, Operands, Work
from .view import COMPLEX128, DType, Shape, View, new_layout, new_view

if TYPE_CHECKING:
    from .physical import PhysicalDevice

# All that planning may know of a view: its offset from an aligned address, dtype, shape, strides
# and device.
Signature: TypeAlias = tuple[int, DType, Shape, Shape, Device]
ALIGNMENT = COMPLEX128.itemsize


class RecordedView(NamedTuple):
    """An operand. csrc/binding/replay.c reads the fields by position.

    With both, it is a part of one of the recording's arrays, and the view's `ptr` is an offset into
    that. With only an array, it is the caller's view as it was given. With no array, it is the same
    at each replay: None, or a view with a real address, such as a table, which it keeps alive.
    """

    array: int | None
    view: View | None


class Launch(NamedTuple):
    """One recorded launch."""

    entry: Callable[..., object]
    operands: list[RecordedView]
    constants: tuple[object, ...]
    allocates: list[tuple[int, int]]  # the number and size of each scratch array first used here
    frees: list[int]  # those last used here


class Recording(NamedTuple):
    """Arrays are numbered from 0: the caller's views, then scratch that each replay allocates."""

    steps: list[Launch]
    scratch: tuple[None, ...]  # a place for each such array

    def play(self, device: PhysicalDevice, views: tuple[View, ...]) -> None:
        arrays: list[object] = [*views, *self.scratch]  # each starts with its address
        for entry, operands, constants, allocates, frees in self.steps:
            for array, nbytes in allocates:
                block = device.memory.take(nbytes)
                arrays[array] = block.ptr, block
                del block  # so that only `arrays` holds it
            device.launch(entry, _core.placed(operands, arrays), *constants)
            for array in frees:
                arrays[array] = None


class Recorder(Device):
    """Stands in for a device, and notes each launch. A placeholder's `owner` is its number."""

    def __init__(self, real: PhysicalDevice) -> None:
        self.physical, self.name, self.kind = real, real.name, real.kind
        self.description, self.processors = real.description, real.processors
        self.pairs_per_slab, self.slabs_at_once = real.pairs_per_slab, real.slabs_at_once
        self.products_per_slab = real.products_per_slab
        self.samples_per_slab = real.samples_per_slab
        self.rates, self.single_slabs = real.rates, real.single_slabs
        self.steps: list[Launch] = []
        self.last_steps: dict[int, Launch] = {}  # the last step that uses each scratch array
        self._unused: dict[int, int] = {}  # sizes of scratch arrays that no step has touched yet
        self.arrays: list[View] = []  # each one's placeholder

    def placeholder(
        self, offset: int, dtype: DType, shape: Shape, strides: Shape, device: Device
    ) -> View:
        array, device = len(self.arrays), self if device is self.physical else device
        self.arrays.append(View(((array + 1) << 96) + offset, dtype, shape, strides, device, array))
        return self.arrays[array]

    def empty(self, shape: Shape, dtype: DType, *, pitched: bool = False) -> View:
        strides, nbytes = new_layout(shape, dtype.itemsize, pitched)
        self.physical.memory.require_room(nbytes)  # fail now, not after planning a huge job
        self._unused[len(self.arrays)] = nbytes
        return self.placeholder(0, dtype, shape, strides, self)

    def launch(self, entry: Entry[*Constants], operands: Operands, *args: *Constants) -> None:
        step = Launch(entry, [], args, [], [])
        self.steps.append(step)
        for view in operands:
            if view is None or not isinstance(array := view.owner, int):
                step.operands.append(RecordedView(None, view))
                continue
            if array in self._unused:
                step.allocates.append((array, self._unused.pop(array)))
                self.last_steps[array] = step
            elif array in self.last_steps:
                self.last_steps[array] = step
            elif view == self.arrays[array]:
                step.operands.append(RecordedView(array, None))
                continue
            offset = view.ptr - self.arrays[array].ptr
            part = new_view((offset, view.dtype, view.shape, view.strides, None, None))
            step.operands.append(RecordedView(array, part))

    def upload(self, to: View, host: View) -> None:
        self.physical.upload(to, host)  # recorded too, since it launches on to.device

    def download(self, host: View, source: View) -> None:
        raise RuntimeError("work that reads its own results cannot be recorded")

    def throttle(self, slabs: float) -> None:
        real = self.physical
        if real.kind != "cpu":  # which has no queue
            self.launch(lambda *_: real.throttle(slabs), ())


def record(
    device: PhysicalDevice, work: Work, signatures: tuple[Signature, ...], *constants: Hashable
) -> Recording:
    recorder = Recorder(device)
    work(*[recorder.placeholder(*signature) for signature in signatures], *constants)
    for array, step in recorder.last_steps.items():
        step.frees.append(array)
    scratch = (None,) * (len(recorder.arrays) - len(signatures))
    recorder.arrays.clear()  # a cycle, which would keep the steps' tables until it is collected
    return Recording(recorder.steps, scratch)
