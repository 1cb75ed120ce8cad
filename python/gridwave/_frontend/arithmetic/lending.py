"""Lends DeviceArrays to their device's array library for one call, and wraps what comes back."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..._ops.arithmetic.choice import library_of
from ..._ops.arithmetic.library import Library
from ..._runtime import dlpack
from ..._runtime.physical import PhysicalDevice
from ..._runtime.view import View
from ..array import Resident, wrap
from .operands import rebuilt

Work = Callable[..., Any]


@functools.cache
def function_for(device: PhysicalDevice, name: str) -> Work:
    return library_of(device).function(name)


def lend(device: PhysicalDevice, work: Work, arguments: Sequence[Any]) -> Any:
    """Queues work(*arguments), with twins in place of DeviceArrays, in lists and dicts too."""
    return device.queue(_lend, library_of(device), work, arguments)


def _lend(library: Library, work: Work, arguments: Sequence[Any]) -> Any:
    views: list[View] = []
    twins = _twins(arguments, library, views)
    if any(map(dlpack.is_exported, views)):
        return _wrapped(library.device.call_on_shared(library.call, work, twins, views), library)
    return _wrapped(library.call(work, twins, views), library)


def _twins(values: Any, library: Library, views: list[View]) -> list[Any]:
    twins = []
    for value in values:
        if isinstance(value, Resident):
            if value._twin is None:
                value._twin = library.twin(value._view)
            views.append(value._view)
            value = value._twin
        elif type(value) is tuple or type(value) is list:
            value = type(value)(_twins(value, library, views))
        elif type(value) is dict:
            value = dict(zip(value, _twins(value.values(), library, views), strict=True))
        twins.append(value)
    return twins


def _wrapped(result: Any, library: Library) -> Any:
    if isinstance(result, library.arrays):
        return wrap(*library.view_of(result))
    if isinstance(result, (list, tuple)):
        return rebuilt(result, [_wrapped(item, library) for item in result])
    return result
