"""Hermitian symmetry, X[-k] = conj(X[k]), as in the spectrum of a real signal.

`whole` is a full spectrum. Its first and second halves lie along the last of `axes`.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from ..._runtime.view import View
from .. import elementwise

# Negating a frequency leaves bin 0 in place and reverses the rest: (to, from) for each part.
_NEGATED = ((slice(1), slice(1)), (slice(1, None), slice(None, 0, -1)))


def _conjugate_pairs(whole: View, axes: list[int]) -> Iterator[tuple[View, View]]:
    """Parts of the second half, each with the part of the first at the opposite frequencies."""
    *others, halved = axes
    length = whole.shape[halved]
    second = whole.along(halved, slice(length // 2 + 1, None))
    if second.size == 0:
        return
    first = whole.along(halved, slice((length - 1) // 2, 0, -1))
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


def mirror(whole: View, axes: list[int]) -> None:
    """Fills the second half from the first."""
    for to, source in _conjugate_pairs(whole, axes):
        elementwise.copy(to, source)
        elementwise.scale(to.imag, to.imag, -1.0)


def make_hermitian(whole: View, axes: list[int]) -> None:
    """Makes the symmetry exact: `mirror`, and again within the zero and Nyquist bins."""
    if axes:
        mirror(whole, axes)
        make_hermitian(_self_conjugate(whole, axes[-1]), axes[:-1])
    else:
        elementwise.fill_zero(whole.imag)


def is_hermitian(whole: View, axes: list[int]) -> bool:
    """Whether it is exactly Hermitian. The few bins that must be real come first, to fail fast."""
    if not axes:
        return elementwise.extrema(whole.imag) == (0, 0)
    return is_hermitian(_self_conjugate(whole, axes[-1]), axes[:-1]) and all(
        _cancel(a.real, -1.0, b.real) and _cancel(a.imag, 1.0, b.imag)
        for a, b in _conjugate_pairs(whole, axes)
    )


def _cancel(a: View, sign: float, b: View) -> bool:
    """Whether sign * a + b is zero everywhere."""
    sums = a.device.empty(a.shape, a.dtype)
    elementwise.multiply_add(sums, a, sign, b)
    return elementwise.extrema(sums) == (0, 0)
