"""The two precisions that gridwave's own kernels compute in."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .view import COMPLEX128, FLOAT64, DType


class Precision(NamedTuple):
    name: str  # as the user gives it
    real: DType
    complex: DType
    epsilon: float

    def type_for(self, *dtypes: DType) -> DType:
        """Complex if any of those is."""
        return self.complex if any(dtype.kind == "c" for dtype in dtypes) else self.real


DOUBLE = Precision("double", FLOAT64, COMPLEX128, 2.0**-52)
SINGLE = Precision("single", np.dtype(np.float32), np.dtype(np.complex64), 2.0**-23)
PRECISIONS = {precision.name: precision for precision in (DOUBLE, SINGLE)}


def precision_of(dtype: DType) -> Precision:
    """Single for float32 and complex64, and double for every other type."""
    return SINGLE if dtype.char in "fF" else DOUBLE
