"""Pointwise changes of a field's components; csrc/formula/mixing.h has the formula."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._ops import elementwise
from .._runtime.progress import Progress
from .._runtime.structs import Placement, Vector
from .._runtime.view import FLOAT64, View
from .geometry import rotation_by, vector_of
from .operators import Operator
from .points import PointSet

_ZERO: Vector = (0.0, 0.0, 0.0)
_AS_GIVEN = Placement(_ZERO, rotation_by(0, 0), _ZERO, _ZERO, 0.0, 0.0, 1.0)
# CROSS @ v is the matrix of v ×.
CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(2, 1, 0)


class Vectors(NamedTuple):
    """One for each point: axes @ (coordinates - centre) + shift."""

    coordinates: list[View]
    placement: Placement = _AS_GIVEN
    azimuthal: bool = False  # then it is just (cos φ, sin φ, 0) of that

    def placed(self, centre: Vector, axes: Any, shift: Any) -> Vectors:
        a, b, c = map(vector_of, np.asarray(axes).tolist())
        placement = _AS_GIVEN._replace(centre=centre, axes=(a, b, c), shift=vector_of(shift))
        return self._replace(placement=placement)


def columns_of(table: View) -> Vectors:
    return Vectors([table.select(..., axis) for axis in range(3)])


def coordinates_of(points: PointSet) -> Vectors:
    """Free points are copied, since they may be the user's own memory."""
    if points.grid:
        return Vectors(points.coordinates())
    table = points.data[0]()
    return columns_of(elementwise.copy_of(table, table.device, FLOAT64))


def terms_of(constant: Any = 0.0, linear: Any = 0.0) -> NDArray[np.float64]:
    """Of the matrix constant + linear @ v."""
    shape = np.broadcast_shapes(np.shape(constant), np.shape(linear)[:-1])
    terms = np.empty((*shape, 4))
    terms[..., 0], terms[..., 1:] = constant, linear
    return terms


class Mix(NamedTuple):
    """Multiplies each point's components by terms @ (1, v), and by a complex gain."""

    terms: NDArray[np.float64]  # (output, input, 4)
    vectors: Vectors | None = None
    gains: View | None = None  # contiguous: one, or one for each point

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        terms, device = self.terms.swapaxes(0, 1) if transposed else self.terms, fields.device
        (outputs, inputs, _), (rows, points) = terms.shape, fields.shape
        coordinates, placement, azimuthal = self.vectors or Vectors([])
        shape = rows // inputs, *(coordinates[0].shape if coordinates else [points])
        out = device.empty((outputs * shape[0], points), fields.dtype)
        x, y, z = [*coordinates, None, None, None][:3]
        gains = self.gains and self.gains.reshaped((self.gains.size,))
        views = out.reshaped((outputs, *shape)), fields.reshaped((inputs, *shape)), gains, x, y, z
        device.launch(_core.mix_components, views, terms.tobytes(), placement, azimuthal)
        return out

    def then(self, other: Mix) -> Mix | None:
        """Both in one pass, if their product is still of this form."""
        if (self.vectors and other.vectors) or (self.gains and other.gains):
            return None
        if self.vectors:
            terms = np.einsum("ij,jkv->ikv", other.terms[..., 0], self.terms)
        else:
            terms = np.einsum("ijv,jk->ikv", other.terms, self.terms[..., 0])
        return Mix(terms, self.vectors or other.vectors, self.gains or other.gains)

    @property
    def is_idle(self) -> bool:
        if self.vectors or self.gains:
            return False
        return np.array_equal(self.terms[..., 0], np.eye(len(self.terms)))


class Chain:
    """Operators in turn, of which just one takes long enough to show its progress."""

    def __init__(self, *operators: Operator) -> None:
        steps: list[Operator] = []
        for step in (s for o in operators for s in (o._steps if isinstance(o, Chain) else [o])):
            last = steps[-1] if steps else None
            if isinstance(last, Mix) and isinstance(step, Mix) and (both := last.then(step)):
                steps[-1] = both
            else:
                steps.append(step)
        self._steps: list[Operator] = [s for s in steps if not (isinstance(s, Mix) and s.is_idle)]

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        for step in self._steps[:: -1 if transposed else 1]:
            fields = step.sum(fields, progress, transposed=transposed)
        return fields
