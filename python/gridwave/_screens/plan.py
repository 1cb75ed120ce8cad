"""A screen sum that is kept."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._frontend import arguments
from .._frontend.array import Operand
from .._frontend.call import Call
from .._frontend.pickling import KeptPlan
from .._frontend.progress_bar import ProgressBar
from .engine import Engine
from .fields import SCREEN, SOURCE, Fields, Sums, arrays_in, read_fields
from .geometry import Plane
from .problem import Usage, read_problem

KERNELS = {"spherical": _core.SPHERICAL, "rayleigh-sommerfeld": _core.RAYLEIGH}
_LIKELY_USE = Usage(frames=1, calls=16)


class ScreenPlan(KeptPlan[Engine]):
    """A screen sum set up once and applied to many fields: `plan(field)`.

    `kernel="spherical"` gives `accumulate_screen`'s sum and "rayleigh-sommerfeld" `propagate`'s;
    the other arguments are theirs. The plan keeps its own copy of the geometry, on its device.
    It pickles without that, and sets itself up again wherever it is next used.
    """

    __module__ = "gridwave"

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
        self._start(
            source=source,
            screen=screen,
            wavelength=wavelength,
            kernel=kernel,
            path=path,
            method=method,
            tol=tol,
            device=device,
        )

    @property
    def method(self) -> str:
        """The method in use; never "auto"."""
        return self._state.method

    def __call__(
        self, field: Fields, *, add_to: Sums | None = None, progress: bool | None = None
    ) -> Any:
        """The field on the screen, or `add_to` with that added."""
        return self._apply(field, add_to, progress, adjoint=False)

    def adjoint(
        self, screen_field: Fields, *, add_to: Sums | None = None, progress: bool | None = None
    ) -> Any:
        """The conjugate transpose, from the screen back to the source.

        `vdot(plan(u), v)` equals `vdot(u, plan.adjoint(v))`. It undoes `propagate` only if the
        screen catches the whole beam, and neither plane's pitch gives a false image on the other.
        """
        return self._apply(screen_field, add_to, progress, adjoint=True)

    def _apply(self, field: Fields, add_to: Sums | None, progress: object, *, adjoint: bool) -> Any:
        engine, side = self._state, SCREEN if adjoint else SOURCE
        arrays = arrays_in(field, add_to)
        with ProgressBar(progress, "ScreenPlan") as bar, Call(engine.device.name, *arrays) as call:
            fields = read_fields(field, side, engine.shapes[side])
            return engine.apply(call, field, fields, add_to, bar, adjoint=adjoint)

    def _set_up(
        self,
        source: object,
        screen: object,
        wavelength: float,
        kernel: str,
        path: object,
        method: str,
        tol: float,
        device: str | None,
    ) -> Engine:
        kind = KERNELS[arguments.choice(kernel, "kernel", KERNELS)]
        with Call(device, source, screen, path) as call:
            problem = read_problem(kind, source, screen, wavelength, path, tol, call.device)
            return Engine(problem, method, _LIKELY_USE)

    def _describe(self, state: Engine) -> str:
        return (
            f"{state.shapes[SOURCE]} -> {state.shapes[SCREEN]}, "
            f"method={state.method!r}, device={state.device.name!r}"
        )
