"""MATLAB's conventions for arguments and results: [] for a default, and at least two axes."""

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
    """With at least `ndim` axes, as in MATLAB: a 1-D array is a row, and new axes go last."""
    view = view.select(*[None] * (2 - view.ndim), ...)
    return view.select(..., *[None] * (ndim - view.ndim))


def without_trailing_ones(view: View) -> View:
    while view.ndim > 2 and view.shape[-1] == 1:
        view = view.select(..., 0)
    return view


def as_given(result: View, *inputs: View) -> View:
    """The result without trailing axes of length 1. A row becomes 1-D if every input was 1-D."""
    result = without_trailing_ones(result)
    is_row = result.ndim == 2 and result.shape[0] == 1
    return result.select(0) if is_row and all(view.ndim < 2 for view in inputs) else result
