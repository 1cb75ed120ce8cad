"""Hands a transform to its device's library: NumPy or SciPy on the CPU, and cuFFT on a GPU."""

from __future__ import annotations

import functools
from typing import Any, TypeAlias

from ... import _core
from ..._runtime.cpu import HOST
from ..._runtime.device import Device
from ..._runtime.gpu import Gpu
from ..._runtime.precision import DOUBLE, Precision
from ..._runtime.view import DType, Shape, View
from .. import elementwise
from . import gpu, tiny
from .job import Fft, Lengths, output_form

_Pairs: TypeAlias = tuple[tuple[int, int], ...]  # the items of Lengths, in a hashable form


@functools.cache
def _cpu() -> Any:
    from . import cpu  # SciPy takes longer to import than all the rest of gridwave

    return cpu


def run(job: Fft) -> None:
    kind, out, data, lengths, scale = job
    data, device = data.corner(job.input_form()[0]), out.device.physical
    if not lengths or data.size == 0:
        elementwise.pad(out, data)
    elif device is not HOST and isinstance(device, Gpu):  # the first test is the quick one
        gpu.run(Fft(kind, out, data, lengths, scale), device.plans)
    else:
        _cpu().run(Fft(kind, out, data, lengths, scale))


def transformed(
    kind: int,
    data: View,
    lengths: Lengths,
    scale: float,
    device: Device,
    precision: Precision = DOUBLE,
) -> View:
    """The transform, as a new contiguous array on that device."""
    is_on_host = device is HOST and data.device is HOST
    if is_on_host and (out := _in_one_call(kind, data, lengths, precision)):
        if scale != 1:
            elementwise.scale(out, out, scale)
        return out
    by_axis = tuple(lengths.items())
    out = device.empty(*_output_form(kind, data.shape, by_axis, precision))
    device.replay(_run, (out, data), kind, by_axis, scale)
    return out


def transform_into(out: View, kind: int, data: View, lengths: Lengths, scale: float) -> None:
    """Runs an `Fft` whose output does not overlap its data."""
    out.device.replay(_run, (out, data), kind, tuple(lengths.items()), scale)


def _in_one_call(kind: int, data: View, lengths: Lengths, precision: Precision) -> View | None:
    """The whole unscaled transform by one call of NumPy or SciPy, where that is quickest."""
    if len(lengths) == 1 and precision is DOUBLE:  # NumPy 1 has no other
        ((axis, length),) = lengths.items()
        if transform := tiny.transform_for(kind, data.shape, data.dtype, axis, length):
            return HOST.borrow(transform(_core.as_ndarray(data)))
    result: View | None = _cpu().in_one_call(kind, data, lengths, precision)
    return result


@functools.lru_cache(maxsize=256)
def _output_form(
    kind: int, shape: Shape, lengths: _Pairs, precision: Precision
) -> tuple[Shape, DType]:
    return output_form(kind, shape, dict(lengths), precision)


def _run(out: View, data: View, kind: int, lengths: _Pairs, scale: float) -> None:
    run(Fft(kind, out, data, dict(lengths), scale))
