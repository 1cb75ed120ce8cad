"""Running one row, and printing it."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.optimize import nnls

Work: TypeAlias = Callable[[], Any]  # has finished on the device when it returns

HEADER = """\
| Row | Work | gridwave | Rate | Baseline | Speed-up | Target | Ceiling | Share | Error |
| --- | --- | --: | --: | --- | --: | --: | --: | --: | --: |"""


@dataclass(frozen=True, kw_only=True)
class Row:
    name: str
    work: str
    ours: Work
    baselines: dict[str, Work]  # the fastest is the one shown
    error_of: Callable[[Any], float]  # of our result or a baseline's, against a reference
    tolerance: float
    baseline_tolerance: float | None = None  # where the baseline is known to be less exact
    baseline_share: float = 1  # of the work, where all of it would take too long
    target: float | None = None
    ceiling: float  # seconds, at the hardware's measured limit
    amount: tuple[float, str] | None = None  # what is done in one call, and the rate's unit


def median_time(work: Work, seconds: float = 0.5) -> float:
    """Warm: after one call that is not timed, at least 5 calls and at least `seconds`."""
    work()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def fit(features: Sequence[Sequence[float]], seconds: Sequence[float]) -> tuple[list[float], float]:
    """The cost of each feature, to the least relative error; and that error."""
    relative = np.array(features) / np.array(seconds)[:, None]
    scales = np.maximum(relative.max(axis=0), 1e-300)  # they span many powers of ten
    constants, residual = nnls(relative / scales, np.ones(len(seconds)))
    return (constants / scales).tolist(), float(residual)


def _checked_error(row: Row, who: str, work: Work, tolerance: float) -> float:
    error = row.error_of(work())
    if not error <= tolerance:
        raise SystemExit(f"{row.name}: {who} is wrong by {error:.1e}, above {tolerance:.0e}")
    return error


def in_ms(seconds: float) -> str:
    if seconds >= 100:
        return f"{seconds:.0f} s"
    return f"{1e3 * seconds:.0f} ms" if seconds >= 0.1 else f"{1e3 * seconds:#.3g} ms"


def measure(row: Row, seconds: float) -> str:
    error = _checked_error(row, "gridwave", row.ours, row.tolerance)
    for name, work in row.baselines.items():
        _checked_error(row, name, work, row.baseline_tolerance or row.tolerance)
    ours = median_time(row.ours, seconds)
    theirs, best = min((median_time(work, seconds), name) for name, work in row.baselines.items())
    theirs /= row.baseline_share
    cells = [
        row.name,
        row.work,
        in_ms(ours),
        f"{row.amount[0] / ours / 1e9:.3g}{row.amount[1]}" if row.amount else "",
        f"{best}: {in_ms(theirs)}{', scaled' * (row.baseline_share < 1)}",
        f"{theirs / ours:.2f}x",
        f"{row.target:g}x" if row.target else "",
        in_ms(row.ceiling),
        f"{row.ceiling / ours:.0%}",
        f"{error:.0e}" if error else "0",
    ]
    return f"| {' | '.join(cells)} |"
