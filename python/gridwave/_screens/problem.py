"""One screen sum, with its arguments checked, and what a method that does it must offer."""

from __future__ import annotations

from abc import abstractmethod
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from .._frontend import arguments
from .._frontend.array import as_view
from .._ops import elementwise
from .._ops.uploads import UploadBatch
from .._runtime.device import Device
from .._runtime.precision import DOUBLE, Precision
from .._runtime.progress import Progress
from .._runtime.view import DType, Shape, View
from .costs import Estimate, Prices, Usage, prices_on
from .fields import SOURCE, on_side
from .geometry import Directions
from .kernels import Kernel
from .objective import Objective
from .placement import LONGEST_DISTANCE, PairGeometry, pair_geometry
from .points import PointSet, point_set, require_finite
from .surfaces import Mirror, Surface

LEAST_SINGLE_TOL = 2e-5


class UnfitError(ValueError):
    """Why a method cannot do a sum within its tolerance."""


class Path(NamedTuple):
    lengths: View | None = None  # on the device: one number, or one for each source
    low: float = 0.0
    high: float = 0.0


class Problem(NamedTuple):
    kernel: Kernel
    source: PointSet
    screen: PointSet
    wavelength: float
    path: Path
    tol: float
    geometry: PairGeometry
    device: Device
    uploads: UploadBatch  # so that all the small arrays of its set-up cross to a GPU at once
    band_limited: bool = False
    directions: Directions | None = None  # a screen at infinity, of which `screen` has the shape
    emitter: Surface | Mirror | Objective | None = None  # of which `source` has the samples
    memory_share: float = 1.0  # of the usual bound, for a sum that is a step in another
    precision: Precision = DOUBLE

    @property
    def dtype(self) -> DType:
        """Of its fields."""
        return self.precision.complex

    @property
    def prices(self) -> Prices:
        return prices_on(self.device, self.precision)

    def in_double(self) -> Problem:
        return self._replace(precision=DOUBLE)

    @property
    def frame_size(self) -> int:
        """The elements in one frame's input and output."""
        given, made = self.kernel.components
        return given * self.source.size + made * self.screen.size

    def at(self, wavelength: float) -> Problem:
        """The same sum with a longer wavelength."""
        geometry = _geometry(self.kernel, self.source, self.screen, wavelength, self.path)
        return self._replace(wavelength=wavelength, geometry=geometry)

    def between(self, source: object, screen: object) -> Problem:
        """A plain sum of the same waves, with other ends and no path."""
        given = self.kernel, source, screen, self.wavelength, None, self.tol, self.device
        return read_problem(*given, precision=self.precision)

    def without_arrays(self) -> Problem:
        """For what outlives the set-up: the path and free points may be the user's own memory."""
        source, screen = PointSet(*self.source[:3], ()), PointSet(*self.screen[:3], ())
        return self._replace(source=source, screen=screen, path=Path(None, *self.path[1:]))


class Method(Protocol):
    """A way to do a screen sum. Its constructor takes the Problem alone, and must be quick.

    The constructor and `prepare` raise UnfitError for a problem that the method cannot do.
    """

    may_be_singular: bool = False  # whether two points may coincide, for which the sum is NaN

    def least_seconds(self, usage: Usage) -> float:
        """A quick lower bound on a call's time, from a method whose estimate is slow to make."""
        return 0.0

    @abstractmethod
    def estimate(self, usage: Usage) -> Estimate:
        """Rough until the method is prepared."""

    @abstractmethod
    def prepare(self, usage: Usage) -> None:
        """Sets up what every call needs, and lets go of the problem's arrays."""

    @abstractmethod
    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        """From contiguous complex (frames, sources) to a new (frames, targets), or the reverse.

        It only queues work, on `fields.device`, so it can be recorded.
        """


Given: TypeAlias = tuple[Kernel, object, object, float, object, object, Device, object, Precision]


def read_problem(
    kernel: Kernel,
    source: object,
    screen: object,
    wavelength: float,
    path: object,
    tol: object,
    device: Device,
    band_limited: object = False,
    precision: Precision = DOUBLE,
) -> Problem:
    """These arguments are a `Given`. Of them, `wavelength` has been checked already."""
    tolerance = arguments.number(tol, "tol")
    if not 0 < tolerance < 1:
        raise ValueError(f"tol must be between 0 and 1, not {tol}")
    if precision is not DOUBLE:
        tolerance = max(tolerance, LEAST_SINGLE_TOL)
    if not isinstance(band_limited, (bool, np.bool_)):
        raise TypeError(f"band_limited must be True or False, not {band_limited!r}")
    _require_sense(kernel, source, screen, bool(band_limited))
    directions = screen if isinstance(screen, Directions) else None
    emitter = source if isinstance(source, (Surface, Mirror, Objective)) else None
    if isinstance(emitter, (Mirror, Objective)):
        source = emitter.surface if isinstance(emitter, Mirror) else emitter._pupil
    uploads = UploadBatch(device)
    sources = point_set(source, "source", uploads)
    if directions:
        targets = PointSet(directions.shape, sources.box, None, ())
    else:
        targets = point_set(screen, "screen", uploads)
    delays = _read_path(path, sources.shape, wavelength, device)
    geometry = _geometry(kernel, sources, targets, wavelength, delays)
    given = kernel, sources, targets, wavelength, delays, tolerance, geometry, device, uploads
    return Problem(*given, bool(band_limited), directions, emitter, precision=precision)


def _require_sense(kernel: Kernel, source: object, screen: object, band_limited: bool) -> None:
    if isinstance(source, Directions):
        raise TypeError("source cannot be Directions; the adjoint of a plan comes back from them")
    if isinstance(screen, (Mirror, Objective)):
        remedy = "its surface" if isinstance(screen, Mirror) else "a Plane with its x and y"
        raise TypeError(f"a {type(screen).__name__} is only a source; as a screen, use {remedy}")
    if isinstance(source, Mirror) and not kernel.wanted:
        raise ValueError(
            "a Mirror reflects a vector field: use propagate_vector, or a plan with "
            "kernel='vector'. For a scalar field, make its surface the source"
        )
    is_far = isinstance(screen, Directions)
    special = "Directions" if is_far else "band_limited" if band_limited else None
    if not kernel.is_integral and (special or isinstance(source, Objective)):
        lack = "far field" if is_far else "band" if band_limited else "lens"
        raise ValueError(
            f"a sum of spherical waves has no {lack}: for {special or 'an Objective'}, use "
            "propagate, or a plan with kernel='rayleigh-sommerfeld'"
        )
    if special and isinstance(source, (Surface, Mirror, Objective)):
        remedy = "use distant points as the screen" if is_far else "leave it out"
        raise ValueError(
            f"with {special}, the source must be a Plane, not this {type(source).__name__}; "
            f"{remedy}, or first carry the field to a Plane"
        )


def _geometry(
    kernel: Kernel, source: PointSet, screen: PointSet, wavelength: float, path: Path
) -> PairGeometry:
    least_path = 0.0 if kernel.is_integral else path.low
    return pair_geometry(source.box, screen.box, wavelength, least_path)


def _read_path(value: object, source: Shape, wavelength: float, device: Device) -> Path:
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
    return Path(elementwise.on_device(path, device), low, high)
