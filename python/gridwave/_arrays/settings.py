"""Devices, threads and memory, as users see them."""

from __future__ import annotations

from .. import _core
from .._frontend import arguments
from .._runtime import registry
from .._runtime.cpu import HOST
from .._runtime.structs import Description


def devices() -> list[str]:
    """The usable devices: "cpu", then each "cuda:N". `gridwave info` says why one is missing."""
    gpus = registry.describe_gpus()
    return [HOST.name, *(name for name, found in gpus.items() if isinstance(found, Description))]


def set_num_threads(n: int) -> None:
    """Sets how many threads compute on the CPU and feed transfers to a GPU."""
    count = arguments.whole_number(n, "n")
    if not 1 <= count <= _core.MAX_THREADS:
        raise ValueError(f"n must be from 1 to {_core.MAX_THREADS}, not {count}")
    HOST.set_threads(count)


def get_num_threads() -> int:
    """At first GRIDWAVE_NUM_THREADS, or else the number of CPUs that this process may use."""
    return HOST.threads


def memory_info() -> dict[str, int]:
    """Bytes in gridwave's pools: `{host,pinned,device}_{in_use,cached}`, summed over the GPUs."""
    totals = {
        f"{place}_{state}": 0
        for place in ("host", "pinned", "device")
        for state in ("in_use", "cached")
    }
    for device in list(registry.opened.values()):
        for key, nbytes in device.memory_usage().items():
            totals[key] += nbytes
    return totals


def free_memory() -> None:
    """Empties every cache: memory blocks and FFT plans. Live arrays are not affected."""
    for device in list(registry.opened.values()):
        device.free_memory()
