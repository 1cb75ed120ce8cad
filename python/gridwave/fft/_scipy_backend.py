"""What `scipy.fft.set_backend(gw.fft)` calls. SciPy's arguments differ a little from NumPy's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _sizes, _standard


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
    """Binds the arguments of any SciPy transform, as (x, [n or s, axis or axes], norm, plan).

    Axes that were not given, marked `...`, stay out of the list: each function has its own default.
    """
    given_axes = [value for value in (axis, axes) if value is not ...]
    return x, [s if n is None else n, *given_axes], norm, plan


def _default_lengths(name: str, x: Any, axes: object = ...) -> list[int] | None:
    """`s` for irfft2 or irfftn of a single bin: SciPy gives one sample, where NumPy raises."""
    shape = x.shape if hasattr(x, "shape") else np.shape(x)
    if axes is ...:
        axes = (-2, -1) if name == "irfft2" else None
    chosen = range(len(shape)) if axes is None else _sizes.read_axes(axes, "axes", len(shape))
    return [shape[axis] for axis in chosen] if chosen and shape[chosen[-1]] == 1 else None


def dispatch(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The uarray hook. Declines transforms that gridwave lacks, plans, long double and objects."""
    ours = getattr(_standard, method.__name__, None)
    if ours is None:
        return NotImplemented
    x, lengths_and_axes, norm, plan = _read_arguments(*args, **kwargs)
    if plan is not None or getattr(getattr(x, "dtype", None), "char", None) in ("g", "G", "O"):
        return NotImplemented
    if method.__name__ in ("irfft2", "irfftn") and lengths_and_axes[0] is None:
        lengths_and_axes[0] = _default_lengths(method.__name__, x, *lengths_and_axes[1:])
    return ours(x, *lengths_and_axes, norm=norm)
