"""Which library does each device's arithmetic. CuPy is imported when it is first needed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..._core import DeviceError
from ..._runtime import libraries
from ..._runtime.physical import PhysicalDevice
from .by_numpy import ByNumpy
from .library import Library

_OLDEST_CUPY = 14  # earlier ones promote types as NumPy 1 did


class NoCupyError(DeviceError, ImportError):
    """A GPU that works, but cannot do arithmetic."""


def cupy_version() -> str:
    """Imports CuPy, or says how to get it."""
    try:
        import cupy
    except ImportError as error:
        problem = "is not installed" if error.name == "cupy" else f"cannot be imported ({error})"
    else:
        if int(cupy.__version__.partition(".")[0]) >= _OLDEST_CUPY:
            return str(cupy.__version__)
        problem = f"is only at version {cupy.__version__}"
    raise NoCupyError(
        f"arithmetic on a GPU needs CuPy {_OLDEST_CUPY}, but CuPy {problem}: "
        f"{libraries.install_cuda_extra()}"
    )


def _by_cupy(device: Any) -> Library:
    cupy_version()
    from .by_cupy import ByCupy

    return ByCupy(device)


LIBRARIES: dict[str, Callable[[PhysicalDevice], Library]] = {"cpu": ByNumpy, "cuda": _by_cupy}


@functools.cache
def library_of(device: PhysicalDevice) -> Library:
    device.check_usable()
    return LIBRARIES[device.kind](device)
