"""Reading MAT-files: detecting the version, reporting damage, and leaving out objects."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..._frontend.files import actual_format
from ..._frontend.printing import printable, warn
from . import level4, level5
from .values import LimitError, Readers, Unsupported, counting_unstored

# What NumPy, SciPy, zlib and HDF5 raise on a corrupt file.
_CORRUPTION = ArithmeticError, LookupError, OSError, RuntimeError, TypeError, ValueError, zlib.error


def _open(path: Path, stack: ExitStack) -> Readers:
    file = stack.enter_context(path.open("rb"))
    header = file.read(level5.HEADER_BYTES)
    if order := level5.BYTE_ORDERS.get(header[-4:]):
        return level5.readers(file, order)
    if header.startswith(b"# Created by Octave"):
        raise ValueError("it is in Octave's text format; Octave needs `save -v7`")
    if cause := actual_format(path):
        raise ValueError(cause)

    import h5py

    from . import hdf5

    if h5py.is_hdf5(path):
        return hdf5.readers(stack.enter_context(hdf5.open_file(path)))
    if 0 in header[:4] and len(header) > 20:  # version 4 starts with a small integer
        return level4.readers(path)
    if header.startswith(b"MATLAB") or not header:
        raise ValueError("it ends before its first variable")
    raise ValueError("it has no MAT header; for a text file use readmatrix")


@contextmanager
def _translating_errors(path: Path, name: str | None = None) -> Iterator[None]:
    """Turns a decoder's errors into ones that name the file and the variable."""
    place = str(path) if name is None else f"{path}, variable {name!r}"
    try:
        with np.errstate(invalid="raise", over="raise"):  # a value that its class cannot hold
            yield
    except TimeoutError:  # an OSError, but raised by a signal handler and not by the file
        raise
    except LimitError as error:
        raise ValueError(f"{place}: {error}") from None
    except MemoryError as error:
        raise MemoryError(f"{place} declares a size that cannot fit: {error}") from None
    except _CORRUPTION as error:
        within = "" if name is None else f"in variable {name!r}, "
        raise ValueError(
            f"{path} is damaged or is not a MAT-file: {within}{printable(str(error))}"
        ) from error


def read_variables(path: Path, names: Iterable[str] | None = None) -> dict[str, Any]:
    """The variables in `names`, or all, with an `Unsupported` in place of each MATLAB object."""
    path.open("rb").close()  # a missing file is reported as such, not as a damaged one
    variables = {}
    with ExitStack() as stack, counting_unstored():
        with _translating_errors(path):
            readers = _open(path, stack)
        for name in list(readers) if names is None else names:
            if name not in readers:
                raise ValueError(f"{path} has no variable {name!r}; it has {list(readers)}")
            with _translating_errors(path, name):
                variables[name] = readers[name]()
    return variables


def _drop_objects(container: Any, prefix: str, seen: set[int]) -> Iterator[str]:
    """Deletes objects from structs and sets them to None in cells. Yields a label for each."""
    if isinstance(container, dict):
        items = [(name, f"{prefix}.{name}" if prefix else name) for name in container]
    elif isinstance(container, np.ndarray) and container.dtype == object:
        items = [(index, f"{prefix}{list(index)}") for index, _ in np.ndenumerate(container)]
    else:
        return
    seen.add(id(container))
    for key, label in items:
        item = container[key]
        if isinstance(item, Unsupported):
            yield f"{label} ({item.matlab_class})"
            container[key] = None
            if isinstance(container, dict):
                del container[key]
        elif id(item) not in seen:
            yield from _drop_objects(item, label, seen)


def _objects_message(path: Path, objects: list[str]) -> str:
    listed = ", ".join(objects[:10]) + f" and {len(objects) - 10} more" * (len(objects) > 10)
    return (
        f"{path}: MATLAB objects cannot be read, which leaves out {printable(listed)}. "
        "Convert them before saving, as with char, double, table2array or struct"
    )


def read_mat(path: Path, names: str | Iterable[str] | None) -> dict[str, Any]:
    """The variables without MATLAB's objects, which give a warning, or an error if named."""
    variables = read_variables(path, [names] if isinstance(names, str) else names)
    asked_for = names is not None and any(isinstance(v, Unsupported) for v in variables.values())
    if objects := list(_drop_objects(variables, "", set())):
        if asked_for:
            raise ValueError(_objects_message(path, objects))
        warn(_objects_message(path, objects))
    return variables
