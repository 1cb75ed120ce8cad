"""`gridwave compare`."""

from __future__ import annotations

import argparse
import json
import math
from functools import partial
from pathlib import Path
from typing import Any

from .._compare.engine import compare_sides, read_rules
from .._compare.report import Report
from .._compare.sides import read_side
from .._frontend.files import atomic_write
from .._runtime.extras import require_matplotlib


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 0 on a match, 1 on a mismatch, and 2 if it cannot compare."
    add = parser.add_argument
    add_repeatable = partial(add, action="append")
    for side in ("actual", "expected"):
        name = side.upper()
        add(side, type=Path, metavar=name, help="a .mat, .npy, .npz or text file")
        add(f"--{side}-imag", type=Path, metavar="FILE", help=f"the imaginary parts of {name}")
    add_repeatable("--var", metavar="NAME", help="compare only this variable; may be repeated")
    add("--rtol", type=float, help="relative to the largest expected value; default: 1e-9")
    add("--atol", type=float, default=0.0, help="added to the bound")
    add_repeatable("--allow", default=[], metavar="CAUSE", help="such as transposed,conjugated")
    add("--plot", type=Path, metavar="FILE", help="save a picture, such as difference.png")
    add("--json", action="store_true", help="print the report as JSON")


def _as_json(report: Report) -> dict[str, Any]:
    return {
        "ok": report.ok,
        "error": report.error if math.isfinite(report.error) else None,  # JSON has no Inf
        "index": report.index,
        "causes": report.causes,
        "variables": {name: _as_json(part) for name, part in report.variables.items()},
        "unchecked": report.unchecked,
        "text": str(report),
    }


def _save_plot(report: Report, path: Path) -> None:
    import matplotlib.pyplot as plt

    figure = report.plot()
    try:
        with atomic_write(path) as (draft,):
            figure.savefig(draft, format=path.suffix[1:] or "png")
    finally:
        plt.close(figure)


def run(options: argparse.Namespace) -> bool:
    """Whether the two sides match."""
    allow = [cause.strip() for causes in options.allow for cause in causes.split(",")]
    rules = read_rules(options.rtol, options.atol, allow)
    if options.plot:
        require_matplotlib("--plot")
    files = (options.actual, options.actual_imag), (options.expected, options.expected_imag)
    actual, expected = ((real, imag) if imag else real for real, imag in files)
    wanted = read_side(expected, str(options.expected), options.var)
    got = read_side(actual, str(options.actual), options.var, like=wanted)
    if options.var and not any(real.suffix.lower() in (".mat", ".npz") for real, _ in files):
        raise ValueError("--var needs a .mat or .npz file; these have no names")
    report = compare_sides(got, wanted, rules)
    print(json.dumps(_as_json(report), indent=2) if options.json else report)
    if options.plot:
        _save_plot(report, options.plot)
    return report.ok
