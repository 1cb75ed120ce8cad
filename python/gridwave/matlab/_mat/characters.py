"""Saving text that is not plain ASCII.

SciPy turns NUL into a space, and writes UTF-8 under a size that makes Octave cut it short. So it is
given such text as unsigned integers, and the file's two type codes for each are changed afterwards.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import level5

_CHAR_CLASS = 4
_UNICODE = {2: 17, 4: 18}  # the codes of UTF-16 and UTF-32, by the size of a unit


class CodeUnits(np.ndarray[Any, Any]):
    """Unsigned integers that `relabel` turns into a char matrix in the written file."""


def is_plain_ascii(rows: Iterable[str]) -> bool:
    return all(row.isascii() and "\0" not in row for row in rows)


def code_units(rows: list[str]) -> CodeUnits:
    """As UTF-16, or as UTF-32 if that would need surrogate pairs, which SciPy cannot read."""
    width = max(map(len, rows))
    points = np.array([[*map(ord, row.ljust(width))] for row in rows], np.uint32)
    return (points if points.max() >> 16 else points.astype(np.uint16)).view(CodeUnits)


def relabel(path: Path, variables: Iterable[object]) -> None:
    """Marks each `CodeUnits` in `variables` as char, in the uncompressed file that holds them."""
    content = np.memmap(path, mode="r+")
    whole = level5.Element(0, content[level5.HEADER_BYTES :].data, "=")
    for matrix, value in zip(whole.children(), variables, strict=True):
        _relabel(matrix, value)
    content.flush()


def _relabel(matrix: level5.Element, value: object) -> None:
    if isinstance(value, CodeUnits):
        next(matrix.children()).numbers()[0] = _CHAR_CLASS
        # Up to four bytes of data lie within the tag. More follow it, padded to a multiple of 8.
        stored = 0 if value.nbytes <= 4 else value.nbytes + -value.nbytes % 8
        tag = np.frombuffer(matrix.data[-stored - 8 :], np.uint32, 1)
        tag[0] = tag[0] >> 16 << 16 | _UNICODE[value.itemsize]
    elif items := _items(value):
        children = list(matrix.children())[-len(items) :]
        for child, item in zip(children, items, strict=True):
            _relabel(child, item)


def _items(value: Any) -> list[NDArray[Any]]:
    """The values in a struct or a cell, in the file's order. Other types have none."""
    if isinstance(value, dict):
        return list(value.values())
    if not isinstance(value, np.ndarray) or not value.dtype.hasobject:
        return []
    flat = value.ravel(order="F").tolist()
    return [field for record in flat for field in record] if value.dtype.names else flat
