"""Finding the simplest steps, one or two, after which two arrays match.

A candidate is tried on a few elements, the probes, and checked in full only if it passes there.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from .._runtime.view import Shape
from . import border, factors, layouts, precision, shifts
from .measure import Tolerance, array_index, check, check_tiles
from .steps import CAUSES, Corrected, Step
from .swaps import Swaps
from .variable import Index, Variable

_RANDOM_PROBES = 96
# The search gives up once full checks have read the arrays this many times over.
_MAX_FAILED_PASSES = 6
_MIN_BUDGET = 1 << 22  # elements that full checks may read, however small the arrays
_SEARCHES_OF_ALL_PAIRS = 16
_MIN_DISTINCT = 3  # values inside a border; with fewer, a second cause could fit them by chance


class Explanation(NamedTuple):
    steps: tuple[Step, ...]
    actual: Corrected
    expected: Corrected

    def rank(self) -> tuple[int, list[int]]:
        penalty = sum(step.penalty for step in self.steps)
        return penalty, sorted((CAUSES.index(step.cause) for step in self.steps), reverse=True)


def _union(shape: Shape, *indices: Index) -> Index:
    """The indices concatenated in order, without duplicates."""
    places = np.concatenate([np.ravel_multi_index(index, shape) for index in indices])
    return np.unravel_index(list(dict.fromkeys(places.tolist())), shape)


def _probes_of(expected: Corrected) -> Index:
    """The indices of the largest elements, then of a fixed random sample."""
    shape, size = expected.shape, math.prod(expected.shape)
    spread = np.random.default_rng(0).choice(size, min(size, _RANDOM_PROBES), replace=False)
    return _union(shape, expected.place(expected.variable.largest), np.unravel_index(spread, shape))


class _Search:
    """Looks for steps that turn `actual` into `expected`.

    `given` are steps already taken on the expected side: completing its half spectrum, or putting
    another variable in its place. They count among the causes.
    """

    def __init__(
        self, actual: Variable, expected: Corrected, tolerance: Tolerance, *given: Step
    ) -> None:
        self.actual, self.expected, self.given = Corrected(actual), expected, given
        self.bound = tolerance.bound(expected.variable)
        self.probes = _probes_of(expected)
        self._actual_probes: Index = tuple(np.empty(0, np.intp) for _ in actual.values.shape)
        self._budget = max(_MAX_FAILED_PASSES * actual.size, _MIN_BUDGET)

    def add_probe(self, actual: Corrected, place: Index) -> None:
        """Makes a failed element a probe on both sides, so later candidates are tried on it."""
        self.probes = _union(self.expected.shape, self.probes, place)
        self._actual_probes = _union(self.actual.shape, self._actual_probes, actual.origin(place))

    @functools.cached_property
    def _landmarks(self) -> list[shifts.Landmark]:
        actual, expected = self.actual.variable, self.expected.variable
        if not expected.scale:
            return []
        margin = self.bound + float(np.max(self.expected.at(self.probes).slack))
        return shifts.landmarks(actual, expected, margin)

    def _fitted(
        self, actual: Corrected, expected: Corrected, probes: Index, causes: Collection[str]
    ) -> Iterator[Step]:
        """The steps whose factor or shift is estimated from the data."""
        if "scaled" in causes:
            samples = actual.at(probes), expected.at(probes)
            yield from factors.scalings(*samples, self.bound, expected.shape)
        if "shifted" in causes and self._landmarks:
            yield from shifts.shifts(actual, expected, self._landmarks, probes, self.bound)

    def _looks_single(self, actual: Corrected) -> bool:
        stored = self.actual.at(actual.origin(self.probes))
        samples = stored, actual.at(self.probes), self.expected.at(self.probes)
        return any(precision.look_single(sample.values) for sample in samples)

    def _next_steps(self, actual: Corrected, causes: Collection[str]) -> Iterator[Step]:
        shape, wanted = actual.shape, self.expected.shape
        is_complex = any(np.iscomplexobj(side.variable.values) for side in (actual, self.expected))
        steps = [*layouts.fixed_steps(shape, wanted, is_complex=is_complex), border.widest(shape)]
        if shape == wanted:
            steps += self._fitted(actual, self.expected, self.probes, causes)
            if self._looks_single(actual):
                steps.append(precision.single(shape, self.expected.variable.scale))
        return (step for step in steps if step.cause in causes)

    def _sequences(self, count: int, causes: set[str]) -> Iterator[tuple[Step, ...]]:
        if count == 0:
            yield ()
            return
        for first in self._next_steps(self.actual, causes):
            if count == 1:
                yield (first,)
            elif first.cause != "single-precision":  # goes last: its slack is in expected's units
                rest = self._next_steps(self.actual.then(first), causes - {first.cause})
                yield from ((first, second) for second in rest)
            # These do not commute with a shift or a complex factor, which may have to come first.
            if count == 2 and first.cause in ("column-major", "half-spectrum"):
                yield from ((fitted, first) for fitted in self._fitted_before(first, causes))
        if count == 1 and "column-major" in causes:  # too many to try in pairs
            steps = layouts.via_unknown_matrix(self.actual.shape, self.expected.shape)
            yield from ((step,) for step in steps)

    def _fitted_before(self, step: Step, causes: Collection[str]) -> Iterator[Step]:
        if step.shape == self.expected.shape:
            expected = self.expected.then(step.backwards(self.actual.shape))
            yield from self._fitted(self.actual, expected, _probes_of(expected), causes)

    def candidates(self, count: int, causes: set[str]) -> Iterator[Explanation]:
        """The explanations that pass at the probes and have `count` causes, `given` included."""
        given = {step.cause for step in self.given}
        if given <= causes:
            for steps in self._sequences(count - len(given), causes - given):
                found = Explanation((*self.given, *steps), self.actual.then(*steps), self.expected)
                if found.actual.shape == self.expected.shape and self._is_plausible(found):
                    yield found

    def _is_plausible(self, found: Explanation) -> bool:
        probes = tuple(map(np.append, self.probes, found.actual.place(self._actual_probes)))
        got, wanted = found.actual.at(probes), self.expected.at(probes)
        if check(got, wanted, self.bound)[1].any():
            return False
        if all(step.cause != "border" for step in found.steps):
            return True
        checked = wanted.values[np.broadcast_to(np.isfinite(got.slack), wanted.values.shape)]
        significant = np.unique(checked[abs(checked) > self.bound])
        return len(significant) >= (_MIN_DISTINCT if found.steps[1:] else 1)

    def confirmed(self, found: Explanation) -> Explanation | None:
        """The explanation if it holds for every element, else None."""
        if self._budget <= 0 or not self._is_plausible(found):
            return None
        for tile, _, failing in check_tiles(found.actual, self.expected, self.bound):
            self._budget -= failing.size
            if failing.any():
                self.add_probe(found.actual, array_index(tile, tuple(np.argwhere(failing)[:1].T)))
                return None
        return self._with_narrowest_border(found)

    def _with_narrowest_border(self, found: Explanation) -> Explanation | None:
        """Candidates ignore the widest border. This shrinks it to the elements that do fail."""
        steps = found.actual.steps
        position = next((i for i, step in enumerate(steps) if step.cause == "border"), None)
        if position is None:
            return found
        before, widest, after = steps[:position], steps[position], steps[position + 1 :]
        without, later = self.actual.then(*before, *after), self.actual.then(*after)
        failures = np.zeros(widest.shape, bool)
        for tile, _, failing in check_tiles(without, self.expected, self.bound):
            self._budget -= failing.size
            failures[later.origin(array_index(tile, np.nonzero(failing)))] = True
        narrowest = border.narrowest(failures)
        if narrowest is None:
            return None
        return found._replace(steps=(*self.given, *before, narrowest, *after))


def _first_confirmed(searches: list[_Search], count: int, causes: set[str]) -> Explanation | None:
    ranked = [(found, search) for search in searches for found in search.candidates(count, causes)]
    ranked.sort(key=lambda item: item[0].rank())
    return next(filter(None, (search.confirmed(found) for found, search in ranked)), None)


class Explainer:
    """Searches for the causes of each mismatch in one comparison.

    Trying every pair of causes takes twenty times as long as trying each alone. So only the first
    few such searches try them all, and later ones pair the causes that were found in pairs before.
    """

    def __init__(self, swaps: Swaps, tolerance: Tolerance, allow: Collection[str]) -> None:
        self.swaps, self.tolerance, self.allow = swaps, tolerance, set(allow)
        self._searches_left = _SEARCHES_OF_ALL_PAIRS
        self._paired: set[str] = set()

    def explain(self, actual: Variable, expected: Variable, worst: Index) -> Explanation | None:
        """Prefers allowed causes, and one cause to two. `worst` is the worst failure, or ()."""
        tolerance, swaps = self.tolerance, self.swaps
        own = [_Search(actual, Corrected(expected), tolerance)]
        if worst:
            own[0].add_probe(own[0].actual, worst)
        for step in layouts.half_spectra(expected.values.shape, actual.values.shape, "expected"):
            own.append(_Search(actual, Corrected(expected).then(step), tolerance, step))

        def attempt(count: int, causes: set[str]) -> Explanation | None:
            if len(causes) < count:
                return None
            choose = swaps.similar if count == 1 else swaps.first_few
            others = choose(actual, expected) if "swapped-variables" in causes else {}
            swapped = [_Search(actual, Corrected(v), tolerance, step) for v, step in others.items()]
            return _first_confirmed(own + swapped, count, causes)

        found = attempt(1, self.allow) or attempt(2, self.allow) or attempt(1, set(CAUSES))
        if not found:
            self._searches_left -= 1
            found = attempt(2, set(CAUSES) if self._searches_left >= 0 else self._paired)
        if found:
            swaps.claim(found.expected.variable)  # so that it explains no second mismatch
            if len(found.steps) > 1:
                self._paired.update(step.cause for step in found.steps)
        return found
