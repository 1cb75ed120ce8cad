"""Convolves arrays of any type with one kernel, by the method that is expected to be quickest."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ..._runtime.device import Device, Work
from ..._runtime.precision import DOUBLE, Precision
from ..._runtime.view import INT64, DType, Shape, View
from .. import elementwise
from . import methods
from .direct import Direct
from .limbs import Limbs, convolve_exactly, fewest_limbs, limb_of, magnitude_bits
from .methods import Job, Route
from .window import Window, with_last_axes

_Result = TypeVar("_Result")
_ONE_LIMB = Limbs(1, 64)
_LONGEST_RECORDED = 0.02  # seconds; planning is no part of a longer sum's time


class _Choice(NamedTuple):
    """How to convolve data of one shape and type in floating point."""

    shape: Shape  # of the result
    dtype: DType
    method: str
    recorded: Work | None  # recorded(out, data, kernel) does it all, in place of a route


def _methods(method: str) -> tuple[str, ...]:
    return ("direct", "fft") if method == "auto" else (method,)


def _out_shape(shape: Shape, window: Window) -> Shape:
    return with_last_axes(shape, [span.length for span in window])


@functools.lru_cache(maxsize=256)
def _choose(
    shape: Shape,
    dtype: DType,
    kernel_type: DType,
    window: Window,
    method: str,
    kept: bool,
    precision: Precision,
    device: Device,
    processors: int,  # set_num_threads changes the choice
) -> _Choice:
    out = _out_shape(shape, window), precision.type_for(dtype, kernel_type)
    if 0 in out[0]:
        return _Choice(*out, method, lambda *views: None)
    kinds = "ff" if kernel_type.kind != "c" else "cc" if dtype.kind == "c" else "fc"
    seconds = methods.seconds(Job(window, shape[: -len(window)], kinds, kept, precision), device)
    method = min(_methods(method), key=seconds.__getitem__)
    # A recording prepares the kernel at each call, where a kept route does so once.
    needs_route = kept and (kernel_type != precision.real or window[-1].periodic)
    if method == "direct" and seconds[method] < _LONGEST_RECORDED and not needs_route:
        return _Choice(*out, method, functools.partial(_sum_directly, window, precision))
    return _Choice(*out, method, None)


@functools.lru_cache(maxsize=256)
def _choose_limbs(
    job: Job, bits: tuple[int, int], method: str, device: Device, processors: int
) -> tuple[str, tuple[Limbs, Limbs], Work | None]:
    """For integers: the method, the data's and the kernel's limbs, and `recorded` as above."""
    seconds = methods.seconds(job, device)
    limbs = {m: fewest_limbs(*bits, methods.exact_bits(m, job.window)) for m in _methods(method)}
    sums = {m: limbs[m][0].number * limbs[m][1].number for m in limbs}
    method = min(limbs, key=lambda m: seconds[m] * sums[m])
    is_brief = method == "direct" and seconds[method] < _LONGEST_RECORDED
    if is_brief and sums[method] == 1:  # more would have to read a check for overflow
        return method, limbs[method], functools.partial(_sum_exactly, job.window, limbs[method])
    return method, limbs[method], None


def _parts(out: View, data: View, kernel: View) -> list[tuple[View, View]]:
    """The (out, data) of each call of a route. A real kernel's takes only real data."""
    if data.dtype.kind != "c" or kernel.dtype.kind == "c":
        return [(out, data)]
    data = elementwise.on_device(data, out.device)
    return [(out.real, data.real), (out.imag, data.imag)]


def _sum_directly(
    window: Window, precision: Precision, out: View, data: View, kernel: View
) -> None:
    parts, route = _parts(out, data, kernel), Direct(kernel, window, out.device, precision)
    for part in parts:
        route(*part)


def _sum_exactly(
    window: Window, limbs: tuple[Limbs, Limbs], out: View, data: View, kernel: View
) -> None:
    convolve_exactly(out, data, limbs, [Direct(kernel, window, out.device, DOUBLE)])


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
        self._method, self._precision = method, precision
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
        shape, dtype, method, recorded = self._choice(data.shape, data.dtype)
        out = out or self._device.empty(shape, dtype)
        if recorded:
            self._device.replay_kernels(recorded, (out, data, self._kernel))
            return deliver(out)
        parts = _parts(out, data, self._kernel)
        self._run(method, parts)
        result = deliver(out)
        # A transform spreads one NaN, Inf or overflow over all the outputs.
        if method == "fft" and self._method == "auto" and not elementwise.all_finite(out):
            del result
            self._run("direct", [part for part in parts if not elementwise.all_finite(part[0])])
            return deliver(out)
        return result

    def fill(self, out: View, data: View) -> None:
        self.floating(data, lambda result: None, out)

    def prepare(self, shape: Shape) -> None:
        """Builds in advance the route that real data of this shape will take."""
        choice = self._choice(shape, self._precision.real)
        if not choice.recorded:
            self._routes_for(choice.method, _ONE_LIMB)

    def _choice(self, shape: Shape, dtype: DType) -> _Choice:
        device = self._device.physical
        return _choose(
            shape, dtype, self._kernel.dtype, self._window, self._method, self._kept,
            self._precision, device, device.processors,
        )  # fmt: skip

    def _run(self, method: str, parts: list[tuple[View, View]]) -> None:
        (route,) = self._routes_for(method, _ONE_LIMB)
        for out, data in parts:
            route(out, data)

    def _exact(self, data: View) -> View:
        out = self._device.empty(_out_shape(data.shape, self._window), INT64)
        if out.size == 0:
            return out
        data = elementwise.on_device(data, self._device)
        bits = magnitude_bits(data), self._bits or magnitude_bits(self._kernel)
        window, device = self._window, self._device.physical
        job = Job(window, data.shape[: -len(window)], "ff", self._kept)
        method, limbs, recorded = _choose_limbs(job, bits, self._method, device, device.processors)
        if recorded:
            self._device.replay_kernels(recorded, (out, data, self._kernel))
        else:
            convolve_exactly(out, data, limbs, self._routes_for(method, limbs[1]))
        return out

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
