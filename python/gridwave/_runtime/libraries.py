"""NVIDIA's libraries, loaded on first use so that everything else works without them."""

from __future__ import annotations

import functools

from .. import _core
from .device import Handle

_LOADERS = {"cuFFT": _core.load_fft, "cuBLAS": _core.load_blas}


@functools.cache
def load(name: str, handle: Handle) -> str:
    """Finds one in wheels, conda or a toolkit, and returns its path."""
    from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

    try:
        path = str(load_nvidia_dynamic_lib(name.lower()).abs_path)
    except DynamicLibNotFoundError as error:
        raise _core.DeviceError(
            f"{name} was not found: install the CUDA toolkit or NVIDIA's {name} wheel"
        ) from error
    try:
        _LOADERS[name](handle, path)
    except _core.DeviceError as error:
        raise _core.DeviceError(f"cannot use the {name} at {path}: {error}") from None
    return path
