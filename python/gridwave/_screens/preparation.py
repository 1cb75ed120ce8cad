"""Chooses and sets up the operator for a problem, with the check that its fields go through."""

from __future__ import annotations

from typing import NamedTuple

from .._frontend import arguments
from .band_limited import BandLimited
from .costs import Usage, seconds
from .far_field import far_field
from .focusing import focusing
from .methods import choice
from .objective import Objective
from .operators import Operator
from .problem import Method, Problem
from .radiation import (
    MirrorField,
    MixedSum,
    PlaneField,
    SurfaceField,
    SurfaceScalar,
    nearest_distance,
)
from .rayleigh import RayleighSum, screen_heights
from .sampling import Check, PathCheck, PointSourceCheck
from .single import InDouble, within_range
from .surfaces import Mirror, Surface


class Prepared(NamedTuple):
    name: str
    operator: Operator
    check: Check | None = None
    method: Method | None = None  # if it is one sum over the source's samples
    seconds_a_frame: float = 0.0  # if it has both of those


def require_method(problem: Problem, method: str) -> None:
    arguments.choice(method, "method", ("auto", *choice.METHODS))
    causes = {
        "band_limited": problem.band_limited,
        "Directions": problem.directions,
        "an Objective": isinstance(problem.emitter, Objective),
    }
    if method != "auto" and (cause := next(filter(causes.get, causes), None)):
        raise ValueError(f"with {cause}, method must be 'auto', not {method!r}")


def prepare(problem: Problem, method: str, usage: Usage) -> Prepared:
    require_method(problem, method)
    fitting = within_range(problem)
    prepared = _prepare(fitting, method, usage)
    if fitting.precision is problem.precision:
        return prepared
    return prepared._replace(operator=InDouble(prepared.operator))


def _prepare(problem: Problem, method: str, usage: Usage) -> Prepared:
    if not problem.kernel.is_integral:
        name, chosen = choice.prepared(problem, method, usage)
        return Prepared(name, chosen, method=chosen)
    if problem.directions:
        operator = far_field(problem, usage)
        checker = PathCheck if problem.band_limited else PointSourceCheck
        return Prepared("far-field", operator, checker(problem))
    if problem.band_limited:
        return Prepared("band-limited", BandLimited(problem, usage), PathCheck(problem))
    if isinstance(lens := problem.emitter, Objective):
        return Prepared("objective", focusing(problem, lens, usage), PointSourceCheck(problem))
    return _point_sum(problem, method, usage)


def _point_sum(problem: Problem, method: str, usage: Usage) -> Prepared:
    emitter, check = problem.emitter, PointSourceCheck(problem)
    integral: RayleighSum | MixedSum
    if isinstance(emitter, Mirror):
        integral, lowest = MirrorField(problem, emitter, method, usage), nearest_distance(problem)
    elif isinstance(emitter, Surface):
        kind = SurfaceField if problem.kernel.wanted else SurfaceScalar
        integral, lowest = kind(problem, emitter, method, usage), 0.0
    elif problem.kernel.wanted:
        lowest = screen_heights(problem)[1]
        integral = PlaneField(problem, method, usage, lowest=lowest)
    else:
        integral = RayleighSum(problem, method, usage)
        lowest = integral.lowest
    check.add_near_points(problem, lowest)
    each = 0.0
    if check:
        each = seconds(integral.method.estimate(usage).call, problem.prices) / usage.frames
    return Prepared(integral.name, integral, check, integral.method, each)
