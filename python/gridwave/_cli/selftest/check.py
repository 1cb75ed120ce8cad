"""One operation, and what it should give."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Check(NamedTuple):
    name: str
    work: Callable[[], Any]  # all that could fail on a device happens in here
    expected: Any  # found without gridwave's kernels
    tolerance: float = 1e-13  # of the relative L2 error


def noise(rng: np.random.Generator, *shape: int) -> NDArray[np.complex128]:
    return rng.standard_normal((*shape, 2)).view(np.complex128)[..., 0]
