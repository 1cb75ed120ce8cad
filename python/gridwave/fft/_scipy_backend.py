"""What `scipy.fft.set_backend(gw.fft)` calls. SciPy's arguments differ a little from NumPy's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _standard


def _read_arguments(
    x: Any,
    n: Any = None,
    axis: Any = ...,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    s: Any = None,
    axes: Any = ...,
    plan: object = None,
) -> tuple[Any, list[Any], str | None, object]:
    """`...` marks axes that were left out, since each function has its own default."""
    given_axes = [value for value in (axis, axes) if value is not ...]
    return x, [s if n is None else n, *given_axes], norm, plan


def dispatch(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Leaves to SciPy the transforms that gridwave lacks, plans, long double and objects."""
    ours = getattr(_standard, method.__name__, None)
    if ours is None:
        return NotImplemented
    x, lengths_and_axes, norm, plan = _read_arguments(*args, **kwargs)
    if plan is not None or getattr(getattr(x, "dtype", None), "char", None) in ("g", "G", "O"):
        return NotImplemented
    return ours(x, *lengths_and_axes, norm=norm)
