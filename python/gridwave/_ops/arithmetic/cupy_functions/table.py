"""The table of corrections, by NumPy's names."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

_Function = TypeVar("_Function", bound=Callable[..., Any])
CORRECTIONS: dict[str, Callable[..., Any]] = {}


def named(name: str, xp: Any) -> Callable[..., Any]:
    """The function for a name such as "sum", "linalg.inv" or "add.at"."""
    ufunc, _, method = name.partition(".")
    if name in CORRECTIONS:
        return partial(CORRECTIONS[name], xp, _own(xp, name))
    if f"ufunc.{method}" in CORRECTIONS:
        return partial(CORRECTIONS[f"ufunc.{method}"], xp, ufunc)
    return _own(xp, name)


def _own(xp: Any, name: str) -> Callable[..., Any]:
    def lacking(*args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("CuPy has no such function")

    try:
        found: Callable[..., Any] = operator.attrgetter(name)(xp)
    except AttributeError:
        return lacking
    return found


def corrects(names: str) -> Callable[[_Function], _Function]:
    """Registers function(xp, CuPy's own function of that name, *arguments)."""

    def register(function: _Function) -> _Function:
        CORRECTIONS.update(dict.fromkeys(names.split(), function))
        return function

    return register


def checked_axis(axis: int, ndim: int) -> int:
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return axis % ndim
