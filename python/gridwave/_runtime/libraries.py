"""NVIDIA's libraries, loaded on first use so that everything else works without them."""

from __future__ import annotations

import functools
import importlib

from .. import _core
from .._extras import install_command
from .device import Handle

_LOADERS = {"cuFFT": _core.load_fft, "cuBLAS": _core.load_blas}


def toolkit_version() -> tuple[int, int]:
    """Of the CUDA that built gridwave. The libraries must be of the same major version."""
    major, rest = divmod(importlib.import_module("gridwave._cuda").VERSION, 1000)
    return major, rest // 10


def _remedy() -> str:
    return install_command("cuda12" if toolkit_version()[0] == 12 else "cuda")


@functools.cache
def load(name: str, handle: Handle) -> str:
    """Finds one in wheels, conda or a toolkit, and returns its path."""
    from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

    try:
        path = str(load_nvidia_dynamic_lib(name.lower()).abs_path)
    except DynamicLibNotFoundError as error:
        raise _core.DeviceError(f"{name} was not found: {_remedy()}") from error
    try:
        _LOADERS[name](handle, path)
    except _core.DeviceError as error:
        raise _core.DeviceError(f"cannot use the {name} at {path}: {error}") from None
    return path
