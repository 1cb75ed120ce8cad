"""A matrix product between two arrays that another library owns."""

from __future__ import annotations

from functools import partial

from .. import _core
from .._frontend.linear import LinearMap
from .._ops import elementwise
from .._runtime.view import View


def require_device(found: str, wanted: str, name: str) -> None:
    if found != wanted:
        raise ValueError(
            f"{name} is on {found}, but the plan is on {wanted}; move it there, "
            "or make the plan with another device="
        )


def precision_error(dtype: object, name: str) -> TypeError:
    return TypeError(f"{name} is {dtype}; convert it to single or double precision first")


def multiply(linear: LinearMap, out: View, data: View, adjoint: bool, stream: int) -> None:
    """`out` is contiguous, and of the data's type. On a GPU, the work is ordered in `stream`."""
    with linear.device.within_stream(stream):
        # JAX has its callbacks flush subnormal numbers to zero.
        _core.call_with_default_fenv(partial(_fill, linear, out, data, adjoint))


def _fill(linear: LinearMap, out: View, data: View, adjoint: bool) -> None:
    dtype = linear.precision.type_for(out.dtype)  # wider, for a plan with no single precision
    result = out if out.dtype == dtype else linear.device.empty(out.shape, dtype)
    linear(result, data, adjoint)
    if result is not out:
        elementwise.copy(out, result)
