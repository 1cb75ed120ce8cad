"""An array of wavelengths, which broadcasts against the batch axes of each field."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._frontend import arguments
from .._runtime.view import Shape, View

_LOW, _HIGH = 1e-100, 1e100  # squares of lengths and of k stay in range


def read_wavelengths(value: object) -> float | NDArray[np.float64]:
    """One number, unless there are several or none."""
    if isinstance(value, float) and _LOW <= value <= _HIGH:
        return float(value)
    array = arguments.finite_array(value, "wavelength")
    if (is_bad := (array < _LOW) | (array > _HIGH)).any():
        index = np.unravel_index(is_bad.argmax(), array.shape)
        where = f" at {list(map(int, index))}" if array.size > 1 else ""
        raise ValueError(
            f"wavelength must be positive, from {_LOW} to {_HIGH}, not {array[index]}{where}"
        )
    return float(array.item()) if array.size == 1 else array


def common_batch(batch: Shape, wavelengths: Shape, label: str) -> Shape:
    try:
        return np.broadcast_shapes(batch, wavelengths)
    except ValueError:
        apart = (math.prod(wavelengths), *[1] * len(batch))
        raise ValueError(
            f"wavelength has shape {wavelengths}, which does not broadcast against the leading "
            f"axes of {label}, {batch}; to pair each with every field, reshape it to {apart}"
        ) from None


def frames_at(view: View, batch_axes: int, wavelengths: Shape, index: tuple[int, ...]) -> View:
    """The part of a field or a result that has the wavelength at that index."""
    key: list[Any] = [slice(None)] * batch_axes
    for back in range(1, min(batch_axes, len(wavelengths)) + 1):
        if wavelengths[-back] > 1:
            key[-back] = index[-back] if view.shape[batch_axes - back] > 1 else 0
    return view.select(*key)
