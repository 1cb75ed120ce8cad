"""python -m benchmarks [--device cpu|cuda] [ROW ...]"""

from __future__ import annotations

import argparse

import numpy as np

import gridwave as gw
from gridwave._runtime import registry

from . import interrupts, start_up
from .compare import cpu as checks
from .first_call import load_libraries
from .harness import HEADER, measure, processor
from .suites import make_suite


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], help="default: both, if there is a GPU"
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="such as S1; default: all")
    options = parser.parse_args()
    names = [options.device] if options.device else gw.devices()[:2][::-1]

    def is_wanted(row: str) -> bool:
        return row in options.rows or not options.rows

    others = {start_up.ROW: start_up.run, interrupts.ROW: interrupts.run}
    for device in map(registry.named, names):
        print(f"\n{device.description.name}, {processor()}, {gw.get_num_threads()} threads")
        load_libraries(device.name)
        if not options.rows or set(options.rows) - {*checks.ROWS, *others}:
            suite = make_suite(device.name)
            print(f"\n{suite.conditions()}\n\n{HEADER}")
            for row_name in filter(is_wanted, suite.rows):
                for row in suite.rows[row_name]():
                    print(measure(row, suite.seconds, device.name), flush=True)
        for row_name in filter(is_wanted, others):
            print()
            others[row_name](device.name)
    if "cpu" in names and (rows := list(filter(is_wanted, checks.ROWS))):
        print(f"\n{processor()}, one thread, NumPy {np.__version__}\n")
        checks.run(rows)


main()
