"""Hermitian symmetry, X[-k] = conj(X[k]), as in the spectrum of a real signal.

`whole` is a full spectrum. Its first and second halves lie along the last of `axes`.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import TypeAlias

from ..._runtime.cpu import HOST
from ..._runtime.view import DType, Shape, View, new_view
from .. import elementwise

Axes: TypeAlias = tuple[int, ...]
_ZERO = 0, 0  # as a range
# Negating a frequency leaves bin 0 in place and reverses the rest: (to, from) for each part.
_NEGATED = ((slice(1), slice(1)), (slice(1, None), slice(None, 0, -1)))


def _second_half(whole: View, axis: int) -> View:
    return whole.along(axis, slice(whole.shape[axis] // 2 + 1, None))


def _conjugate_pairs(whole: View, axes: Axes) -> Iterator[tuple[View, View]]:
    """Parts of the second half, each with the part of the first at the opposite frequencies."""
    *others, halved = axes
    second = _second_half(whole, halved)
    if second.size == 0:
        return
    first = whole.along(halved, slice((whole.shape[halved] - 1) // 2, 0, -1))
    for parts in itertools.product(_NEGATED, repeat=len(others)):
        to, source = second, first
        for axis, (to_part, source_part) in zip(others, parts, strict=True):
            to, source = to.along(axis, to_part), source.along(axis, source_part)
        if to.size:
            yield to, source


def _self_conjugate(whole: View, axis: int) -> View:
    """The bins that are their own negatives: 0 and, at an even length, the Nyquist bin."""
    length = whole.shape[axis]
    return whole.along(axis, slice(0, None, length if length % 2 else length // 2))


def mirror(whole: View, axes: Axes) -> None:
    """Fills the second half from the first."""
    for to, source in _conjugate_pairs(whole, axes):
        elementwise.copy(to, source)
        elementwise.scale(to.imag, to.imag, -1.0)


def make_hermitian(whole: View, axes: Axes) -> None:
    """Makes the symmetry exact: `mirror`, and again within the zero and Nyquist bins."""
    if axes:
        mirror(whole, axes)
        make_hermitian(_self_conjugate(whole, axes[-1]), axes[:-1])
    else:
        elementwise.fill_zero(whole.imag)


def is_hermitian(whole: View, axes: Axes) -> bool:
    """Whether it is exactly Hermitian. The few bins that must be real come first, to fail fast."""
    ptr, dtype, shape, strides, device, owner = whole
    imaginary, halved = _checks(dtype, shape, strides, axes)
    must_vanish = new_view((ptr + imaginary.ptr, *imaginary[1:4], device, owner))
    if elementwise.extrema(must_vanish) != _ZERO:
        return False
    for part, its_axes, bins in halved:
        errors = device.empty((2 * bins,), imaginary.dtype)
        views = errors, whole.as_strided(part.shape, part.strides)
        device.replay_kernels(_find_errors, views, its_axes)
        if elementwise.extrema(errors) != _ZERO:
            return False
    return True


@functools.lru_cache(maxsize=256)
def _checks(
    dtype: DType, shape: Shape, strides: Shape, axes: Axes
) -> tuple[View, list[tuple[View, Axes, int]]]:
    """The parts of a spectrum at address 0 to look at.

    First the imaginary parts that must be zero. Then, from the smallest up, the parts whose halves
    must match, each with its axes and the number of bins in its second half.
    """
    part, halved = View(0, dtype, shape, strides, HOST, None), []
    for count in range(len(axes), 0, -1):
        if bins := _second_half(part, axes[count - 1]).size:
            halved.append((part, axes[:count], bins))
        part = _self_conjugate(part, axes[count - 1])
    return part.imag, halved[::-1]


def _find_errors(errors: View, whole: View, axes: Axes) -> None:
    """Fills a line of real numbers with the parts of X[k] - conj(X[-k]), over the second half."""
    done = 0
    for a, b in _conjugate_pairs(whole, axes):
        for x, sign, y in (a.real, -1.0, b.real), (a.imag, 1.0, b.imag):
            out = errors.along(0, slice(done, done + a.size)).reshaped(a.shape)
            elementwise.multiply_add(out, x, sign, y)
            done += a.size
