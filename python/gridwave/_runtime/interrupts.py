"""Protects bookkeeping that Ctrl-C, or any other signal's handler, must not leave half done."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from types import MethodType
from typing import Any, TypeVar, cast

from .. import _core

_Method = TypeVar("_Method", bound=Callable[..., object])


def uninterrupted(method: _Method) -> _Method:
    """Decorates a method so that signals wait until it returns. It then takes no keywords.

    The wrapper is made of built-in callables, since Python code could be interrupted on its way in.
    """
    guarded = partial(_core.call_uninterrupted, method)
    return cast(_Method, property(partial(MethodType, guarded)))


def delegated(path: str) -> Any:
    """A method that is another object's, such as "_gpu.__exit__", with no Python code between."""
    return property(attrgetter(path))
