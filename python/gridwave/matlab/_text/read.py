"""Reading a matrix from text: finding the rows of numbers, and refusing what is ambiguous."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._frontend.files import actual_format
from ..._frontend.printing import warn
from . import clues
from .headings import is_heading, starts_with_number
from .notation import Dialect, dialect_of, is_number, normalize

_Lines: TypeAlias = dict[int, str]  # by number, from 1

_BLANK = re.compile(r"[\s,;|]*+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_TWO_INTEGERS = re.compile(r"\s*+[-+]?\d++,\d++([eE][-+]?\d++)?[\s;]*")
_NO_VALUE = "no value; write NaN for a gap"


class TextMatrix(NamedTuple):
    values: NDArray[Any]
    rows: list[str]  # as they were parsed
    separator: str | None


class _LineError(ValueError):
    def __init__(self, line: int, problem: str, column: int | None = None) -> None:
        super().__init__(f"line {line}{f', column {column}' if column else ''}: {problem}")


def _check_decimal_commas(rows: _Lines, dialect: Dialect) -> None:
    with_comma = [line for line, row in rows.items() if dialect.has_decimal_comma(row)]
    if not with_comma:
        return
    if point := next((line for line, row in rows.items() if "." in row), None):
        problem = f"a decimal point, but line {with_comma[0]} has a comma within a value"
        raise _LineError(point, f"{problem}; use one decimal mark, and no thousands separator")
    numbers = (n for line in with_comma for n in dialect.values_with_commas(rows[line]))
    if dialect.separator != ";" and all(map(_THOUSANDS.fullmatch, numbers)):
        example = dialect.values_with_commas(rows[with_comma[0]])[0]
        problem = f"the comma in {example!r} could mark decimals or thousands"
        advice = "use a decimal point, or semicolons as separators"
        raise _LineError(with_comma[0], f"{problem}; {advice}")


def _check_single_column(lines: _Lines) -> None:
    """`1,5` is two columns, unless a leading zero or a closing semicolon puts that in doubt."""
    if all(map(_TWO_INTEGERS.fullmatch, lines.values())):
        for line, row in lines.items():
            if re.search(r",0\d|;", row):
                problem = f"{normalize(row)!r} could be two values, or one with a decimal comma"
                advice = "use a decimal point, or a space after the comma"
                raise _LineError(line, f"{problem}; {advice}")


def _check_indents(lines: _Lines) -> None:
    """In tab-separated text, a line with more leading tabs than another has an empty cell."""
    tabs = {n: line.count("\t", 0, len(line) - len(line.lstrip())) for n, line in lines.items()}
    deepest = max(tabs, key=tabs.__getitem__)
    if tabs[deepest] > min(tabs.values()):
        raise _LineError(deepest, _NO_VALUE, 1)


def _raise_for_bad_row(rows: _Lines, lines: _Lines, dialect: Dialect) -> None:
    first = next(iter(rows))
    columns = len(dialect.fields(rows[first]))
    for line, row in rows.items():
        fields = dialect.fields(row)
        if not all(map(is_number, fields)):
            column = next(column for column, field in enumerate(fields) if not is_number(field))
            typed = lines[line].strip().split(dialect.separator)
            shown = (typed if len(typed) >= len(fields) else fields)[column].strip().strip('"')[:40]
            problem = f"{shown!r} is not a number" if shown else _NO_VALUE
            if line == first and shown:
                problem += "; if the line is a title, start it with %"
            raise _LineError(line, problem, column + 1)
        if len(fields) != columns:
            raise _LineError(line, f"{len(fields)} values, but line {first} has {columns}")


def _parse(lines: _Lines, headings: _Lines) -> TextMatrix:
    """Parses the numbers, after moving the lines above them from `lines` to `headings`."""
    data = (line for line in reversed(lines.values()) if starts_with_number(line))
    sample = normalize(next(data, lines[max(lines)]))
    dialect = dialect_of(sample)
    columns = len(dialect.fields(sample))
    for line in list(lines)[:-1]:
        if not is_heading(lines[line], dialect, columns):
            break
        headings[line] = lines.pop(line)
    if refused := clues.find_error(headings, next(iter(lines.items()))):
        raise _LineError(*refused)

    _check_single_column(lines)
    with suppress(ValueError):  # most files hold plain reals, and need no work on each line
        return _loadtxt(list(lines.values()), np.float64, dialect)
    return _parse_any_notation(lines, dialect)


def _loadtxt(rows: list[str], dtype: type[np.inexact[Any]], dialect: Dialect) -> TextMatrix:
    values = np.loadtxt(rows, dtype, comments=None, delimiter=dialect.separator, ndmin=2)
    return TextMatrix(values, rows, dialect.separator)


def _parse_any_notation(lines: _Lines, dialect: Dialect) -> TextMatrix:
    rows = {line: normalize(text) for line, text in lines.items()}
    if len(dialect.fields(rows[max(rows)])) == 1:
        # A truncated last row shows no separator, so other rows' commas would pass for decimals.
        dialect = next((d for d in map(dialect_of, rows.values()) if d.separator), dialect)
    _check_decimal_commas(rows, dialect)
    if dialect.separator == "\t":
        _check_indents(lines)
    if line := next((line for line, row in rows.items() if dialect.splits_complex(row)), 0):
        raise _LineError(line, "`1 -2i` could be one value or two; write 1-2i, or use commas")
    parsed = list(map(dialect.for_numpy, rows.values()))
    dtype = np.complex128 if any("j" in row for row in parsed) else np.float64
    try:
        return _loadtxt(parsed, dtype, dialect)
    except ValueError:
        _raise_for_bad_row(rows, lines, dialect)
        raise


def read_text(path: Path) -> TextMatrix:
    text = path.read_text(encoding="utf-8-sig", errors="replace")  # a title's letters do not matter
    if "\0" in text:
        advice = "save it as UTF-8 text, or name a MAT-file .mat and use load"
        raise ValueError(f"{path} is binary or UTF-16; {actual_format(path) or advice}")
    every_line = text.split("\n")
    del text
    lines = {line: row for line, row in enumerate(every_line, 1) if not _BLANK.fullmatch(row)}
    if not lines:
        raise ValueError(f"{path} holds no numbers")
    headings: _Lines = {}
    try:
        matrix = _parse(lines, headings)
    except ValueError as error:
        cause = actual_format(path)
        raise ValueError(f"{path}: {cause}" if cause else f"{path}, {error}") from None
    first_row, columns = lines[min(lines)], matrix.values.shape[1]
    if doubt := next(clues.find_warnings(headings, first_row, matrix.separator, columns), None):
        warn(f"{path}, {_LineError(*doubt)}")
    # A spreadsheet saves an empty row as its separators, but so does pandas a row of NaN.
    gaps = (line for line in range(min(lines), max(lines)) if line not in lines)
    if matrix.separator and (empty := [n for n in gaps if matrix.separator in every_line[n - 1]]):
        warn(f"{path}, line {empty[0]}: passed over a row of empty cells")
    return matrix


def join_parts(real: NDArray[Any], imag: NDArray[Any], paths: tuple[Path, Path]) -> NDArray[Any]:
    for part, path in zip((real, imag), paths, strict=True):
        if np.iscomplexobj(part):
            raise ValueError(f"{path} holds complex numbers, so it cannot be one part of a pair")
    if real.shape != imag.shape:
        raise ValueError(f"{paths[0]} has shape {real.shape}, but {paths[1]} has {imag.shape}")
    joined = real.astype(np.complex64 if real.dtype == imag.dtype == np.float32 else np.complex128)
    joined.imag = imag
    return joined
