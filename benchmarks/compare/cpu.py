"""Reading text, comparing and scattering, at two sizes. These have no hardware ceiling to show."""

from __future__ import annotations

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import gridwave as gw

from ..harness import Work, duration, median_time

HEADER = """\
| Row | Work | gridwave | Baseline | Ratio | Target | Memory | Growth |
| --- | --- | --: | --- | --: | --: | --: | --: |"""


class Case(NamedTuple):
    work: str
    ours: Work
    is_right: Callable[[Any], bool]
    baseline: tuple[str, Work]
    target: float | None  # the most that our time may be, over the baseline's
    nbytes: int  # of the arrays read or compared


def text(side: int) -> Iterator[Case]:
    values = np.random.default_rng(0).standard_normal((side, side))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        load = partial(np.loadtxt, path, delimiter=",")
        for digits in (15, 5):  # as writematrix and csvwrite print
            np.savetxt(path, values, f"%.{digits}g", ",")
            yield Case(
                f"`readmatrix`, {digits} digits",
                partial(gw.matlab.readmatrix, path),
                lambda result: np.array_equal(result, load()),
                ("`np.loadtxt`", load),
                1.5,
                values.nbytes,
            )


def _noise(side: int, seed: int = 0) -> NDArray[np.complex128]:
    return np.random.default_rng(seed).standard_normal((side, 2 * side)).view(np.complex128)


def _comparison(
    work: str, actual: NDArray[Any], expected: NDArray[Any], causes: tuple[str, ...] | None
) -> Case:
    """`causes` is None for a match. The baseline gets equal arrays, on which it is quickest."""
    baseline = partial(np.testing.assert_allclose, expected.copy(), expected, rtol=1e-9)
    return Case(
        f"`compare`, {work}",
        partial(gw.compare, actual, expected),
        lambda report: (report.ok, report.causes) == (causes is None, causes or ()),
        ("`assert_allclose`", baseline),
        1 if causes is None else 6,
        actual.nbytes + expected.nbytes,
    )


def matches(side: int) -> Iterator[Case]:
    expected = _noise(side)
    yield _comparison("a match", expected * (1 + 1e-14), expected, None)
    yield _comparison("a match, one side column-major", expected, expected.copy("F"), None)


def mismatches(side: int) -> Iterator[Case]:
    expected = _noise(side)
    yield _comparison("unrelated", _noise(side, 1), expected, ())
    actual = expected.copy()
    actual[side // 2, -9] += 1
    yield _comparison("one wrong element", actual, expected, ())
    actual = expected.T.conj().copy()
    yield _comparison("transposed, conjugated", actual, expected, ("transposed", "conjugated"))
    actual = 0.37 * np.roll(expected, (5, -300), (0, 1))
    yield _comparison("scaled, shifted", actual, expected, ("scaled", "shifted"))
    actual = np.fft.fftshift(np.pad(expected[2:-2, 2:-2], 2))
    yield _comparison("fftshift, border", actual, expected, ("fftshift", "border"))
    actual = np.fft.fft(np.fft.ifft(expected, axis=0))
    yield _comparison("other-axis", actual, expected, ("other-axis",))
    actual = expected[np.random.default_rng(0).permutation(side)].T.copy()
    yield _comparison("transposed, reordered", actual, expected, ("transposed", "reordered"))
    actual = 0.37 * expected * np.exp(1j * np.arange(side))
    yield _comparison("scaled, phase-ramp", actual, expected, ("scaled", "phase-ramp"))


def workspaces(side: int) -> Iterator[Case]:
    actual, expected = (
        {f"v{i}": row for i, row in enumerate(np.random.default_rng(seed).random((side**2, 10)))}
        for seed in (0, 1)
    )

    def each_passes() -> None:
        for row in expected.values():
            np.testing.assert_allclose(row, row, rtol=1e-9)

    yield Case(
        "`compare`, unrelated variables of 10 values",
        partial(gw.compare, actual, expected),
        lambda report: not any(report.variables.values()),
        ("`assert_allclose`", each_passes),
        None,
        2 * 80 * side**2,
    )


def additions(side: int) -> Iterator[Case]:
    target, index = np.zeros(side**2, np.float32), np.array([3, -3])
    yield Case(
        "`scatter_add` of two values into float32",
        partial(gw.scatter_add, target, index, 1.0, device="cpu"),
        lambda _: target[3] == target[-3] == target.sum() / 2 > 0,
        ("`np.add.at`", partial(np.add.at, target, index, 1.0)),
        None,
        target.nbytes,
    )


ROWS = {
    "M1": (text, 2048),
    "M2": (matches, 4096),
    "M3": (mismatches, 4096),
    "M4": (workspaces, 32),
    "M5": (additions, 4096),
}


def _checked_peak(case: Case) -> int:
    tracemalloc.start()
    result = case.ours()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    if not case.is_right(result):
        raise SystemExit(f"{case.work}: gridwave is wrong:\n{result}")
    return peak


def run(names: list[str]) -> None:
    print(HEADER)
    for name in names:
        cases, side = ROWS[name]
        smaller = [median_time(case.ours) for case in cases(round(side / 10**0.5))]
        for case, at_a_tenth in zip(cases(side), smaller, strict=True):
            peak = _checked_peak(case)
            ours, theirs = median_time(case.ours), median_time(case.baseline[1])
            cells = [
                name,
                f"{case.work}, {side}²",
                duration(ours),
                f"{case.baseline[0]}: {duration(theirs)}",
                f"{ours / theirs:.2f}",
                f"{case.target:g}" if case.target else "",
                f"{peak / case.nbytes:.2f}",
                f"{ours / at_a_tenth:.1f}",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
