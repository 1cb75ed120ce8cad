"""A problem's sum, from the user's fields to the user's results."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from .. import _core
from .._frontend import arguments
from .._frontend.additions import ADDITIONS
from .._frontend.array import Output
from .._frontend.call import Call
from .._frontend.printing import warn
from .._ops import elementwise
from .._runtime.progress import Progress
from .._runtime.view import COMPLEX128, View
from . import rayleigh
from .aliasing import SamplingCheck, SamplingWarning, may_alias
from .cells import Flaw, axis_of, find_flaws, first_lit
from .fields import SCREEN, SOURCE, Field, as_matrix, count_frames, read_fields, read_outputs
from .methods.choice import FAST, METHODS, make_sum
from .points import first_non_finite
from .problem import Path, Problem, Sum, Usage


class Engine:
    """Keeps nothing of the user's arrays but copies."""

    def __init__(self, problem: Problem, method: str, usage: Usage) -> None:
        arguments.choice(method, "method", METHODS)
        self.device = problem.device
        self.shapes = {SOURCE: problem.source.shape, SCREEN: problem.screen.shape}
        self._sampling: SamplingCheck | None = None
        self._flaws: list[Flaw] = []
        make = self._make_rayleigh_sum if problem.kernel == _core.RAYLEIGH else make_sum
        self.method, self._sum = make(problem, method, usage)
        is_near = problem.geometry.metric.regime == _core.NEAR
        self._may_be_singular = is_near and self.method not in FAST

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
        """`fields` is what `field` holds."""
        taken, given = (SCREEN, SOURCE) if adjoint else (SOURCE, SCREEN)
        shape = self.shapes[given]
        outputs = {} if add_to is None else read_outputs(add_to, fields, shape)
        matrix = as_matrix(fields, self.shapes[taken], self.device)
        if not adjoint and (complaint := self._complaint(matrix)):
            warn(complaint)
        if adjoint:
            sums = self._adjoint(matrix, progress)
        else:
            sums = self._sum(matrix, progress, transposed=False)
        if self._may_be_singular and (index := _singular_point(sums, matrix, shape)) is not None:
            raise ValueError(
                f"{given.name} point {index} lies on a {taken.name} point, or path cancels its "
                "distance from one, or the field is too large: the sum there is infinite"
            )

        parts = {
            name: sums.along(0, f.rows).reshaped(f.batch + shape) for name, f in fields.items()
        }
        if add_to is not None:
            targets = [output.memory for output in outputs.values()]
            ADDITIONS.run(targets, partial(_add_all, outputs, parts))
            return add_to
        results = {name: call.result(part) for name, part in parts.items()}
        return results if isinstance(field, Mapping) else results[None]

    def _complaint(self, fields: View) -> SamplingWarning | None:
        if flaw := first_lit(self._flaws, fields):
            return SamplingWarning(flaw.text)
        return self._sampling.complaint(fields) if self._sampling else None

    def _adjoint(self, fields: View, progress: Progress) -> View:
        conjugates = elementwise.copy_of(fields, self.device, COMPLEX128)
        _conjugate(conjugates)
        sums = self._sum(conjugates, progress, transposed=True)
        _conjugate(sums)
        return sums

    def _make_rayleigh_sum(self, problem: Problem, method: str, usage: Usage) -> tuple[str, Sum]:
        plane = rayleigh.emitting_plane(problem)
        heights, lowest = rayleigh.screen_heights(problem)
        method, waves = make_sum(problem._replace(path=Path()), method, usage)
        path = problem.path.lengths and elementwise.on_device(problem.path.lengths, self.device)
        y, x = axis_of(plane.y), axis_of(plane.x)
        self._flaws = find_flaws(problem, y, x, lowest)
        if may_alias(problem, y, x):
            self._sampling = SamplingCheck(problem, y, x, path)
        weights = rayleigh.source_weights(problem, y, x, path)
        return method, rayleigh.WeightedSum(waves, weights, heights)


def sum_once(
    call: Call, problem: Problem, method: str, field: object, add_to: object, progress: Progress
) -> Any:
    fields = read_fields(field, SOURCE, problem.source.shape)
    engine = Engine(problem, method, Usage(max(count_frames(fields), 1), calls=1))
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
