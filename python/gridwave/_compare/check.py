"""compare and assert_matches."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._frontend import arguments
from .measure import Tolerance
from .report import Report, combine
from .search import Explainer
from .sides import Side, missing, read_side
from .steps import CAUSES
from .swaps import Swaps
from .verdict import Verdict

_NEVER_ALLOWED = {"scaled": "any factor", "border": "any values near the edges"}


class Rules(NamedTuple):
    tolerance: Tolerance
    allow: frozenset[str]


def _tolerance(value: float, name: str) -> float:
    tolerance = arguments.number(value, name)
    if tolerance < 0:
        raise ValueError(f"{name} cannot be negative: {value}")
    return tolerance


def read_rules(rtol: float | None, atol: float, allow: str | Iterable[str]) -> Rules:
    causes = [allow] if isinstance(allow, str) or not isinstance(allow, Iterable) else list(allow)
    for cause in causes:
        if isinstance(cause, str) and cause in _NEVER_ALLOWED:
            raise ValueError(
                f"allow cannot hold {cause!r}: it would excuse {_NEVER_ALLOWED[cause]}"
            )
        arguments.choice(cause, "allow", [name for name in CAUSES if name not in _NEVER_ALLOWED])
    relative = None if rtol is None else _tolerance(rtol, "rtol")
    return Rules(Tolerance(relative, _tolerance(atol, "atol")), frozenset(causes))


def _compare_by_name(got: Side, wanted: Side, rules: Rules) -> Report:
    if absent := [name for name in got.variables if name not in wanted.variables]:
        raise missing(wanted, str(absent[0]))
    numeric = {*wanted.variables, *wanted.containers_of_numbers()}
    not_numbers = [name for name in got.unreadable if name in numeric]
    if not_numbers := not_numbers + [name for name in got.containers if name in wanted.variables]:
        raise TypeError(str(missing(got, not_numbers[0])))
    verdicts = {
        str(name): Verdict(variable, wanted.variables[name], rules.tolerance)
        for name, variable in got.variables.items()
    }
    swaps = Swaps(
        {name: verdict.expected for name, verdict in verdicts.items() if not verdict.report.ok},
        {str(name): v for name, v in wanted.variables.items() if name not in verdicts},
        rules.tolerance,
    )
    explainer = Explainer(swaps, *rules)
    reports = {name: verdict.diagnosed(explainer) for name, verdict in verdicts.items()}
    every_name = dict.fromkeys([*wanted.variables, *wanted.unreadable, *got.unreadable])
    return combine(reports, [str(name) for name in every_name if name not in reports])


def compare_sides(got: Side, wanted: Side, rules: Rules) -> Report:
    got.require_no_hidden_numbers()
    with np.errstate(all="ignore"):  # NaN and Inf are values like any other here
        if None in got.variables or None in wanted.variables:
            sides = got.only_variable(), wanted.without_records().only_variable()
            explainer = Explainer(Swaps({}, {}, rules.tolerance), *rules)
            return Verdict(*sides, rules.tolerance).diagnosed(explainer)
        return _compare_by_name(got, wanted, rules)


def compare(
    actual: object,
    expected: object,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    allow: str | Iterable[str] = (),
) -> Report:
    """Checks `|actual - expected| <= atol + rtol * max|expected|` at every element.

    Each side is an array, a mapping of arrays, the path of a .mat, .npy, .npz or text file, or a
    `(real_path, imag_path)` pair of files. Mappings, dataclasses, namespaces, lists and structured
    arrays may be nested in it. Every number in `actual` is compared, or the call raises.
    `rtol` is 1e-9 unless given, or 1e-5 where `expected` is single precision. A text file adds
    its own rounding to the bound. NaN and Inf must be the same, and in the same places.

    The report names what explains a mismatch, such as "transposed" or "half-spectrum". It still
    fails unless all of those causes are in `allow`.
    """
    rules = read_rules(rtol, atol, allow)
    wanted = read_side(expected, "expected")
    return compare_sides(read_side(actual, "actual", like=wanted), wanted, rules)


def assert_matches(
    actual: object,
    expected: object,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    allow: str | Iterable[str] = (),
) -> None:
    """Raises an AssertionError with `compare`'s report unless the two sides match."""
    __tracebackhide__ = True  # pytest then shows the caller's line
    report = compare(actual, expected, rtol=rtol, atol=atol, allow=allow)
    if not report:
        raise AssertionError(str(report))
