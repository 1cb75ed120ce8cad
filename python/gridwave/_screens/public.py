"""The screen sums as single calls."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._frontend.array import Operand
from .._frontend.call import Call
from .._frontend.progress_bar import ProgressBar
from .engine import sum_once
from .fields import Fields, Sums, arrays_in
from .geometry import Plane
from .problem import read_problem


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
    progress: bool | None = None,
    device: str | None = None,
) -> Any:
    """Sums spherical waves: U(t) = Σ_s field(s) exp(ikd)/d, with d = |t - s| + path(s).

    Args:
        field: Shape `(..., *source.shape)`, or a mapping of names to such arrays.
        source: A `Plane`, or points of shape `(..., 3)`.
        screen: The same.
        wavelength: In the unit of the coordinates; k = 2π/wavelength.
        path: A length added at each source, such as `lens_path` gives, or one for all.
        method: "direct" sums every pair. "atomic" does too, but joins partial sums with atomic
            adds, so its last bits vary. "separable" takes planes tilted about one common axis, and
            "fft" parallel, evenly spaced ones whose pitches are in a whole ratio. "auto" takes
            the one expected to be quickest among those that meet `tol`.
        tol: The relative L2 error allowed for a random field. A looser one is faster.
        add_to: A complex array, or a mapping of them, to add the result to and return.
        progress: Whether to show a bar. None does so on long work, in a terminal or notebook.
        device: "cpu", "cuda" or "cuda:N".

    Returns:
        A complex array of shape `(..., *screen.shape)`, or a dict of them with `field`'s names.
    """
    arrays = source, screen, path, *arrays_in(field, add_to)
    with ProgressBar(progress, "accumulate_screen") as bar, Call(device, *arrays) as call:
        problem = read_problem(_core.SPHERICAL, source, screen, wavelength, path, tol, call.device)
        return sum_once(call, problem, method, field, add_to, bar)


def propagate(
    field: Fields,
    source: Plane,
    screen: Plane | Operand,
    wavelength: float,
    *,
    path: Operand | None = None,
    method: str = "auto",
    tol: float = 1e-10,
    add_to: Sums | None = None,
    progress: bool | None = None,
    device: str | None = None,
) -> Any:
    """Carries a field from a plane to a screen in front of it, by Rayleigh-Sommerfeld's first
    integral, with the time factor exp(-iωt):

        U(t) = Σ_s field(s) exp(ik path(s)) dA(s) n·(t - s)/(2π r²) (1/r - ik) exp(ikr)

    Here r = |t - s|, n is the source's normal, and dA = |np.gradient(y)| ⊗ |np.gradient(x)| of
    the sorted axes. `source` is a `Plane` with two or more samples along each axis. The other
    arguments and the result are as in `accumulate_screen`.

    Warns:
        SamplingWarning: If the source's pitch is so coarse that the screen shows a false image
            or single samples, or if a gap in an axis counts as lit area.
    """
    arrays = source, screen, path, *arrays_in(field, add_to)
    with ProgressBar(progress, "propagate") as bar, Call(device, *arrays) as call:
        problem = read_problem(_core.RAYLEIGH, source, screen, wavelength, path, tol, call.device)
        return sum_once(call, problem, method, field, add_to, bar)
