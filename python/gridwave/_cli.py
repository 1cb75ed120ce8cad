"""The `gridwave` command."""

from __future__ import annotations

import argparse
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from . import __version__
from ._compare import command as compare_command
from ._core import DeviceError
from ._demo.run import run_demo
from ._runtime import libraries, registry
from ._runtime.cpu import HOST
from ._runtime.pool import in_gib


def _gpu_status(name: str) -> str:
    try:
        gpu = registry.named(name)
    except DeviceError as error:
        return str(error)
    facts = [gpu.description.name, in_gib(gpu.description.memory)]
    for work, library in (("FFTs", "cuFFT"), ("matrix products", "cuBLAS")):
        try:
            facts.append(f"{work} by {libraries.load(library, gpu.handle)}")
        except DeviceError as error:
            facts.append(f"but no {work}: {error}")
    return f"works: {', '.join(facts)}"


def _print_info() -> None:
    print(f"gridwave {__version__}, Python {platform.python_version()}, NumPy {np.__version__}")
    print(f"cpu      works: {HOST.description.name}, {HOST.threads} threads")
    for name, found in registry.survey_gpus().items():
        status = f"unavailable: {found}" if isinstance(found, DeviceError) else _gpu_status(name)
        print(f"{name:<8} {status}")
    print(f"default  {registry.default().name}")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="gridwave", description="MATLAB numerics on a GPU.")
    parser.add_argument("--version", action="version", version=f"gridwave {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("info", help="say which devices work, and why the others do not")
    demo = commands.add_parser("demo", help="focus a beam and take a padded FFT, and check both")
    demo.add_argument("--out", type=Path, metavar="DIR", help="save a picture in this folder")
    compare = commands.add_parser("compare", help="check one file against another, and say why not")
    compare_command.add_arguments(compare)
    options = parser.parse_args(arguments)
    try:
        if options.command == "info":
            _print_info()
            return 0
        ok = run_demo(options.out) if options.command == "demo" else compare_command.run(options)
        return 0 if ok else 1
    except (DeviceError, ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        print(f"gridwave: {error}", file=sys.stderr)
        return 2
