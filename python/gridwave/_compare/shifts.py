"""The cause `shifted`. An element that stands out in one array is looked for in the other."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import border, layouts
from .measure import array_index
from .steps import Corrected, Sample, Step
from .variable import Index, Variable, promoted

_SIMILAR_RTOL = 1e-4  # allows for five printed digits, and for single precision
_MAX_SIMILAR = 1 << 18  # a mask, or an array of labels, has many equal elements
_MAX_CANDIDATES = 1024  # shifts for each landmark, when paired with another cause


class Landmark(NamedTuple):
    """Elements that may correspond, as indices into the variables before any step."""

    in_expected: Index
    in_actual: Index


def _similar_elements(sizes: NDArray[np.float64], size: float, margin: float) -> Index:
    """Where `sizes` is close to `size`, the closest first."""
    flat, reach = sizes.ravel(), _SIMILAR_RTOL * size + margin
    near = np.flatnonzero((flat >= size - reach) & (flat <= size + reach))
    if len(near) > _MAX_SIMILAR:  # a small shift leaves the first of them at one end
        near = np.concatenate([near[: _MAX_SIMILAR // 2], near[-_MAX_SIMILAR // 2 :]])
    closest = near[np.argsort(abs(flat[near] - size), kind="stable")]
    return np.unravel_index(closest, sizes.shape)


def _l1_magnitude(values: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(abs(values.real) + abs(values.imag))


def _interior_landmark(own: Variable, other: Variable, margin: float) -> tuple[Index, Index]:
    """The largest element in the interior of `own`, and the elements like it in `other`.

    Size is |re| + |im| here, which varies even in a pure phase, where every modulus is the same.
    """
    interior = border.interior(own.values.shape)
    sizes = Variable(own.values[interior]).sizes(_l1_magnitude)
    anchor = array_index(interior, np.unravel_index([sizes.argmax()], own.values[interior].shape))
    return anchor, _similar_elements(other.sizes(_l1_magnitude), sizes.max(), margin)


def landmarks(actual: Variable, expected: Variable, margin: float) -> list[Landmark]:
    """They are found by magnitude, so conjugation or swapped parts do not affect them."""
    peaks = _similar_elements(actual.sizes(), actual.scale, margin * actual.scale / expected.scale)
    return [
        # A peak survives scaling. Two are kept, since a symmetric spectrum has them in pairs.
        Landmark(tuple(i[:2] for i in expected.largest), peaks),
        Landmark(*_interior_landmark(expected, actual, margin)),
        Landmark(*_interior_landmark(actual, expected, margin)[::-1]),
    ]


def _agreements(got: Sample, wanted: Sample, bound: float) -> Iterator[NDArray[np.intp]]:
    """How many probes match in each row: as they are, then scaled so that the first matches."""
    values, targets = promoted(got.values), promoted(wanted.values)
    reach = bound + wanted.slack + _SIMILAR_RTOL * abs(targets)
    for factor in (1, targets[0] / values[:, :1]):
        close = abs(values * factor - targets) <= reach + got.slack * abs(factor)
        yield np.count_nonzero(close & np.isfinite(got.slack), axis=1)


def _candidate_shifts(actual: Corrected, expected: Corrected, mark: Landmark) -> NDArray[np.intp]:
    """A column for each shift that takes a landmark's element in actual to one in expected."""
    count = _MAX_CANDIDATES if actual.steps or expected.steps else None
    to = np.array(expected.place(tuple(i[:count] for i in mark.in_expected)))
    start = np.array(actual.place(tuple(i[:count] for i in mark.in_actual)))
    lengths = np.array(expected.shape)[:, None]
    moves = (to[:, :, None] - start[:, None]).reshape(len(lengths), -1)
    return np.asarray((moves + lengths // 2) % lengths - lengths // 2)


def shifts(
    actual: Corrected, expected: Corrected, marks: list[Landmark], probes: Index, bound: float
) -> Iterator[Step]:
    """The shifts under which most `probes` match. The first probe must be expected's peak."""

    def scores(moves: NDArray[np.intp], count: int | None = None) -> list[NDArray[np.intp]]:
        some = tuple(i[:count] for i in probes)
        got = actual.at(layouts.rolled(expected.shape, tuple(-moves[:, :, None]), some))
        return list(_agreements(got, expected.at(some), bound))

    moves = np.hstack([_candidate_shifts(actual, expected, mark) for mark in marks])
    moves, count = moves[:, moves.any(axis=0)], 6
    while moves.shape[1] > 4 * _MAX_CANDIDATES:  # keep the best eighth, and double the probes
        order = np.argsort(-np.maximum(*scores(moves, count)), kind="stable")
        moves, count = moves[:, order[: len(order) // 8]], 2 * count
    if moves.size:
        for best in dict.fromkeys(int(score.argmax()) for score in scores(moves)):
            yield layouts.shift(expected.shape, moves[:, best].tolist())
