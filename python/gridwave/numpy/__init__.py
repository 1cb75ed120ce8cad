"""NumPy's namespace for device arrays: ``import gridwave.numpy as np``, and a script runs on a GPU.

Without a GPU it runs on the CPU. Functions have NumPy's names, arguments and result types, and
their arrays are DeviceArrays. They only queue their work; whatever reads values waits for it.

Creation
    array, asarray, zeros, linspace, mgrid, r_ and the rest, on the default device or ``device=``
Arithmetic
    every ufunc with its methods, reductions, shapes, sorting, where, roll, pad, gradient, einsum
Submodules
    fft (by gridwave's own transforms), linalg, random (NumPy's numbers for a seed)

Constants, dtypes, file functions and other submodules, such as ``errstate``, ``finfo``, ``save``
and ``testing``, are NumPy's own. What a device cannot do raises TypeError.

Examples
--------
>>> import gridwave.numpy as np
>>> x = np.linspace(0, 2 * np.pi, 64, endpoint=False)
>>> k = np.fft.fftfreq(64, 1 / 64)
>>> slope = np.fft.ifft(1j * k * np.fft.fft(np.sin(x))).real
>>> type(slope).__name__, np.allclose(slope, np.cos(x))
('DeviceArray', True)
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as _numpy

from .._frontend.device_array import DeviceArray
from . import _creation, _forwarding, _index_tricks, _special_cases
from . import fft as fft
from . import linalg as linalg
from . import random as random

ndarray = DeviceArray
DeviceArray._namespace = sys.modules[__name__]

_OWN = _creation.FUNCTIONS | _special_cases.FUNCTIONS | _index_tricks.TRICKS
__all__ = sorted({*_numpy.__all__, *_OWN, "fft", "linalg", "random"} - {"core", "f2py", "test"})


def __getattr__(name: str) -> Any:
    """Makes each function when it is first wanted, which keeps the import quick."""
    globals()[name] = found = _OWN.get(name) or _forwarding.counterpart(name)
    return found


def __dir__() -> list[str]:
    return __all__
