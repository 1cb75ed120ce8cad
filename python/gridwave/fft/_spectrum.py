"""The whole spectrum of a real signal, from its half."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._ops import elementwise
from .._ops.transforms import symmetry
from .._ops.transforms.job import half_shape, resized
from .._runtime.view import COMPLEX128
from . import _sizes


def full_spectrum(
    X: Operand, s: int | Sequence[int], axes: int | Sequence[int] | None = None
) -> Any:
    """The whole spectrum, as MATLAB's `fft` and `fft2` give it, from the half that `X` holds.

    `s` is the transform's length or shape; after `rfft_flat` it is prod(s). `axes` are the last
    `len(s)` unless given. It runs where `X` is, since it only rearranges values.
    """
    half, sizes = as_view(X, "X"), _sizes.read_lengths(s, "s")
    if axes is None and len(sizes) == 1 and half.shape == (sizes[0] // 2 + 1, 1) != (1, 1):
        axes = 0  # a MATLAB column
    if axes is None:
        lengths = _sizes.by_axis(_sizes.last_axes(len(sizes), half.ndim), sizes)
    else:
        lengths = _sizes.by_axis(_sizes.read_axes(axes, "axes", half.ndim), sizes)
    expected = half_shape(half.shape, lengths)
    if half.shape != expected:
        raise ValueError(f"X must have shape {expected} for s={sizes}, not {half.shape}")

    with Call(half.device.name, X) as call:
        whole = call.device.empty(resized(half.shape, lengths), COMPLEX128)
        elementwise.copy(whole.corner(half.shape), half)
        symmetry.mirror(whole, list(lengths))
        return call.result(whole)
