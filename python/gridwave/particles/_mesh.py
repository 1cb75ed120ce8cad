"""Cloud in cell, between particles and a regular mesh."""

from __future__ import annotations

import math
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._frontend.pickling import Immutable
from .._ops import elementwise
from .._runtime.structs import MeshShape
from .._runtime.view import Shape, View, double_type, is_vector
from ._axes import coordinates, make_axis, why_outside
from ._bunch import Bunch, filling
from ._deposit import deposited
from ._inputs import as_columns, checked_positions, per_axis, per_particle

Centering: TypeAlias = Literal["cell", "node"]
_FIELD_ORDER = ": axis a goes with column a of the positions, as from ndgrid and not meshgrid"


class Mesh(Immutable):
    """Evenly spaced values in a box of one to three axes. It cannot be changed once made.

    Column `a` of the positions goes with axis `a`, so a field is indexed `[x, y, z]`.

    Args:
        shape: The number of values along each axis.
        lower: Where the box starts. It is one number or one for each axis, as `upper` is.
        upper: Where it ends. A particle on either end is inside.
        centering: "cell" puts the values at the middles of cells. "node" puts them on their
            edges, from `lower` to `upper`, or on a periodic axis to one cell short of it.
        periodic: Whether particles wrap around: one answer, or one for each axis.
    """

    __module__ = "gridwave.particles"

    def __init__(
        self,
        shape: ArrayLike,
        lower: ArrayLike,
        upper: ArrayLike,
        centering: Centering = "cell",
        periodic: ArrayLike = False,
    ) -> None:
        lengths = arguments.whole_numbers(shape, "shape")
        dims = len(lengths)
        if not 1 <= dims <= _core.SPACE:
            raise ValueError(f"shape must have 1 to {_core.SPACE} axes, not {dims}")
        self._centering = arguments.choice(centering, "centering", ("cell", "node"))
        wraps = per_axis(periodic, "periodic", dims)
        if not set(wraps) <= {0, 1}:
            raise ValueError(f"periodic must be True or False for each axis, not {periodic!r}")
        ends = per_axis(lower, "lower", dims), per_axis(upper, "upper", dims)
        self._axes = tuple(map(make_axis, lengths, *ends, map(bool, wraps), [centering] * dims))

    @property
    def shape(self) -> Shape:
        return tuple(axis.length for axis in self._axes)

    @property
    def lower(self) -> tuple[float, ...]:
        return tuple(axis.ruler.origin for axis in self._axes)

    @property
    def upper(self) -> tuple[float, ...]:
        return tuple(axis.upper for axis in self._axes)

    @property
    def spacing(self) -> tuple[float, ...]:
        """The width of a cell along each axis."""
        return tuple(axis.ruler.spacing for axis in self._axes)

    @property
    def centering(self) -> str:
        return self._centering

    @property
    def periodic(self) -> tuple[bool, ...]:
        return tuple(axis.periodic for axis in self._axes)

    def points(self) -> NDArray[np.float64]:
        """Where the values lie, in an array of shape `(*shape, d)`."""
        lines = [coordinates(axis) for axis in self._axes]
        return np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)

    def deposit(
        self,
        positions: Operand,
        weights: Operand | None = None,
        *,
        outside: Literal["raise", "drop"] = "raise",
        device: str | None = None,
    ) -> Any:
        """Shares each particle's weight linearly among the values around it, and sums them.

        The result has the same bits in any order of the particles, on any device. Weight that
        overhangs an open edge stays in the edge cell. For a density, divide by a cell's volume.

        Args:
            positions: Of shape `(N, d)`, or `(N,)` for one axis.
            weights: Of either sign: one number, N of them, or components of shape `(..., N)`.
                The default is 1.
            outside: Whether a particle beyond an open edge is an error, or left out.
            device: "cpu", "cuda" or "cuda:N".

        Returns:
            An array with the components of `weights`, followed by the mesh's shape.
        """
        columns, domain = self._columns(positions), self._domain(outside, "drop")
        values = None if weights is None else per_particle(weights, "weights", columns.shape[0])
        with Call(device, positions, weights) as call:
            return call.result(deposited(self._bunch(columns, call), domain, values))

    def gather(
        self,
        field: Operand,
        positions: Operand,
        *,
        outside: Literal["raise", "zero"] = "raise",
        device: str | None = None,
    ) -> Any:
        """Interpolates linearly to the particles: the transpose of `deposit`.

        Args:
            field: Real or complex, of shape `(..., *mesh.shape)`.
            positions: Of shape `(N, d)`, or `(N,)` for one axis.
            outside: Whether a particle beyond an open edge is an error, or gets zero.
            device: "cpu", "cuda" or "cuda:N".

        Returns:
            An array of shape `(..., N)`.
        """
        values = arguments.ending_in(
            as_view(field, "field"), self.shape, "field", "the mesh has", _FIELD_ORDER
        )
        columns, domain = self._columns(positions), self._domain(outside, "zero")
        batch, count = values.shape[: -len(self._axes)], columns.shape[0]
        components, dtype = math.prod(batch), double_type(values.dtype)
        with Call(device, field, positions) as call:
            out = call.empty_result((*batch, count), dtype)
            rows = out.reshaped((components, count))
            fields = elementwise.contiguous(values, call.device, dtype)
            fields = fields.reshaped((components, math.prod(self.shape)))
            bunch = self._bunch(columns, call)
            for slab in bunch.slabs():
                with filling(rows.along(1, slab), call.device) as some:
                    bunch.launch(_core.gather, slab, (fields, some), domain)
            bunch.check(why_outside(domain, "zero"))
            return call.result(out)

    def __getstate__(self) -> dict[str, Any]:
        names = "shape", "lower", "upper", "centering", "periodic"
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        return (
            f"Mesh({self.shape}, lower={self.lower}, upper={self.upper}, "
            f"centering={self.centering!r}, periodic={self.periodic})"
        )

    def _columns(self, positions: object) -> View:
        view, dims = as_view(positions, "positions"), len(self._axes)
        if dims == 1 and is_vector(view.shape):
            view = view.reshaped((view.size,))
        columns = as_columns(checked_positions(view, "positions"))
        if columns.shape[1] != dims:
            hint = "; if its rows are the axes, give positions.T" * (view.shape[:-1] == (dims,))
            raise ValueError(
                f"positions must have shape (N, {dims}), with a column for each axis of the mesh, "
                f"not {view.shape}{hint}"
            )
        return columns

    def _domain(self, outside: str, lenient: str) -> MeshShape:
        drops = arguments.choice(outside, "outside", ("raise", lenient)) == lenient
        return MeshShape(self._axes, drops)

    def _bunch(self, columns: View, call: Call) -> Bunch:
        return Bunch(columns, [axis.ruler for axis in self._axes], call.device)
