"""The versions and devices that `gridwave info` and `gridwave selftest` print."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from .. import __version__
from .._core import DeviceError
from .._ops.arithmetic.choice import cupy_version
from .._runtime import libraries, registry
from .._runtime.cpu import HOST
from .._runtime.pool import in_gib
from .._runtime.structs import Description

_PACKAGES = ("numpy", "scipy", "h5py", "cuda-pathfinder", "tqdm", "matplotlib", "distributed")
_SETTINGS = ("GRIDWAVE_DEVICE", "GRIDWAVE_NUM_THREADS", "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS")
_SLOW_RATIO = 4  # a data-centre card's is 2


def _gpu_status(name: str) -> str:
    try:
        gpu = registry.named(name)
    except DeviceError as error:
        return str(error)
    facts = [gpu.description.name, in_gib(gpu.description.memory)]
    for work, library in (("FFTs", "cuFFT"), ("matrix products", "cuBLAS")):
        try:
            facts.append(f"{work} by {libraries.load(library, gpu.handle)}")
        except DeviceError as error:
            facts.append(f"but no {work}: {error}")
    try:
        facts.append(f"arithmetic by CuPy {cupy_version()}")
    except DeviceError as error:
        facts.append(f"but {error}")
    return f"works: {', '.join(facts)}"


def _advice(card: Description) -> str | None:
    if card.float32_rate <= _SLOW_RATIO * card.float64_rate:
        return None
    return (
        f"float64 is slow here, at 1/{card.float32_rate / card.float64_rate:.0f} of the float32 "
        'rate: pass precision="single" to screen sums, FFTs and convolutions'
    )


def _search_proc_file(file: str, pattern: str) -> str:
    with suppress(OSError):
        if found := re.search(pattern, Path(file).read_text("utf-8")):
            return found[1]
    return "unknown"


def _versions() -> Iterator[str]:
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            yield f"{package} {version(package)}"


def _cuda() -> str:
    try:
        major, minor = libraries.toolkit_version()
    except ModuleNotFoundError:
        return "without CUDA"
    driver = _search_proc_file("/proc/driver/nvidia/version", r"\s(\d+\.[\d.]+)\s")
    return f"with CUDA {major}.{minor}; the NVIDIA driver is {driver}"


def print_environment() -> None:
    processor = _search_proc_file("/proc/cpuinfo", r"model name\s*: (.*)")
    settings = [f"{name}={os.environ[name]}" for name in _SETTINGS if name in os.environ]
    print(f"gridwave {__version__}, Python {platform.python_version()}, {platform.platform()}")
    print(f"built    {_cuda()}")
    print(f"packages {', '.join(_versions())}")
    print(f"host     {processor}, {in_gib(HOST.description.memory)}")
    print(f"settings {' '.join(settings) or 'none'}", flush=True)
    print(f"cpu      works: {HOST.description.name}, {HOST.threads} threads", flush=True)
    for name, found in registry.describe_gpus().items():
        status = f"unavailable: {found}" if isinstance(found, DeviceError) else _gpu_status(name)
        print(f"{name:<8} {status}", flush=True)
        if isinstance(found, Description) and (advice := _advice(found)):
            print(f"{'':<8} {advice}", flush=True)
