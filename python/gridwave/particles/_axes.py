"""A mesh's axes, as the kernels take them."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .._runtime.structs import MeshAxis, MeshShape, Ruler

_LONGEST_AXIS = 2**52  # so that every index is exact as a double


def coordinates(axis: MeshAxis) -> NDArray[np.float64]:
    """Where the mesh's values lie along this axis."""
    lower, spacing, shift = axis.ruler
    line = lower + (np.arange(axis.length, dtype=np.float64) - shift) * spacing
    if shift == 0 and not axis.periodic:
        line[-1] = axis.upper  # exactly, whatever the rounding above
    return line


def why_outside(mesh: MeshShape, option: str) -> str:
    """The end of the error message for a particle outside the mesh."""
    ends = ("periodic" if a.periodic else f"[{a.ruler.origin}, {a.upper}]" for a in mesh.axes)
    return f"outside the mesh, {' x '.join(ends)}; outside={option!r} would allow that"


def make_axis(length: int, lower: float, upper: float, periodic: bool, centering: str) -> MeshAxis:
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
    ruler = Ruler(lower, spacing, -0.5 if centering == "cell" else 0.0)
    return MeshAxis(ruler, upper, length, periodic)
