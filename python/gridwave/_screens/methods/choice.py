"""The choice of method, by what each is expected to cost."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from ..costs import Usage, Work, seconds
from ..problem import Method, Problem, UnfitError
from .butterfly import Butterfly
from .direct import DirectSum
from .lattice import LatticeConvolution
from .separable import Separable

_Makers: TypeAlias = dict[str, Callable[[Problem], Method]]

FAST: _Makers = {"separable": Separable, "fft": LatticeConvolution, "butterfly": Butterfly}
METHODS: _Makers = {"direct": DirectSum, "atomic": partial(DirectSum, atomic=True), **FAST}
_STEPS_TO_PLAN = 100  # no fast method is found, set up and run in fewer calls from Python


def prepared(problem: Problem, name: str, usage: Usage) -> tuple[str, Method]:
    """The method of that name, or the quickest for "auto", and what it is called."""
    is_empty = problem.source.size == 0 or problem.screen.size == 0
    if name == "auto" and not is_empty:
        return _quickest(problem, usage)
    try:
        method = DirectSum(problem) if is_empty else METHODS[name](problem)
        method.prepare(usage)
    except UnfitError as reason:
        raise ValueError(
            f"method {name!r} cannot do this sum: {reason}; 'auto' finds a method that can"
        ) from None
    return "direct" if name == "auto" else name, method


def _quickest(problem: Problem, usage: Usage) -> tuple[str, Method]:
    """Looks further into whichever method is ahead, until that one is ready."""
    prices = problem.prices
    methods: dict[str, Method] = {"direct": DirectSum(problem)}
    times = {"direct": methods["direct"].estimate(usage).seconds_a_call(usage, prices)}
    if times["direct"] > seconds(Work(step=_STEPS_TO_PLAN / usage.calls), prices):
        for name, make in FAST.items():
            with suppress(UnfitError):
                methods[name] = make(problem)
                times[name] = methods[name].least_seconds(usage)

    # Only once it is prepared is a method sure to meet tol, and its cost known.
    unestimated, unprepared = set(times) - {"direct"}, set(times)
    while (best := min(times, key=times.__getitem__)) in unprepared:
        method = methods[best]
        try:
            if best in unestimated:
                unestimated.remove(best)
                times[best] = method.estimate(usage).seconds_a_call(usage, prices)
                continue
            unprepared.remove(best)
            method.prepare(usage)
        except UnfitError:
            del times[best]
        else:
            if len(times) > 1:
                times[best] = seconds(method.estimate(usage).call, prices)
    return best, methods[best]
