"""What single precision can hold to `tol`. A step that it cannot hold is done in double."""

from __future__ import annotations

import math
from typing import NamedTuple

from .._ops import elementwise
from .._runtime.precision import DOUBLE, SINGLE, Precision
from .._runtime.progress import Progress
from .._runtime.view import View
from .operators import Operator
from .placement import clearance, separation, span_of
from .problem import LEAST_SINGLE_TOL, Problem

_SMALLEST, _LARGEST = 1e-3, 1e10  # wavelengths across a whole job, for 1/r³ to fit in a float
_FARTHEST_PAIR = 3e7  # wavelengths, whose phase two floats hold; see csrc/formula/single_rays.h
_ODDEST_WAVELENGTH = 1e12  # or its inverse: the weights have powers of the unit in them
_LEAST_LEFT = 1 / 4  # of a negative path's size, in r + path


class InDouble(NamedTuple):
    """An operator in double precision, between fields of either."""

    operator: Operator

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        doubles = elementwise.as_type(fields, fields.device, DOUBLE.complex)
        sums = self.operator.sum(doubles, progress, transposed=transposed)
        return elementwise.as_type(sums, fields.device, fields.dtype)


def within_range(problem: Problem) -> Problem:
    """In double precision, if its amplitudes might not fit in floats."""
    if problem.precision is DOUBLE:
        return problem
    span, delay = _span(problem), abs(problem.path.high) / problem.wavelength
    is_usual = abs(math.log(problem.wavelength)) <= math.log(_ODDEST_WAVELENGTH)
    return problem if is_usual and _SMALLEST <= span <= _LARGEST - delay else problem.in_double()


def precision_of_pairs(problem: Problem) -> Precision:
    """That of a direct sum."""
    if problem.precision is DOUBLE or _span(problem) > _FARTHEST_PAIR:
        return DOUBLE
    boxes = problem.source.box, problem.screen.box
    nearest = clearance(*boxes, separation(*boxes, problem.wavelength).lead)
    return SINGLE if path_keeps_digits(problem.path.low, nearest) else DOUBLE


def path_keeps_digits(path: float, nearest: float) -> bool:
    """Whether r + path cancels little enough for floats."""
    return path >= 0 or nearest + path >= -_LEAST_LEFT * path


def rounding_allowed(problem: Problem) -> float:
    """The relative error that one step's rounding may add."""
    return max(problem.tol, LEAST_SINGLE_TOL) / 2


def _span(problem: Problem) -> float:
    """In wavelengths."""
    boxes, wavelength = (problem.source.box, problem.screen.box), problem.wavelength
    return span_of(*boxes, wavelength) / wavelength
