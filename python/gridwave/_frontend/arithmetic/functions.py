"""A call of one of NumPy's functions on DeviceArrays, by the library of their device."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._runtime import registry
from ..._runtime.physical import PhysicalDevice
from .. import arguments
from ..array import Output, Resident, as_view, device_of, require_own_elements
from . import lending, operands, parameters
from .operands import NUMBERS
from .parameters import SHORT_LISTS

# These change their first argument, with values from one of the _VALUES.
WRITERS = frozenset("copyto fill_diagonal place put put_along_axis putmask".split())
_VALUES = frozenset({"src", "v", "val", "vals", "values"})
_DATA = parameters.ARRAYS | parameters.ARRAYS_OR_NUMBERS | parameters.INDICES | parameters.LISTS


def call(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """As NumPy's function of that name, such as "sum", "linalg.inv" or "add.reduce"."""
    signature = parameters.signature_of(name)
    required, options = signature.bind(args, kwargs)
    out = options.pop("out", None)
    options.pop("subok", None)
    pairs = [(signature.roles.get(key, key), value) for key, value in (*required, *options.items())]
    if name == "einsum" and not isinstance(args[0], str):  # arrays alternate with lists of axes
        pairs[1 : len(required) : 2] = [("axes", value) for _, value in required[1::2]]
        pairs[len(required) - 1] = "axes", required[-1][1]

    device = operands.common_device([out, *(value for _, value in pairs)])
    if device is None and not any(k in _DATA and operands.is_array_like(v) for k, v in pairs):
        result = operator.attrgetter(name)(np)(*args, **kwargs)  # of numbers alone
        return operands.uploaded(result, registry.default()) if out is None else out
    device = device or registry.default()
    values = [_prepared(role, value, device) for role, value in pairs]
    if name in WRITERS:
        values[0] = writable(pairs[0][1], f"{name}'s first argument", device)
        values[1:] = [
            _for_writing(values[0], r, v) for (r, _), v in zip(pairs[1:], values[1:], strict=True)
        ]
    prepared = (
        tuple(values[: len(required)]),
        dict(zip(options, values[len(required) :], strict=True)),
    )
    result = lending.lend(device, lending.function_for(device, name), prepared)
    if name in WRITERS and values[0] is not pairs[0][1]:
        into(pairs[0][1], values[0])
    return into(out, result)


def _prepared(role: str, value: Any, device: PhysicalDevice) -> Any:
    """With arrays on the device, and everything else in Python's own types."""
    if isinstance(value, Resident) and (
        role in _DATA or (role in SHORT_LISTS and value._view.shape)
    ):
        return value
    if value is None or isinstance(value, (str, slice)):
        return value
    if role in parameters.ARRAYS:
        return operands.resident(value, device)
    if role in parameters.LISTS:
        if not isinstance(value, (list, tuple)):
            return operands.resident(value, device)
        inner = role if role == "blocks" else "a"  # only there do lists nest
        return type(value)(_prepared(inner, item, device) for item in value)
    if role in _DATA and type(value) not in NUMBERS:
        convert = operands.index_array if role in parameters.INDICES else operands.resident
        return convert(value, device)
    return _option(value)


def _option(value: Any) -> Any:
    """Such as a shape, an axis or a shift, which a script may hold in an array."""
    if isinstance(value, (list, tuple)):
        return type(value)(map(_option, value))
    if isinstance(value, (Resident, np.ndarray)):
        array = np.asarray(value)
        return tuple(array.tolist()) if array.ndim == 1 else array.tolist()
    if callable(value) and not isinstance(value, type):
        raise TypeError(
            "a device cannot call a Python function; use gridwave.fuse, or call to_numpy() first"
        )
    return value


def _for_writing(target: Any, role: str, value: Any) -> Any:
    if role in _VALUES and (isinstance(value, complex) or np.iscomplexobj(value)):
        arguments.require_castable(target.dtype, np.dtype(complex), "the DeviceArray")
    return operands.apart_from(target, value)


def writable(target: Any, name: str, device: PhysicalDevice) -> Any:
    """The target if it is a DeviceArray, else a copy of it, which `into` must then write back."""
    if isinstance(target, Resident):
        require_own_elements(target._view, name)
    else:
        Output(target, name, np.dtype(bool))
    return operands.resident(target, device)


def into(out: Any, result: Any) -> Any:
    """Copies a result into `out`, wherever that is, and returns it. Without one, the result."""
    if out is None:
        return result
    output, source = Output(out, "out", result.dtype), as_view(result, "the result")
    if output.view.shape != source.shape:
        raise ValueError(
            f"out has shape {output.view.shape}, but the result has shape {source.shape}"
        )
    device = source.device.physical
    is_here = device_of(out) is device
    with operands.holding(device, out, result) if is_here else device:
        output.assign(source)
    return out
