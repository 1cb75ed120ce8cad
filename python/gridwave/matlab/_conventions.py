"""MATLAB's view of arguments and results: [] for a default, and arrays of two axes or more."""

from __future__ import annotations

from .._frontend import arguments
from .._runtime.view import View


def optional(value: object, name: str, least: int) -> int | None:
    """A whole number, or None for MATLAB's []."""
    if value is None or (type(value) is not int and not arguments.numeric_array(value, name).size):
        return None
    number = arguments.whole_number(value, name)
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def with_axes(view: View, ndim: int = 2) -> View:
    """A 1-D array is a row, and further axes of length 1 go at the end."""
    view = view.select(*[None] * (2 - view.ndim), ...)
    return view.select(..., *[None] * (ndim - view.ndim))


def without_trailing_ones(view: View) -> View:
    while view.ndim > 2 and view.shape[-1] == 1:
        view = view.select(..., 0)
    return view


def as_given(result: View, *inputs: View) -> View:
    """Without trailing axes of length 1. A row is 1-D if every input was."""
    result = without_trailing_ones(result)
    is_row = result.ndim == 2 and result.shape[0] == 1
    return result.select(0) if is_row and all(view.ndim < 2 for view in inputs) else result
