"""Python threads that each take whole slabs, for work that alternates between libraries.

Handing every step to another library's threads would move each slab between the cores' caches, and
wake those threads each time.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from .. import _core

_Slab = TypeVar("_Slab")


def run_in_threads(
    work: Callable[[_Slab], None], slabs: Iterable[_Slab], threads: int, *, whole: bool = False
) -> None:
    """Calls `work` on every slab, in that many threads, of which the calling thread is one.

    Ctrl-C is answered between slabs, and raised once the other threads have stopped. With `whole`
    it waits until all are done.
    """
    _core.call_uninterrupted(_run_in_threads, work, list(slabs), threads, whole)


def _run_in_threads(
    work: Callable[[_Slab], None], waiting: list[_Slab], threads: int, whole: bool
) -> None:
    queue = iter(waiting)
    errors: list[Exception] = []

    def take_slabs() -> None:
        try:
            for slab in queue:
                _core.call_alone(work, slab)  # its C kernels start no threads of their own
                if not whole:
                    _core.answer_interrupt()
        except Exception as error:
            waiting.clear()
            errors.append(error)

    helpers: list[threading.Thread] = []
    try:
        with suppress(RuntimeError):  # if the system refuses a thread, the others do its work
            for _ in range(min(threads, len(waiting)) - 1):
                helper = threading.Thread(target=take_slabs, name="gridwave", daemon=True)
                helper.start()
                helpers.append(helper)
        take_slabs()
    finally:
        waiting.clear()
        for helper in helpers:
            helper.join()
    if errors:
        raise errors.pop()
