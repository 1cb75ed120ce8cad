"""The CPU's smallest transforms, each by one call that is chosen once.

NumPy takes those that it can, since it needs no fork guard or choice of back end.
"""

from __future__ import annotations

import contextvars
import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._runtime.cpu import HOST
from ..._runtime.precision import DOUBLE, Precision
from ..._runtime.view import COMPLEX128, FLOAT64, DType, Shape, View
from .job import COMPLEX, COMPLEX_INVERSE, REAL, REAL_INVERSE, Pairs, input_form, resized
from .smooth import is_smooth

MOST_SAMPLES = 4096
_LARGEST_PRIME = 31  # NumPy plans anew each time, and for a large prime that takes long

Transform: TypeAlias = Callable[[View], View]  # unscaled, into a new contiguous array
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
def transform_for(
    kind: int, shape: Shape, dtype: DType, by_axis: Pairs, precision: Precision
) -> Transform | None:
    """None if the job is not tiny, or a library would convert the data before cropping it."""
    lengths = dict(by_axis)
    if not lengths or 0 in shape or math.prod(resized(shape, lengths)) > MOST_SAMPLES:
        return None
    if dtype not in (precision.real, precision.complex):
        return None
    (axis, length), *others = by_axis
    suits_numpy = not others and precision is DOUBLE  # NumPy 1 has no other
    if suits_numpy and dtype == _UNSCALED[kind][1] and is_smooth(length, _LARGEST_PRIME):
        return _by_numpy(kind, axis, length)
    from . import cpu  # SciPy takes longer to import than all the rest of gridwave

    needed, _ = input_form(kind, shape, lengths, precision)
    return functools.partial(cpu.in_this_thread, kind, needed, lengths)


def _by_numpy(kind: int, axis: int, length: int) -> Transform:
    transform, _, norm = _UNSCALED[kind]

    def run(data: View) -> View:
        result = _WITHOUT_WARNINGS.copy().run(transform, _core.as_ndarray(data), length, axis, norm)
        return HOST.borrow(np.ascontiguousarray(result))

    return run
