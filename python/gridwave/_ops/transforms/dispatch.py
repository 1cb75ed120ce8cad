"""Hands a transform to its device's library: NumPy or SciPy on the CPU, and cuFFT on a GPU."""

from __future__ import annotations

import functools
from typing import Any

from ..._runtime.cpu import HOST
from ..._runtime.device import Device
from ..._runtime.gpu import Gpu
from ..._runtime.precision import DOUBLE, Precision
from ..._runtime.view import DType, Shape, View
from .. import elementwise
from . import gpu, tiny
from .job import Fft, Lengths, Pairs, output_form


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
    out = if_tiny(kind, data, lengths, device, precision)
    if out is None and device is HOST and data.device is HOST:
        out = _cpu().in_one_call(kind, data, lengths, precision)
    if out is not None:
        if scale != 1:
            elementwise.scale(out, out, scale)
        return out
    by_axis = tuple(lengths.items())
    out = device.empty(*_output_form(kind, data.shape, by_axis, precision))
    device.replay(_run, (out, data), kind, by_axis, scale)
    return out


def if_tiny(
    kind: int, data: View, lengths: Lengths, device: Device, precision: Precision
) -> View | None:
    """The unscaled transform, if it is one of the CPU's smallest."""
    if device is not HOST or data.device is not HOST:
        return None
    transform = tiny.transform_for(kind, data.shape, data.dtype, tuple(lengths.items()), precision)
    return transform(data) if transform else None


def transform_into(out: View, kind: int, data: View, lengths: Lengths, scale: float) -> None:
    """Runs an `Fft` whose output does not overlap its data."""
    out.device.replay(_run, (out, data), kind, tuple(lengths.items()), scale)


@functools.lru_cache(maxsize=256)
def _output_form(
    kind: int, shape: Shape, lengths: Pairs, precision: Precision
) -> tuple[Shape, DType]:
    return output_form(kind, shape, dict(lengths), precision)


def _run(out: View, data: View, kind: int, lengths: Pairs, scale: float) -> None:
    run(Fft(kind, out, data, dict(lengths), scale))
