"""Which devices exist, and which one a name means. CUDA is not touched until a GPU is wanted."""

from __future__ import annotations

import functools
import importlib
import os
import re
import threading

from .. import _core
from .._core import DeviceError
from .cpu import HOST
from .gpu import FORKED, Gpu
from .physical import Handle, PhysicalDevice
from .structs import Description

_EXPECTED = "{} must be 'cpu', 'cuda' or 'cuda:N', not {!r}"

opened: dict[str, PhysicalDevice] = {HOST.name: HOST}
_lock = threading.Lock()
_gpus: list[Handle] | str | None = None  # the GPUs, or why there are none; None before looking


class _FullGpuError(DeviceError, MemoryError):
    """A GPU that cannot be opened because its memory is full, but may be later."""


def _find_gpus() -> list[Handle] | str:
    try:
        table = importlib.import_module("gridwave._cuda").TABLE
    except ModuleNotFoundError:
        return (
            "gridwave was built without nvcc, or with one from before CUDA 12; "
            "install the CUDA toolkit and reinstall gridwave"
        )
    try:
        return [(table, index) for index in range(_core.count_devices(table))]
    except DeviceError as error:
        return str(error)


def gpu_handles() -> list[Handle]:
    global _gpus
    if _gpus is None:
        _gpus = _find_gpus()
    if isinstance(_gpus, str):
        raise DeviceError(_gpus)
    return _gpus


def describe_gpus() -> dict[str, Description | DeviceError]:
    """Each GPU's description, or why it is unusable. With no GPU, the reason is under "cuda"."""
    try:
        handles = gpu_handles()
    except DeviceError as error:
        return {"cuda": error}
    found: dict[str, Description | DeviceError] = {}
    for index, handle in enumerate(handles):
        try:
            found[f"cuda:{index}"] = Description(*_core.describe(handle))
        except DeviceError as error:
            found[f"cuda:{index}"] = error
    return found


def usable() -> list[str]:
    gpus = describe_gpus()
    return [HOST.name, *(name for name, found in gpus.items() if isinstance(found, Description))]


def _open_gpu(index: int) -> PhysicalDevice:
    handles, name = gpu_handles(), f"cuda:{index}"
    if index >= len(handles):
        raise DeviceError(f"CUDA sees only {len(handles)} GPU(s), numbered from 0")
    with _lock:
        if name not in opened:
            try:
                opened[name] = Gpu(name, handles[index])
            except MemoryError:
                raise _FullGpuError("other programs have filled the GPU's memory") from None
        return opened[name]


@functools.cache
def _first_usable_gpu() -> PhysicalDevice:
    problems, kind = [], DeviceError
    for index in range(len(gpu_handles())):
        try:
            return _open_gpu(index)
        except DeviceError as error:
            problems.append(f"cuda:{index}: {error}")
            kind = _FullGpuError if isinstance(error, _FullGpuError) else kind
    raise kind("; ".join(problems))


def named(name: object, argument: str = "device") -> PhysicalDevice:
    if not isinstance(name, str):
        raise TypeError(_EXPECTED.format(argument, name))
    if name in opened:
        return opened[name]
    if name != "cuda" and not re.fullmatch(r"cuda:\d+", name):
        raise ValueError(_EXPECTED.format(argument, name))
    try:
        return _first_usable_gpu() if name == "cuda" else _open_gpu(int(name.removeprefix("cuda:")))
    except DeviceError as error:
        raise type(error)(f"cannot use {name!r}: {error}") from None


def default() -> PhysicalDevice:
    if name := _core.getenv("GRIDWAVE_DEVICE"):  # os.environ takes a tenth of a small call
        return named(name, "GRIDWAVE_DEVICE")
    try:
        return HOST if isinstance(_gpus, str) else _first_usable_gpu()
    except DeviceError:
        return HOST


def _after_fork_in_child() -> None:
    global _gpus, _lock
    _lock = threading.Lock()
    if isinstance(_gpus, list):
        _gpus = FORKED
        _first_usable_gpu.cache_clear()
    for device in opened.values():
        device.after_fork(in_child=True)


def _after_fork_in_parent() -> None:
    for device in list(opened.values()):
        device.after_fork(in_child=False)


os.register_at_fork(after_in_child=_after_fork_in_child, after_in_parent=_after_fork_in_parent)
