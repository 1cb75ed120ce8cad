"""Each side of a comparison as named arrays, whatever form it came in."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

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
    unreadable: dict[str, str]  # the MATLAB class of each variable that is not numeric


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _from_arrays(value: object, label: str) -> Side:
    if not isinstance(value, Mapping):
        return Side({None: Variable(_arguments.numeric_array(value, label))}, {})
    arrays = {k: _arguments.numeric_array(v, f"{label}[{k!r}]") for k, v in value.items()}
    return Side({name: Variable(array) for name, array in arrays.items()}, {})


def _from_file(path: Path) -> Side:
    match path.suffix.lower():
        case ".mat":
            arrays, classes = read_variables(path)
            unreadable = {name: kind for name, kind in classes.items() if name not in arrays}
            return _from_arrays(arrays, str(path))._replace(unreadable=unreadable)
        case ".npy":
            return _from_arrays(np.load(path), str(path))
        case ".npz":
            with np.load(path) as archive:
                return _from_arrays(archive, str(path))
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
