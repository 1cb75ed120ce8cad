"""The bar that `progress=` asks for."""

from __future__ import annotations

import functools
import math
import sys
import threading
import time
from typing import Any

import numpy as np

from .._runtime.progress import UNSHOWN, Progress

LONG_WORK = 1.0  # seconds after which `progress=None` shows a bar


@functools.cache
def _bar_class() -> Any:
    """tqdm without its monitor thread, or its lock, which fixes multiprocessing's start method."""
    from tqdm import tqdm

    bar_class: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
    bar_class.set_lock(threading.RLock())
    return bar_class


def _is_interactive() -> bool:
    return sys.stderr is not None and ("ipykernel" in sys.modules or sys.stderr.isatty())


class ProgressBar:
    """A context manager that gives a call its `Progress`.

    If `wanted` is True the bar always shows. If None it shows only on long work in a terminal or
    notebook, and is cleared afterwards.
    """

    def __init__(self, wanted: object, label: str) -> None:
        if wanted is not None and not isinstance(wanted, (bool, np.bool_)):
            raise TypeError(f"progress must be True, False or None, not {wanted!r}")
        self._wanted, self._label = wanted, label
        self._started, self._delay = time.time(), LONG_WORK
        self._bar: Any = None

    def __enter__(self) -> Progress:
        if self._wanted:
            self._open(0.0)
        return Progress(self._show) if self._wanted or self._wanted is None else UNSHOWN

    def __exit__(self, failure: object, *details: object) -> None:
        if self._bar is not None:
            if failure is None:
                self._bar.n = self._bar.total
            self._bar.close()

    def _show(self, done: float) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.time() - self._started >= self._delay:
            self._delay = math.inf
            if _is_interactive():
                self._open(done)

    def _open(self, done: float) -> None:
        self._bar = _bar_class()(
            desc=self._label,
            total=1.0,
            initial=done,
            leave=bool(self._wanted),
            miniters=0,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        )
        self._bar.start_t = self._started
