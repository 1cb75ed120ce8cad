"""The public screen sums."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

from .. import _arguments, _core
from .._array import Operand, Target, as_view
from .._call import Call
from .._runtime import primitives
from .._runtime.view import Shape, View
from .direct import DirectSum
from .fields import as_matrix, by_name, on_source, read_fields, read_outputs
from .geometry import Plane
from .placement import LONGEST_DISTANCE, choose_layout
from .points import first_non_finite, point_set, require_finite

Fields: TypeAlias = Operand | Mapping[str, Operand]
Sums: TypeAlias = Target | Mapping[str, Target]

_KERNELS = ("spherical",)
_METHODS = ("auto", "direct", "atomic")
_WAVELENGTHS = (1e-100, 1e100)  # squares of lengths and of k stay in range


def _read_wavelength(value: object) -> float:
    wavelength = _arguments.number(value, "wavelength")
    low, high = _WAVELENGTHS
    if not low <= wavelength <= high:
        raise ValueError(f"wavelength must be positive, from {low} to {high}, not {wavelength}")
    return wavelength


def _read_path(value: object, source: Shape, wavelength: float) -> tuple[View | None, float]:
    """The path as one number or one for each source, and its least value."""
    if value is None:
        return None, 0.0
    path = as_view(value, "path")
    _arguments.require_real(path.dtype, "path")
    path = path.reshaped(()) if path.size == 1 else on_source(path, source, "path")
    batch = path.shape[: max(path.ndim - len(source), 0)]
    if any(length != 1 for length in batch):
        raise ValueError(f"path must be one number or have shape {source}, not {path.shape}")
    path = path.select(*[0] * len(batch)) if batch else path
    low, high = require_finite(path, "path")
    if max(-low, high) > LONGEST_DISTANCE * wavelength:
        raise ValueError(f"path can be at most {LONGEST_DISTANCE:.0e} wavelengths long")
    return path, low


class ScreenPlan:
    """A screen sum set up once and applied to many fields: `plan(field)`.

    `kernel="spherical"` gives `accumulate_screen`'s sum, and the other arguments are the same.
    The plan keeps its own copy of the geometry, on its device.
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
        _arguments.choice(kernel, "kernel", _KERNELS)
        self._method = (
            "direct" if _arguments.choice(method, "method", _METHODS) == "auto" else method
        )
        if not 0 < _arguments.number(tol, "tol") < 1:
            raise ValueError(f"tol must be between 0 and 1, not {tol}")
        wavelength = _read_wavelength(wavelength)

        with Call(device, source, screen, path) as call:
            sources, targets = point_set(source, "source"), point_set(screen, "screen")
            delays, least_delay = _read_path(path, sources.shape, wavelength)
            layout = choose_layout(sources.box, targets.box, wavelength, least_delay)
            atomic = self._method == "atomic"
            self._sum = DirectSum(call.device, sources, targets, delays, layout, atomic=atomic)
        self._device = call.device
        self._source_shape, self._screen_shape = sources.shape, targets.shape
        self._source_size = sources.size
        self._may_be_singular = layout.frame.regime == _core.NEAR

    @property
    def method(self) -> str:
        """The method in use; never "auto"."""
        return self._method

    def __call__(self, field: Fields, *, add_to: Sums | None = None) -> Any:
        """The field on the screen, or `add_to` with that added."""
        with Call(self._device, *_arrays_in(field, add_to)) as call:
            return self._apply(call, field, add_to)

    def __repr__(self) -> str:
        return (
            f"ScreenPlan({self._source_shape} -> {self._screen_shape}, "
            f"method={self._method!r}, device={self._device.name!r})"
        )

    def _apply(self, call: Call, field: object, add_to: object) -> Any:
        fields = read_fields(field, self._source_shape)
        outputs = {} if add_to is None else read_outputs(add_to, fields, self._screen_shape)
        matrix = as_matrix(fields, self._source_size, self._device)
        sums = self._sum(matrix)
        if self._may_be_singular:
            self._refuse_singular(sums, matrix)

        parts = {
            name: sums.along(0, field.rows).reshaped(field.batch + self._screen_shape)
            for name, field in fields.items()
        }
        if add_to is not None:
            for name, part in parts.items():
                outputs[name].add(part)
            return add_to
        results = {name: call.result(part) for name, part in parts.items()}
        return results if isinstance(field, Mapping) else results[None]

    def _refuse_singular(self, sums: View, fields: View) -> None:
        """The kernel marks a singular pair with NaN, which a finite field cannot explain."""
        for row in range(sums.shape[0]):
            if primitives.all_finite(sums.select(row)):
                return
            if primitives.all_finite(fields.select(row)):
                index = first_non_finite(sums.select(row).reshaped(self._screen_shape))
                raise ValueError(
                    f"screen point {list(index)} lies on a source point, or path cancels its "
                    "distance from one, or the field is too large: the sum there is infinite"
                )


def _arrays_in(*arguments: object) -> list[object]:
    return [array for argument in arguments for array in by_name(argument).values()]


def accumulate_screen(
    field: Fields,
    source: Plane | Operand,
    screen: Plane | Operand,
    wavelength: float,
    *,
    path: Operand | None = None,
    method: str = "auto",
    tol: float = 1e-10,
    add_to: Sums | None = None,
    device: str | None = None,
) -> Any:
    """Sums spherical waves: U(t) = Σ_s field(s) exp(ikd)/d, with d = |t - s| + path(s).

    Args:
        field: Shape `(..., *source.shape)`, or a mapping of names to such arrays.
        source: A `Plane`, or points of shape `(..., 3)`.
        screen: The same.
        wavelength: In the unit of the coordinates; k = 2π/wavelength.
        path: A length added at each source, such as `lens_path` gives, or one for all.
        method: "direct" sums every pair and always gives the same bits. "atomic" joins partial
            sums with atomic adds, so its last bits vary. "auto" chooses.
        tol: The relative L2 error allowed. Sums over every pair are as exact as rounding lets
            them be, whatever it is.
        add_to: A complex array, or a mapping of them, to add the result to and return.
        device: "cpu", "cuda" or "cuda:N".

    Returns:
        A complex array of shape `(..., *screen.shape)`, or a dict of them with `field`'s names.
    """
    with Call(device, source, screen, path, *_arrays_in(field, add_to)) as call:
        plan = ScreenPlan(
            source,
            screen,
            wavelength,
            kernel="spherical",
            path=path,
            method=method,
            tol=tol,
            device=call.device.name,
        )
        return plan._apply(call, field, add_to)
