"""A GPU's transforms: by cuFFT, whose plans take only some layouts, or else by lines.py."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ... import _core
from ..._runtime.cufft import FftPlans
from ..._runtime.precision import SINGLE
from ..._runtime.replay import ALIGNMENT
from ..._runtime.structs import FftShape
from ..._runtime.view import View
from .. import elementwise
from .job import COMPLEX, COMPLEX_INVERSE, REAL, REAL_INVERSE, Fft, resized
from .lines import Lines, lines_of, lines_of_at_least
from .smooth import is_smooth
from .tuning import TUNING

# Bytes of output in one part of a batch. Launching smaller parts one by one costs more than copying
# the batch through scratch and back. Larger ones would need several times their size in scratch.
SMALLEST_PART, LARGEST_PART = 32 << 20, 1 << 30
_SHORT_ROUGH = 16 << 10  # bytes, up to which cuFFT does Bluestein's algorithm in one pass
_SHORT_COLUMN = 400  # cuFFT takes columns of up to this length as fast as rows


def run(job: Fft, plans: FftPlans) -> None:
    shape, out = _plan_shape(job), job.out
    outermost = next((axis for axis, length in enumerate(out.shape) if length > 1), 0)
    batch_leads = outermost < min(job.lengths)
    item_bytes = out.nbytes // out.shape[outermost]
    if batch_leads and out.nbytes > max(LARGEST_PART, item_bytes):
        _run_each(job.parts(outermost, max(LARGEST_PART // item_bytes, 1)), plans)
    elif (shape and _is_one_pass(job, shape)) or not _by_lines(job, plans):
        _by_cufft(job, shape, outermost if batch_leads else None, plans)


def _by_cufft(job: Fft, shape: FftShape | None, batch: int | None, plans: FftPlans) -> None:
    """`batch` is the outermost axis, if that is not transformed."""
    out = job.out
    if shape and shape.mixes_signals() and len(job.lengths) == 1:
        _real_by_complex(job, plans)
    elif shape and not shape.mixes_signals() and _suits_cufft(out):
        out.device.launch(plans.run, (_cufft_input(job), out), shape)
        elementwise.scale(out, out, job.scale)
    elif len(job.lengths) > 1:
        _run_each(job.passes(), plans)
    elif batch is not None and out.nbytes > out.nbytes // out.shape[batch] >= SMALLEST_PART:
        _run_each(job.parts(batch, 1), plans)
    else:
        _through_scratch(job, plans)


def _run_each(jobs: Iterable[Fft], plans: FftPlans) -> None:
    for job in jobs:
        run(job, plans)


def _is_one_pass(job: Fft, shape: FftShape) -> bool:
    """Whether the plan takes the data as it is, and passes over it once for each axis."""
    data, out = job.data, job.out
    is_packed = data.device is not out.device or _suits_cufft(data)  # as an upload is
    is_ready = (data.shape, data.dtype) == job.input_form() and is_packed
    is_plain = job.kind != REAL_INVERSE and job.scale == 1 and not shape.mixes_signals()
    is_slow = any(_is_rough(n) and n * out.dtype.itemsize > _SHORT_ROUGH for n in shape.lengths)
    return is_ready and is_plain and _suits_cufft(out) and not is_slow


def _is_rough(length: int) -> bool:
    return not is_smooth(length, TUNING["cuda"].largest_quick_prime)


def _by_lines(job: Fft, plans: FftPlans) -> bool:
    """Returns False, with nothing done, unless every axis has suitable lines."""
    kind, out, data, lengths, scale = job
    if len(lengths) > 1:
        found = {axis: _lines_for(job, axis) for axis in lengths}
        if not all(found.values()):
            return False
        interleaves = any(lines and lines.length < lengths[axis] for axis, lines in found.items())
        _run_each(job.passes(keep_apart=interleaves), plans)
        return True
    ((axis, length),) = lengths.items()
    lines = _lines_for(job, axis)
    if lines and lines.length == length:
        lines.transform(kind, out, data, axis, scale)
    elif lines and job.is_complex and not out.starts_as(data):
        lines.interleave(kind, out, data, axis, scale)
    elif _is_rough(length) and kind != REAL_INVERSE and (lines := _bluestein_lines(job, axis)):
        lines.bluestein(out, data, axis, length if kind == COMPLEX_INVERSE else -length, scale)
        if kind == REAL:
            _make_ends_real(out, job)
    else:
        return False
    return True


def _lines_for(job: Fft, axis: int) -> Lines | None:
    """Of the axis's length; or of half that, for long columns that are half padding."""
    length, is_row = job.lengths[axis], math.prod(job.out.shape[axis + 1 :]) == 1
    may_halve = not is_row and length % 2 == 0 and 2 * job.data.shape[axis] <= length
    for n in [length, length // 2] if may_halve else [length]:
        lines = lines_of(n, job.out.device, job.precision)
        if lines and (is_row or lines.suits_columns(job.precision.complex)):
            return lines
    return None


def _bluestein_lines(job: Fft, axis: int) -> Lines | None:
    least = job.data.shape[axis] + job.out.shape[axis] - 1
    return lines_of_at_least(least, job.out.device, job.precision)


def _plan_shape(job: Fft) -> FftShape | None:
    """The one cuFFT plan that does the whole job well, if there is one.

    A plan takes neighbouring axes after the batch, or a single axis before it.
    """
    axes, shape = list(job.lengths), job.out.shape
    if len(axes) > 1 and (
        axes != list(range(axes[0], axes[-1] + 1))
        or len(axes) > _core.MAX_FFT_AXES
        or (job.has_zero_rows and not _has_small_frames(job))
        or job.kind == REAL_INVERSE  # would differ from NumPy on a spectrum that is not Hermitian
    ):
        return None
    before, after = math.prod(shape[: axes[0]]), math.prod(shape[axes[-1] + 1 :])
    if after > 1 and (before > 1 or len(axes) > 1 or _is_slow_down_columns(job)):
        return None
    lengths, is_single = tuple(job.lengths.values()), job.precision is SINGLE
    return FftShape(job.kind, lengths, before * after, columns=after > 1, is_single=is_single)


def _has_small_frames(job: Fft) -> bool:
    """Whether it is a batch of small arrays, for which one plan beats going axis by axis.

    Their columns would need two transposes, which cost more than transforming rows of zeros.
    """
    is_batch = math.prod(job.out.shape[: min(job.lengths)]) > 1
    return is_batch and max(job.lengths.values()) <= _SHORT_COLUMN


def _is_slow_down_columns(job: Fft) -> bool:
    """Whether cuFFT is quicker if the columns are transposed into rows, and back afterwards."""
    (length,) = job.lengths.values()
    if length.bit_count() == 1:
        return length > (8192 if job.is_complex else 512)
    return length > _SHORT_COLUMN and not _is_rough(length)


def _suits_cufft(view: View) -> bool:
    """It is aligned as complex doubles are, whatever its own type."""
    return view.is_contiguous and view.ptr % ALIGNMENT == 0


def _cufft_input(job: Fft) -> View:
    """The data itself if cuFFT can take it, else a padded copy."""
    (shape, dtype), data, device = job.input_form(), job.data, job.out.device
    as_it_is = data.device is device and (data.shape, data.dtype) == (shape, dtype)
    if as_it_is and _suits_cufft(data) and job.kind != REAL_INVERSE:  # which destroys its input
        return data
    padded = job.out if job.is_complex else device.empty(shape, dtype)
    elementwise.pad(padded, data)
    if job.kind == REAL_INVERSE:
        _make_ends_real(padded, job)
    return padded


def _make_ends_real(spectrum: View, job: Fft) -> None:
    """NumPy ignores the imaginary parts of the zero and Nyquist frequencies; cuFFT does not."""
    ((axis, length),) = job.lengths.items()
    ends = slice(1) if length % 2 else slice(None, None, length // 2)
    elementwise.fill_zero(spectrum.along(axis, ends).imag)


def _real_by_complex(job: Fft, plans: FftPlans) -> None:
    """A batch of real transforms of odd length as complex ones, which cuFFT keeps apart."""
    (axis,), out = job.lengths, job.out
    whole = out.device.empty(resized(out.shape, job.lengths), job.precision.complex)
    if job.kind == REAL:
        run(Fft(COMPLEX, whole, job.data, job.lengths), plans)
        elementwise.scale(out, whole.corner(out.shape), job.scale)
        _make_ends_real(out, job)
        return
    elementwise.pad(whole, job.data)
    _make_ends_real(whole, job)
    # A bin and its missing mirror image add up to twice the bin's real part.
    mirrored = whole.along(axis, slice(1, job.data.shape[axis]))
    elementwise.scale(mirrored, mirrored, 2.0)
    run(Fft(COMPLEX_INVERSE, whole, whole, job.lengths), plans)
    elementwise.scale(out, whole.real, job.scale)


def _through_scratch(job: Fft, plans: FftPlans) -> None:
    """Transforms one axis as the contiguous rows of a scratch array, and copies the result back."""
    (axis,), last = job.lengths, job.out.ndim - 1
    out, data = job.out.swapped(axis, last), job.data.swapped(axis, last)
    scratch = out.device.empty(out.shape, out.dtype)
    run(Fft(job.kind, scratch, data, {last: job.lengths[axis]}), plans)
    elementwise.scale(job.out, scratch.swapped(axis, last), job.scale)
