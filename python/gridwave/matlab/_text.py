"""Matrices in text files."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_SEPARATORS = ";,\t"  # by precedence; without any, values are separated by spaces
_BLANK = re.compile(r"[\s,;]*")  # a spreadsheet saves an empty row as its separators
_QUOTED_WORD = re.compile(r'"([^"\s,;]+)"')
_IMAGINARY_UNIT = re.compile(r"[ij]\b")
_WORDS = re.compile(r"^\W*[^\W\d]|[^\W\d]{3}")  # unlike a mistyped number such as 1.O5
_COMMENT = re.compile(r"\s*(%|#\s)")
_DAMAGED_VALUE = re.compile(
    r"[#<]?(n/?a|null|none|missing|\w+!|div/0!)>?|[-+]?(nan|inf)\b.*|\S*(\d\.|\.\d)\S*",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?=\.?\d)(\d*)\.?(\d*)([eE][-+]?\d+)?")
_FEWEST_DIGITS = 5  # csvwrite's; a file that shows fewer has only dropped trailing zeros


class TextMatrix(NamedTuple):
    values: NDArray[Any]
    rows: list[str]

    def rounding(self) -> NDArray[np.float64]:
        """How far printing may have moved each element."""
        numbers = _NUMBER.findall("\n".join(self.rows))
        decimals = {-1 if exponent else len(fraction) for _, fraction, exponent in numbers}
        parts = [self.values.real, self.values.imag][: 1 + np.iscomplexobj(self.values)]
        if len(decimals) == 1 and min(decimals) >= 3:
            return np.full(self.values.shape, 0.5 * 10.0 ** -min(decimals) * len(parts) ** 0.5)
        shown = (len((whole + fraction).lstrip("0")) for whole, fraction, _ in numbers)
        digits = max(_FEWEST_DIGITS, max(shown, default=0))
        with np.errstate(divide="ignore"):  # a zero gets no allowance
            leading = 10 ** np.floor(np.log10(np.abs(np.nan_to_num(parts, posinf=0, neginf=0))))
        return np.asarray(0.5 * 10.0 ** (1 - digits) * np.hypot.reduce(leading))


def _parse(rows: list[str], separator: str | None) -> NDArray[Any]:
    if any(("i" in row or "j" in row) and _IMAGINARY_UNIT.search(row) for row in rows):
        rows = [_IMAGINARY_UNIT.sub("j", row) for row in rows]
        return np.loadtxt(rows, np.complex128, None, separator, ndmin=2)
    return np.loadtxt(rows, np.float64, None, separator, ndmin=2)


def _is_number(field: str) -> bool:
    try:
        return bool(field.strip()) and _parse([field], "\0").size == 1
    except ValueError:
        return False


def _is_heading(row: str, separator: str | None, columns: int) -> bool:
    """A row that might be damaged data is not one, so that it is reported and not dropped."""
    if _COMMENT.match(row):
        return True
    fields = row.split(separator)
    numbers = sum(map(_is_number, fields))
    if not _WORDS.search(row) or all(_DAMAGED_VALUE.fullmatch(field.strip()) for field in fields):
        return False
    return numbers == 0 or (len(fields) != columns and 2 * numbers <= len(fields))


def _explain(path: Path, rows: dict[int, str], separator: str | None) -> str:
    """Finds the first line that `_parse` refuses."""
    first_line = next(iter(rows))
    columns = len(rows[first_line].split(separator))
    for line, row in rows.items():
        fields = row.split(separator)
        try:
            _parse([row], separator)
        except ValueError:
            column, field = next((c, f) for c, f in enumerate(fields, 1) if not _is_number(f))
            problem = f"{field.strip()[:40]!r} is not a number" if field.strip() else "no value"
            if "," in field:
                problem += "; numbers need a decimal point and no other punctuation"
            return f"{path}, line {line}, column {column}: {problem}"
        if len(fields) != columns:
            return f"{path}, line {line}: {len(fields)} values, but line {first_line} has {columns}"
    return f"{path} is not a matrix of numbers"


def read_text(path: Path) -> TextMatrix:
    text = path.read_text(encoding="utf-8-sig", errors="replace")  # only headings can be non-ASCII
    if "\0" in text:
        raise ValueError(f"{path} is binary or UTF-16; save it as UTF-8 text")
    lines = _QUOTED_WORD.sub(r"\1", text).split("\n")
    rows = {line: row for line, row in enumerate(lines, 1) if not _BLANK.fullmatch(row)}
    if not rows:
        raise ValueError(f"{path} holds no numbers")

    last = next((row for row in reversed(rows.values()) if not _WORDS.match(row)), rows[max(rows)])
    separator = next((mark for mark in _SEPARATORS if mark in last.rstrip()), None)
    rows = {line: row.rstrip().removesuffix(separator or "") for line, row in rows.items()}
    columns = len(last.rstrip().removesuffix(separator or "").split(separator))
    for line in list(rows)[:-1]:
        if not _is_heading(rows[line], separator, columns):
            break
        del rows[line]
    try:
        return TextMatrix(_parse(list(rows.values()), separator), list(rows.values()))
    except ValueError:
        raise ValueError(_explain(path, rows, separator)) from None


def join_parts(real: NDArray[Any], imag: NDArray[Any], paths: tuple[Path, Path]) -> NDArray[Any]:
    for part, path in zip((real, imag), paths, strict=True):
        if np.iscomplexobj(part):
            raise ValueError(f"{path} holds complex numbers, so it cannot be one part of a pair")
    if real.shape != imag.shape:
        raise ValueError(f"{paths[0]} has shape {real.shape}, but {paths[1]} has {imag.shape}")
    joined = real.astype(np.complex128)
    joined.imag = imag
    return joined


def readmatrix(
    path: str | os.PathLike[str], imag: str | os.PathLike[str] | None = None
) -> NDArray[Any]:
    """A 2-D array from a text file. `imag` names a second file with the imaginary parts.

    Values are real or like `1+2i`, and separated by commas, semicolons, tabs or spaces. Headings
    above them and blank lines are passed over; any other line that is not numbers raises.
    """
    values = read_text(Path(path)).values
    if imag is None:
        return values
    return join_parts(values, read_text(Path(imag)).values, (Path(path), Path(imag)))
