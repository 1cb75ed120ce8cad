"""The cause `swapped-variables`: choosing the few variables that are worth a search."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._frontend.printing import printable
from .._runtime.view import Shape, is_vector
from .measure import Tolerance
from .steps import Step
from .variable import Variable

_MAX_TRIED = 8  # other variables, for each mismatch
_ROUNDING = 1e-13  # a fingerprint's rounding error, relative to the largest value


def _shape(variable: Variable) -> Shape:
    return (variable.size,) if is_vector(variable.shape) else variable.shape


class Swaps:
    """The expected variables that no name has matched, of which each can be claimed once."""

    def __init__(
        self, failing: dict[str, Variable], unpaired: dict[str, Variable], tolerance: Tolerance
    ) -> None:
        # Unpaired scalars are left out: a saved workspace has many, and some are equal by chance.
        named = failing | {
            name: variable for name, variable in unpaired.items() if variable.size > 1
        }
        self._names, self._variables, self._failing = [*named], [*named.values()], len(failing)
        self._places = {variable: place for place, variable in enumerate(self._variables)}
        self._sizes = np.array([variable.size for variable in self._variables], float)
        self._is_free = self._sizes > 0
        self._by_shape: dict[Shape, list[int]] = defaultdict(list)
        for variable, place in self._places.items():
            self._by_shape[_shape(variable)].append(place)
        self._groups: dict[Shape, tuple[NDArray[Any], ...]] = {}
        self._tolerance = tolerance

    def similar(self, actual: Variable, expected: Variable) -> dict[Variable, Step]:
        """The variables whose shape and fingerprint say that `actual` may match them as it is."""
        eligible = self._eligible(expected)[self._by_shape[_shape(actual)]]
        if not eligible.any():
            return {}
        places, fingerprints, margins = self._group(_shape(actual))
        distances = abs(fingerprints - actual.fingerprint)
        near = np.flatnonzero(eligible & (distances <= margins))
        nearest = near[np.argsort(distances[near], kind="stable")[:_MAX_TRIED]]
        return self._steps(sorted(places[nearest]))

    def first_few(self, actual: Variable, expected: Variable) -> dict[Variable, Step]:
        """The variables to try with a second cause, under which fingerprints say nothing."""
        eligible = self._eligible(expected) & (self._sizes < 2 * actual.size)
        return self._steps(np.flatnonzero(eligible)[:_MAX_TRIED])

    def claim(self, variable: Variable) -> None:
        if variable in self._places:
            self._is_free[self._places[variable]] = False

    def _eligible(self, expected: Variable) -> NDArray[np.bool_]:
        eligible = self._is_free.copy()
        if expected in self._places:
            eligible[self._places[expected]] = False
        return eligible

    def _group(self, shape: Shape) -> tuple[NDArray[Any], ...]:
        """The variables of one shape: their positions, fingerprints and tolerances."""
        if shape not in self._groups:
            members = [self._variables[place] for place in self._by_shape[shape]]
            fingerprints = np.array([member.fingerprint for member in members])
            margins = np.array([self._tolerance.bound(v) + _ROUNDING * v.scale for v in members])
            self._groups[shape] = np.array(self._by_shape[shape]), fingerprints, margins
        return self._groups[shape]

    def _steps(self, places: Iterable[int]) -> dict[Variable, Step]:
        steps = {}
        for place in places:
            name, variable = printable(self._names[place]), self._variables[place]
            advice = f"actual holds the values expected of {name}: check the order of the outputs"
            penalty = int(place >= self._failing)
            steps[variable] = Step("swapped-variables", advice, variable.shape, penalty=penalty)
        return steps
