"""Running one row, and printing it."""

from __future__ import annotations

import re
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from tests.reference import relative_error

from .first_call import first_call

Work: TypeAlias = Callable[[], Any]  # has finished on the device when it returns

HEADER = (
    "| Row | Work | gridwave | Rate | Baseline | Speed-up | Target | Of ceiling | First call "
    "| Peak memory | Error |\n| --- | --- | --: | --: | --- | --: | --: | --: | --: | --: | --: |"
)
ARRAY_TOLERANCE = 1e-13  # of FFTs, convolutions and interpolation, against SciPy
PINNED = "CuPy, pinned"  # shown after the fastest other baseline, to which the target refers
BLAS_SPIN = 0.12  # seconds for which BLAS's threads busy-wait after a product, slowing others
_TURNS, _TURNS_IF_LONG, _LONG_CALL = 5, 3, 1.0  # seconds


@dataclass(frozen=True, kw_only=True)
class Row:
    name: str
    work: str
    ours: Work
    baselines: dict[str, Work]  # the fastest is shown, and PINNED apart from it
    error_of: Callable[[Any], float]  # of our result or a baseline's, against a reference
    tolerance: float
    baseline_tolerance: float | None = None  # where the baseline is known to be less exact
    baseline_fraction: float = 1  # the fraction of the work that it does, if all takes too long
    target: float | None = None  # speed-up
    target_baseline: str | None = None  # to which that refers, if not to the fastest
    target_rate: float | None = None
    target_seconds: float | None = None
    ceiling: float | tuple[float, ...]  # seconds, at the hardware's measured limit, or at each
    amount: tuple[float, str] | None = None  # what is done in one call, and the rate's unit


def processor() -> str:
    return str(re.findall(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[0])


def on_host(array: Any) -> NDArray[Any]:
    """From gridwave, CuPy, PyTorch or JAX."""
    for method in ("get", "cpu"):
        if hasattr(array, method):
            return np.asarray(getattr(array, method)())
    return np.asarray(array)


def error_against(expected: NDArray[Any]) -> Callable[[Any], float]:
    return lambda result: relative_error(on_host(result), expected)


def array_row(
    name: str,
    work: str,
    ours: Work,
    baselines: dict[str, Work],
    expected: NDArray[Any],
    ceiling: float,
    target: float | None = None,
) -> Row:
    """A row whose every result must equal the expected array, up to rounding."""
    return Row(
        name=name,
        work=work,
        ours=ours,
        baselines=baselines,
        error_of=error_against(expected),
        tolerance=ARRAY_TOLERANCE,
        target=target,
        ceiling=ceiling,
    )


def median_times(works: Sequence[Work], seconds: float) -> list[float]:
    """Each runs for at least `seconds`. They take turns, since a shared core's speed drifts."""
    times: list[list[float]] = [[] for _ in works]
    for turn in range(_TURNS):
        for work, taken in zip(works, times, strict=True):
            if turn >= _TURNS_IF_LONG and min(taken) > _LONG_CALL:
                continue
            now = time.perf_counter()
            end = now + seconds / _TURNS
            while (start := now) < end:
                work()
                now = time.perf_counter()
                taken.append(now - start)
    return list(map(statistics.median, times))


def median_time(work: Work, seconds: float = 0.5) -> float:
    """After one call that is not timed."""
    work()
    return median_times([work], seconds)[0]


def product_rate(matrix: Any, finish: Work) -> float:
    """Complex multiply-adds a second, in the library that the square matrix belongs to."""
    return float(len(matrix) ** 3 / median_time(lambda: (matrix @ matrix, finish())))


def fit(features: Sequence[Sequence[float]], seconds: Sequence[float]) -> tuple[list[float], float]:
    """Non-negative least squares on relative errors: each feature's cost, and the residual."""
    relative = np.array(features) / np.array(seconds)[:, None]
    scales = np.maximum(relative.max(axis=0), 1e-300)  # they span many powers of ten
    constants, residual = nnls(relative / scales, np.ones(len(seconds)))
    return (constants / scales).tolist(), float(residual)


def checked_error(who: str, error: float, tolerance: float) -> float:
    if not error <= tolerance:
        raise SystemExit(f"{who} is wrong by {error:.1e}, above {tolerance:.0e}")
    return error


def in_ms(seconds: float) -> str:
    if seconds >= 100:
        return f"{seconds:.0f} s"
    return f"{1e3 * seconds:.0f} ms" if seconds >= 0.1 else f"{1e3 * seconds:#.3g} ms"


def _target(row: Row, seconds: float, speed_up: float, rate: float) -> str:
    if row.target_seconds:
        text, is_met = f"{1e3 * row.target_seconds:g} ms", seconds <= row.target_seconds
    elif row.target:
        text, is_met = f"{row.target:.3g}x", speed_up >= row.target
    elif row.target_rate and row.amount:
        text, is_met = f"{row.target_rate / 1e9:g}{row.amount[1]}", rate >= row.target_rate
    else:
        return ""
    return text if is_met else f"**{text}, missed**"


def measure(row: Row, seconds: float, device: str) -> str:
    first = first_call(row.ours, device)
    error = checked_error(f"{row.name}: gridwave", row.error_of(first.result), row.tolerance)
    first = first._replace(result=None)
    for name, work in row.baselines.items():
        tolerance = row.baseline_tolerance or row.tolerance
        checked_error(f"{row.name}: {name}", row.error_of(work()), tolerance)
    ours, *others = median_times([row.ours, *row.baselines.values()], seconds)
    times = {name: t / row.baseline_fraction for name, t in zip(row.baselines, others, strict=True)}
    best = min((name for name in times if name != PINNED), key=times.__getitem__)
    rival = row.target_baseline or best
    shown = {name: times[name] for name in (rival, best, PINNED) if name in times}
    scaled = ", scaled" * (row.baseline_fraction < 1)
    rate = row.amount[0] / ours if row.amount else 0
    cells = [
        row.name,
        row.work,
        in_ms(ours),
        f"{rate / 1e9:.3g}{row.amount[1]}" if row.amount else "",
        "; ".join(f"{name}: {in_ms(t)}{scaled}" for name, t in shown.items()),
        "; ".join(f"{t / ours:.{2 if t < 100 * ours else 0}f}x" for t in shown.values()),
        _target(row, ours, times[rival] / ours, rate),
        " + ".join(f"{least / ours:.0%}" for least in np.atleast_1d(row.ceiling)),
        in_ms(first.seconds),
        first.memory,
        f"{error:.0e}" if error else "0",
    ]
    return f"| {' | '.join(cells)} |"
