"""What the plans that are linear operators have in common."""

from __future__ import annotations

import functools
import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._runtime.physical import PhysicalDevice
from .._runtime.precision import DOUBLE, Precision
from .._runtime.view import Shape, View
from .array import as_view
from .call import Call
from .pickling import KeptPlan

_State = TypeVar("_State")
Names: TypeAlias = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class LinearMap:
    """A plan as a matrix, from one array to another. It does not refer to the plan itself.

    A vector's frame has its components along its first axis.
    """

    fill: Callable[[View, View, bool], object]
    device: PhysicalDevice
    frames: tuple[Shape, Shape]  # of the input and of the result
    is_real: bool
    names: tuple[Names, Names] = (), ()  # of a vector's components, at both of those ends
    precision: Precision = DOUBLE

    def __call__(self, out: View, data: View, adjoint: bool) -> None:
        """Takes any batch of frames, of any type and layout.

        `out` is contiguous, on `device`, and in the map's precision. It is complex unless the data
        and the matrix are real.
        """
        if out.size:
            self.fill(out, data, adjoint)

    def result_shape(self, shape: Shape, adjoint: bool) -> Shape:
        given, made = self.frames[:: -1 if adjoint else 1]
        return (*shape[: len(shape) - len(given)], *made)

    def __repr__(self) -> str:
        return f"LinearMap({self.frames[0]} -> {self.frames[1]})"


class LinearPlan(KeptPlan[_State]):
    """A plan that has an adjoint."""

    @property
    def _is_vector(self) -> bool:
        return False

    @abstractmethod
    def _linear_map(self, inputs: Names = ()) -> LinearMap:
        """A vector plan's takes the named components, or by default its own `inputs`."""

    @property
    def device(self) -> str:
        """Where the plan computes: "cpu" or "cuda:N"."""
        return self._linear_map().device.name

    @property
    def precision(self) -> str:
        """What the plan computes in, and returns: "double" or "single"."""
        return self._linear_map().precision.name

    def _for_singles(self) -> LinearPlan[_State]:
        """The same plan in single precision, if there can be one."""
        has_twin = "precision" in self._ARGUMENTS and self.precision == "double"
        return self._single_twin if has_twin else self

    @functools.cached_property
    def _single_twin(self) -> LinearPlan[_State]:
        twin = object.__new__(type(self))
        # The default device may have changed since, or an argument's own may have chosen it.
        twin.__setstate__(self._arguments | {"precision": "single", "device": self.device})
        return twin

    def as_linear_operator(self) -> Any:
        """Give the plan as a matrix for SciPy's solvers, such as ``lsqr`` and ``cg``.

        Returns
        -------
        scipy.sparse.linalg.LinearOperator
            It takes one frame, flattened in C order, and gives a NumPy array. A vector plan's joins
            its `inputs`, and its `components`, in order. The dtype is real for a real operator,
            else complex, and in the plan's precision.

        Examples
        --------
        >>> import gridwave as gw
        >>> from scipy.sparse.linalg import lsqr
        >>> blur = gw.Convolver([0.25, 0.5, 0.25], 4)
        >>> matrix = blur.as_linear_operator()
        >>> matrix.shape
        (6, 4)
        >>> lsqr(matrix, blur([1.0, 4.0, 2.0, 8.0]))[0].round(9).tolist()
        [1.0, 4.0, 2.0, 8.0]
        """
        from scipy.sparse.linalg import LinearOperator  # SciPy is slow to import

        linear = self._linear_map()
        columns, rows = map(math.prod, linear.frames)
        forward, adjoint = (functools.partial(_times, self, back) for back in (False, True))
        dtype = linear.precision.real if linear.is_real else linear.precision.complex
        return LinearOperator(
            (rows, columns), forward, adjoint, matmat=forward, rmatmat=adjoint, dtype=dtype
        )


def _times(plan: LinearPlan[Any], adjoint: bool, columns: NDArray[Any]) -> NDArray[Any]:
    """The product with one flattened frame, or with a matrix that has one in each column."""
    linear = plan._linear_map()
    batch, (given, made) = columns.shape[1:], linear.frames[:: -1 if adjoint else 1]
    data = as_view(np.asarray(columns).T.reshape(batch + given), "x")
    with Call(linear.device.name) as call:
        precision = linear.precision
        dtype = precision.type_for(data.dtype) if linear.is_real else precision.complex
        out = call.device.empty(batch + made, dtype)
        linear(out, data, adjoint)
        return np.reshape(call.result(out), (*batch, math.prod(made))).T  # type: ignore[arg-type]
