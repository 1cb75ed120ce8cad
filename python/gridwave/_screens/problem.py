"""One screen sum, with its arguments checked."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from .. import _core
from .._frontend import arguments
from .._frontend.array import as_view
from .._runtime.device import Device
from .._runtime.progress import Progress
from .._runtime.view import Shape, View
from .fields import SOURCE, on_side
from .placement import LONGEST_DISTANCE, PairGeometry, pair_geometry
from .points import PointSet, point_set, require_finite

_WAVELENGTHS = (1e-100, 1e100)  # squares of lengths and of k stay in range


class UnfitError(ValueError):
    """Why a fast method cannot do a sum within its tolerance."""


class Path(NamedTuple):
    lengths: View | None = None  # one number, or one for each source
    low: float = 0.0
    high: float = 0.0


class Problem(NamedTuple):
    kernel: int
    source: PointSet
    screen: PointSet
    wavelength: float
    path: Path
    tol: float
    geometry: PairGeometry
    device: Device

    def without_path_array(self) -> Problem:
        """For what outlives the call, which must not keep the user's array alive."""
        return self._replace(path=self.path._replace(lengths=None))


class Usage(NamedTuple):
    """What a method is expected to be given."""

    frames: int  # in each call
    calls: int


class Sum(Protocol):
    def __call__(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        """From contiguous complex (frames, sources) to a new (frames, targets), or the reverse."""


def read_problem(
    kernel: int,
    source: object,
    screen: object,
    wavelength: object,
    path: object,
    tol: object,
    device: Device,
) -> Problem:
    tolerance = arguments.number(tol, "tol")
    if not 0 < tolerance < 1:
        raise ValueError(f"tol must be between 0 and 1, not {tol}")
    length = _read_wavelength(wavelength)
    sources, targets = point_set(source, "source"), point_set(screen, "screen")
    delays = _read_path(path, sources.shape, length)
    # The other kernel takes only a phase from the path.
    least_path = delays.low if kernel == _core.SPHERICAL else 0.0
    geometry = pair_geometry(sources.box, targets.box, length, least_path)
    return Problem(kernel, sources, targets, length, delays, tolerance, geometry, device)


def _read_wavelength(value: object) -> float:
    wavelength = arguments.number(value, "wavelength")
    low, high = _WAVELENGTHS
    if not low <= wavelength <= high:
        raise ValueError(f"wavelength must be positive, from {low} to {high}, not {wavelength}")
    return wavelength


def _read_path(value: object, source: Shape, wavelength: float) -> Path:
    if value is None:
        return Path()
    path = as_view(value, "path")
    arguments.require_real(path.dtype, "path")
    path = path.reshaped(()) if path.size == 1 else on_side(path, SOURCE, source, "path")
    batch = path.shape[: max(path.ndim - len(source), 0)]
    if any(length != 1 for length in batch):
        raise ValueError(f"path must be one number or have shape {source}, not {path.shape}")
    path = path.select(*[0] * len(batch)) if batch else path
    low, high = require_finite(path, "path")
    if max(-low, high) > LONGEST_DISTANCE * wavelength:
        raise ValueError(f"path can be at most {LONGEST_DISTANCE:.0e} wavelengths long")
    return Path(path, low, high)
