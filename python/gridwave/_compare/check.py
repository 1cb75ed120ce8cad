"""compare and assert_matches."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _arguments
from .._runtime.view import Shape, same_vector
from .report import Report, combine
from .sides import Side, Variable, read_side

_RTOL = 1e-9
_SINGLE_RTOL = 1e-5


def _alike(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray((a == b) | (np.isnan(a) & np.isnan(b)))


def _differences(actual: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.float64]:
    """Zero where both have the same NaN or Inf, and inf where only one has."""
    wide = np.result_type(actual, expected, np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        differences = np.abs(np.subtract(actual, expected, dtype=wide)).astype(float, copy=False)
    odd = ~np.isfinite(differences)
    a, b = actual[odd], expected[odd]
    differences[odd] = np.where(_alike(a.real, b.real) & _alike(a.imag, b.imag), 0, np.inf)
    return np.asarray(differences)


def _compare_one(actual: Variable, expected: Variable, rtol: float | None, atol: float) -> Report:
    shape = actual.values.shape
    if shape != expected.values.shape and not same_vector(shape, expected.values.shape):
        text = f"MISMATCH: actual has shape {shape}, expected has {expected.values.shape}"
        return Report(ok=False, error=math.inf, index=None, _text=text)
    if actual.values.size == 0:
        return Report(ok=True, error=0.0, index=None, _text="match: both are empty")

    got, wanted = actual.values.ravel(), expected.values.ravel()
    differences = _differences(got, wanted)
    sizes = np.abs(wanted.astype(np.result_type(wanted, np.float64), copy=False))
    scale = float(np.max(sizes, where=np.isfinite(sizes), initial=0))
    if got.dtype.kind in "biu" and wanted.dtype.kind in "biu":
        failing, rule = got != wanted, "integers must be equal"
        differences = np.maximum(differences, failing)  # a double cannot tell large ones apart
    else:
        if rtol is None:
            rtol = _SINGLE_RTOL if wanted.real.dtype.char == "f" else _RTOL
        roundings = [
            side.rounding.ravel() for side in (actual, expected) if side.rounding is not None
        ]
        failing = differences > atol + rtol * scale + sum(roundings)
        rule = f"rtol {rtol:g}" + f", atol {atol:g}" * bool(atol)
        rule += ", plus the text's rounding" * bool(roundings)

    largest = int(np.argmax(differences))
    difference = float(differences[largest])
    error = difference / scale if scale else math.inf if difference else 0.0
    text = f"match: error {error:.2g} ({rule})"
    if failing.any():
        worst = int(np.argmax(np.where(failing, differences, -1)))
        text = (
            f"MISMATCH: error {error:.2g} ({rule}); {failing.sum()} of {got.size} elements differ, "
            f"most at {list(_position(worst, shape))}: "
            f"actual {got[worst]}, expected {wanted[worst]}"
        )
    return Report(ok=not failing.any(), error=error, index=_position(largest, shape), _text=text)


def _position(flat: int, shape: Shape) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(flat, shape)))


def _only_variable(side: Side, label: str) -> Variable:
    if len(side.variables) > 1:
        raise ValueError(
            f"{label} has several variables, {list(side.variables)}; "
            "give the other side as a dict that names one"
        )
    return next(iter(side.variables.values()))


def _tolerance(value: float, name: str) -> float:
    tolerance = _arguments.number(value, name)
    if tolerance < 0:
        raise ValueError(f"{name} cannot be negative: {value}")
    return tolerance


def compare(
    actual: object, expected: object, *, rtol: float | None = None, atol: float = 0.0
) -> Report:
    """Checks `|actual - expected| <= atol + rtol * max|expected|` at every element.

    Each side is an array, a mapping of arrays, the path of a .mat, .npy, .npz or text file, or a
    `(real_path, imag_path)` pair of text files. Every name in `actual` must be in `expected`.
    `rtol` is 1e-9 unless given, or 1e-5 where `expected` is single precision. A text file adds
    its own rounding to the bound. NaN and Inf must be the same, and in the same places.
    """
    rtol, atol = None if rtol is None else _tolerance(rtol, "rtol"), _tolerance(atol, "atol")
    got, wanted = read_side(actual, "actual"), read_side(expected, "expected")
    for side, label in ((got, "actual"), (wanted, "expected")):
        if not side.variables:
            raise ValueError(f"{label} has no numeric variable, so there is nothing to compare")
    if None in got.variables or None in wanted.variables:
        pair = _only_variable(got, "actual"), _only_variable(wanted, "expected")
        return _compare_one(*pair, rtol, atol)

    if missing := [name for name in got.variables if name not in wanted.variables]:
        raise ValueError(
            f"expected has no numeric variable {missing[0]!r}; it has {list(wanted.variables)}"
        )
    reports = {
        str(name): _compare_one(variable, wanted.variables[name], rtol, atol)
        for name, variable in got.variables.items()
    }
    every_name = dict.fromkeys([*wanted.variables, *wanted.unreadable, *got.unreadable])
    return combine(reports, [str(name) for name in every_name if name not in got.variables])


def assert_matches(
    actual: object, expected: object, *, rtol: float | None = None, atol: float = 0.0
) -> None:
    """Raises an AssertionError with `compare`'s report unless the two sides match."""
    __tracebackhide__ = True  # pytest then shows the caller's line
    report = compare(actual, expected, rtol=rtol, atol=atol)
    if not report:
        raise AssertionError(str(report))
