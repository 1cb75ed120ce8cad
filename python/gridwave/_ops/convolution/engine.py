"""Convolves arrays of any type with one kernel, by the method that is expected to be quickest."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ..._runtime.device import Device
from ..._runtime.precision import DOUBLE, Precision
from ..._runtime.view import INT64, Shape, View
from .. import elementwise
from . import methods
from .limbs import Limbs, convolve_exactly, fewest_limbs, limb_of, magnitude_bits
from .methods import Job, Route
from .window import Window, with_last_axes

_Result = TypeVar("_Result")
_ONE_LIMB = Limbs(1, 64)


class Convolution:
    """Caches the routes, each a method prepared for this kernel, as they are needed.

    The kernel has an axis for each span of the window, and must not change. `kept` says that there
    will be many calls, so that the cost of preparing the kernel does not count.
    """

    def __init__(
        self,
        kernel: View,
        window: Window,
        method: str,
        device: Device,
        precision: Precision,
        *,
        kept: bool = False,
    ) -> None:
        self._is_integer = kernel.dtype.kind in "biu" and precision is DOUBLE
        self._kernel = elementwise.on_device(kernel, device) if self._is_integer else kernel
        self._bits = magnitude_bits(self._kernel) if self._is_integer and kept else 0
        self._window, self._device, self._kept = window, device, kept
        self._kind, self._precision = "c" if kernel.dtype.kind == "c" else "f", precision
        self._methods = ("direct", "fft") if method == "auto" else (method,)
        self._routes: dict[tuple[str, int], list[Route]] = {}

    def __call__(self, data: View, deliver: Callable[[View], _Result]) -> _Result:
        """Returns deliver(result), where the result is a new contiguous array.

        It is real or complex, or in double precision int64 for two integer inputs. `deliver` is
        called a second time if an FFT's result was not finite and is computed again directly.
        """
        if self._is_integer and data.dtype.kind in "biu":
            return deliver(self._exact(data))
        return self.floating(data, deliver)

    def floating(
        self, data: View, deliver: Callable[[View], _Result], out: View | None = None
    ) -> _Result:
        """`__call__` in floating point, whatever the types, and into `out` if that is given.

        The check for NaN comes after `deliver`, so that a download need not wait for it.
        """
        dtype = self._precision.type_for(data.dtype, self._kernel.dtype)
        out = out or self._device.empty(self._out_shape(data), dtype)
        if out.size == 0:
            return deliver(out)
        parts = [(out, data)]
        if data.dtype.kind == "c" and self._kind == "f":
            data = elementwise.on_device(data, self._device)
            parts = [(out.real, data.real), (out.imag, data.imag)]
        method = self._cheapest(data.shape, "c" if parts[0][1].dtype.kind == "c" else "f")
        self._run(method, parts)
        result = deliver(out)
        # A transform spreads one NaN, Inf or overflow over all the outputs.
        if method == "fft" and "direct" in self._methods and not elementwise.all_finite(out):
            del result
            self._run("direct", [part for part in parts if not elementwise.all_finite(part[0])])
            return deliver(out)
        return result

    def fill(self, out: View, data: View) -> None:
        self.floating(data, lambda result: None, out)

    def prepare(self, shape: Shape) -> None:
        """Builds in advance the route that real data of this shape will take."""
        self._routes_for(self._cheapest(shape, "f"), _ONE_LIMB)

    def _run(self, method: str, parts: list[tuple[View, View]]) -> None:
        (route,) = self._routes_for(method, _ONE_LIMB)
        for out, data in parts:
            route(out, data)

    def _exact(self, data: View) -> View:
        out = self._device.empty(self._out_shape(data), INT64)
        if out.size == 0:
            return out
        data = elementwise.on_device(data, self._device)
        bits = magnitude_bits(data), self._bits or magnitude_bits(self._kernel)
        seconds = self._seconds(data.shape, "f")
        limbs = {m: fewest_limbs(*bits, methods.exact_bits(m, self._window)) for m in self._methods}
        method = min(limbs, key=lambda m: seconds[m] * limbs[m][0].number * limbs[m][1].number)
        convolve_exactly(out, data, limbs[method], self._routes_for(method, limbs[method][1]))
        return out

    def _out_shape(self, data: View) -> Shape:
        return with_last_axes(data.shape, [span.length for span in self._window])

    def _seconds(self, shape: Shape, kind: str) -> dict[str, float]:
        batch = shape[: -len(self._window)]
        job = Job(self._window, batch, kind + self._kind, self._kept, self._precision)
        return methods.seconds(job, self._device)

    def _cheapest(self, shape: Shape, kind: str) -> str:
        return min(self._methods, key=self._seconds(shape, kind).__getitem__)

    def _routes_for(self, method: str, limbs: Limbs) -> list[Route]:
        """One route for each limb (group of bits) of the kernel; see limbs.py."""
        key = method, limbs.number
        if key not in self._routes:
            parts = (limb_of(self._kernel, limbs, place) for place in range(limbs.number))
            self._routes[key] = [
                methods.make_route(method, part, self._window, self._device, self._precision)
                for part in parts
            ]
        return self._routes[key]
