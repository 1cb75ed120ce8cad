"""The CPU's shortest transforms, by NumPy, which has no threads or back ends to guard against."""

from __future__ import annotations

import contextvars
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..view import COMPLEX128, FLOAT64, DType, Shape
from .smooth import is_smooth

MOST_SAMPLES = 4096
_LARGEST_PRIME = 31  # NumPy plans anew each time, and for a large prime that takes long

_UNSCALED = {
    _core.FFT_REAL: ("rfft", "backward"),
    _core.FFT_COMPLEX: ("fft", "backward"),
    _core.FFT_REAL_INVERSE: ("irfft", "forward"),
    _core.FFT_COMPLEX_INVERSE: ("ifft", "forward"),
}

with np.errstate(all="ignore"):  # a context costs less to enter, and Ctrl-C cannot leave it set
    _WITHOUT_WARNINGS = contextvars.copy_context()


@functools.lru_cache(maxsize=256)
def transform_for(
    kind: int, shape: Shape, dtype: DType, axis: int, length: int
) -> Callable[[NDArray[Any]], NDArray[Any]] | None:
    """Unscaled; or None if the job is not tiny."""
    samples = length * math.prod(shape[:axis] + shape[axis + 1 :])
    if 0 in shape or samples > MOST_SAMPLES or dtype not in (FLOAT64, COMPLEX128):
        return None
    if not is_smooth(length, _LARGEST_PRIME):
        return None
    name, norm = _UNSCALED[kind]
    transform = getattr(np.fft, name)

    def run(array: NDArray[Any]) -> NDArray[Any]:
        result = _WITHOUT_WARNINGS.copy().run(transform, array, length, axis, norm)
        return np.ascontiguousarray(result)

    return run
