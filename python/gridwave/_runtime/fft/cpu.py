"""Transforms by SciPy, a slab of the batch at a time.

SciPy does complex transforms in place, but allocates the results of real ones, and faulting in
large arrays takes as long as computing them. Slabs stay in the cache and in malloc's heap.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import scipy.fft

from ... import _core
from .. import primitives
from ..cpu import HOST
from ..gate import library_call
from ..view import COMPLEX128, FLOAT64, View
from .job import COMPLEX, COMPLEX_INVERSE, REAL, REAL_INVERSE, Fft, Lengths, input_form

SLAB_BYTES_PER_THREAD = 2 << 20
SAMPLES_PER_CALL = 2**22 + 2**20
_LARGEST_SLAB = 16 << 20  # malloc maps anything from twice this afresh
_LARGEST_PADDED_COPY = 128 << 10  # SciPy pads larger ones into fresh pages, unlike the pool
_SIGNALS_PER_THREAD = 4  # at least, so that SciPy can fill its vectors
_WORK_PER_SAMPLE = 64  # bytes of twiddles and scratch in SciPy, roughly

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
        job = job._replace(data=primitives.on_host(job.data))
    if _runs_down_columns(job):  # a slab of columns would fault in every page at once
        primitives.pad(job.out, job.data)
        job = job._replace(data=job.out)
    for slab in _slabs(job):
        _run_slab(slab)


def in_one_call(kind: int, data: View, lengths: Lengths) -> View | None:
    """Slabs do not repay their copies in a small job, or on real data that needs no padding."""
    if data.device is not HOST or data.dtype not in (FLOAT64, COMPLEX128) or not data.size:
        return None
    shape, _ = input_form(kind, data.shape, lengths)
    nbytes = math.prod(shape) * COMPLEX128.itemsize
    real_and_whole = data.dtype == FLOAT64 and data.shape == shape and kind != REAL_INVERSE
    pads_complex = kind in (COMPLEX, COMPLEX_INVERSE) and data.shape != shape
    small = _LARGEST_PADDED_COPY if pads_complex else SLAB_BYTES_PER_THREAD
    if not lengths or not (nbytes <= small or (real_and_whole and data.size <= _longest_call())):
        return None
    result = _call_scipy(kind, data, lengths, nbytes, overwrite=False)
    return primitives.packed(result, HOST, result.dtype)


def _longest_call() -> int:
    """In samples. Ctrl-C has to wait for it."""
    return SAMPLES_PER_CALL * HOST.slabs_at_once


def _runs_down_columns(job: Fft) -> bool:
    """SciPy does that in place, and smaller slabs would not be quicker."""
    (axis,) = job.lengths
    return job.is_complex and math.prod(job.out.shape[:axis]) == 1


def _slabs(job: Fft) -> Iterator[Fft]:
    (axis,), shape = job.lengths, job.out.shape
    slab_bytes = min(SLAB_BYTES_PER_THREAD * HOST.threads, _LARGEST_SLAB)
    signal_bytes = shape[axis] * job.out.dtype.itemsize
    wanted = max(slab_bytes // signal_bytes, _SIGNALS_PER_THREAD * HOST.threads)
    signals = job.out.size // shape[axis]
    outermost = next((other for other, n in enumerate(shape) if other != axis and n > 1), axis)
    if signals < 2 * wanted or _runs_down_columns(job):
        wanted = max(_longest_call() // shape[axis], HOST.threads)
        if signals <= wanted:
            yield job
            return
    count = max(wanted * shape[outermost] // signals, 1)
    for part in job.parts(outermost, count):
        yield from _slabs(part) if count == 1 else [part]


def _run_slab(job: Fft) -> None:
    if job.is_complex:
        padded = job.out
        primitives.pad(padded, job.data)
    else:
        padded = primitives.padded(job.data, *job.input_form(), HOST)
    allocated = 0 if job.is_complex else job.out.nbytes
    result = _call_scipy(job.kind, padded, job.lengths, allocated, overwrite=job.is_complex)
    primitives.scale(job.out, result, job.scale)


def _call_scipy(kind: int, data: View, lengths: Lengths, nbytes: int, *, overwrite: bool) -> View:
    # The system would grant these one by one, and then kill the process for using them.
    HOST.memory.require_room(nbytes + _WORK_PER_SAMPLE * max(lengths.values()))
    transform, norm = _UNSCALED[kind]
    array, sizes, axes = _core.as_ndarray(data), list(lengths.values()), list(lengths)

    def work() -> Any:
        with scipy.fft.set_backend("scipy", only=True):  # the back end may be gridwave
            return transform(array, sizes, axes, norm, overwrite, HOST.threads)

    return HOST.borrow(library_call(work, is_long=max(sizes) > HOST.longest_awaited_signal))
