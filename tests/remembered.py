"""A cache for slow references, which every device and instruction set asks for again."""

from __future__ import annotations

import copy
import functools
import hashlib
import io
import pickle
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")


class _ByValue(pickle.Pickler):
    def persistent_id(self, value: Any) -> bytes | None:
        """A long double's padding holds anything, so it goes as two doubles."""
        if not isinstance(value, np.ndarray | np.generic) or value.dtype.char not in "gG":
            return None
        high = value.astype(complex)
        return pickle.dumps((value.dtype.char, high, (value - high).astype(complex)))


def remembered(function: Callable[P, R]) -> Callable[P, R]:
    """Goes by the arguments' values, and gives each caller a copy."""
    results: dict[bytes, R] = {}

    @functools.wraps(function)
    def recall(*arguments: P.args, **options: P.kwargs) -> R:
        _ByValue(stream := io.BytesIO()).dump((arguments, options))
        key = hashlib.sha256(stream.getbuffer()).digest()
        if key not in results:
            results[key] = function(*arguments, **options)
        return copy.deepcopy(results[key])

    return recall
