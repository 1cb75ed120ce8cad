"""How far printing may have moved each number in a text file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MIN_DIGITS = 5  # csvwrite's; a file that shows fewer has only dropped trailing zeros
_MIN_DECIMALS = 3  # with fewer, all values could have the same count by chance
_CHUNK = 1 << 20  # characters


def _chunks(rows: list[str]) -> Iterator[str]:
    step = max(_CHUNK // len(rows[0]), 1)
    return ("\n".join(rows[start : start + step]) for start in range(0, len(rows), step))


def _fixed_decimals(rows: list[str]) -> int | None:
    """The number of decimals, if every finite value has as many and no exponent."""
    first = next(filter(None, (re.search(r"\.(\d*)", row) for row in rows)), None)
    if first is None or len(first[1]) < _MIN_DECIMALS:
        return None
    fixed = re.compile(rf"(?:[^\d.]*+\d*+\.\d{{{len(first[1])}}}(?![\deE]))*+[^\d.]*+")
    return len(first[1]) if all(map(fixed.fullmatch, _chunks(rows))) else None


def _max_digits(text: str) -> int:
    """The largest count of significant digits in a number. Exponents are too short to matter."""
    codes = np.frombuffer(f" {text} ".replace(".", "").encode(), np.uint8)
    is_digit = codes - np.uint8(ord("0")) < 10
    starts, stops = (np.flatnonzero(is_digit[1:] != is_digit[:-1]) + 1).reshape(-1, 2).T
    most = 0
    while starts.size:  # each pass strips one leading zero
        zero = codes[starts] == ord("0")
        most = int(np.max(stops - starts, where=~zero, initial=most))
        again = zero & (stops - starts > most)
        starts, stops = starts[again] + 1, stops[again]
    return most


def rounding(values: NDArray[Any], rows: list[str]) -> NDArray[np.float64]:
    """A bound for each of `values`, which were parsed from `rows`."""
    parts = [values.real, values.imag] if np.iscomplexobj(values) else [values]
    if not np.any(values, where=np.isfinite(values)):  # all zeros: an allowance would hide errors
        return np.broadcast_to(0.0, values.shape)
    if decimals := _fixed_decimals(rows):
        return np.broadcast_to(0.5 * 10.0**-decimals * len(parts) ** 0.5, values.shape)
    digits = max(_MIN_DIGITS, *map(_max_digits, _chunks(rows)))
    with np.errstate(all="ignore"):  # zero, NaN and Inf get no allowance
        leading = [np.where(np.isfinite(p), 10 ** np.floor(np.log10(abs(p))), 0) for p in parts]
        return np.asarray(0.5 * 10.0 ** (1 - digits) * np.hypot.reduce(leading))
