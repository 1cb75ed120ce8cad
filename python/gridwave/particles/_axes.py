"""A mesh's axes, as the kernels take them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._runtime.view import Shape
from ._bunch import Ruler

_LONGEST_AXIS = 2**52  # every index is a double


class Axis(NamedTuple):
    """gw_mesh_axis in csrc/gridwave.h."""

    ruler: Ruler
    upper: float
    length: int
    periodic: bool

    def coordinates(self) -> NDArray[np.float64]:
        lower, spacing, shift = self.ruler
        line = lower + (np.arange(self.length, dtype=np.float64) - shift) * spacing
        if shift == 0 and not self.periodic:
            line[-1] = self.upper  # despite rounding
        return line


class Domain(NamedTuple):
    """gw_mesh in csrc/gridwave.h."""

    axes: tuple[Axis, ...]
    drops: bool

    @property
    def shape(self) -> Shape:
        return tuple(axis.length for axis in self.axes)

    def refusal(self, option: str) -> str:
        ends = (
            "periodic" if axis.periodic else f"[{axis.ruler.origin}, {axis.upper}]"
            for axis in self.axes
        )
        return f"outside the mesh, {' x '.join(ends)}; outside={option!r} would allow that"


def make_axis(length: int, lower: float, upper: float, periodic: bool, centering: str) -> Axis:
    has_both_ends = centering == "node" and not periodic
    cells = length - has_both_ends
    if not 1 <= cells <= _LONGEST_AXIS:
        why = " on an open axis of nodes, which has one at each end" * has_both_ends
        raise ValueError(f"shape must be from {1 + has_both_ends} to 2**52{why}, not {length}")
    if not lower < upper:
        raise ValueError(f"upper must be above lower, but they are {upper} and {lower}")
    spacing = (upper - lower) / cells
    if not 0 < spacing < math.inf:
        raise ValueError(f"from lower {lower} to upper {upper}, cells would be {spacing} wide")
    return Axis(
        Ruler(lower, spacing, -0.5 if centering == "cell" else 0.0), upper, length, periodic
    )
