"""rfft, rfft2 and their inverses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .. import _arguments
from .._array import Operand, Output, Result, as_view
from .._call import Call
from .._runtime import primitives
from .._runtime.view import COMPLEX128, FLOAT64, Shape
from . import _compose, _sizes

_FORWARD_POWERS = {"backward": 0.0, "ortho": 0.5, "forward": 1.0}  # of 1/n; inverses take the rest


def _lengths(
    shape: Shape, given: object, axes: object, names: tuple[str, str], *, inverse: bool
) -> dict[int, int]:
    asked = None if given is None else _arguments.whole_numbers(given, names[0])
    if axes is None:
        chosen = _sizes.last_axes(len(shape if asked is None else asked), len(shape))
    else:
        chosen = _sizes.read_axes(axes, names[1], len(shape))
    if asked is None:
        lengths = [shape[axis] for axis in chosen]
        if inverse and lengths:
            lengths[-1] = 2 * (lengths[-1] - 1)
        name = f"{names[0]}, which is taken from the input's shape {shape},"
    else:
        keep = -1 if names[0] == "s" else None  # NumPy's mark for "as the input has it"
        pairs = _sizes.by_axis(chosen, asked).items()
        lengths, name = [shape[axis] if n == keep else n for axis, n in pairs], names[0]
    return _sizes.by_axis(chosen, _sizes.read_lengths(lengths, name))


def _transform(
    a: Operand,
    given: object,
    axes: object,
    names: tuple[str, str],
    norm: str | None,
    out: Result | None,
    device: str | None,
    *,
    inverse: bool,
) -> Any:
    data = as_view(a, "a")
    if not inverse:
        _arguments.require_real(data.dtype, "a")
    lengths = _lengths(data.shape, given, axes, names, inverse=inverse)
    norm = "backward" if norm is None else _arguments.choice(norm, "norm", _FORWARD_POWERS)
    if inverse:
        compose, power = _compose.inverse, 1 - _FORWARD_POWERS[norm]
        dtype, shape = FLOAT64, _sizes.resized(data.shape, lengths)
    else:
        compose, power = _compose.forward, _FORWARD_POWERS[norm]
        dtype, shape = COMPLEX128, _sizes.half_shape(data.shape, lengths)
    output = None if out is None else Output(out, "out", dtype, shape)

    with Call(device, a, out) as call:
        result = compose(data, lengths, call.device)
        if power:
            primitives.multiply_add(result, result, math.prod(lengths.values()) ** -power)
        if output is None:
            return call.result(result)
        output.assign(result)
        return out


def _one_axis(n: int | None, axis: int) -> tuple[int | None, int, tuple[str, str]]:
    length = None if n is None else _arguments.whole_number(n, "n")
    return length, _arguments.whole_number(axis, "axis"), ("n", "axis")


def rfft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Result | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.rfft`: the first n//2 + 1 bins of `a`, cropped or zero-padded to length `n`."""
    return _transform(a, *_one_axis(n, axis), norm, out, device, inverse=False)


def irfft(
    a: Operand,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    out: Result | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.irfft`. Give `n` whenever the signal's length is odd."""
    return _transform(a, *_one_axis(n, axis), norm, out, device, inverse=True)


def rfft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Result | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.rfft2`: `a` is cropped or zero-padded to `s`, and the last of `axes` is halved."""
    return _transform(a, s, axes, ("s", "axes"), norm, out, device, inverse=False)


def irfft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
    out: Result | None = None,
    *,
    device: str | None = None,
) -> Any:
    """`numpy.fft.irfft2`. Give `s` whenever the signal's last length is odd."""
    return _transform(a, s, axes, ("s", "axes"), norm, out, device, inverse=True)
