"""The `gridwave` command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from .. import __version__
from .._core import DeviceError
from .._frontend.printing import printable
from .._runtime import registry
from . import compare as compare_command
from .demo.run import run_demo
from .info import print_environment
from .selftest.run import run_selftest


def _info() -> bool:
    print_environment()
    print(f"default  {registry.default().name}")
    return True


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="gridwave", description="MATLAB numerics on a GPU.")
    parser.add_argument("--version", action="version", version=f"gridwave {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("info", help="say which devices work, and why the others do not")
    commands.add_parser("selftest", help="check every operation on every device")
    demo = commands.add_parser("demo", help="focus a beam and take a padded FFT, and check both")
    demo.add_argument("--out", type=Path, metavar="DIR", help="save a picture in this folder")
    compare = commands.add_parser("compare", help="check one file against another, and say why not")
    compare_command.add_arguments(compare)
    options = parser.parse_args(arguments)
    run: dict[str, Callable[[], bool]] = {
        "info": _info,
        "selftest": run_selftest,
        "demo": lambda: run_demo(options.out),
        "compare": lambda: compare_command.run(options),
    }
    try:
        return 0 if run[options.command]() else 1
    except (DeviceError, ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        print(f"gridwave: {printable(str(error))}", file=sys.stderr)
        return 2
