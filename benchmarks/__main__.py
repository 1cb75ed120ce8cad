"""python -m benchmarks [--device cpu|cuda] [ROW ...]"""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import gridwave as gw
from gridwave._runtime import registry

from . import checks, interrupts
from .harness import HEADER, measure

if TYPE_CHECKING:
    from .cpu import CpuSuite
    from .gpu import GpuSuite


def make_suite(device: str) -> CpuSuite | GpuSuite:
    """Each imports only its own baselines."""
    if device == "cpu":
        from .cpu import CpuSuite

        return CpuSuite(device)
    from .gpu import GpuSuite

    return GpuSuite(device)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], help="default: both, if there is a GPU"
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="such as S1; default: all")
    options = parser.parse_args()
    processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())
    names = [options.device] if options.device else gw.devices()[:2][::-1]
    needs_suite = not options.rows or set(options.rows) - {*checks.ROWS, interrupts.ROW}
    for name in names if needs_suite else []:
        device = registry.named(name)
        suite = make_suite(device.name)
        print(f"\n{device.description.name}, {processor and processor[1]}, {suite.conditions()}\n")
        print(HEADER)
        for row_name, make_rows in suite.rows.items():
            if row_name in options.rows or not options.rows:
                for row in make_rows():
                    print(measure(row, suite.seconds), flush=True)
    for name in names if interrupts.ROW in options.rows or not options.rows else []:
        print(f"\n{registry.named(name).description.name}, {gw.get_num_threads()} threads\n")
        interrupts.run(name)
    if "cpu" in names and (rows := [r for r in checks.ROWS if r in (options.rows or checks.ROWS)]):
        print(f"\n{processor and processor[1]}, one thread, NumPy {np.__version__}\n")
        checks.run(rows)


main()
