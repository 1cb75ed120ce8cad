"""``numpy.linalg`` for device arrays. A singular matrix raises LinAlgError on every device.

Examples
--------
>>> import gridwave.numpy as np
>>> np.linalg.solve(np.diag(np.array([2.0, 4.0])), np.ones(2)).tolist()
[0.5, 0.25]
"""

from __future__ import annotations

from typing import Any

import numpy as _numpy

from ._forwarding import counterpart as _counterpart

__all__ = list(_numpy.linalg.__all__)


def __getattr__(name: str) -> Any:
    return _counterpart(f"linalg.{name}")


def __dir__() -> list[str]:
    return __all__
