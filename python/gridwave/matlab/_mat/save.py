"""Writing MAT-files with SciPy's `savemat`, after converting what it would drop or change."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from numpy.typing import NDArray

from ..._frontend import arguments
from ..._frontend.files import atomic_write
from ..._frontend.masks_and_units import refuse_mask
from . import characters, values

_MAX_NAME = 63  # characters
_MAX_VARIABLE_BYTES = 2**31  # bytes; MATLAB's limit before v7.3
_EXACT_INTEGERS = 2**53


def _is_plain_numbers(value: object, depth: int) -> bool:
    if isinstance(value, list | tuple):
        return all(_is_plain_numbers(item, values.deeper(depth)) for item in value)
    return isinstance(value, int | float | complex | np.number | np.bool_)


class _Converter:
    """Converts one variable, and adds up its size."""

    def __init__(self) -> None:
        self._nbytes = 0
        self.has_code_units = False

    def convert(self, value: Any, label: str, depth: int = 0) -> object:
        if isinstance(value, Mapping):
            return {
                _name(name): self.convert(item, f"{label}.{name}", values.deeper(depth))
                for name, item in value.items()
            }
        if isinstance(value, str):
            return self._text(value, [value], label)
        if scipy.sparse.issparse(value):
            return self._sparse(value, label)
        if isinstance(value, list | tuple) and not _is_plain_numbers(value, depth):
            value = np.fromiter(value, object)
        if isinstance(value, np.ndarray) and value.dtype.kind in "OUV":
            return self._container(value, label, depth)
        return self._numbers(value, label)

    def _text(self, value: object, rows: list[str], label: str) -> object:
        self._count(2 * sum(map(len, rows)), label)
        if characters.is_plain_ascii(rows):
            return value
        self.has_code_units = True
        return characters.code_units(rows)

    def _sparse(self, value: Any, label: str) -> object:
        dtype = bool if value.dtype == bool else np.result_type(value.dtype, float)
        value = value.reshape(1, -1) if value.ndim == 1 else value
        matrix = scipy.sparse.csc_array(value, dtype=dtype, copy=True)
        matrix.sum_duplicates()
        self._count(matrix.data.nbytes + 4 * (matrix.nnz + matrix.shape[1]), label)
        return matrix

    def _container(self, array: NDArray[Any], label: str, depth: int) -> object:
        """Converts an array of strings, objects or records to a char, cell or struct array."""
        if array.dtype.kind == "U":
            if array.ndim > 1:
                raise ValueError(f"{label} has strings on several axes; use an object array")
            refuse_mask(array, label)
            return self._text(np.atleast_1d(array), np.atleast_1d(array).tolist(), label)
        array = np.atleast_2d(array)
        if array.dtype.kind == "V":
            if not array.dtype.names:
                raise TypeError(f"{label} must be numeric, not {array.dtype}")
            records = np.empty(array.shape, [(_name(name), object) for name in array.dtype.names])
            for name in array.dtype.names:
                self._fill(records[name], array[name], f"{label}[{name!r}]", depth)
            return records
        cells = np.empty(array.shape, object)
        self._fill(cells, array, label, depth)
        return cells

    def _fill(self, cells: NDArray[Any], items: NDArray[Any], label: str, depth: int) -> None:
        for index in np.ndindex(cells.shape):
            cells[index] = self.convert(items[index], f"{label}{list(index)}", values.deeper(depth))

    def _numbers(self, value: object, label: str) -> NDArray[Any]:
        array = np.atleast_2d(arguments.native_array(value, label))
        self._count(array.nbytes, label)
        # Python's integers become doubles, like a literal in MATLAB, whose integer classes round.
        typed_by_python = isinstance(value, int | list | tuple) and array.dtype == np.int64
        if typed_by_python and np.all(abs(array.astype(float)) < _EXACT_INTEGERS):
            return array.astype(float)
        return array

    def _count(self, nbytes: int, label: str) -> None:
        self._nbytes += nbytes
        if self._nbytes >= _MAX_VARIABLE_BYTES:
            raise ValueError(f"{label}: a variable must be under 2 GiB; save it in parts")


def _name(name: object) -> str:
    if not (isinstance(name, str) and values.NAME.fullmatch(name) and len(name) <= _MAX_NAME):
        raise ValueError(
            f"{name!r} is not a MATLAB name: a letter, then letters, digits or underscores, "
            f"{_MAX_NAME} in all at most"
        )
    return name


def write_mat(path: Path, variables: Mapping[str, object]) -> None:
    if not isinstance(variables, Mapping):
        raise TypeError(f"variables must map names to values, not be a {type(variables).__name__}")
    converters = {_name(name): _Converter() for name in variables}
    converted = {name: converters[name].convert(item, name) for name, item in variables.items()}
    with atomic_write(path) as (draft,):
        scipy.io.savemat(str(draft), converted, appendmat=False, long_field_names=True)
        if any(converter.has_code_units for converter in converters.values()):
            characters.relabel(draft, converted.values())
