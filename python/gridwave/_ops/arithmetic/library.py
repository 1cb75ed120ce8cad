"""What gridwave asks of the array library that does a device's arithmetic."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from ..._runtime.physical import PhysicalDevice
from ..._runtime.view import DType, View
from .program import Layout, Program

Kernel: TypeAlias = Callable[[tuple[Any, ...]], object]  # queues work on Views and NumPy scalars


class Library(ABC):
    arrays: type | tuple[type, ...]  # the types of the results that `view_of` takes

    def __init__(self, device: PhysicalDevice) -> None:
        self.device = device

    @abstractmethod
    def twin(self, view: View) -> Any:
        """The library's array over the same memory. This is no export: nothing has to wait."""

    @abstractmethod
    def view_of(self, array: Any) -> tuple[View, Any]:
        """A View of one of the library's results, and its twin if that is at hand, or None."""

    @abstractmethod
    def kernel(self, program: Program, operands: Sequence[Layout | DType]) -> Kernel:
        """For arrays of those layouts, which broadcast to the last, and numbers of those types."""

    @abstractmethod
    def function(self, name: str) -> Callable[..., Any]:
        """What does NumPy's "sum", "linalg.inv" or "add.at" with twins, as f(args, options).

        `args` are the arguments that NumPy requires, and `options` the others, by NumPy's names.
        """

    @abstractmethod
    def call(self, work: Callable[..., Any], arguments: Sequence[Any], views: list[View]) -> Any:
        """Queues work(*arguments), which uses the twins of `views`. The caller holds the device."""
