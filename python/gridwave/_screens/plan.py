"""A screen sum that is kept."""

from __future__ import annotations

from typing import Any

from .. import _arguments, _core
from .._array import Operand
from .._call import Call
from .engine import Engine
from .fields import SCREEN, SOURCE, Fields, Sums, arrays_in, read_fields
from .geometry import Plane
from .problem import Usage, read_problem

KERNELS = {"spherical": _core.SPHERICAL, "rayleigh-sommerfeld": _core.RAYLEIGH}
_LIKELY_USE = Usage(frames=1, calls=16)


class ScreenPlan:
    """A screen sum set up once and applied to many fields: `plan(field)`.

    `kernel="spherical"` gives `accumulate_screen`'s sum and "rayleigh-sommerfeld" `propagate`'s;
    the other arguments are theirs. The plan keeps its own copy of the geometry, on its device.
    """

    def __init__(
        self,
        source: Plane | Operand,
        screen: Plane | Operand,
        wavelength: float,
        *,
        kernel: str,
        path: Operand | None = None,
        method: str = "auto",
        tol: float = 1e-10,
        device: str | None = None,
    ) -> None:
        kind = KERNELS[_arguments.choice(kernel, "kernel", KERNELS)]
        with Call(device, source, screen, path) as call:
            problem = read_problem(kind, source, screen, wavelength, path, tol, call.device)
            self._engine = Engine(problem, method, _LIKELY_USE)

    @property
    def method(self) -> str:
        """The method in use; never "auto"."""
        return self._engine.method

    def __call__(self, field: Fields, *, add_to: Sums | None = None) -> Any:
        """The field on the screen, or `add_to` with that added."""
        engine = self._engine
        with Call(engine.device, *arrays_in(field, add_to)) as call:
            fields = read_fields(field, SOURCE, engine.shapes[SOURCE])
            return engine.apply(call, field, fields, add_to, depth=2)

    def adjoint(self, screen_field: Fields, *, add_to: Sums | None = None) -> Any:
        """The conjugate transpose, from the screen back to the source.

        `vdot(plan(u), v)` equals `vdot(u, plan.adjoint(v))`.
        """
        engine = self._engine
        with Call(engine.device, *arrays_in(screen_field, add_to)) as call:
            fields = read_fields(screen_field, SCREEN, engine.shapes[SCREEN])
            return engine.apply(call, screen_field, fields, add_to, adjoint=True, depth=2)

    def __repr__(self) -> str:
        engine = self._engine
        return (
            f"ScreenPlan({engine.shapes[SOURCE]} -> {engine.shapes[SCREEN]}, "
            f"method={engine.method!r}, device={engine.device.name!r})"
        )
