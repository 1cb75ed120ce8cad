"""A problem's sum, from the user's fields to the user's results."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

from .. import _arguments, _core
from .._array import Output
from .._call import Call
from .._runtime import primitives
from .._runtime.progress import Progress
from .._runtime.view import COMPLEX128, View
from . import rayleigh
from .fields import SCREEN, SOURCE, Field, as_matrix, count_frames, read_fields, read_outputs
from .methods import FAST, METHODS, make_sum
from .points import first_non_finite
from .problem import Path, Problem, Sum, Usage
from .sampling import SamplingCheck, may_alias


class Engine:
    """Keeps nothing of the user's arrays but copies."""

    def __init__(self, problem: Problem, method: str, usage: Usage) -> None:
        _arguments.choice(method, "method", METHODS)
        self.device = problem.device
        self.shapes = {SOURCE: problem.source.shape, SCREEN: problem.screen.shape}
        self._sampling: SamplingCheck | None = None
        make = self._make_rayleigh_sum if problem.kernel == _core.RAYLEIGH else make_sum
        self.method, self._sum = make(problem, method, usage)
        is_near = problem.layout.frame.regime == _core.NEAR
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
        depth: int,
    ) -> Any:
        """`fields` is what `field` holds. The user's own code is `depth` calls above this."""
        taken, given = (SCREEN, SOURCE) if adjoint else (SOURCE, SCREEN)
        shape = self.shapes[given]
        outputs = {} if add_to is None else read_outputs(add_to, fields, shape)
        matrix = as_matrix(fields, self.shapes[taken], self.device)
        if self._sampling and not adjoint and (complaint := self._sampling.complaint(matrix)):
            warnings.warn(complaint, stacklevel=depth + 1)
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
            self.device.synchronize()  # Ctrl-C until now leaves add_to as it was
            _core.call_uninterrupted(_add_all, outputs, parts)
            return add_to
        results = {name: call.result(part) for name, part in parts.items()}
        return results if isinstance(field, Mapping) else results[None]

    def _adjoint(self, fields: View, progress: Progress) -> View:
        conjugates = primitives.copy_of(fields, self.device, COMPLEX128)
        _conjugate(conjugates)
        sums = self._sum(conjugates, progress, transposed=True)
        _conjugate(sums)
        return sums

    def _make_rayleigh_sum(self, problem: Problem, method: str, usage: Usage) -> tuple[str, Sum]:
        plane = rayleigh.emitting_plane(problem)
        heights = rayleigh.screen_heights(problem)
        method, waves = make_sum(problem._replace(path=Path()), method, usage)
        path = problem.path.lengths and primitives.bring(problem.path.lengths, self.device)
        if may_alias(problem, plane):
            self._sampling = SamplingCheck(problem, plane, path)
        weights = rayleigh.source_weights(problem, plane, path)
        return method, rayleigh.WeightedSum(waves, weights, heights)


def sum_once(
    call: Call, problem: Problem, method: str, field: object, add_to: object, progress: Progress
) -> Any:
    fields = read_fields(field, SOURCE, problem.source.shape)
    engine = Engine(problem, method, Usage(max(count_frames(fields), 1), calls=1))
    return engine.apply(call, field, fields, add_to, progress, depth=3)


def _add_all(outputs: dict[Any, Output], parts: dict[Any, View]) -> None:
    for name, part in parts.items():
        outputs[name].add(part)


def _conjugate(view: View) -> None:
    primitives.scale(view.imag, view.imag, -1.0)


def _singular_point(sums: View, fields: View, shape: tuple[int, ...]) -> list[int] | None:
    """The kernel marks a singular pair with NaN, which a finite field cannot explain."""
    for row in range(sums.shape[0]):
        if primitives.all_finite(sums.select(row)):
            return None
        if primitives.all_finite(fields.select(row)):
            return list(first_non_finite(sums.select(row).reshaped(shape)))
    return None
