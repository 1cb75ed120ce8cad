"""What each MATLAB class becomes in Python, whichever version of the file held it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._runtime.cpu import HOST
from ..._runtime.view import Shape

DEEPEST = 64  # levels of cells and structs
DTYPES = {"double": "float64", "single": "float32", "logical": "bool"} | {
    f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_MOST_UNSTORED = 100_000
_BYTES_PER_ITEM = 256  # of a small Python object
_unstored = ContextVar[int]("unstored")

Readers: TypeAlias = dict[str, Callable[[], Any]]  # decodes each variable of a file, by name


class Unsupported(NamedTuple):
    """Stands for an object, whose stored numbers are only a handle."""

    matlab_class: str


class LimitError(ValueError):
    """The file may be sound."""


def deeper(depth: int) -> int:
    if depth >= DEEPEST:
        raise LimitError(f"cells and structs can be nested at most {DEEPEST} deep")
    return depth + 1


def require_few(count: int, what: str) -> None:
    if count > _MOST_UNSTORED:
        raise LimitError(f"there can be at most {_MOST_UNSTORED:,} {what}")


@contextmanager
def counting_unstored() -> Iterator[None]:
    """Around the reading of one file."""
    token = _unstored.set(0)
    try:
        yield
    finally:
        _unstored.reset(token)


def _count_unstored(shape: Shape, what: str) -> None:
    """Elements that take no bytes in a file, but a Python object each. A lone one has a header."""
    if (count := math.prod(shape)) > 1:
        _unstored.set(_unstored.get() + count)
        require_few(_unstored.get(), f"{what} in a file")


def require_room(shape: Shape, itemsize: int = _BYTES_PER_ITEM) -> None:
    """A few bytes of a file can declare any size."""
    HOST.memory.require_room(math.prod(shape) * itemsize)


def numbers(
    matlab_class: str, real: NDArray[Any], imag: NDArray[Any] | None = None
) -> NDArray[Any]:
    """MATLAB stores each part in the smallest type that holds its values."""
    if imag is None:
        return np.require(real, DTYPES[matlab_class], ["ALIGNED", "WRITEABLE"])
    if imag.shape != real.shape:
        raise ValueError("the real and imaginary parts differ in size")
    joined = real.astype(np.complex64 if matlab_class == "single" else np.complex128)
    joined.imag = imag
    return joined


def text(units: NDArray[Any], encoding: str | None = None) -> str | NDArray[np.str_]:
    """A row of code units is a str, and more rows an array of them. By default they are Unicode."""
    if encoding is None:
        wide = units.itemsize > 2
        return text(units.astype("<u4" if wide else "<u2"), "utf-32le" if wide else "utf-16le")
    if units.ndim == 2 and (len(units) == 1 or not units.size):
        return units.tobytes().decode(encoding, "replace")
    rows = np.moveaxis(units, 1, -1)
    require_room(rows.shape[:-1])
    if not rows.size:
        _count_unstored(rows.shape[:-1], "rows of no characters")
    decoded = [text(rows[index][None], encoding) for index in np.ndindex(rows.shape[:-1])]
    return np.array(decoded, str).reshape(rows.shape[:-1])


def cell(items: Iterable[object], shape: Shape) -> NDArray[np.object_]:
    """From the items in MATLAB's order."""
    require_room(shape)
    return np.fromiter(items, object).reshape(shape, order="F")


def struct(records: Iterable[dict[str, Any]], shape: Shape) -> object:
    array = cell(records, shape)
    return array.item() if shape == (1, 1) else array


def struct_without_fields(shape: Shape) -> object:
    require_room(shape)
    _count_unstored(shape, "elements of structs without fields")
    return struct(({} for _ in range(math.prod(shape))), shape)


def sparse(values: NDArray[Any], rows: NDArray[Any], starts: NDArray[Any], height: int) -> object:
    """From compressed columns. `values` and `rows` may have spare room at the end."""
    import scipy.sparse

    # SciPy checks their order only if the last is positive.
    if starts.ndim != 1 or np.any(starts[1:] < starts[:-1]):
        raise ValueError("the columns of a sparse matrix are out of order")
    count = int(starts[-1])
    parts = values[:count], rows[:count].astype(np.int64), starts.astype(np.int64)
    matrix = scipy.sparse.csc_array(parts, shape=(height, len(starts) - 1))
    matrix.check_format()
    return matrix
