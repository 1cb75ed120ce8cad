"""Each side of a comparison as named arrays, whatever form it came in."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from .._frontend.files import actual_format
from .._frontend.printing import printable
from ..matlab._mat.load import read_variables
from ..matlab._text.read import join_parts, read_text
from ..matlab._text.rounding import rounding
from .leaves import Containers, Unreadable, Walk, fields_of, variable
from .variable import Variable

_MAX_LISTED = 20  # names in an error
_PATH = str, os.PathLike


class Side(NamedTuple):
    label: str
    variables: dict[str | None, Variable]  # a bare array is under None
    unreadable: dict[str, Unreadable]
    containers: Containers
    records: list[str]  # the containers that are neither mappings nor object arrays

    def require_no_hidden_numbers(self) -> None:
        self._raise_any_error()
        for name, (kind, may_hold_numbers, _) in self.unreadable.items():
            if may_hold_numbers:
                raise TypeError(
                    f"{self.label} has a {printable(kind)} in {name!r}, whose numbers cannot be "
                    "compared; convert it to arrays, or leave it out"
                )

    def _raise_any_error(self) -> None:
        for leaf in self.unreadable.values():
            if leaf.error:
                raise leaf.error

    def without_records(self) -> Side:
        """Without the variables inside `records`, unless there are no others.

        Records tend to hold settings, which a bare array on the other side is not meant to match.
        """
        parts = tuple(f"{record}{mark}" for record in self.records for mark in ".[")
        kept = {name: v for name, v in self.variables.items() if not str(name).startswith(parts)}
        return self._replace(variables=kept or self.variables)

    def containers_of_numbers(self) -> set[str]:
        names = map(str, self.variables)
        prefixes = {name[: part.start()] for name in names for part in re.finditer(r"[.[]", name)}
        return prefixes & self.containers.keys()

    def listing(self) -> str:
        rest = len(self.variables) - _MAX_LISTED
        return str(list(self.variables)[:_MAX_LISTED]) + f" and {rest} more" * (rest > 0)

    def require_numbers(self) -> Side:
        if not self.variables:
            self._raise_any_error()
            raise ValueError(
                f"{self.label} has no numeric variable, so there is nothing to compare"
            )
        return self

    def only_variable(self) -> Variable:
        self._raise_any_error()
        if len(self.require_numbers().variables) > 1:
            raise ValueError(
                f"{self.label} has several variables, {self.listing()}; "
                "name one, by giving the other side as a dict or with --var"
            )
        return next(iter(self.variables.values()))


def _bare(label: str, only: Variable) -> Side:
    return Side(label, {None: only}, {}, {}, [])


def _from_arrays(value: object, label: str, like: Side | None = None) -> Side:
    fields = fields_of(value)
    if fields is None:
        return _bare(label, variable(value, label))
    walk = Walk(label, like.containers if like else {})
    side = Side(label, {}, {}, walk.containers, walk.records)
    for name, leaf in (found for key in fields for found in walk.leaves(fields[key], str(key))):
        if name in side.variables or name in side.unreadable:
            raise ValueError(f"{label} has two variables named {name!r}")
        if isinstance(leaf, Variable):
            side.variables[name] = leaf
        else:
            side.unreadable[name] = leaf
    return side


def _is_within(name: str | None, outer: str) -> bool:
    return name == outer or str(name).startswith((f"{outer}.", f"{outer}["))


def _member(archive: Any, key: str) -> object:
    try:
        return archive[key]
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        return Unreadable("pickled object", may_hold_numbers=True)  # loading it could run code


def _from_numpy(path: Path, names: Sequence[str] | None) -> object:
    with path.open("rb") as file:
        try:
            stored = np.load(file)
            if isinstance(stored, np.ndarray):
                return stored
            roots = {name: _roots(name, stored.files) for name in names or ()}
            keys = [key for found in roots.values() for key in found] if names else stored.files
            members = {key: _member(stored, key) for key in keys}
        except (BadZipFile, EOFError, OSError, ValueError, zlib.error) as error:
            cause = actual_format(path) or error
            raise ValueError(f"{path} is damaged or is not a NumPy file: {cause}") from error
    if absent := [name for name, found in roots.items() if not found]:
        raise ValueError(f"{path} has no variable {absent[0]!r}; it has {stored.files}")
    return members


def _roots(name: str, keys: list[str]) -> list[str]:
    """The members of an .npz file that must be read to get the variable `name`."""
    return [key for key in keys if _is_within(key, name) or _is_within(name, key)]


def _from_file(path: Path, names: Sequence[str] | None, like: Side | None = None) -> Side:
    match path.suffix.lower():
        case ".mat":
            roots = names and [name.split(".")[0].split("[")[0] for name in names]
            return _from_arrays(read_variables(path, roots), str(path), like)
        case ".npy" | ".npz":
            return _from_arrays(_from_numpy(path, names), str(path), like)
    text = read_text(path)
    return _bare(str(path), Variable(text.values, rounding(text.values, text.rows)))


def _from_pair(paths: tuple[Path, Path], names: Sequence[str] | None) -> Side:
    sides = [_selected(_from_file(path, names), names) for path in paths]
    real, imag = (side.only_variable() for side in sides)
    values = join_parts(real.values.reshape(real.shape), imag.values.reshape(imag.shape), paths)
    roundings = [part.rounding for part in (real, imag) if part.rounding is not None]
    both = np.hypot.reduce(roundings) if roundings else None
    unreadable = sides[0].unreadable | sides[1].unreadable
    return _bare(str(paths[0]), Variable(values, both))._replace(unreadable=unreadable)


def _selected(side: Side, names: Sequence[str] | None) -> Side:
    if not names or None in side.variables:
        return side
    kept = side._replace(variables={}, unreadable={})
    for name in names:
        found = {key: v for key, v in side.variables.items() if _is_within(key, name)}
        if not found:
            raise missing(side, name)
        kept.variables.update(found)
        kept.unreadable.update((k, v) for k, v in side.unreadable.items() if _is_within(k, name))
    return kept


def missing(side: Side, name: str) -> ValueError:
    leaf = side.unreadable.get(name)
    if leaf and leaf.error:
        return leaf.error
    kind = f" ({name} is a {leaf.kind})" if leaf else ""
    return ValueError(
        f"{side.label} has no numeric variable {name!r}{printable(kind)}; it has {side.listing()}"
    )


def read_side(
    value: Any, label: str, names: Sequence[str] | None = None, like: Side | None = None
) -> Side:
    """`names` selects variables of a file. `like` is the other side; see `Walk`."""
    if isinstance(value, _PATH):
        return _selected(_from_file(Path(value), names, like), names).require_numbers()
    if isinstance(value, tuple) and len(value) == 2 and all(isinstance(p, _PATH) for p in value):
        return _from_pair((Path(value[0]), Path(value[1])), names)
    return _from_arrays(value, label, like).require_numbers()
