"""mgrid, ogrid, r_ and c_."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._frontend.arithmetic import functions, operands
from .._frontend.device_array import DeviceArray
from .._runtime import registry
from ._creation import array, asarray, empty


class _Grid:
    """As NumPy's ``mgrid`` and ``ogrid``: ``mgrid[0:3, -1:1:5j]``, on the default device."""

    def __init__(self, *, is_open: bool) -> None:
        self._is_open = is_open

    def __getitem__(self, key: Any) -> Any:
        lines = operands.uploaded(np.ogrid[_with_plain_bounds(key)], registry.default())
        if self._is_open or not isinstance(key, tuple):
            return lines
        shape = np.broadcast_shapes(*(line.shape for line in lines))
        grid = empty((len(lines), *shape), lines[0].dtype)
        for axis, line in enumerate(lines):
            grid[axis] = line
        return grid


def _with_plain_bounds(key: Any) -> Any:
    """Slices may end at the result of a reduction."""
    if isinstance(key, slice):
        parts = key.start, key.stop, key.step
        return slice(*(p.item() if isinstance(p, DeviceArray) else p for p in parts))
    return tuple(map(_with_plain_bounds, key)) if isinstance(key, tuple) else key


class _Concatenator:
    """As NumPy's ``r_`` and ``c_``: ``r_[0:3, 7, d]``."""

    def __init__(self, numpys: Any) -> None:
        self._numpys = numpys

    def __getitem__(self, key: Any) -> Any:
        items = _with_plain_bounds(key if isinstance(key, tuple) else (key,))
        if (device := operands.common_device(items)) is None:
            return operands.uploaded(np.asarray(self._numpys[items]), registry.default())
        if isinstance(items[0], str):
            raise TypeError("a device takes no directive here; use concatenate, or to_numpy()")
        parts = [np.r_[item] if isinstance(item, slice) else item for item in items]
        parts = [p if type(p) in operands.WEAK else asarray(p, device=device.name) for p in parts]
        dtype = np.result_type(*parts)
        parts = [array(part, dtype, copy=None, ndmin=1, device=device.name) for part in parts]
        if self._numpys is np.r_:
            return functions.call("concatenate", (parts,), {})
        return functions.call(
            "concatenate", ([p if p.ndim > 1 else p[:, None] for p in parts], -1), {}
        )


TRICKS = {
    "mgrid": _Grid(is_open=False),
    "ogrid": _Grid(is_open=True),
    "r_": _Concatenator(np.r_),
    "c_": _Concatenator(np.c_),
}
