"""The conjugate transpose of a convolution: a correlation, which is a convolution too."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ..._runtime.device import Device
from ..._runtime.precision import Precision
from ..._runtime.view import View
from .. import elementwise
from .engine import Convolution
from .window import Window

_Result = TypeVar("_Result")


class AdjointConvolution:
    """Takes the arguments of a kept `Convolution`, and is called as that is.

    A linear one reverses the kernel. A circular one, whose first tap must stay at lag 0, reverses
    the data and the result instead.
    """

    def __init__(
        self, kernel: View, window: Window, method: str, device: Device, precision: Precision
    ) -> None:
        self._axes, self._is_circular = len(window), window[-1].periodic
        if not self._is_circular:
            kernel, window = self._reversed(kernel), tuple(span.transposed() for span in window)
        kernel = elementwise.copy_of(kernel, device)
        elementwise.conjugate(kernel)
        self._convolution = Convolution(kernel, window, method, device, precision, kept=True)

    def __call__(self, data: View, deliver: Callable[[View], _Result]) -> _Result:
        if not self._is_circular:
            return self._convolution(data, deliver)
        result = self._convolution(self._reversed(data), self._reversed)
        return deliver(elementwise.copy_of(result, result.device))

    def fill(self, out: View, data: View) -> None:
        if self._is_circular:
            elementwise.copy(out, self._convolution.floating(self._reversed(data), self._reversed))
        else:
            self._convolution.fill(out, data)

    def _reversed(self, view: View) -> View:
        return view.select(..., *[slice(None, None, -1)] * self._axes)
