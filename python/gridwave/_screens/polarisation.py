"""What its direction does to a plane wave; csrc/formula/polarisation.h has the formulas."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._runtime.progress import Progress
from .._runtime.view import View
from .operators import Operator
from .problem import Problem


class Polariser(NamedTuple):
    """From each wave's two components along the source to those that are wanted."""

    kind: int  # its gw_wave_kind
    projections: NDArray[np.float64]  # of (E, H) along the source's axes

    def of(self, waves: View, u: View, v: View, *, damped: bool, transposed: bool) -> View:
        """The components come first, and the sines along x and y broadcast to the other axes."""
        components = 2 if transposed else len(self.projections)
        out = waves.device.empty((components, *waves.shape[1:]), waves.dtype)
        constants = self.projections.tobytes(), self.kind, damped, transposed
        waves.device.launch(_core.polarise, (out, waves, u, v), *constants)
        return out


def polariser(problem: Problem, kind: int, signs: Any = 1) -> Polariser | None:
    """None for a scalar. `signs` are for the components along the source's axes."""
    if not (wanted := problem.kernel.wanted):
        return None
    rotation = np.multiply(problem.source.box.rotation, signs)
    return Polariser(kind, np.kron(np.eye(2), rotation)[list(wanted)])


class _Obliquity(NamedTuple):
    kind: int
    u: View
    v: View

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        shape = fields.shape[0], self.v.shape[0], self.u.shape[0]
        out = fields.device.empty(shape, fields.dtype)
        operands = out, fields.reshaped(shape), self.u, self.v
        fields.device.launch(_core.apply_obliquity, operands, self.kind)
        return out.reshaped(fields.shape)


class _Polarisation(NamedTuple):
    polariser: Polariser
    u: View
    v: View

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        (rows, points), (polariser, u, v) = fields.shape, self
        components = len(polariser.projections) if transposed else 2
        waves = fields.reshaped((components, rows // components, v.size, u.size))
        out = polariser.of(waves, u, v, damped=False, transposed=transposed)
        return out.reshaped((out.size // points, points))


def wave_weights(problem: Problem, kind: int, u: View, v: View) -> Operator:
    """For a grid of waves with these real sines along x and y, whether scalar or not."""
    turn, column = polariser(problem, kind), v.select(..., None)
    return _Polarisation(turn, u, column) if turn else _Obliquity(kind, u, column)
