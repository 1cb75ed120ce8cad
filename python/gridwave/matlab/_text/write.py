"""Writing a matrix as CSV, under a header that cannot be taken for data or for a formula."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._frontend import arguments
from ..._frontend.array import Operand
from ..._frontend.files import atomic_write
from .headings import is_heading
from .notation import Dialect

# Where a spreadsheet would see a cell that starts a formula. Some split cells at ; or tabs.
_STARTS_FORMULA = re.compile(r'[\s"]*+[-=+@]')
_FORMULA_IN_NAME = re.compile(r'^(?=\s*+[-=+@])|[;\t]"?(?=[-=+@])')
_FORMULA_IN_TITLE = re.compile(r'[,;\t]"*+(?=[-=+@])')


def _matrix(a: Operand) -> NDArray[Any]:
    matrix = np.atleast_2d(arguments.native_array(a, "a"))
    if matrix.ndim > 2 or not matrix.size:
        raise ValueError(f"a must be a matrix with elements, not of shape {matrix.shape}; use save")
    if matrix.dtype.kind in "iu" and max(int(matrix.max()), -int(matrix.min())) > 2**53:
        raise ValueError("a has integers above 2**53, which text is read back without; use save")
    return matrix.view(np.uint8) if matrix.dtype == bool else matrix


def _looks_like_data(line: str, columns: int) -> bool:
    """Whether readmatrix could take this header line for a row, or for one that overflowed."""
    dialect = Dialect("," if columns > 1 else None)  # a single column shows no separator
    return not is_heading(line, dialect, columns) or line.lstrip().startswith(("*", "###"))


def _csv_line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(cells)
    return line.getvalue()


def _names_line(names: list[str]) -> str:
    cells = [_FORMULA_IN_NAME.sub(r"\g<0>'", " ".join(name.splitlines())) for name in names]
    if _looks_like_data(_csv_line(cells), len(cells)):
        cells[0] = f"% {cells[0]}"
    return _csv_line(cells)


def _title_line(line: str, columns: int) -> str:
    line = _FORMULA_IN_TITLE.sub(r"\g<0>'", line)
    return f"% {line}" if _STARTS_FORMULA.match(line) or _looks_like_data(line, columns) else line


def _header_lines(header: str | Iterable[str] | None, columns: int) -> list[str]:
    if header is None or isinstance(header, str):
        lines = [_title_line(line, columns) for line in (header or "").splitlines()]
    else:
        names = list(header) if isinstance(header, Iterable) else [header]
        if len(names) != columns or not all(isinstance(name, str) for name in names):
            raise ValueError(f"header must be a str, or a name for each of the {columns} columns")
        lines = [_names_line(names)]
    if any("\0" in line for line in lines):
        raise ValueError("header cannot hold a null character")
    return lines


def _complex(z: complex) -> str:
    return f"{z.real}{z.imag:+}i"


def _lines(matrix: NDArray[Any]) -> Iterator[str]:
    """Python prints the fewest digits that give the same double back."""
    as_text: Any = _complex if matrix.dtype.kind == "c" else repr
    for row in matrix:
        yield ",".join(map(as_text, row.tolist())).replace("nan", "NaN").replace("inf", "Inf")


def write_text(paths: list[Path], a: Operand, header: str | Iterable[str] | None) -> None:
    """With two paths, the second gets the imaginary parts."""
    matrix = _matrix(a)
    title = _header_lines(header, matrix.shape[1])
    parts = [matrix] if len(paths) == 1 else [matrix.real, matrix.imag]
    with atomic_write(*paths) as drafts:
        for draft, part in zip(drafts, parts, strict=True):
            with draft.open("w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for lines in (title, _lines(part)) for line in lines)
