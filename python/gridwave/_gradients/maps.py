"""Finds a plan's matrix by a key, since a compiled graph can hold a string but not an object.

A key is the plan's own, the argument's precision, and the names of a vector's components, with
spaces between. It keeps nothing alive, and is random, so that a graph which was saved never finds
another plan.
"""

from __future__ import annotations

import os
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary, WeakValueDictionary

from .._frontend.linear import LinearMap, LinearPlan, Names
from .._runtime.view import Shape

Demands: TypeAlias = tuple[bool, bool, str]  # whether a matrix is real, and single; and its device


class Kept(NamedTuple):
    """What lives for as long as a plan does, and so must not refer to it."""

    key: str
    maps: dict[str, LinearMap]
    compiled: dict[str, Any]  # JAX's functions


_KEPT: WeakKeyDictionary[LinearPlan[Any], Kept] = WeakKeyDictionary()
_PLANS: WeakValueDictionary[str, LinearPlan[Any]] = WeakValueDictionary()
_MAPS: WeakValueDictionary[str, LinearMap] = WeakValueDictionary()  # a graph's may outlive its plan


def key_for(plan: LinearPlan[Any]) -> str:
    key = _KEPT.setdefault(plan, Kept(os.urandom(16).hex(), {}, {})).key
    _PLANS[key] = plan
    return key


def _plan_for(key: str) -> LinearPlan[Any]:
    if (plan := _PLANS.get(key.split()[0])) is None:
        raise RuntimeError(
            "this compiled graph uses a gridwave plan that no longer exists; keep the plan, or "
            "the function from differentiable(), until the backward pass is done"
        )
    return plan


def kept_for(key: str) -> Kept:
    return _KEPT[_plan_for(key)]


def map_for(key: str) -> LinearMap:
    if (linear := _MAPS.get(key)) is None:
        plan, (_, precision, *names) = _plan_for(key), key.split()
        made = (plan._for_singles() if precision == "single" else plan)._linear_map(tuple(names))
        _MAPS[key] = linear = kept_for(key).maps.setdefault(key, made)
    return linear


def describe(key: str) -> tuple[tuple[Shape, Shape], Names, Demands]:
    """The matrix's frames, its result's names, and what it demands of an argument."""
    linear = map_for(key)
    demands = linear.is_real, linear.precision.name == "single", linear.device.name
    return linear.frames, linear.names[1], demands
