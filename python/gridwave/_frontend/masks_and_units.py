"""Catches the masks and units that np.asarray drops in silence, in the items of lists too."""

from __future__ import annotations

import itertools
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .printing import warn

_PLAIN = {bool, int, float, complex, list, tuple, np.ndarray, *np.sctypeDict.values()}


def _unit_of(value: object) -> str:
    """The unit of an astropy, Pint or unyt value, or "". A table's column "unit" is not one."""
    for attribute in ("unit", "units"):
        is_own = isinstance(value, np.ndarray) or hasattr(type(value), attribute)
        if is_own and (unit := getattr(value, attribute, None)) is not None:
            return str(unit).replace("dimensionless", "")
    return ""


def refuse_mask(value: Any, name: str) -> None:
    if callable(getattr(value, "filled", None)) and np.any(getattr(value, "mask", False)):
        raise ValueError(
            f"{name} has masked values, which would be taken for data; "
            "say what stands in their place with its filled()"
        )


def with_its_mask(value: Any) -> NDArray[Any]:
    """Converts to an array and keeps any mask. A masked Dask array has to be computed first."""
    is_lazily_masked = hasattr(type(getattr(value, "_meta", None)), "filled")
    array: NDArray[Any] = np.asanyarray(value.compute() if is_lazily_masked else value)
    return array


def check_before_conversion(value: object, name: str) -> None:
    """Refuses masked values, and warns of a unit. Nested lists go level by level, for speed."""
    items: list[Any] = [value]
    unit = ""
    for _ in range(_core.MAX_DIMS + 1):
        kinds = set(map(type, items))
        for item in items if kinds - _PLAIN else ():
            refuse_mask(item, name)
            unit = unit or _unit_of(item)
        if not any(issubclass(kind, list | tuple | deque) for kind in kinds):
            break
        if not kinds <= {list, tuple}:
            items = [item for item in items if isinstance(item, list | tuple | deque)]
        items = list(itertools.chain.from_iterable(items))
    if unit:
        warn(f"{name} has the unit {unit!r}, which is ignored; convert it, and pass plain numbers")
