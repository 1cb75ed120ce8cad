"""A problem's sum, from the user's fields to the user's results."""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._frontend.additions import ADDITIONS
from .._frontend.array import Output
from .._frontend.call import Call
from .._frontend.printing import warn
from .._ops import elementwise
from .._runtime.cpu import HOST
from .._runtime.progress import Progress
from .._runtime.view import Shape, View
from .components import VectorSum
from .costs import Usage
from .far_field import is_worth_keeping
from .fields import SCREEN, SOURCE, Reader, Request, as_matrix, by_rows, read_outputs, request_for
from .geometry import Plane
from .operators import Conjugate, Operator
from .points import first_non_finite
from .preparation import prepare, require_method
from .problem import Given, Problem, read_problem
from .wavelengths import common_batch, frames_at

KEPT_USE = Usage(frames=1, calls=16)  # what a sum that is kept expects
# The most samples on each side of a set-up that is kept. A direct sum has tables of their points.
_KEPT_WEIGHTS, _KEPT_POINTS = 2**20, 2**17
_LONG_SUM = 1.0  # seconds, beyond which a warning is worth a wait before the sum


class Engine:
    """A prepared sum, and the checks around it. It keeps none of the user's arrays."""

    def __init__(self, problem: Problem, method: str, usage: Usage) -> None:
        prepared = prepare(problem, method, usage)
        self.method, self._operator, self.check, self._method, self._seconds_a_frame = prepared
        self.device, self.has_warned = problem.device, False
        self.precision = problem.precision
        self.shapes = {SOURCE: problem.source.shape, SCREEN: problem.screen.shape}
        self._vector_sum = VectorSum(problem, self._operator) if problem.kernel.wanted else None

    def apply(
        self, request: Request, progress: Progress, *, adjoint: bool = False
    ) -> dict[Any, View]:
        start, end = (SCREEN, SOURCE) if adjoint else (SOURCE, SCREEN)
        fields, frames, batches, _, components = request
        taken, made = (len(fields), len(components)) if components else (1, 1)
        shape, points = self.shapes[end], math.prod(self.shapes[start])
        dtype = self.precision.complex
        matrix, given = (
            as_matrix(fields, (taken * frames, points), self.device, dtype),
            (taken, frames, points),
        )
        verdict = self.check.start(matrix.reshaped(given)) if self.check and not adjoint else None
        # Reading a verdict waits for the GPU, so only a long sum is held up for it.
        if verdict and frames * self._seconds_a_frame >= _LONG_SUM:
            self._warn(verdict())
            verdict = None
        if frames and points and all(shape):
            sums = self._operator_for(request, adjoint).sum(matrix, progress, transposed=adjoint)
        else:
            sums = elementwise.zeros((made * frames, math.prod(shape)), dtype, self.device)
        may_be_singular = self._method and self._method.may_be_singular
        if (
            may_be_singular
            and (index := _singular_point(sums, matrix.reshaped(given), shape)) is not None
        ):
            raise ValueError(
                f"{end.name} point {index} lies on a {start.name} point, or path cancels its "
                "distance from one, or the field is too large: the sum there is infinite"
            )
        if verdict:
            self._warn(verdict())
        return by_rows(sums, batches, shape)

    def _operator_for(self, request: Request, adjoint: bool) -> Operator:
        operator = self._operator
        if self._vector_sum:
            names = tuple(request.fields), request.components
            operator = self._vector_sum.between(*names[:: -1 if adjoint else 1])
        return Conjugate(operator) if adjoint else operator

    def _warn(self, warning: Warning | None) -> None:
        if warning:
            self.has_warned = True
            warn(warning)


def delivered(
    call: Call, request: Request, sums: dict[Any, View], add_to: object, outputs: dict[Any, Output]
) -> Any:
    """The user's result. `add_to` is the user's argument."""
    if add_to is not None:
        targets = [output.memory for output in outputs.values()]
        ADDITIONS.run(targets, partial(_add_all, outputs, sums))
        return add_to
    results = {name: call.result(part) for name, part in sums.items()}
    return results if request.is_named else results[None]


def sum_once(
    call: Call, given: Given, method: str, read: Reader, add_to: object, progress: Progress
) -> Any:
    if is_worth_keeping(given, method):
        engine = call.device.recent(_kept_engine, cast(Hashable, given))
        request = read(SOURCE, engine.shapes[SOURCE])
    elif shape := _quick_source(given, method):
        request = read(SOURCE, shape)
        usage = Usage(max(request.frames, 1), calls=1)
        engine = call.device.recent(_kept_engine, cast(Hashable, given), method, usage)
    else:
        problem = read_problem(*given)
        request = read(SOURCE, problem.source.shape)
        engine = Engine(problem, method, Usage(max(request.frames, 1), calls=1))
        del problem  # its copies of the path and of free points
    outputs = read_outputs(add_to, request.batches, engine.shapes[SCREEN])
    return delivered(call, request, engine.apply(request, progress), add_to, outputs)


def _quick_source(given: Given, method: object) -> Shape | None:
    """The source's shape, if a GPU takes less time over the sum than Python does over its set-up.

    That is so between parallel planes of moderate size. Their arguments are immutable, and so
    can be a key.
    """
    kernel, source, screen, _, path, tol, device, band_limited, _ = given
    if device is HOST or path is not None or band_limited is not False or kernel.wanted:
        return None
    if type(source) is not Plane or type(screen) is not Plane or type(tol) is not float:
        return None
    if type(method) is not str or source._box.tilts != screen._box.tilts:
        return None
    holds_weights = method in ("auto", "fft") and source._shape == screen._shape
    samples = max(math.prod(plane._shape) for plane in (source, screen))
    return source._shape if samples <= (_KEPT_WEIGHTS if holds_weights else _KEPT_POINTS) else None


def _kept_engine(given: Given, method: str = "auto", usage: Usage = KEPT_USE) -> Engine:
    return Engine(read_problem(*given), method, usage)


def sum_each(
    call: Call,
    problem: Problem,
    wavelengths: NDArray[np.float64],
    method: str,
    read: Reader,
    add_to: object,
    progress: Progress,
) -> Any:
    """`sum_once` for each wavelength, of the frames that have it."""
    require_method(problem, method)
    request = read(SOURCE, problem.source.shape)
    fields, shape = request.fields, problem.screen.shape
    batches = {
        name: common_batch(batch, wavelengths.shape, request.label_for(name))
        for name, batch in request.batches.items()
    }
    outputs = read_outputs(add_to, batches, shape)
    views = {name: elementwise.on_device(f.view, call.device) for name, f in fields.items()}
    sums = {
        name: call.device.empty(batch + shape, problem.dtype) for name, batch in batches.items()
    }
    has_warned = False
    # The shortest is the worst sampled, and so comes first: one warning is enough.
    for number, its_progress in progress.over(np.argsort(wavelengths, axis=None).tolist()):
        index = tuple(map(int, np.unravel_index(number, wavelengths.shape)))
        parts = {
            n: frames_at(v, len(fields[n].batch), wavelengths.shape, index)
            for n, v in views.items()
        }
        own = request_for(parts, len(problem.source.shape), request.is_named, request.components)
        usage = Usage(max(own.frames, 1), calls=1)
        engine = Engine(problem.at(float(wavelengths[index])), method, usage)
        engine.check = None if has_warned else engine.check
        for name, part in engine.apply(own, its_progress).items():
            elementwise.copy(
                frames_at(sums[name], len(batches[name]), wavelengths.shape, index), part
            )
        has_warned |= engine.has_warned
        del engine  # before the next one is made
    return delivered(call, request, sums, add_to, outputs)


def _add_all(outputs: dict[Any, Output], parts: dict[Any, View]) -> None:
    for name, part in parts.items():
        outputs[name].add(part)


def _singular_point(sums: View, fields: View, shape: tuple[int, ...]) -> list[int] | None:
    """The kernel marks a singular pair with NaN, which a finite field cannot explain.

    `fields` is (component, frame, point). A NaN spoils all of a vector's components, so only the
    first one's rows of `sums` are read.
    """
    for frame in range(fields.shape[1]):
        if elementwise.all_finite(sums.select(frame)):
            return None
        if elementwise.all_finite(fields.select(slice(None), frame)):
            return list(first_non_finite(sums.select(frame).reshaped(shape)))
    return None
