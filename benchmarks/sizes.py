"""python -m benchmarks.sizes FILE: plots time against size, from NumPy to NumPy."""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import scipy.fft
from matplotlib.figure import Figure

import gridwave as gw
from gridwave._runtime import registry

from .fft import cases as ffts
from .harness import (
    ARRAY_TOLERANCE,
    BLAS_SPIN,
    Work,
    checked_error,
    duration,
    error_against,
    median_times,
    processor,
)
from .screens import cases as screens
from .screens.cpu import numba_loop

# For each side: its contenders, and the error of a result.
Contest: TypeAlias = Iterator[tuple[int, dict[str, Work], Callable[[Any], float]]]

_LONGEST_CALL = 0.1  # seconds; every curve but gridwave's default ends after a longer call
_OURS = "gridwave"


def _doublings(first: int, last: int) -> list[int]:
    return [first << power for power in range((last // first).bit_length())]


def _through_lens(side: int) -> screens.ScreenCase:
    return screens.through_lens(side, side)


def _at_one_angle(side: int) -> screens.ScreenCase:
    return screens.doubly_tilted(side, distance=0.2 * side / 1024)


def screen_sums(make: Callable[[int], screens.ScreenCase], device: str) -> Contest:
    for side in _doublings(4, 1024) if device == "cpu" else _doublings(16, 4096):
        case = make(side)
        ours = partial(case.accumulate, case.field, case.path)
        works: dict[str, Work] = {
            _OURS: partial(ours, "auto", device),
            'gridwave, "direct"': partial(ours, "direct", device),
        }
        if device == "cpu":
            works["Numba loop"] = numba_loop(case)
        else:
            from .screens.gpu import plain_from_host

            works["plain CUDA kernel"] = partial(plain_from_host, case.plain_arguments())
        yield side, works, case.error_of


def padded_ffts(device: str) -> Contest:
    for side in _doublings(32, 4096):
        case = ffts.square_case(side)
        x, expected = case.input_and_expected()
        works: dict[str, Work] = {_OURS: partial(case.by, gw.fft, x, device=device)}
        if device == "cpu":
            works["SciPy"] = partial(case.by, scipy.fft, x, workers=gw.get_num_threads())
        else:
            from .fft.gpu import expert_from_host, plain_from_host, work_for

            fft = work_for(case, (x, expected))
            works |= plain_from_host(fft) | {"CuPy, pinned result": expert_from_host(fft).direct}
        yield side, works, error_against(expected)


def curves(contest: Contest, ours: float, theirs: float) -> dict[str, dict[int, float]]:
    """Each contender's seconds, by side. `ours` and `theirs` are the tolerances of the checks."""
    seconds: dict[str, dict[int, float]] = defaultdict(dict)
    for side, works, error_of in contest:
        for name, work in works.items():
            if name == _OURS or max(seconds[name].values(), default=0) < _LONGEST_CALL:
                time.sleep(BLAS_SPIN)
                checked_error(name, error_of(work()), ours if _OURS in name else theirs)
                (seconds[name][side],) = median_times([work], 0.15)
                print(f"{side}² {name}: {duration(seconds[name][side])}", flush=True)
    return seconds


def main() -> None:
    (path,), devices = sys.argv[1:], gw.devices()[:2][::-1]
    sums = screens.DEFAULT_TOL, screens.PLAIN_TOLERANCE
    panels: list[tuple[str, Callable[[str], Contest], tuple[float, float]]] = [
        ("screen sum, n² → n², 0.2 m apart", partial(screen_sums, _through_lens), sums),
        ("doubly tilted, at a distance ∝ n", partial(screen_sums, _at_one_angle), sums),
        ("rfft2, n² → (2n)²", padded_ffts, (ARRAY_TOLERANCE, ARRAY_TOLERANCE)),
    ]
    figure = Figure(figsize=(13, 3.8 * len(devices)), layout="constrained")
    rows = figure.subplots(len(devices), len(panels), squeeze=False)
    for device, row in zip(devices, rows, strict=True):
        hardware = f"{processor()}, {gw.get_num_threads()} threads"
        hardware = hardware if device == "cpu" else registry.named(device).description.name
        for axes, (title, contest, tolerances) in zip(row, panels, strict=True):
            print(f"\n{title} on {hardware}")
            found = curves(contest(device), *tolerances)
            for name in sorted(found, key=lambda name: not name.startswith(_OURS)):
                style = "o-" if name.startswith(_OURS) else "s--"
                axes.loglog(*zip(*found[name].items(), strict=True), style, label=name, ms=4)
            axes.set(title=f"{title}\n{hardware}", xlabel="n", ylabel="seconds")
            axes.set_xticks(list(found[_OURS]), labels=map(str, found[_OURS]))
            axes.minorticks_off()
            axes.grid(alpha=0.3)
            axes.legend()
    figure.savefig(path, dpi=90)


main()
