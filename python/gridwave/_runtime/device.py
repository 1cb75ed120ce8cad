"""What an operation may ask of the device that a View is on."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVarTuple

from .structs import Description
from .view import DType, Shape, View

if TYPE_CHECKING:
    from .physical import PhysicalDevice

Operands: TypeAlias = tuple[View | None, ...]
Constants = TypeVarTuple("Constants")
# A kernel takes a device's handle, its operands, and any constants.
Entry: TypeAlias = Callable[[Any, Any, *Constants], object]
Work: TypeAlias = Callable[..., object]  # plans and launches kernels, given views and constants


class Device(Protocol):
    """The CPU, a GPU, or a Recorder that notes a GPU's launches for later."""

    name: str
    kind: str  # "cpu" or "cuda": the key to each subject's table of tuning constants
    description: Description
    physical: PhysicalDevice  # itself, or a Recorder's GPU
    processors: int  # threads, or a GPU's multiprocessors

    # A slab is the work between two chances for Ctrl-C.
    pairs_per_slab: int  # this shapes the order of the additions, so it must not follow the threads
    slabs_at_once: int  # of those, in one launch; this does follow the threads
    products_per_slab: int  # real multiply-adds in a matrix product
    samples_per_slab: int  # of a batch, which go through all the steps of a job together

    @abstractmethod
    def empty(self, shape: Shape, dtype: DType, *, pitched: bool = False) -> View: ...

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
        """Comes before a launch of that much work. A GPU waits if its queue would exceed a slab."""
        return

    def replay(self, work: Work, views: tuple[View, ...], *constants: Hashable) -> None:
        """Has the effect of work(*views, *constants), but a GPU records it and repeats that.

        `work` fills the first view, which is on this device and overlaps none of the others.
        """
        work(*views, *constants)
