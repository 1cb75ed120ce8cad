"""compare and assert_matches. Their machinery is imported on first use, for a quick start-up."""

from __future__ import annotations

from collections.abc import Iterable

from .report import Report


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
    from .engine import compare_sides, read_rules
    from .sides import read_side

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
