"""A problem's sum, from the user's fields to the user's results."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from .._frontend import arguments
from .._frontend.additions import ADDITIONS
from .._frontend.array import Output
from .._frontend.call import Call
from .._ops import elementwise
from .._runtime.progress import Progress
from .._runtime.view import COMPLEX128, View
from .costs import Usage
from .fields import SCREEN, SOURCE, Field, as_matrix, count_frames, read_fields, read_outputs
from .methods import choice
from .points import first_non_finite
from .problem import Problem
from .rayleigh import SurfaceIntegral


class Engine:
    """A prepared method, and the checks around its sum. It keeps none of the user's arrays."""

    def __init__(self, problem: Problem, method: str, usage: Usage) -> None:
        arguments.choice(method, "method", ("auto", *choice.METHODS))
        self.device = problem.device
        self.shapes = {SOURCE: problem.source.shape, SCREEN: problem.screen.shape}
        self._integral = None
        if problem.kernel.is_integral:
            self._integral = SurfaceIntegral(problem, method, usage)
            self.method, self._method = self._integral.name, self._integral.method
        else:
            self.method, self._method = choice.prepared(problem, method, usage)
        self.sum = (self._integral or self._method).sum

    def apply(
        self,
        call: Call,
        field: object,
        fields: dict[Any, Field],
        add_to: object,
        progress: Progress,
        *,
        adjoint: bool = False,
    ) -> Any:
        """`field` is the user's argument, and `fields` what `read_fields` made of it."""
        start, end = (SCREEN, SOURCE) if adjoint else (SOURCE, SCREEN)
        shape = self.shapes[end]
        outputs = {} if add_to is None else read_outputs(add_to, fields, shape)
        matrix = as_matrix(fields, self.shapes[start], self.device)
        read_check = None
        if adjoint:
            sums = self._adjoint(matrix, progress)
        else:
            read_check = self._integral and self._integral.check_sampling(matrix)
            sums = self.sum(matrix, progress, transposed=False)
        index = _singular_point(sums, matrix, shape) if self._method.may_be_singular else None
        if index is not None:
            raise ValueError(
                f"{end.name} point {index} lies on a {start.name} point, or path cancels its "
                "distance from one, or the field is too large: the sum there is infinite"
            )
        if read_check:  # before add_to is changed, since a warning may be an error
            read_check()

        parts = {
            name: sums.along(0, f.rows).reshaped(f.batch + shape) for name, f in fields.items()
        }
        if add_to is not None:
            targets = [output.memory for output in outputs.values()]
            ADDITIONS.run(targets, partial(_add_all, outputs, parts))
            return add_to
        results = {name: call.result(part) for name, part in parts.items()}
        return results if isinstance(field, Mapping) else results[None]

    def _adjoint(self, fields: View, progress: Progress) -> View:
        conjugates = elementwise.copy_of(fields, self.device, COMPLEX128)
        _conjugate(conjugates)
        sums = self.sum(conjugates, progress, transposed=True)
        _conjugate(sums)
        return sums


def sum_once(
    call: Call, problem: Problem, method: str, field: object, add_to: object, progress: Progress
) -> Any:
    fields = read_fields(field, SOURCE, problem.source.shape)
    engine = Engine(problem, method, Usage(max(count_frames(fields), 1), calls=1))
    del problem  # its copies of the path and of free points
    return engine.apply(call, field, fields, add_to, progress)


def _add_all(outputs: dict[Any, Output], parts: dict[Any, View]) -> None:
    for name, part in parts.items():
        outputs[name].add(part)


def _conjugate(view: View) -> None:
    elementwise.scale(view.imag, view.imag, -1.0)


def _singular_point(sums: View, fields: View, shape: tuple[int, ...]) -> list[int] | None:
    """The kernel marks a singular pair with NaN, which a finite field cannot explain."""
    for row in range(sums.shape[0]):
        if elementwise.all_finite(sums.select(row)):
            return None
        if elementwise.all_finite(fields.select(row)):
            return list(first_non_finite(sums.select(row).reshaped(shape)))
    return None
