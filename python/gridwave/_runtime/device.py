"""What an operation may ask of the device that a View is on."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVarTuple

from .precision import SINGLE, precision_of
from .rates import Rates
from .structs import Description
from .view import DType, Shape, View

if TYPE_CHECKING:
    from .physical import PhysicalDevice

Operands: TypeAlias = tuple[View | None, ...]
Constants = TypeVarTuple("Constants")
# A kernel takes a device's handle, its operands, and any constants.
Entry: TypeAlias = Callable[[Any, Any, *Constants], object]
Work: TypeAlias = Callable[..., object]  # plans and launches kernels, given views and constants
SLAB_TIME = 1 / 8  # samples_per_slab take about this much of the time that `throttle` counts as 1


class Device(Protocol):
    """The CPU, a GPU, or a Recorder that notes a GPU's launches for later."""

    name: str
    kind: str  # "cpu" or "cuda": the key to each subject's table of tuning constants
    description: Description
    physical: PhysicalDevice  # itself, or a Recorder's GPU
    processors: int  # threads, or a GPU's multiprocessors
    rates: Rates = Rates()  # of each of those

    # Long work is cut into slabs, and Ctrl-C is answered between them. These are their sizes.
    pairs_per_slab: int  # fixes the order of additions, so it is independent of the thread count
    slabs_at_once: int  # slabs of pairs in one launch, which grows with the threads
    products_per_slab: int  # real multiply-adds in a matrix product
    samples_per_slab: int  # of a batch, which go through all the steps of a job together
    single_slabs: int = 1  # slabs of pairs or products that single precision does in one's time

    def slabs_of(self, dtype: DType) -> int:
        """How many times larger such a slab may be, for work in that type."""
        return self.single_slabs if precision_of(dtype) is SINGLE else 1

    @abstractmethod
    def empty(self, shape: Shape, dtype: DType, *, pitched: bool = False) -> View:
        """A new array. `pitched` pads long rows, so that each starts on an aligned address."""

    @abstractmethod
    def launch(self, entry: Entry[*Constants], operands: Operands, *args: *Constants) -> object:
        """Queues a kernel. All the memory that it touches must be among the operands."""

    @abstractmethod
    def upload(self, to: View, host: View) -> None:
        """Copies from the host, broadcasting and casting."""

    @abstractmethod
    def download(self, host: View, source: View) -> None:
        """Copies to the host, broadcasting and casting, and waits until that is done."""

    def throttle(self, slabs: float) -> None:
        """Call before queuing that many slabs. A GPU first waits if over one would be queued."""
        return

    def replay(self, work: Work, views: tuple[View, ...], *constants: Hashable) -> None:
        """Has the effect of work(*views, *constants), without planning it again on a GPU.

        A GPU records the launches once for each layout of the views, and repeats them; see
        replay.py. `work` fills the first view, which is on this device and overlaps none of the
        others.
        """
        work(*views, *constants)

    def replay_kernels(self, work: Work, views: tuple[View, ...], *constants: Hashable) -> None:
        """`replay`, for work that calls no library of the host's, so the CPU can record it too."""
        work(*views, *constants)
