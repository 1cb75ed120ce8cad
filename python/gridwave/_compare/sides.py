"""Each side of a comparison as named arrays, whatever form it came in."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from .. import _arguments
from ..matlab._mat import read_variables
from ..matlab._text import join_parts, read_text


class Variable(NamedTuple):
    values: NDArray[Any]
    rounding: NDArray[np.float64] | None = None  # what printing as text may have changed


class Side(NamedTuple):
    variables: dict[str | None, Variable]  # a bare array is under None
    unreadable: dict[str, str]  # the class of each variable that is not numeric


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _from_arrays(value: object, label: str) -> Side:
    if not isinstance(value, Mapping):
        return Side({None: Variable(_arguments.numeric_array(value, label))}, {})
    side = Side({}, {})
    for name, item in value.items():
        try:
            side.variables[name] = Variable(_arguments.numeric_array(item, f"{label}[{name!r}]"))
        except TypeError:
            if label == "actual":  # it was named in order to be checked
                raise
            side.unreadable[name] = type(item).__name__
    return side


def _from_file(path: Path) -> Side:
    match path.suffix.lower():
        case ".mat":
            arrays, classes = read_variables(path)
            unreadable = {name: kind for name, kind in classes.items() if name not in arrays}
            return _from_arrays(arrays, str(path))._replace(unreadable=unreadable)
        case ".npy" | ".npz":
            try:
                with path.open("rb") as file:
                    return _from_arrays(np.load(file), str(path))
            except (BadZipFile, EOFError, ValueError) as error:
                raise ValueError(f"{path} is damaged or is not a NumPy file: {error}") from error
    text = read_text(path)
    return Side({None: Variable(text.values, text.rounding())}, {})


def read_side(value: Any, label: str) -> Side:
    if _is_path(value):
        return _from_file(Path(value))
    if isinstance(value, tuple) and len(value) == 2 and all(map(_is_path, value)):
        paths = Path(value[0]), Path(value[1])
        real, imag = map(read_text, paths)
        values = join_parts(real.values, imag.values, paths)
        return Side({None: Variable(values, np.hypot(real.rounding(), imag.rounding()))}, {})
    return _from_arrays(value, label)
