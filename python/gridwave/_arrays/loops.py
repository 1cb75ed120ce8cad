"""For loops that stay on a device: when calls wait, and a ban on transfers."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar

from .._core import DeviceError
from .._frontend import modes
from .._runtime import registry


@contextmanager
def _switched_on(setting: ContextVar[int]) -> Iterator[None]:
    token = setting.set(threading.get_ident())
    try:
        yield
    finally:
        setting.reset(token)


def synchronize(device: str | None = None) -> None:
    """Wait until queued work has finished, as MATLAB's ``wait(gpuDevice)`` does.

    Only a timing needs this, since whatever reads values waits for them by itself.

    Parameters
    ----------
    device : {"cpu", "cuda", "cuda:N"}, optional
        The device to wait for. By default every one that gridwave has used.

    See Also
    --------
    asynchronous : Lets gridwave's own functions queue their work too.

    Examples
    --------
    >>> import time
    >>> import gridwave as gw
    >>> import gridwave.numpy as np
    >>> start = time.perf_counter()
    >>> total = np.exp(np.ones((1000, 1000))).sum()
    >>> gw.synchronize()
    >>> time.perf_counter() - start > 0
    True
    """
    for each in list(registry.opened.values()) if device is None else [registry.named(device)]:
        if device is not None or not each.is_lost_in_fork:  # where a child has queued nothing
            with each:
                pass


def asynchronous() -> AbstractContextManager[None]:
    """Inside this ``with`` block, gridwave's functions on DeviceArrays only queue their work.

    Python can then prepare the next call while a GPU is busy, as it does anyway for arithmetic and
    `gridwave.numpy`. The block holds for its own thread, and waits at its end.

    Returns
    -------
    context manager
        Blocks may be nested.

    See Also
    --------
    synchronize : Waits at any point.

    Notes
    -----
    Errors still raise at the call. So a function that has to look at values still waits for them,
    as `gridwave.particles.Mesh.deposit` does. So does one whose array another library shares.

    Examples
    --------
    >>> import gridwave as gw
    >>> blur, u = gw.Convolver([0.25, 0.5, 0.25], (9,), "same"), gw.zeros(9)
    >>> u[4] = 16
    >>> with gw.asynchronous():
    ...     for _ in range(2):
    ...         u = blur(u)
    >>> u[2:7].round().tolist()
    [1.0, 4.0, 6.0, 4.0, 1.0]
    """
    return _asynchronous()


@contextmanager
def _asynchronous() -> Iterator[None]:
    with _switched_on(modes.ASYNCHRONOUS):
        try:
            yield
        except Exception:  # but not Ctrl-C, which should not have to wait
            with suppress(DeviceError):
                synchronize()
            raise
    synchronize()


def forbid_transfers() -> AbstractContextManager[None]:
    """Inside this ``with`` block, every implicit copy to or from a device raises RuntimeError.

    It finds what keeps a loop from staying on a GPU, and works on "cpu" too: a NumPy array as an
    operand, an index or a function's data, or a DeviceArray in a function of ``numpy`` itself.

    Returns
    -------
    context manager
        It holds for its own thread, and blocks may be nested.

    Notes
    -----
    What is asked for by name passes: `to_device`, ``to_numpy()``, ``tolist()``, printing, and the
    functions of `gridwave.numpy` that create arrays or draw random numbers. So do single numbers.

    Examples
    --------
    >>> import numpy
    >>> import gridwave as gw
    >>> d = gw.full(3, 2.0)
    >>> with gw.forbid_transfers():
    ...     print((d * d).sum())
    ...     try:
    ...         d * numpy.ones(3)
    ...     except RuntimeError as error:
    ...         print(error)
    12.0
    the operand is a host array of shape (3,), inside forbid_transfers(); ...
    """
    return _switched_on(modes.FORBIDDEN)
