"""What a row is, and how it is checked and timed."""

from __future__ import annotations

import re
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from tests.reference import relative_error

from .first_call import FirstCall, first_call

Work: TypeAlias = Callable[[], Any]  # has finished on the device when it returns

ARRAY_TOLERANCE = 1e-13  # of FFTs, convolutions and interpolation, against SciPy
BLAS_SPIN = 0.12  # seconds for which BLAS's threads busy-wait after a product, slowing others
EXPERT, PLAIN = "expert", "plain"  # in a target, the quickest baseline of that kind
_TURNS = 5


class SpeedUp(NamedTuple):
    """A target: a baseline's time over gridwave's."""

    least: float
    over: str | tuple[str, ...]  # EXPERT, PLAIN, a baseline's name, or the quickest of some names


class Within(NamedTuple):
    """A target: the longest that gridwave may take."""

    seconds: float


Target: TypeAlias = SpeedUp | Within


@dataclass(frozen=True, kw_only=True)
class Row:
    """The quickest baseline of each kind is shown, and any other to which a target refers."""

    name: str
    work: str
    ours: Work
    expert: dict[str, Work] = field(default_factory=dict)
    plain: dict[str, Work] = field(default_factory=dict)  # what users type, or gridwave's own
    also: dict[str, Work] = field(default_factory=dict)  # always shown, but not the same work
    error_of: Callable[[Any], float]  # of our result or a baseline's, against a reference
    tolerance: float
    baseline_tolerance: float | None = None  # where the baselines are known to be less exact
    baseline_fraction: float = 1  # the fraction of the work that they do, if all takes too long
    targets: Sequence[Target] = ()
    ceiling: float | tuple[float, ...]  # seconds, at the hardware's measured limit, or at each
    amount: tuple[float, str] | None = None  # what is done in one call, and the rate's unit


class Measurement(NamedTuple):
    seconds: float
    baselines: dict[str, float]  # seconds for the whole work
    error: float
    first: FirstCall


def processor() -> str:
    return str(re.findall(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[0])


def bands(length: int, count: int) -> list[slice]:
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def on_host(array: Any) -> NDArray[Any]:
    """From gridwave, CuPy, PyTorch or JAX."""
    for method in ("get", "cpu"):
        if hasattr(array, method):
            return np.asarray(getattr(array, method)())
    return np.asarray(array)


def error_against(expected: NDArray[Any]) -> Callable[[Any], float]:
    return lambda result: relative_error(on_host(result), expected)


def array_row(
    name: str, work: str, ours: Work, expected: NDArray[Any], ceiling: float, **rest: Any
) -> Row:
    """A row whose every result must equal the expected array, up to rounding."""
    rest.setdefault("tolerance", ARRAY_TOLERANCE)
    error_of = error_against(expected)
    return Row(name=name, work=work, ours=ours, error_of=error_of, ceiling=ceiling, **rest)


def median_times(works: Sequence[Work], seconds: float) -> list[float]:
    """Each runs for at least `seconds`. They take turns, since a shared core's speed drifts."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(_TURNS):
        for work, taken in zip(works, times, strict=True):
            least_calls = 2 if sum(taken) > 5 * seconds else 3
            if len(taken) >= least_calls and sum(taken) >= seconds:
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
        raise AssertionError(f"{who} is wrong by {error:.1e}, above {tolerance:.0e}")
    return error


def duration(seconds: float) -> str:
    if seconds >= 10:
        return f"{seconds:.0f} s"
    value, unit = (1e6 * seconds, "µs") if seconds < 1e-4 else (1e3 * seconds, "ms")
    return f"{value:.0f} {unit}" if value >= 99.95 else f"{value:#.3g} {unit}"


def measure(row: Row, seconds: float, device: str) -> Measurement:
    first = first_call(row.ours, device)
    error = checked_error("gridwave", row.error_of(first.result), row.tolerance)
    first = first._replace(result=None)
    baselines = row.expert | row.also | row.plain
    for name, work in baselines.items():
        checked_error(name, row.error_of(work()), row.baseline_tolerance or row.tolerance)
    ours, *others = median_times([row.ours, *baselines.values()], seconds)
    times = {name: t / row.baseline_fraction for name, t in zip(baselines, others, strict=True)}
    return Measurement(ours, times, error, first)
