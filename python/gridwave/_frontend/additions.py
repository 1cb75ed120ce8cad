"""Additions into users' arrays. Threads that add into the same memory take turns."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence

from .._runtime.interrupts import uninterrupted
from .._runtime.view import View


class _Additions:
    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._ended = threading.Condition()
        self._running: dict[int, Sequence[View]] = {}  # each thread's targets

    def _are_free(self, targets: Sequence[View]) -> bool:
        busy = (view for views in self._running.values() for view in views)
        return not any(view.may_overlap(target) for view in busy for target in targets)

    @uninterrupted
    def run(self, targets: Sequence[View], add: Callable[[], object]) -> None:
        """Calls `add` once no other thread adds into `targets`. Ctrl-C waits until it is done.

        The caller holds the devices that `add` uses.
        """
        with self._ended:
            self._ended.wait_for(lambda: self._are_free(targets))
            self._running[threading.get_ident()] = targets
        try:
            add()
        finally:
            with self._ended:
                del self._running[threading.get_ident()]
                self._ended.notify_all()


ADDITIONS = _Additions()
