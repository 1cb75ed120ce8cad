"""The choice of method, by what each is expected to cost."""

from __future__ import annotations

from contextlib import suppress

from ..problem import Problem, Sum, UnfitError, Usage
from . import direct
from .blocked import PiecewiseSum
from .costs import Work, seconds
from .distance_split import split_distance
from .lattice import Convolutions
from .path_series import path_series
from .separable import Separable

FAST: dict[str, type[Separable | Convolutions]] = {"separable": Separable, "fft": Convolutions}
METHODS = ("auto", "direct", "atomic", *FAST)
_STEPS_TO_PLAN = 100  # no fast method is found, set up and run in fewer


def make_sum(problem: Problem, method: str, usage: Usage) -> tuple[str, Sum]:
    """The method taken, and its sum."""
    is_empty = problem.source.size == 0 or problem.screen.size == 0
    if method == "auto":
        method, fast = ("direct", None) if is_empty else _cheapest(problem, usage)
    else:
        fast = named(problem, method) if method in FAST and not is_empty else None
    if fast is None:
        return method, direct.DirectSum(problem, atomic=method == "atomic")
    return method, PiecewiseSum(problem, fast, keep=usage.calls > 1)


def named(problem: Problem, method: str) -> Separable | Convolutions:
    try:
        pair = split_distance(problem)
        fast = FAST[method](problem, pair, path_series(problem, pair))
        fast.prepare()
    except UnfitError as reason:
        raise ValueError(
            f"method {method!r} cannot do this sum: {reason}; 'auto' finds a method that can"
        ) from None
    return fast


def _cheapest(problem: Problem, usage: Usage) -> tuple[str, Separable | Convolutions | None]:
    device = problem.device
    times = {"direct": seconds(direct.work(problem, usage), device)}
    fits: dict[str, Separable | Convolutions] = {}
    with suppress(UnfitError):
        if times["direct"] > seconds(Work(step=_STEPS_TO_PLAN / usage.calls), device):
            pair = split_distance(problem)
            series = path_series(problem, pair)
            for name, method in FAST.items():
                with suppress(UnfitError):
                    fast = fits[name] = method(problem, pair, series)
                    times[name] = seconds(fast.preparation(), device) / usage.calls
                    times[name] += seconds(fast.work(usage), device)

    # Only once it is prepared is a method sure to fit, and its cost known.
    unprepared = set(fits)
    while (best := min(times, key=times.__getitem__)) in unprepared:
        unprepared.remove(best)
        try:
            fits[best].prepare()
            times[best] = seconds(fits[best].work(usage), device)
        except UnfitError:
            del times[best]
    return best, fits.get(best)
