"""MATLAB's conventions for arguments and results: [] for a default, and at least two axes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

from .. import _core
from .._frontend import arguments
from .._runtime.view import Shape, View

_Function = TypeVar("_Function", bound=Callable[..., Any])


def moves_along(keyword: str, position: int) -> Callable[[_Function], _Function]:
    """For a last argument that comes one place later in the longest of MATLAB's forms.

    Python would refuse it as a keyword there, since another argument has taken its `position`.
    """

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)
        def call(*args: object, **options: object) -> Any:
            if keyword in options and len(args) == position + 1:
                args = (*args, options.pop(keyword))
            return function(*args, **options)

        return cast(_Function, call)

    return decorate


def spelled_out(given: str, name: str, words: Collection[str]) -> str:
    """The one word that starts so, in any case, as MATLAB reads an option."""
    matches = [word for word in words if word.startswith(given.lower())]
    return arguments.choice(matches[0] if len(matches) == 1 else given, name, words)


def _is_empty(size: object) -> bool:
    """Lists are left to whole_numbers, which reads 1 x 1 arrays in them."""
    return (
        not isinstance(size, (int, tuple, list)) and not arguments.numeric_array(size, "size").size
    )


def optional(value: object, name: str, least: int) -> int | None:
    """A whole number, or None for MATLAB's []."""
    if value is None or (type(value) is not int and not arguments.numeric_array(value, name).size):
        return None
    number = arguments.whole_number(value, name)
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def with_axes(view: View, ndim: int = 2) -> View:
    """With at least `ndim` axes, as in MATLAB: a 1-D array is a row, and new axes go last."""
    shape, strides = view.shape, view.strides
    if len(shape) >= ndim and len(shape) >= 2:
        return view
    before = 2 - len(shape)
    after = ndim - len(shape) - max(before, 0)
    return view.as_strided(
        (1,) * before + shape + (1,) * after, (0,) * before + strides + (0,) * after
    )


def without_trailing_ones(view: View) -> View:
    while len(view.shape) > 2 and view.shape[-1] == 1:
        view = view.as_strided(view.shape[:-1], view.strides[:-1])
    return view


def sized(given: View, size: object, *, whole: bool = False) -> tuple[View, Shape]:
    """The view and a `size` for it, with equally many axes. None or [] is its own size.

    Missing lengths are 1, unless the size has to be `whole`.
    """
    view = without_trailing_ones(with_axes(given))
    shape = () if size is None or _is_empty(size) else arguments.whole_numbers(size, "size")
    if len(shape) > _core.MAX_DIMS:
        raise ValueError(f"size can have at most {_core.MAX_DIMS} lengths, not {len(shape)}")
    if any(length < 0 for length in shape):
        raise ValueError(f"size cannot have a negative length: {shape}")
    if len(shape) == 1 and given.ndim < 2:
        shape = 1, *shape
    if whole and 0 < len(shape) < view.ndim:
        raise ValueError(f"size needs a length for each axis of {view.shape}, but is {shape}")
    view = with_axes(view, len(shape))
    return view, (*shape, *[1] * (view.ndim - len(shape))) if shape else view.shape


def as_given(result: View, *inputs: View) -> View:
    """The result without trailing axes of length 1. A row becomes 1-D if every input was 1-D."""
    result = without_trailing_ones(result)
    is_row = len(result.shape) == 2 and result.shape[0] == 1
    if is_row and all(len(view.shape) < 2 for view in inputs):
        return result.as_strided(result.shape[1:], result.strides[1:])
    return result
