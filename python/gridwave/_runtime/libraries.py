"""NVIDIA's libraries, loaded on first use so that everything else works without them."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .. import _core
from .extras import install_command
from .physical import Handle

_LOADERS = {"cuFFT": _core.load_fft, "cuBLAS": _core.load_blas}


def toolkit_version() -> tuple[int, int]:
    """The version of CUDA that built gridwave. The libraries must have its major version."""
    major, rest = divmod(importlib.import_module("gridwave._cuda").VERSION, 1000)
    return major, rest // 10


def install_cuda_extra() -> str:
    """The command that installs the libraries for this build's CUDA."""
    return install_command("cuda12" if toolkit_version()[0] == 12 else "cuda")


def _candidate_paths(name: str, soname: str) -> Iterator[str]:
    """Where the library may be, best first.

    cuda-pathfinder accepts any version, such as one that another package has loaded, so its answer
    is checked against `soname`.
    """
    from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

    with suppress(DynamicLibNotFoundError):
        found = str(load_nvidia_dynamic_lib(name.lower()).abs_path)
        if any(path.name.startswith(soname) for path in (Path(found), Path(found).resolve())):
            yield found
    for folder in sys.path:
        yield from map(str, Path(folder).glob(f"nvidia/*/lib/{soname}"))
    roots = [sys.prefix, *map(os.environ.get, ("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"))]
    for root in [*(Path(root) for root in roots if root), *Path("/usr/local").glob("cuda*")]:
        yield from map(str, root.glob(f"lib*/{soname}"))
    yield soname  # for the system's loader to find


@functools.cache
def load(name: str, handle: Handle) -> str:
    """Loads "cuFFT" or "cuBLAS" from a wheel, conda or a toolkit, and returns its path."""
    major, unusable = toolkit_version()[0], []
    soname = f"lib{name.lower()}.so.{major - (name == 'cuFFT')}"  # cuFFT's version is one behind
    for path in _candidate_paths(name, soname):
        with suppress(_core.DeviceError):
            _LOADERS[name](handle, path)
            return path
        unusable.append(path)
    problem = f"at {unusable[0]} cannot be loaded" if unusable[1:] else "was not found"
    raise _core.DeviceError(f"{name} {problem}; this build needs {soname}: {install_cuda_extra()}")
