"""The CPU's shortest transforms, by NumPy, which needs no fork guard or choice of back end."""

from __future__ import annotations

import contextvars
import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._runtime.view import COMPLEX128, FLOAT64, DType, Shape
from .job import COMPLEX, COMPLEX_INVERSE, REAL, REAL_INVERSE
from .smooth import is_smooth

MOST_SAMPLES = 4096
_LARGEST_PRIME = 31  # NumPy plans anew each time, and for a large prime that takes long

_Fft: TypeAlias = Callable[..., NDArray[Any]]
# By kind: the function, its input type, and the `norm` under which it does not scale.
_UNSCALED: dict[int, tuple[_Fft, DType, str]] = {
    REAL: (np.fft.rfft, FLOAT64, "backward"),
    COMPLEX: (np.fft.fft, COMPLEX128, "backward"),
    REAL_INVERSE: (np.fft.irfft, COMPLEX128, "forward"),
    COMPLEX_INVERSE: (np.fft.ifft, COMPLEX128, "forward"),
}

# Running in a copy of this context is quicker than np.errstate, and Ctrl-C cannot leave it set.
with np.errstate(all="ignore"):
    _WITHOUT_WARNINGS = contextvars.copy_context()


@functools.lru_cache(maxsize=256)
def transform_for(kind: int, shape: Shape, dtype: DType, axis: int, length: int) -> _Fft | None:
    """A function that does the unscaled transform of such an array, if NumPy suits it.

    None if the job is not tiny, or NumPy would convert the data before cropping it.
    """
    transform, input_type, norm = _UNSCALED[kind]
    samples = length * math.prod(shape[:axis] + shape[axis + 1 :])
    if 0 in shape or samples > MOST_SAMPLES or dtype != input_type:
        return None
    if not is_smooth(length, _LARGEST_PRIME):
        return None

    def run(array: NDArray[Any]) -> NDArray[Any]:
        result = _WITHOUT_WARNINGS.copy().run(transform, array, length, axis, norm)
        return np.ascontiguousarray(result)

    return run
