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
from .._runtime.device import Device
from .._runtime.structs import MeshShape
from .._runtime.view import Shape, View, double_type, is_vector
from ._axes import coordinates, make_axis, why_outside
from ._bunch import Bunch, filling
from ._deposit import deposited
from ._inputs import as_columns, checked_positions, per_axis, per_particle
from ._tuning import TUNING

Centering: TypeAlias = Literal["cell", "node"]
_FIELD_ORDER = ": axis a goes with column a of the positions, as from ndgrid and not meshgrid"


def _by_component(field: View, nodes: int, particles: int, device: Device) -> View:
    """The field as (components, nodes), interleaved in memory where that repays a copy."""
    components = field.size // nodes
    rows = elementwise.contiguous(field, device, double_type(field.dtype))
    rows = rows.reshaped((components, nodes))
    if 1 < components <= TUNING[device.kind].interleaved and particles >= nodes:
        return elementwise.copy_of(rows.swapped(0, 1), device).swapped(0, 1)
    return rows


class Mesh(Immutable):
    """A regular mesh of one to three axes, for cloud-in-cell deposits and gathers.

    Column ``a`` of the positions goes with axis ``a``, so a field is indexed ``[x, y, z]``, as
    from MATLAB's ``ndgrid`` and unlike a `gridwave.Plane`'s. A mesh cannot be changed once made.
    It has its arguments and `spacing` as attributes.

    Parameters
    ----------
    shape : int or sequence of int
        The number of values along each axis.
    lower, upper : float or sequence of float
        The ends of the box: each one number, or one for each axis. A particle on either is inside.
    centering : {"cell", "node"}, default "cell"
        "cell" puts the values at the middles of the cells. "node" puts them on the cells' edges,
        from `lower` to `upper`, or on a periodic axis to one cell short of `upper`.
    periodic : bool or sequence of bool, default False
        Whether particles wrap around, over any number of periods: one value, or one for each axis.

    See Also
    --------
    locate : The cell and offset of each particle.

    Examples
    --------
    >>> import gridwave as gw
    >>> mesh = gw.particles.Mesh((4, 2), lower=0, upper=(2, 10))
    >>> mesh.spacing
    (0.5, 5.0)
    >>> mesh.deposit([[0.5, 2.5]]).tolist()  # halfway between two cells' middles in x
    [[0.5, 0.0], [0.5, 0.0], [0.0, 0.0], [0.0, 0.0]]
    """

    __module__ = "gridwave.particles"
    _ARGUMENTS = "shape", "lower", "upper", "centering", "periodic"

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
        """The number of values along each axis."""
        return tuple(axis.length for axis in self._axes)

    @property
    def lower(self) -> tuple[float, ...]:
        """Where the box starts along each axis."""
        return tuple(axis.ruler.origin for axis in self._axes)

    @property
    def upper(self) -> tuple[float, ...]:
        """Where the box ends along each axis."""
        return tuple(axis.upper for axis in self._axes)

    @property
    def spacing(self) -> tuple[float, ...]:
        """The width of a cell along each axis."""
        return tuple(axis.ruler.spacing for axis in self._axes)

    @property
    def centering(self) -> str:
        """Whether the values lie at the middles of cells, "cell", or on their edges, "node"."""
        return self._centering

    @property
    def periodic(self) -> tuple[bool, ...]:
        """Whether particles wrap around, for each axis."""
        return tuple(axis.periodic for axis in self._axes)

    def points(self) -> NDArray[np.float64]:
        """Return the coordinates at which the mesh's values lie.

        Returns
        -------
        ndarray
            Of shape ``(*shape, d)``, for a mesh of d axes.

        Examples
        --------
        >>> import gridwave as gw
        >>> gw.particles.Mesh(2, 0, 1).points().tolist()
        [[0.25], [0.75]]
        >>> gw.particles.Mesh(2, 0, 1, "node").points().tolist()
        [[0.0], [1.0]]
        """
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
        """Sum the particles' weights on the mesh, by cloud in cell.

        Each weight is divided linearly among the 2, 4 or 8 values around its particle. Weight
        that overhangs an edge that is not periodic stays in the edge cell. The result has the same
        bits in any order of the particles, at any thread count and on any device.

        Parameters
        ----------
        positions : array_like or DeviceArray
            A row for each particle, of shape ``(N, d)``. A mesh of one axis takes any vector.
        weights : float, complex, array_like or DeviceArray, optional
            One number, N of them, or components of shape ``(..., N)``, each of which takes a pass
            over the particles. ``(1, N)`` and ``(N, 1)`` count as vectors. By default 1.
        outside : {"raise", "drop"}, default "raise"
            Whether a particle outside the box is an error, or left out.
        device : {"cpu", "cuda", "cuda:N"}, optional
            Where to compute. By default where the device arrays are, else the default device.

        Returns
        -------
        ndarray or DeviceArray
            float64 or complex128, of shape ``(..., *shape)``. It is the summed weight: for a
            density, divide by ``np.prod(mesh.spacing)``. A sum beyond float64 is infinite.

        Raises
        ------
        ValueError
            Whatever `outside` is, if a position or weight is not finite, or a cell's index exceeds
            int64. The message names the particle.

        See Also
        --------
        gather : The transpose.

        Notes
        -----
        The sums are in fixed point, scaled to the largest weight. A contribution below about 1e-7
        of that starts to lose digits, so deposit populations that far apart separately.

        Examples
        --------
        >>> import gridwave as gw
        >>> mesh = gw.particles.Mesh(4, 0, 3, "node")
        >>> mesh.deposit([0.25, 2.0, 7.0], [4, 5, 6], outside="drop").tolist()
        [3.0, 1.0, 5.0, 0.0]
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
        """Interpolate a field linearly from the mesh to the particles.

        Between the outermost values and an edge that is not periodic, the field is constant.

        Parameters
        ----------
        field : array_like or DeviceArray
            Real or complex, of shape ``(..., *shape)``. A NaN in it spoils only the particles
            that touch it.
        positions : array_like or DeviceArray
            A row for each particle, of shape ``(N, d)``. A mesh of one axis takes any vector.
        outside : {"raise", "zero"}, default "raise"
            Whether a particle outside the box is an error, or gets zero.
        device : {"cpu", "cuda", "cuda:N"}, optional
            Where to compute. By default where the device arrays are, else the default device.

        Returns
        -------
        ndarray or DeviceArray
            float64 or complex128, of shape ``(..., N)``.

        Raises
        ------
        ValueError
            Whatever `outside` is, if a position is not finite, or its cell's index exceeds int64.
            The message names the particle.

        See Also
        --------
        deposit : The transpose.

        Examples
        --------
        >>> import gridwave as gw
        >>> mesh = gw.particles.Mesh(4, 0, 3, "node")
        >>> mesh.gather([10, 20, 40, 80], [0.5, 2.25, 7.0], outside="zero").tolist()
        [15.0, 50.0, 0.0]
        """
        values = arguments.require_last_axes(
            as_view(field, "field"), self.shape, "field", "the mesh has", _FIELD_ORDER
        )
        columns, domain = self._columns(positions), self._domain(outside, "zero")
        batch, count = values.shape[: -len(self._axes)], columns.shape[0]
        components, dtype = math.prod(batch), double_type(values.dtype)
        with Call(device, field, positions) as call:
            out = call.empty_result((*batch, count), dtype)
            rows = out.reshaped((components, count))
            fields = _by_component(values, math.prod(self.shape), count, call.device)
            bunch = self._bunch(columns, call)
            for slab in bunch.slabs():
                with filling(rows.along(1, slab), call.device) as some:
                    bunch.launch(_core.gather, slab, (fields, some), domain)
            bunch.check(why_outside(domain, "zero"))
            return call.result(out)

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
