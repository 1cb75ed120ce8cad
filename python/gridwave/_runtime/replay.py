"""Planning a job takes longer than a GPU takes to run it, so its launches are recorded once.

The planning code runs on a `Recorder`, with views whose addresses fit no pointer. So it cannot read
an element, and a step that bypasses `launch` raises instead of going missing.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

from .. import _core
from .._ops.transforms import gpu as gpu_fft
from .device import Device, Entry, Operands, new_layout
from .view import COMPLEX128, DType, Shape, View, new_view

if TYPE_CHECKING:
    from .._ops.transforms.job import Fft, Lengths
    from .gpu import Gpu
    from .pool import Block

# All that planning may know of a view: its offset from an aligned address, dtype, shape, strides
# and device.
Signature: TypeAlias = tuple[int, DType, Shape, Shape, Device]
ALIGNMENT = COMPLEX128.itemsize
_FEW_STEPS = 4


def _stand_in(array: int) -> int:
    """For the aligned address of the array with that number."""
    return (array + 1) << 96


class Operand(NamedTuple):
    array: int
    offset: int
    rest: tuple[object, ...]  # of its view's fields


class Step(NamedTuple):
    entry: Entry
    operands: list[Operand | None]
    constants: tuple[object, ...]
    takes: list[tuple[int, int]]  # the number and size of each scratch array first used here
    drops: list[int]  # those last used here


class Recording(NamedTuple):
    """Holds no memory. Arrays are numbered from 0: the caller's views, and then the scratch."""

    steps: list[Step]

    def play(self, gpu: Gpu, views: tuple[View, ...]) -> None:
        if len(self.steps) <= _FEW_STEPS:  # holding signals once is quicker than at each step
            _core.call_uninterrupted(self._play, gpu, views)
        else:
            self._play(gpu, views)

    def _play(self, gpu: Gpu, views: tuple[View, ...]) -> None:
        addresses = {array: view.ptr for array, view in enumerate(views)}
        scratch: dict[int, Block] = {}
        for entry, operands, constants, takes, drops in self.steps:
            for array, nbytes in takes:
                scratch[array] = gpu.memory.take(nbytes)
                addresses[array] = scratch[array].ptr
            placed = [o and new_view((addresses[o.array] + o.offset, *o.rest)) for o in operands]
            entry(gpu.handle, tuple(placed), *constants)
            for array in drops:
                del scratch[array]


class Recorder:
    """As much of a GPU as the planning of FFTs and copies needs."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._as_device = gpu, cast(Device, self)
        self._starts: list[int] = []  # of each array
        self._unused: dict[int, int] = {}  # sizes of scratch arrays that no step has touched yet
        self._last_steps: dict[int, Step] = {}  # of the others
        self._steps: list[Step] = []
        self.samples_per_slab = gpu.samples_per_slab
        self.largest_quick_prime = gpu.largest_quick_prime

    def record(
        self, work: Callable[..., object], signatures: tuple[Signature, ...], *constants: Hashable
    ) -> Recording:
        work(*[self._new_view(*signature) for signature in signatures], *constants)
        for array, step in self._last_steps.items():
            step.drops.append(array)
        return Recording(self._steps)

    def empty(self, shape: Shape, dtype: DType) -> View:
        strides, nbytes = new_layout(shape, dtype.itemsize, False)
        self._gpu.memory.require_room(nbytes)  # before planning its millions of parts
        self._unused[len(self._starts)] = nbytes
        return self._new_view(0, dtype, shape, strides, self._gpu)

    def launch(self, entry: Entry, operands: Operands, *constants: object) -> None:
        step = Step(entry, [], constants, [], [])
        self._steps.append(step)
        for view in operands:
            if view is None:
                step.operands.append(None)
                continue
            array = cast(int, view.owner)
            rest = view.dtype, view.shape, view.strides, None, None
            step.operands.append(Operand(array, view.ptr - self._starts[array], rest))
            if array in self._unused:
                step.takes.append((array, self._unused.pop(array)))
            elif array not in self._last_steps:
                continue  # one of the caller's
            self._last_steps[array] = step

    def replay(
        self, work: Callable[..., object], views: tuple[View, ...], *constants: Hashable
    ) -> None:
        work(*views, *constants)

    def upload(self, to: View, host: View) -> None:
        self._gpu.transfers.upload(to, host)

    def fft(self, job: Fft) -> None:
        gpu_fft.run(job, self._gpu.plans)

    def library_fft(self, kind: int, data: View, lengths: Lengths) -> None:
        return None

    def _new_view(
        self, offset: int, dtype: DType, shape: Shape, strides: Shape, device: Device
    ) -> View:
        array = len(self._starts)
        self._starts.append(_stand_in(array) + offset)
        home = self._as_device if device is self._gpu else device
        return View(self._starts[array], dtype, shape, strides, home, array)
