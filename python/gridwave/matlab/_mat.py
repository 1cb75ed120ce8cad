"""Numeric and logical arrays from .mat files, versions 4 to 7.3."""

from __future__ import annotations

import os
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_DTYPES = {"double": "float64", "single": "float32", "logical": "bool"} | {
    f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


class _Contents(NamedTuple):
    classes: dict[str, str]  # each variable's MATLAB class
    read: Callable[[str], NDArray[Any]]  # its values, in whatever type they were stored


@contextmanager
def _open_classic(path: Path) -> Iterator[_Contents]:
    import scipy.io

    def read(name: str) -> Any:
        return scipy.io.loadmat(str(path), variable_names=[name], spmatrix=False)[name]

    classes = {name: str(kind) for name, _, kind in scipy.io.whosmat(str(path)) if name[:2] != "__"}
    for name, kind in classes.items():
        if kind == "logical" and not isinstance(read(name), np.ndarray):
            classes[name] = "sparse"  # SciPy lists a sparse logical only as logical
    yield _Contents(classes, read)


@contextmanager
def _open_hdf5(path: Path) -> Iterator[_Contents]:
    import h5py

    with h5py.File(path, "r") as file:

        def matlab_class(name: str) -> str:
            if not isinstance(file.get(name, getlink=True), h5py.HardLink):
                return "link"
            node = file[name]
            if isinstance(node, h5py.Dataset) and (node.external or node.is_virtual):
                return "link"
            if "MATLAB_sparse" in node.attrs:
                return "sparse"
            return str(np.array(node.attrs.get("MATLAB_class", "unknown")).astype(str))

        def read(name: str) -> NDArray[Any]:
            stored = np.asarray(file[name])
            if file[name].attrs.get("MATLAB_empty"):  # the dimensions stand in for the data
                return np.empty(tuple(stored))
            if stored.dtype.names:
                joined = np.empty(stored.shape, np.complex128)
                joined.real, joined.imag = stored["real"], stored["imag"]
                return joined.T
            return stored.T

        yield _Contents({name: matlab_class(name) for name in file if name[0] != "#"}, read)


def _as_class(values: NDArray[Any], matlab_class: str) -> NDArray[Any]:
    """MATLAB stores whole-numbered doubles in the smallest integer type that holds them."""
    if values.dtype.kind == "c":
        return values.astype(
            np.complex64 if matlab_class == "single" else np.complex128, copy=False
        )
    return values.astype(_DTYPES[matlab_class], copy=False)


def read_variables(
    path: Path, names: Iterable[str] | None = None
) -> tuple[dict[str, NDArray[Any]], dict[str, str]]:
    """The wanted variables that can be read, and the class of every variable in the file."""
    import h5py
    from scipy.io.matlab import MatReadError

    path.open("rb").close()  # a missing file is reported as such, not as a damaged one
    try:
        with (_open_hdf5 if h5py.is_hdf5(path) else _open_classic)(path) as contents:
            classes = contents.classes
            wanted = [n for n in (classes if names is None else names) if classes.get(n) in _DTYPES]
            return {name: _as_class(contents.read(name), classes[name]) for name in wanted}, classes
    except (
        MatReadError,
        NotImplementedError,
        OSError,
        LookupError,
        TypeError,
        ValueError,
        zlib.error,
    ) as error:
        raise ValueError(
            f"{path} is damaged or is not a MAT-file (Octave needs `save -v7`): {error}"
        ) from error


def load(path: str | os.PathLike[str], names: str | Iterable[str] | None = None) -> dict[str, Any]:
    """The numeric and logical arrays in a .mat file, with MATLAB's shapes and classes.

    Variables of other classes are left out with a warning, or raise if they are in `names`.
    """
    wanted = None if names is None else [names] if isinstance(names, str) else list(names)
    variables, classes = read_variables(Path(path), wanted)
    if missing := [name for name in wanted or () if name not in classes]:
        raise ValueError(f"{path} has no variable {missing[0]!r}; it has {list(classes)}")
    unread = [name for name in (classes if wanted is None else wanted) if name not in variables]
    if unread:
        listed = ", ".join(f"{name} ({classes[name]})" for name in unread)
        message = (
            f"{path}: only numeric and logical arrays can be loaded, which leaves out {listed}"
        )
        if wanted is not None:
            raise ValueError(message)
        warnings.warn(message, stacklevel=2)
    return variables
