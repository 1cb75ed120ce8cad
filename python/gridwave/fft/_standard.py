"""numpy.fft's transforms."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from .._frontend import arguments
from .._frontend.array import Operand, Output, Target, as_view
from .._frontend.call import Call
from .._ops.transforms.dispatch import transform_into, transformed
from .._ops.transforms.job import COMPLEX, COMPLEX_INVERSE, REAL, REAL_INVERSE, Lengths, output_form
from .._ops.transforms.tuning import TUNING
from .._runtime.view import Shape
from . import _sizes

_FORWARD_POWERS = {"backward": 0.0, "ortho": 0.5, "forward": 1.0}  # of 1/n; inverses take the rest


@functools.lru_cache(maxsize=256)
def _plan(kind: int, shape: Shape, request: _sizes.Request, norm: str) -> tuple[Lengths, float]:
    """The lengths, which callers share, and the scale."""
    lengths = _sizes.lengths_for(kind, shape, request)
    power = _FORWARD_POWERS[norm] if kind in (REAL, COMPLEX) else 1 - _FORWARD_POWERS[norm]
    return lengths, math.prod(lengths.values()) ** -power


def _transform(
    kind: int,
    a: Operand,
    request: _sizes.Request,
    norm: str | None,
    out: Target | None,
    device: str | None,
) -> Any:
    data = as_view(a, "a")
    if kind == REAL:
        arguments.require_real(data.dtype, "a")
    norm = "backward" if norm is None else arguments.choice(norm, "norm", _FORWARD_POWERS)
    lengths, scale = _plan(kind, data.shape, request, norm)
    if out is None:
        with Call(device, a) as call:
            return call.result(transformed(kind, data, lengths, scale, call.device))

    shape, dtype = output_form(kind, data.shape, lengths)
    output = Output(out, "out", dtype, shape)
    with Call(device, a, out) as call:
        is_awaited = max(lengths.values(), default=0) <= TUNING[call.device.kind].longest_awaited
        if is_awaited and output.can_be_result(call.device, dtype, data):
            transform_into(output.view, kind, data, lengths, scale)
            output.finish()
        else:
            output.assign(transformed(kind, data, lengths, scale, call.device))
        return out


def fft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.fft`: the spectrum of `a`, cropped or zero-padded to length `n`."""
    return _transform(COMPLEX, a, _sizes.one_axis(n, axis), norm, out, device)


def ifft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.ifft`: the inverse of `fft`."""
    return _transform(COMPLEX_INVERSE, a, _sizes.one_axis(n, axis), norm, out, device)


def rfft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.rfft`: the first n//2 + 1 bins of `a`, cropped or zero-padded to length `n`."""
    return _transform(REAL, a, _sizes.one_axis(n, axis), norm, out, device)


def irfft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.irfft`: the inverse of `rfft`. Give `n` whenever the signal's length is odd."""
    return _transform(REAL_INVERSE, a, _sizes.one_axis(n, axis), norm, out, device)


def fft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.fft2`: `fftn`, over the last two axes by default."""
    return _transform(COMPLEX, a, _sizes.several_axes(s, axes), norm, out, device)


def ifft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.ifft2`: the inverse of `fft2`."""
    return _transform(COMPLEX_INVERSE, a, _sizes.several_axes(s, axes), norm, out, device)


def rfft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.rfft2`: `rfftn`, over the last two axes by default."""
    return _transform(REAL, a, _sizes.several_axes(s, axes), norm, out, device)


def irfft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.irfft2`: the inverse of `rfft2`. Give `s` if the signal's last length is odd."""
    return _transform(REAL_INVERSE, a, _sizes.several_axes(s, axes), norm, out, device)


def fftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.fftn`: the spectrum of `a`, cropped or zero-padded to `s` along `axes`."""
    return _transform(COMPLEX, a, _sizes.several_axes(s, axes), norm, out, device)


def ifftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.ifftn`: the inverse of `fftn`."""
    return _transform(COMPLEX_INVERSE, a, _sizes.several_axes(s, axes), norm, out, device)


def rfftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.rfftn`: `fftn` of real input, with the last of `axes` halved."""
    return _transform(REAL, a, _sizes.several_axes(s, axes), norm, out, device)


def irfftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
    out: Target | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.irfftn`: the inverse of `rfftn`. Give `s` if the signal's last length is odd."""
    return _transform(REAL_INVERSE, a, _sizes.several_axes(s, axes), norm, out, device)
