"""Arrays that arithmetic writes. One that is not a DeviceArray is written by way of a copy."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._runtime.physical import PhysicalDevice
from ..array import Output, Resident, as_view, device_of, require_own_elements
from . import operands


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


def apart_from(target: Resident, value: Any, *, unless_alike: bool = False) -> Any:
    """The value, or a copy of it if writing `target` could change it before it is read.

    Elementwise work reads each element before it writes it, so it can leave the target itself.
    """
    if not isinstance(value, Resident) or value._view.owner is not target._view.owner:
        return value
    view, written = value._view, target._view
    if (unless_alike and view[:4] == written[:4]) or not view.may_overlap(written):
        return value
    return operands.copied(value, view.device.physical)
