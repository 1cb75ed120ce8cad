"""A call of one of NumPy's functions on DeviceArrays, by the library of their device."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..._runtime.physical import PhysicalDevice
from .. import arguments
from ..array import Resident
from . import lending, operands, outputs, parameters
from .operands import NUMBERS
from .parameters import Role

# These change their first argument, with values from one of the _VALUES.
WRITERS = frozenset("copyto fill_diagonal place put put_along_axis putmask".split())
_VALUES = frozenset({"src", "v", "val", "vals", "values"})
_ITEMS = {Role.ARRAYS: Role.ARRAY, Role.CHOICES: Role.ARRAY_OR_NUMBER}  # else the list's own role


def call(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """As NumPy's function of that name, such as "sum", "linalg.inv" or "add.reduce"."""
    signature = parameters.signature_of(name)
    required, options = signature.bind(args, kwargs)
    out, count = options.pop("out", None), len(required)
    options.pop("subok", None)
    names, given = zip(*required, *options.items(), strict=True) if required else ((), ())
    roles = [signature.roles.get(key, Role.OPTION) for key in names]
    if name == "einsum" and not isinstance(given[0], str):  # arrays alternate with lists of axes
        for place in (*range(1, count, 2), count - 1):
            roles[place] = Role.OPTION

    device = operands.common_device((out, *given))
    if device is None:
        device = operands.chosen_device()
        data = (value for role, value in zip(roles, given, strict=True) if role is not Role.OPTION)
        if not any(map(operands.is_array_like, data)):  # numbers alone
            result = operator.attrgetter(name)(np)(*args, **kwargs)
            return operands.uploaded(result, device) if out is None else out
    values = [_prepared(role, value, device) for role, value in zip(roles, given, strict=True)]
    if name in WRITERS:
        target = outputs.writable(given[0], f"{name}'s first argument", device)
        values = [target, *map(partial(_for_writing, target), names[1:], values[1:])]
    options = dict(zip(names[count:], values[count:], strict=True))
    if out is not None and "dtype" in signature.names and "dtype" not in options:
        options |= _wider_sums(values[0], out)
    work = lending.function_for(device, name)
    result = lending.lend(device, work, (tuple(values[:count]), options))
    if name in WRITERS and target is not given[0]:
        outputs.into(given[0], target)
    return outputs.into(out, result)


def _prepared(role: Role, value: Any, device: PhysicalDevice) -> Any:
    """With arrays on the device, and everything else in Python's own types."""
    if role is Role.OPTION or value is None or isinstance(value, (str, slice)):
        return _option(value)
    if role is Role.ARRAY:
        return operands.resident(value, device)
    if isinstance(value, (list, tuple)) and role not in (Role.ARRAY_OR_NUMBER, Role.INDICES):
        return type(value)(_prepared(_ITEMS.get(role, role), item, device) for item in value)
    if role is Role.LEVELS and np.ndim(value) == 0:
        return _option(value)
    if type(value) in NUMBERS and role is not Role.BLOCKS:
        return value
    return (operands.index_array if role is Role.INDICES else operands.resident)(value, device)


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


def _for_writing(target: Any, name: str, value: Any) -> Any:
    if name in _VALUES and np.iscomplexobj(value):
        arguments.require_castable(target.dtype, np.dtype(complex), "the DeviceArray")
    if name in _VALUES and name != "src":  # copyto alone has a rule for casting
        value = value.astype(target.dtype, copy=False)
    return outputs.apart_from(target, value)


def _wider_sums(data: Any, out: Any) -> dict[str, Any]:
    """NumPy accumulates in the type of `out`, which is how a script sums float32 in double."""
    dtype = getattr(out, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.kind not in "fc":
        return {}
    return {"dtype": np.result_type(data.dtype, dtype)}
