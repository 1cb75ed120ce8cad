"""Transforms by SciPy, a slab of the batch at a time.

SciPy does complex transforms in place, but allocates the results of real ones, and faulting in
large arrays takes as long as computing them. Slabs stay in the cache and in malloc's heap.
"""

from __future__ import annotations

import errno
import math
import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import scipy.fft

from ... import _core
from ..._runtime.cpu import HOST
from ..._runtime.fork_guard import FORK_GUARD, call_fork_safe
from ..._runtime.precision import Precision
from ..._runtime.view import Shape, View, ceil_div
from .. import elementwise
from ..threads import run_in_threads
from .job import COMPLEX, COMPLEX_INVERSE, REAL, REAL_INVERSE, Fft, Lengths, input_form
from .tuning import TUNING

SLAB_BYTES = 3 << 19  # of output, for a thread to take at a time
SLABS_PER_THREAD = 3  # the fewest that repay starting a thread
SAMPLES_PER_CALL = 2**22 + 2**20
_LARGEST_REAL_PART = 2**21  # samples; for twice as many, malloc would map fresh pages
_LARGEST_PADDED_COPY = 128 << 10  # bytes; SciPy pads larger ones into fresh pages, which is slow
_LANES = 4  # signals that SciPy may transform together, with SIMD
_WORK_PER_SAMPLE = 64  # bytes of twiddles and scratch in SciPy, roughly

# By kind: the function, and the `norm` under which it does not scale.
_UNSCALED: dict[int, tuple[Any, str]] = {
    REAL: (scipy.fft.rfftn, "backward"),
    COMPLEX: (scipy.fft.fftn, "backward"),
    REAL_INVERSE: (scipy.fft.irfftn, "forward"),
    COMPLEX_INVERSE: (scipy.fft.ifftn, "forward"),
}


def run(job: Fft) -> None:
    if len(job.lengths) > 1:
        for one_pass in job.passes():
            run(one_pass)
        return
    if job.data.device is not HOST:
        job = job._replace(data=elementwise.on_device(job.data, HOST))
    ((axis, length),) = job.lengths.items()
    signals = max(_longest_call() // length, HOST.threads)
    if in_slab := _signals_per_thread_slab(job):
        for part in _parts(job, max(signals, in_slab * HOST.threads)):
            with FORK_GUARD:  # a part at a time, since a fork waits for it
                run_in_threads(_run_part, _parts(part, in_slab), HOST.threads)
        return
    if job.is_complex and math.prod(job.out.shape[:axis]) == 1:
        # Pad it whole: a band of columns crosses every page, so the first would fault them all in.
        elementwise.pad(job.out, job.data)
        job = job._replace(data=job.out)
    if not job.is_complex:
        signals = min(signals, max(_LARGEST_REAL_PART // length, _LANES * HOST.threads))
    for part in _parts(job, signals):
        _run_part(part, threaded=True)


def in_one_call(kind: int, data: View, lengths: Lengths, precision: Precision) -> View | None:
    """The unscaled transform by a single call of SciPy, or None where slabs are quicker.

    Slabs do not repay their copies in a small job, or on real data that needs no padding.
    """
    if data.dtype not in (precision.real, precision.complex) or not data.size:
        return None
    shape, _ = input_form(kind, data.shape, lengths, precision)
    nbytes = math.prod(shape) * precision.complex.itemsize
    real_and_whole = data.dtype.kind == "f" and data.shape == shape and kind != REAL_INVERSE
    pads_complex = kind in (COMPLEX, COMPLEX_INVERSE) and data.shape != shape
    small = _LARGEST_PADDED_COPY if pads_complex else SLAB_BYTES
    if not lengths or not (nbytes <= small or (real_and_whole and data.size <= _longest_call())):
        return None
    _require_room(nbytes, lengths)
    result = _threaded_scipy_fft(kind, data.corner(shape), lengths, overwrite=False)
    return elementwise.contiguous(result, HOST, result.dtype)


def in_this_thread(kind: int, shape: Shape, lengths: Lengths, data: View) -> View:
    """The unscaled transform of a tiny array, cropped to `shape`, by a single call of SciPy."""
    with FORK_GUARD:
        result = _scipy_fft(kind, data.corner(shape), lengths, overwrite=False)
    return elementwise.contiguous(result, HOST, result.dtype)


def _longest_call() -> int:
    """The most samples to give SciPy at once, since Ctrl-C has to wait for it."""
    return SAMPLES_PER_CALL * HOST.slabs_at_once


def _signals_per_thread_slab(job: Fft) -> int | None:
    """The signals in a slab, if Python threads should each transform whole slabs.

    None where SciPy's own threads are quicker, or a slab would keep Ctrl-C waiting.
    """
    ((axis, length),), out = job.lengths.items(), job.out
    # With many threads the slabs grow, or their turns at the GIL would limit them.
    slab_bytes = SLAB_BYTES * min(ceil_div(HOST.threads, 4), 4)
    count = max(slab_bytes // (out.shape[axis] * out.dtype.itemsize) // _LANES, 1) * _LANES
    if job.is_complex and math.prod(out.shape[axis + 1 :]) > count:
        return None  # in place, narrow bands of columns gain nothing
    is_enough = out.size // out.shape[axis] >= SLABS_PER_THREAD * HOST.threads * count
    return count if is_enough and count * length <= SAMPLES_PER_CALL else None


def _parts(job: Fft, wanted: int) -> Iterator[Fft]:
    """Cuts the batch into jobs of at most `wanted` signals."""
    (axis,), shape = job.lengths, job.out.shape
    signals = job.out.size // shape[axis]
    if signals <= wanted:
        yield job
        return
    outermost = next(other for other, n in enumerate(shape) if other != axis and n > 1)
    for part in job.parts(outermost, max(wanted * shape[outermost] // signals, 1)):
        yield from _parts(part, wanted)


def _run_part(job: Fft, *, threaded: bool = False) -> None:
    if job.is_complex:
        padded = job.out
        elementwise.pad(padded, job.data)
    else:
        padded = elementwise.padded(job.data, *job.input_form(), HOST)
    _require_room(0 if job.is_complex else job.out.nbytes, job.lengths)
    fft = _threaded_scipy_fft if threaded else _scipy_fft
    elementwise.scale(job.out, fft(job.kind, padded, job.lengths, job.is_complex), job.scale)


def _require_room(nbytes: int, lengths: Lengths) -> None:
    """Raises MemoryError now, or Linux would grant SciPy's arrays and then kill the process."""
    HOST.memory.require_room(nbytes + _WORK_PER_SAMPLE * max(lengths.values()))


def _scipy_fft(kind: int, data: View, lengths: Lengths, overwrite: bool, threads: int = 1) -> View:
    transform, norm = _UNSCALED[kind]
    array, sizes, axes = _core.as_ndarray(data), list(lengths.values()), list(lengths)
    with scipy.fft.set_backend("scipy", only=True):  # or SciPy might call back into gridwave
        try:
            return HOST.borrow(transform(array, sizes, axes, norm, overwrite, threads))
        except RuntimeError as error:  # a refused thread comes before any work, so retry with one
            if threads == 1 or os.strerror(errno.EAGAIN) not in str(error):
                raise
            return HOST.borrow(transform(array, sizes, axes, norm, overwrite, 1))


def _threaded_scipy_fft(kind: int, data: View, lengths: Lengths, overwrite: bool) -> View:
    work = partial(_scipy_fft, kind, data, lengths, overwrite, HOST.threads)
    return call_fork_safe(work, is_long=max(lengths.values()) > TUNING["cpu"].longest_awaited)
