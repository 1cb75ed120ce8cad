"""differentiable. `torch.compile` traces this file, so it keeps to plain Python."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._frontend import arguments
from .._frontend.linear import LinearPlan
from .._runtime.view import Shape
from . import maps


def differentiable(plan: LinearPlan[Any]) -> Callable[[Any], Any]:
    """Make a plan a function of PyTorch's tensors and JAX's arrays, with its derivatives.

    The function works under autograd, ``torch.func`` and ``torch.compile``, and under ``jax.grad``,
    ``jvp``, ``vmap`` and ``jit``, to any order. Only its argument is differentiated, and not the
    plan's geometry, `path` or kernel. On a GPU its work is ordered in the caller's stream.

    Parameters
    ----------
    plan : ScreenPlan, Convolver or MertonJump
        Its `device` is where the arrays must be.

    Returns
    -------
    callable
        It takes what the plan does: an array with any batch axes first, or for a vector plan a
        mapping of components. It gives the same library's array, in the precision of its argument,
        or in single if that is the plan's. Any other argument, such as NumPy's, goes to the plan.

    See Also
    --------
    ScreenPlan.adjoint, Convolver.adjoint : What the gradients are made with.

    Notes
    -----
    A single-precision argument is worked on in single precision: a double plan sets up a twin for
    that when it first meets one, and keeps it. Only a MertonJump always works in double.

    Examples
    --------
    >>> import torch
    >>> import gridwave as gw
    >>> plan = gw.Convolver([1, -1], 4, "valid")
    >>> differences = gw.differentiable(plan)
    >>> x = torch.tensor([1.0, 4.0, 9.0, 16.0], device=plan.device, requires_grad=True)
    >>> differences(x).square().sum().backward()
    >>> x.grad.tolist()
    [-6.0, -4.0, -4.0, 14.0]
    """
    if not isinstance(plan, LinearPlan):
        raise TypeError(
            f"plan must be a ScreenPlan, a Convolver or a MertonJump, not {type(plan).__name__}"
        )
    return _Differentiable(plan)


class _Differentiable:
    def __init__(self, plan: LinearPlan[Any]) -> None:
        self._plan: Any = plan
        self._key, self._is_vector = maps.key_for(plan), plan._is_vector

    def __call__(self, x: Any) -> Any:
        is_named = isinstance(x, Mapping)
        library = _library_of(list(x.values()) if is_named else [x])
        if library is None:
            return self._plan(x)
        if self._is_vector:
            return self._of_vector(library, x)
        if is_named:
            return {name: self._of_one(library, x[name], f"x[{name!r}]") for name in x}
        return self._of_one(library, x, "x")

    def _of_one(self, library: Any, x: Any, name: str) -> Any:
        frames, _, demands = library.describe(self._key_for("double", []))
        return self._product(library, _operand(library, x, frames[0], demands, name), [])

    def _of_vector(self, library: Any, x: Any) -> dict[str, Any]:
        if not isinstance(x, Mapping) or not all(
            isinstance(n, str) and n.isidentifier() for n in x
        ):
            raise TypeError(
                "a vector plan takes a mapping of names to components, such as {'Ex': ex, 'Ey': ey}"
            )
        (given, made), names, demands = library.describe(self._key_for("double", list(x)))
        parts = [_operand(library, x[n], given[1:], demands, f"x[{n!r}]") for n in x]
        result = self._product(library, library.stack(parts, -len(given)), list(x))
        whole = [slice(None)] * (len(made) - 1)
        return {name: result[(..., place, *whole)] for place, name in enumerate(names)}

    def _product(self, library: Any, array: Any, inputs: list[str]) -> Any:
        key = self._key_for("single" if library.is_single(array) else "double", inputs)
        return library.apply(array, key)

    def _key_for(self, precision: str, inputs: list[str]) -> str:
        return " ".join([self._key, precision, *inputs])

    def __reduce__(self) -> tuple[Any, ...]:
        return differentiable, (self._plan,)

    def __repr__(self) -> str:
        return f"differentiable({self._plan!r})"


def _library_of(values: list[Any]) -> Any:
    """The module for the library that any of them is from. That has been imported, if so."""
    torch = sys.modules.get("torch")
    if torch is not None and any(isinstance(value, torch.Tensor) for value in values):
        from . import for_torch

        return for_torch
    jax = sys.modules.get("jax")
    if jax is not None and any(isinstance(value, jax.Array) for value in values):
        from . import for_jax

        return for_jax
    return None


def _operand(library: Any, x: Any, frame: Shape, demands: maps.Demands, name: str) -> Any:
    if not isinstance(x, library.Array) and type(x) is not np.ndarray:
        raise TypeError(
            f"{name} must be an array of the same library as the others, or of NumPy, "
            f"not {type(x).__name__}"
        )
    shape = arguments.matching_shape(tuple(x.shape), frame, name, "the plan takes")
    array = library.operand(x, *demands, name)
    return array if shape == tuple(x.shape) else array.reshape(shape)


differentiable.__module__ = "gridwave"  # by which its results pickle
