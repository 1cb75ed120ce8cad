"""python -m benchmarks [--device cpu|cuda] [--seconds S] [ROW ...]"""

from __future__ import annotations

import argparse
import gc
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

import gridwave as gw
from gridwave._runtime import registry

from . import interrupts, start_up
from .compare import cpu as checks
from .first_call import load_libraries
from .harness import measure, processor
from .report import HEADER, Report
from .suites import make_suite

_BY_NAME_ONLY = {start_up.ROW: start_up.run, interrupts.ROW: interrupts.run}


@contextmanager
def _carrying_on(name: str, failed: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception:
        print(f"{name} failed:\n{traceback.format_exc()}", file=sys.stderr, flush=True)
        failed.append(name)


def _run_suite(device: str, wanted: set[str], seconds: float | None) -> tuple[list[str], set[str]]:
    """Runs all rows if none is wanted. Returns the names that failed, and those that exist."""
    suite, report = make_suite(device), Report()
    gc.freeze()  # or each row's collection walks all of PyTorch and JAX
    print(f"\n{suite.conditions()}\n\n{HEADER}")
    for name, rows in suite.rows.items():
        if wanted and wanted.isdisjoint([name, *name.split("/")]):
            continue
        with _carrying_on(name, report.failed):
            for row in rows():
                with _carrying_on(f"{row.name} ({row.work})", report.failed):
                    measured = measure(row, seconds or suite.seconds, device)
                    print(report.add(row, measured), flush=True)
    print(f"\n{report.details()}\n\n{report.summary()}", flush=True)
    return report.failed, {part for name in suite.rows for part in (name, *name.split("/"))}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], help="default: both, if there is a GPU"
    )
    parser.add_argument(
        "--seconds",
        type=float,
        help="to time each contender for; default: 1 on the CPU, and 0.15 on a GPU",
    )
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help="such as S1; default: all but U1, K1 and the M rows"
    )
    options = parser.parse_args()
    if options.seconds is not None and not options.seconds > 0:
        parser.error("--seconds must be positive")
    return options


def main() -> None:
    options = _options()
    names = [options.device] if options.device else gw.devices()[:2][::-1]
    wanted, failed = set(options.rows), []
    unknown = wanted - {*checks.ROWS, *_BY_NAME_ONLY}
    needs_suite = not wanted or bool(unknown)
    for device in map(registry.named, names):
        print(f"\n{device.description.name}, {processor()}, {gw.get_num_threads()} threads")
        load_libraries(device.name)
        if needs_suite:
            failures, known = _run_suite(device.name, wanted, options.seconds)
            failed += failures
            unknown -= known
        for name, run in _BY_NAME_ONLY.items():
            if name in wanted:
                print()
                with _carrying_on(name, failed):
                    run(device.name)
    if rows := [name for name in checks.ROWS if name in wanted]:
        print(f"\n{processor()}, one thread, NumPy {np.__version__}\n")
        checks.run(rows)
    if unknown:
        sys.exit(f"No such row on {' or '.join(names)}: {', '.join(sorted(unknown))}")
    sys.exit(1 if failed else 0)


main()
