"""The public readers and writers. Each format is imported on first use, for a quick start-up."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from .._frontend.array import Operand


def load(path: str | os.PathLike[str], names: str | Iterable[str] | None = None) -> dict[str, Any]:
    """The variables of a .mat file, v4 to v7.3, with MATLAB's shapes and classes."""
    from ._mat.load import read_mat

    return read_mat(Path(path), names)


def save(path: str | os.PathLike[str], variables: Mapping[str, object]) -> None:
    """Writes a .mat file. If it fails, an earlier file is kept."""
    from ._mat.save import write_mat

    write_mat(Path(path), variables)


def readmatrix(
    path: str | os.PathLike[str], imag: str | os.PathLike[str] | None = None
) -> NDArray[Any]:
    """A 2-D array from a text file. `imag` names a second file with the imaginary parts."""
    from ._text.read import join_parts, read_text

    values = read_text(Path(path)).values
    if imag is None:
        return values
    return join_parts(values, read_text(Path(imag)).values, (Path(path), Path(imag)))


def writematrix(
    path: str | os.PathLike[str],
    a: Operand,
    imag: str | os.PathLike[str] | None = None,
    header: str | Iterable[str] | None = None,
) -> None:
    """Writes comma-separated text that reads back bit for bit. A 1-D array becomes a row."""
    from ._text.write import write_text

    write_text([Path(path)] if imag is None else [Path(path), Path(imag)], a, header)
