"""All that Python knows of each kernel; csrc/formula/spherical.h has their formulas."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _core


class Kernel(NamedTuple):
    code: int  # its gw_kernel
    transposed_code: int  # the same, where the targets carry the path and not the sources
    # gw_wave without its phase, from r and the path, both times the wavenumber.
    amplitude: Callable[[Any, float], Any]
    extra_instructions: int  # for each pair, beyond those of a spherical wave
    # Whether the sum stands for an integral over the source. Areas, obliquity and the path's phase
    # are then weights at the two ends (rayleigh.py), and the method sees no path.
    is_integral: bool


SPHERICAL = Kernel(
    _core.SPHERICAL,
    _core.SPHERICAL_TRANSPOSED,
    amplitude=lambda r, path: 1 / (r + path),
    extra_instructions=0,
    is_integral=False,
)
RAYLEIGH = Kernel(
    _core.RAYLEIGH,
    _core.RAYLEIGH,
    amplitude=lambda r, _: (1 / r - 1j) / r**2,
    extra_instructions=3,
    is_integral=True,
)
KERNELS = {"spherical": SPHERICAL, "rayleigh-sommerfeld": RAYLEIGH}
