"""The seam between the subjects and the back ends. Nothing above it asks which device it has."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from .. import _core
from .interrupts import uninterrupted
from .pool import Pool
from .view import DType, Shape, View, new_view, row_major_strides

if TYPE_CHECKING:
    from .._ops.transforms.job import Fft, Lengths

# A back-end table, a device index, and perhaps what to call when a kernel finds no room to load.
Handle: TypeAlias = tuple[object, int] | tuple[object, int, Callable[[], None]]
Operands: TypeAlias = tuple[View | None, ...]
Entry: TypeAlias = Callable[..., None]  # takes a handle, the operands, and any constants

# Narrower rows are packed: padding would multiply their size, and pitched copies of them crawl.
NARROWEST_PITCHED_ROW = 512
_PITCH_ALIGNMENT = 128
_LARGEST_ARRAY = 2**62


class Description(NamedTuple):
    """gw_description in csrc/gridwave.h."""

    name: str
    memory: int
    pair_tile: int
    pair_wave: int
    matrix_components: int
    convolution_run: int
    multiprocessors: int


class ConvolutionCosts(NamedTuple):
    """Seconds on one processor. `python -m benchmarks.costs` measures them."""

    direct_call: float
    product: float
    staged_element: float
    fft_call: float
    fft_level: float  # for each real sample and each doubling of a transform's length
    lone_transform: float  # the time of a pass of one transform, over one's share in a long pass


class ScreenWork(NamedTuple):
    """How much of each thing a screen sum does; or, as a device's costs, the seconds that one
    takes on one processor. `python -m benchmarks.screen_costs` measures those."""

    step: float = 0  # a call from Python
    node: float = 0  # of the sample that the separable method factorises
    node_by_length: float = 0  # the same times the sample's shorter side, for its SVD
    point: float = 0  # placed for a direct sum
    wave: float = 0  # an instruction for a pair's wave
    pair: float = 0  # of one frame
    product: float = 0  # a complex multiply-add in a matrix product
    entry: float = 0  # of a wave table
    coefficient: float = 0  # of its series, for a set of terms
    element: float = 0  # passing through memory
    fft_level: float = 0  # for each sample and each doubling of a transform's length
    fft_element: float = 0

    def on(self, processors: int) -> ScreenWork:
        """The busiest one's share. The first three run in Python's own thread."""
        return ScreenWork(*self[:3], *(amount / processors for amount in self[3:]))


def describe(handle: Handle) -> Description:
    return Description(*_core.describe(handle))


def pitch_for(row_bytes: int) -> int:
    if row_bytes < NARROWEST_PITCHED_ROW:
        return row_bytes
    return -(-row_bytes // _PITCH_ALIGNMENT) * _PITCH_ALIGNMENT


@lru_cache(maxsize=256)
def new_layout(shape: Shape, itemsize: int, pitched: bool) -> tuple[Shape, int]:
    """A new array's strides, and its size in bytes."""
    if len(shape) > _core.MAX_DIMS:
        raise ValueError(f"an array can have at most {_core.MAX_DIMS} axes, not {len(shape)}")
    if math.prod(filter(None, shape)) * itemsize > _LARGEST_ARRAY:
        raise MemoryError(f"an array of shape {shape} cannot fit in any memory")
    pitch = pitch_for(shape[-1] * itemsize) if pitched and shape else None
    strides = row_major_strides(shape, itemsize, pitch)
    return strides, shape[0] * strides[0] if shape and all(shape) else itemsize


class Device(ABC):
    """Work runs inside `with device:`, and has finished when that block ends."""

    # How much work runs between two chances for Ctrl-C.
    pairs_per_slab: int  # this shapes the order of the additions, so it must not follow the threads
    slabs_at_once: int  # of those
    products_per_slab: int  # real multiply-adds in a matrix product
    particles_per_slab: int
    longest_awaited_signal: float  # after Ctrl-C, the transform of a longer one runs on by itself
    bin_room: int  # bytes that a deposit's sums may grow to, for speed; see particles/_bins.py
    unshared_bin_axes: int
    cells_per_sorted_index: (
        int  # scatter_add passes over as many in the time that sorting one takes
    )
    largest_cache: int
    convolution_costs: ConvolutionCosts
    screen_costs: ScreenWork
    pair_width: int  # a pair sum takes as long for fewer targets as for this many
    # The lengths from which a flat FFT is quicker split: with a larger prime factor, and without.
    largest_quick_prime: int
    rough_split_length: float
    smooth_split_length: float

    def __init__(self, name: str, handle: Handle) -> None:
        self.name = name
        self.handle = handle
        self.description = describe(handle)
        self.stream = _core.open_device(handle)
        self.memory = Pool(
            f"{name} memory",
            partial(_core.allocate, handle),
            partial(_core.release, handle),
            capacity=self.description.memory,
            cache_cap=min(self.description.memory // 4, self.largest_cache),
            wait_for_others=self.wait_for_others,
        )

    def empty(self, shape: Shape, dtype: DType, *, pitched: bool = False) -> View:
        strides, nbytes = new_layout(shape, dtype.itemsize, pitched)
        block = self.memory.take(nbytes)
        return new_view((block.ptr, dtype, shape, strides, self, block))

    def launch(self, entry: Entry, operands: Operands, *constants: object) -> None:
        """A step that `replay` can repeat."""
        entry(self.handle, operands, *constants)

    def replay(
        self, work: Callable[..., object], views: tuple[View, ...], *constants: Hashable
    ) -> None:
        """Has the effect of work(*views, *constants), which may be planned only once: replay.py.

        `work` fills the first view, which is on this device and overlaps none of the others.
        """
        work(*views, *constants)

    def synchronize(self) -> None:
        _core.synchronize(self.handle)

    def wait_for_others(self) -> None:
        """Until other libraries have finished all the work that they have queued."""
        self.check_usable()
        _core.wait_for_others(self.handle)

    @property
    @abstractmethod
    def processors(self) -> int:
        """Threads, or a GPU's multiprocessors."""

    @property
    @abstractmethod
    def samples_per_slab(self) -> int:
        """How much of a batch goes through all the steps of a job at a time."""

    @abstractmethod
    def check_usable(self) -> None: ...

    @abstractmethod
    def __enter__(self) -> None: ...

    @abstractmethod
    def __exit__(self, *exception: object) -> None: ...

    @abstractmethod
    def upload(self, to: View, host: View) -> None:
        """Copies from the host, broadcasting and casting."""

    @abstractmethod
    def download(self, host: View, source: View) -> None:
        """Copies to the host, broadcasting and casting."""

    @abstractmethod
    def host_empty(self, shape: Shape, dtype: DType) -> View:
        """The host memory that this device fills fastest."""

    @abstractmethod
    def fft(self, job: Fft) -> None:
        """`Fft.run` has cropped the data, and dealt with empty jobs."""

    def library_fft(self, kind: int, data: View, lengths: Lengths) -> View | None:
        """A whole unscaled transform in memory of the library's own, where that is quicker."""
        return None

    @abstractmethod
    def matmul(self, out: View, left: View, right: View) -> None:
        """out[b] = left @ right[b], in one go, for any pitch of the rows. See products.py."""

    @abstractmethod
    def memory_usage(self) -> dict[str, int]: ...

    @abstractmethod
    def free_memory(self) -> None: ...

    @abstractmethod
    def after_fork(self, *, in_child: bool) -> None: ...


class _Several:
    def __init__(self, devices: set[Device]) -> None:
        # Always in the same order, so that two threads cannot deadlock.
        self._devices = sorted(devices, key=lambda device: device.name)

    @uninterrupted
    def __enter__(self) -> None:
        with ExitStack() as entered:
            for device in self._devices:
                device.__enter__()
                entered.callback(device.__exit__)
            self._entered = entered.pop_all()

    @uninterrupted
    def __exit__(self, *exception: object) -> None:
        self._entered.close()


def hold(*devices: Device) -> AbstractContextManager[object]:
    """Enters all of the devices."""
    distinct = set(devices)
    return devices[0] if len(distinct) == 1 else _Several(distinct)
