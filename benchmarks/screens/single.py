"""Screens in single precision, beside gridwave's own in double at the same `tol`.

`python -m benchmarks.screens.single` counts their float64 instructions with Nsight Compute.
"""

from __future__ import annotations

import csv
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from ..harness import Row, SpeedUp, Work
from . import cases
from .cases import Hardware, ScreenCase

TOL = 1e-4
ON_A_GPU: dict[str, Callable[[], ScreenCase]] = {
    "B1": cache(partial(cases.doubly_tilted, 1024)),
    "B4": cache(partial(cases.through_lens, 4096, 4096, 10, 0.37)),
}
_MOST_OF_DOUBLE = 0.7  # of its time
# A conversion to or from a double takes the float64 unit too, so all conversions count against it.
_KINDS = "fp32", "fp64", "conversion"
_METRICS = [f"smsp__sass_thread_inst_executed_op_{kind}_pred_on.sum" for kind in _KINDS]


def _in_single(case: ScreenCase, device: str) -> Work:
    given = case.field.astype(np.complex64), case.path, "auto", device
    return partial(case.accumulate, *given, tol=TOL, precision="single")


def beside_double(case: ScreenCase, hardware: Hardware) -> Row:
    """Each takes a host array in its own precision."""
    double = partial(case.accumulate, case.field, case.path, "auto", hardware.device, tol=TOL)
    return Row(
        name="H3",
        work=f"{case.label}, tol {TOL:.0e}, single, host",
        ours=_in_single(case, hardware.device),
        plain={"in double": double},
        error_of=case.error_of,
        tolerance=TOL,
        targets=[SpeedUp(1 / _MOST_OF_DOUBLE, "in double")],
        ceiling=tuple(least / 2 for least in case.ceilings(hardware, TOL)),
    )


def _count_instructions(name: str) -> None:
    """Over every kernel of one call, cuBLAS's too."""
    profiler = ["ncu", "--csv", "--clock-control=none", f"--metrics={','.join(_METRICS)}"]
    command = [*profiler, sys.executable, "-m", "benchmarks.screens.single", name]
    lines = subprocess.check_output(command, text=True).splitlines()
    counts: Counter[str] = Counter()
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        counts[row["Metric Name"]] += int(row["Metric Value"].replace(",", ""))
    floats, doubles, conversions = (counts[metric] for metric in _METRICS)
    print(
        f"{name}: {floats:.3g} float32, {doubles:.3g} float64 and {conversions:.3g} conversions; "
        f"the last two are one in {counts.total() / (doubles + conversions):.1f}"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        _in_single(ON_A_GPU[sys.argv[1]](), "cuda")()
    else:
        for row_name in ON_A_GPU:
            _count_instructions(row_name)
