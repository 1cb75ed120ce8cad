"""Delays forks, and Python's exit, until library calls that would not survive them have ended."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Callable
from typing import TypeVar

from .interrupts import uninterrupted

_Result = TypeVar("_Result")


class ForkGuard:
    """Any number of threads may be inside `with guard:`. A fork or exit waits for them to leave."""

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(
            before=self._block, after_in_parent=self._unblock, after_in_child=self._reset
        )
        atexit.register(self._block)

    @uninterrupted
    def __enter__(self) -> None:
        with self._entry_lock:
            self._inside.add(threading.get_ident())

    @uninterrupted
    def __exit__(self, *exception: object) -> None:
        with self._exited:
            self._inside.discard(threading.get_ident())
            self._exited.notify()

    def _reset(self) -> None:
        self._entry_lock, self._exited = threading.RLock(), threading.Condition()
        self._inside: set[int] = set()

    def _block(self) -> None:
        """Keeps new threads out, and waits for the others to leave."""
        self._entry_lock.acquire()
        with self._exited:
            self._exited.wait_for(lambda: self._inside <= {threading.get_ident()})

    def _unblock(self) -> None:
        self._entry_lock.release()


# A fork during a SciPy FFT or a BLAS product ruins that library's thread pool, and an exit aborts.
FORK_GUARD = ForkGuard()


def call_fork_safe(work: Callable[[], _Result], *, is_long: bool) -> _Result:
    """Runs `work` inside the fork guard.

    A library call cannot be interrupted, so a long one runs in its own thread while the main thread
    waits and answers Ctrl-C. It then finishes in the background, so it must write no user's array.
    """
    if not is_long or threading.current_thread() is not threading.main_thread():
        with FORK_GUARD:
            return work()

    results: list[_Result] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(call_fork_safe(work, is_long=False))
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=run, name="gridwave", daemon=True)
    try:
        thread.start()
    except RuntimeError as error:
        if "can't start new thread" not in str(error):  # a signal's handler raised it
            raise
        return call_fork_safe(work, is_long=False)  # in this thread, so Ctrl-C has to wait
    thread.join()
    if errors:
        raise errors.pop()
    return results.pop()
