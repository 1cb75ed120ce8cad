"""Fourier sums over both axes of a plane, by matrix products."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._ops import elementwise
from .._ops.matmul import matmul
from .._ops.uploads import UploadBatch
from .._runtime.precision import Precision
from .._runtime.progress import Progress
from .._runtime.view import View
from .dft import MatrixDft, layer_table
from .problem import Problem

_ROUNDING = 8 * sys.float_info.epsilon  # by which an axis may differ from its mirror image
_STEPS_TO_FOLD = 15  # the set-up that it adds
SMALL_MATRICES = 1 << 22  # entries, before folding: 16 MiB after it


class DftAxis(NamedTuple):
    """The matrix gains[n] exp(i places[n] sines[m]) weights[m], from samples n to waves m."""

    places: NDArray[np.float64]
    gains: NDArray[Any]
    sines: NDArray[np.float64]
    weights: NDArray[Any]


class PlaneDft(Protocol):
    def of(self, frames: View, progress: Progress, *, transposed: bool) -> View:
        """From contiguous complex (frames, y, x), which is not empty, to a new array like it."""


def plane_dft(y: DftAxis, x: DftAxis, problem: Problem, frames: int) -> PlaneDft:
    """It is expected to take that many frames in all."""
    rows, columns, down, across = map(len, (y.places, x.places, y.sines, x.sines))
    held = rows * down + columns * across + down * columns  # both matrices, and the first product
    fits = held <= max(SMALL_MATRICES, 4 * (rows * columns + down * across))
    (each, processors), uploads = problem.prices, problem.uploads
    saved = 0.75 * frames * down * columns * (rows + across)
    pays = saved * each.product / processors >= _STEPS_TO_FOLD * each.step
    if fits and pays and all(map(_is_mirrored, (y.places, x.places, y.sines, x.sines))):
        return FoldedDft(y, x, uploads, problem.precision)
    return PairedDft(y, x, uploads)


class PairedDft:
    """For any axes."""

    def __init__(self, y: DftAxis, x: DftAxis, uploads: UploadBatch) -> None:
        self._y, self._x = matrix_dfts([y, x], uploads)

    def of(self, frames: View, progress: Progress, *, transposed: bool) -> View:
        down, across = self._y.outputs(transposed), self._x.outputs(transposed)
        # The order that leaves less between the two steps, which bounds the memory.
        steps = [self._x.of_rows, self._y.of_columns]
        step = 1 if frames.shape[1] * across <= frames.shape[2] * down else -1
        for transform, its_progress in progress.over(steps[::step]):
            frames = transform(frames, frames.device, transposed=transposed, progress=its_progress)
        return frames


class FoldedDft:
    """For axes that are their own mirror images, as even ones are; see csrc/formula/folding.h."""

    def __init__(self, y: DftAxis, x: DftAxis, uploads: UploadBatch, precision: Precision) -> None:
        (half_y, *of_y), (half_x, *of_x) = _folded(y), _folded(x)
        gains = [uploads.add(values) for values in (of_y[0], of_x[0], of_y[1], of_x[1])]
        halves = matrix_dfts([half_y, half_x], uploads)
        along_y, along_x = (_cosines_and_sines(half, precision) for half in halves)
        sent = [upload() for upload in gains]
        self._gains = sent[:2], sent[2:]
        self._lefts = along_y.swapped(1, 2), along_y  # forward, and transposed
        self._rights = along_x, along_x.swapped(1, 2)

    def of(self, frames: View, progress: Progress, *, transposed: bool) -> View:
        device, (count, rows, columns) = frames.device, frames.shape
        before, after = self._gains[:: -1 if transposed else 1]
        parts = device.empty(
            (2, (rows + 1) // 2, 4 * count * ((columns + 1) // 2)), frames.real.dtype
        )
        device.launch(_core.fold, (parts, frames, *before), False)
        steps = [self._along_y, self._along_x][:: -1 if transposed else 1]
        for product, its_progress in progress.over(steps):
            parts = product(parts, transposed, its_progress)
        out = device.empty((count, after[0].size, after[1].size), frames.dtype)
        device.launch(_core.fold, (parts, out, *after), True)
        return out

    def _along_y(self, parts: View, transposed: bool, progress: Progress) -> View:
        left = self._lefts[transposed]
        out = parts.device.empty((2, left.shape[1], parts.shape[2]), parts.dtype)
        matmul(out, left, parts, progress)
        return out

    def _along_x(self, parts: View, transposed: bool, progress: Progress) -> View:
        right = self._rights[transposed]
        _, inputs, outputs = right.shape
        out = parts.device.empty(
            (*parts.shape[:2], parts.shape[2] // inputs * outputs), parts.dtype
        )
        matmul(_by_x_parity(out, outputs), _by_x_parity(parts, inputs), right, progress)
        return out


def _by_x_parity(parts: View, columns: int) -> View:
    step = parts.dtype.itemsize
    shape = 2, parts.size // (2 * columns), columns
    return parts.as_strided(shape, (columns * step, 2 * columns * step, step))


def _is_mirrored(values: NDArray[np.float64]) -> bool:
    if not values.size:
        return False
    sums = values + values[::-1]
    return bool(abs(sums - sums[0]).max() <= _ROUNDING * abs(values).max())


def _folded(axis: DftAxis) -> tuple[DftAxis, NDArray[Any], NDArray[Any]]:
    """Its first half, about the middles; and the gains and weights that make up for that shift."""
    places, gains, sines, weights = axis
    d, t = ((values - values[::-1]) / 2 for values in (places, sines))
    gains = gains * np.exp(1j * (sines[0] - t[0]) * places)
    weights = weights * np.exp(1j * (places[0] - d[0]) * t)
    d, t = d[: (len(d) + 1) // 2], t[: (len(t) + 1) // 2]
    return DftAxis(d, np.ones(len(d)), t, np.ones(len(t))), gains, weights


def matrix_dfts(axes: list[DftAxis], uploads: UploadBatch) -> list[MatrixDft]:
    tables = [(layer_table(0, a.places, 0, a.gains), a.sines + 0j, a.weights + 0j) for a in axes]
    queued = [[uploads.add(table) for table in three] for three in tables]
    return [MatrixDft(samples(), sines(), weights()) for samples, sines, weights in queued]


def _cosines_and_sines(dft: MatrixDft, precision: Precision) -> View:
    """(2, samples, waves)."""
    waves = dft.matrix(slice(None), dft.sines.device, precision.complex, transposed=False)
    parts = waves.real.as_strided((2, *waves.shape), (precision.real.itemsize, *waves.strides))
    return elementwise.copy_of(parts, parts.device)
