"""The cause `single-precision`. A small error alone is no evidence: one side must hold singles."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.view import Shape
from .measure import SINGLE_RTOL
from .steps import Sample, Step

_SINGLE_BITS = 24
_FEW_BITS = 16


def _fit_in(bits: int, numbers: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether each mantissa fits in `bits` bits, but for the rounding of undoing a scale factor."""
    scaled = np.frexp(numbers)[0] * 2.0**bits
    return np.asarray(abs(scaled - np.rint(scaled)) < 1e-13 * 2.0**bits)


def look_single(values: NDArray[Any]) -> bool:
    """Whether the values were rounded to float32. Integers and short fractions fit it anyway."""
    if values.dtype.char in "fF" or values.dtype.kind in "biu":
        return values.dtype.char in "fF"
    parts = np.concatenate([values.real, values.imag]).astype(float)
    parts = parts[np.isfinite(parts)]
    whole = (parts == np.rint(parts)) & (abs(parts) < 2**_SINGLE_BITS)
    short = _fit_in(_FEW_BITS, parts) | whole
    return bool(_fit_in(_SINGLE_BITS, parts).all() and not short.all())


def single(shape: Shape, scale: float) -> Step:
    advice = (
        "one side was rounded to float32: "
        f"keep both in double precision, or compare with rtol={SINGLE_RTOL:g}"
    )
    slack = SINGLE_RTOL * scale
    return Step(
        "single-precision", advice, shape, change=lambda s, _: Sample(s.values, s.slack + slack)
    )
