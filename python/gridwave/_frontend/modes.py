"""What `asynchronous` and `forbid_transfers` switch. Each thread has its own settings."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from threading import get_ident
from typing import Any, TypeVar

from .._runtime.view import Shape

_Result = TypeVar("_Result")

# Each holds the thread that switched it on, or 0, since asyncio hands a context to other threads.
ASYNCHRONOUS = ContextVar("asynchronous", default=0)
FORBIDDEN = ContextVar("transfers are forbidden", default=0)


def is_asynchronous() -> bool:
    return ASYNCHRONOUS.get() == get_ident()


def are_transfers_forbidden() -> bool:
    return FORBIDDEN.get() == get_ident()


class TransferError(RuntimeError):
    """A copy inside `forbid_transfers()` that the user did not ask for by name."""


def _call_with(
    setting: ContextVar[int], value: int, function: Callable[..., _Result], args: Any, kwargs: Any
) -> _Result:
    context = copy_context()  # so that there is nothing to restore, which Ctrl-C could prevent
    context.run(setting.set, value)
    return context.run(function, *args, **kwargs)


def permitted(function: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
    """Calls a function whose transfers the user has asked for."""
    if not are_transfers_forbidden():
        return function(*args, **kwargs)
    return _call_with(FORBIDDEN, 0, function, args, kwargs)


def queued(function: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
    """Calls one of gridwave's functions as if inside `asynchronous()`."""
    return _call_with(ASYNCHRONOUS, get_ident(), function, args, kwargs)


def check_host_array(name: str, shape: Shape) -> None:
    if are_transfers_forbidden() and math.prod(shape) > 1:
        raise TransferError(
            f"{name} is a host array of shape {shape}, inside forbid_transfers(); "
            "make it a DeviceArray first, with gridwave.numpy.asarray or gridwave.to_device"
        )


def check_download(name: str, shape: Shape) -> None:
    if are_transfers_forbidden() and math.prod(shape) > 1:
        raise TransferError(
            f"inside forbid_transfers(), the host would get a copy of {name} (shape {shape}); "
            "compute with gridwave.numpy, not numpy, and call to_numpy() where a copy is meant"
        )


def check_move(source: str, target: str) -> None:
    if are_transfers_forbidden():
        raise TransferError(
            f"an array on {source} would be copied to {target} inside forbid_transfers(); "
            "move it first, with gridwave.to_device"
        )
