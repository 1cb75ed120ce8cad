"""The screen sums as single calls."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from .._frontend import arguments
from .._frontend.array import Operand, Target
from .._frontend.call import Call
from .._frontend.progress_bar import ProgressBar
from .._runtime.progress import Progress
from .components import Naming
from .engine import sum_each, sum_once
from .fields import Fields, Reader, Sums, arrays_in, read_scalars
from .geometry import Directions, Plane, Volume
from .kernels import RAYLEIGH, SPHERICAL, Kernel, vector_kernel
from .objective import Objective
from .problem import read_problem
from .surfaces import Mirror, Surface
from .wavelengths import read_wavelengths


def accumulate_screen(
    field: Fields,
    source: Plane | Volume | Surface | Operand,
    screen: Plane | Volume | Surface | Operand,
    wavelength: ArrayLike,
    *,
    path: Operand | None = None,
    method: str = "auto",
    tol: float = 1e-10,
    precision: str = "double",
    add_to: Sums | None = None,
    progress: bool | None = None,
    device: str | None = None,
) -> Any:
    """Sum spherical waves from every source point onto every screen point.

    With k = 2π/wavelength, and no Fresnel or paraxial approximation::

        U(t) = Σ_s field(s) exp(ikd)/d,    d = |t - s| + path(s)

    Parameters
    ----------
    field : array_like or DeviceArray, or a mapping of names to them
        Of shape ``(..., *source.shape)``. Each field of a batch or a mapping is a frame. Pass them
        together: the set-up is done once, and a direct sum evaluates each wave once for up to 8.
        Each is summed as a scalar, whatever its name.
    source, screen : Plane, Volume, Surface or array_like
        A `Plane`, a `Volume`, or points of shape ``(..., 3)``. A `Surface` is just its points.
    wavelength : float or array_like
        In the unit of the coordinates. An array broadcasts against the field's leading axes.
    path : float or array_like, optional
        A length that is added at each source, such as `lens_path` gives, or one for all.
    method : {"auto", "direct", "atomic", "separable", "fft", "butterfly"}, default "auto"
        "direct" sums every pair. "atomic" does too, but joins partial sums with atomic adds, so
        its last bits vary. "separable" takes two planes with the same `tilt_x`, or with no
        `tilt_y`. "fft" takes parallel, evenly spaced ones whose sample spacings are in a whole
        ratio, up to 64. "butterfly" takes any geometry with a `Plane` or a `Volume` on one side.
        "auto" takes the one expected to be quickest among those that meet `tol`.
    tol : float, default 1e-10
        The relative L2 error allowed for a random field, between 0 and 1, and tested from 1e-3 to
        1e-11. A looser one makes the fast methods faster. Rounding sets a floor under every
        method, of about 5e-15 for each wavelength by which distances differ from that along z.
        Where the waves cancel, a dark screen keeps fewer digits.
    precision : {"double", "single"}, default "double"
        "single" computes and returns complex64, whatever the field, and is for GPUs that are slow
        at doubles. The geometry and `path` stay double, so a long phase loses nothing. A `tol`
        under 2e-5 then counts as that.
    add_to : complex ndarray or DeviceArray, or a mapping of them, optional
        The result is added into this, which is returned.
    progress : bool, optional
        Whether to show a bar. By default, for long work in a terminal or notebook.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray, or a dict of them
        Complex, of shape ``(..., *screen.shape)``. A dict has the names in `field`.

    Raises
    ------
    ValueError
        If a named method cannot meet `tol` in this geometry; the message says why. Also if some
        pair has ``|t - s| = 0`` or ``d = 0``, to within rounding.

    See Also
    --------
    propagate : The physical field, with each sample's area and obliquity.
    ScreenPlan : Sets the sum up once for many fields, and has its adjoint.

    Examples
    --------
    Young's two pinholes, 1 mm apart, make fringes 0.5 mm apart after 1 m:

    >>> import gridwave as gw
    >>> pinholes = [[-0.5e-3, 0, 0], [0.5e-3, 0, 0]]
    >>> screen = gw.Plane([0, 0.25e-3, 0.5e-3], [0], origin=(0, 0, 1.0))
    >>> u = gw.accumulate_screen([1, 1], pinholes, screen, 500e-9)
    >>> (abs(u) ** 2).round(3).tolist()
    [[4.0, 0.0, 4.0]]
    """
    arrays = source, screen, path, *arrays_in(field, add_to)
    with ProgressBar(progress, "accumulate_screen") as bar, Call(device, *arrays) as call:
        given = SPHERICAL, source, screen, wavelength, path, tol, False
        return _sum(call, *given, precision, method, partial(read_scalars, field), add_to, bar)


def propagate(
    field: Fields,
    source: Plane | Surface | Objective,
    screen: Plane | Volume | Surface | Directions | Operand,
    wavelength: ArrayLike,
    *,
    band_limited: bool = False,
    path: Operand | None = None,
    method: str = "auto",
    tol: float = 1e-10,
    precision: str = "double",
    add_to: Sums | None = None,
    progress: bool | None = None,
    device: str | None = None,
) -> Any:
    """Carry a scalar field from a plane to a screen, by the first Rayleigh-Sommerfeld integral.

    With k = 2π/wavelength, r = |t - s|, the source's normal n and the time factor exp(-iωt)::

        U(t) = Σ_s field(s) exp(ik path(s)) dA(s) n·(t - s)/(2π r²) (1/r - ik) exp(ikr)

    dA is ``abs(np.gradient(y))`` ⊗ ``abs(np.gradient(x))`` of the sorted axes, so the samples may
    come in any order. The result is in the field's own unit, so a screen that catches the whole
    beam, and no false image, gets the source's power.

    That sum treats the samples as points, which act as a grating unless the screen is far enough
    away. With `band_limited` they stand for the smooth field through them, and the result is its
    angular spectrum, over the band |κx| ≤ π/dx, |κy| ≤ π/dy and in the source's own coordinates::

        U(t) = ∫ Û(κ) exp(i(κx x + κy y) + i Re(kz) z - Im(kz) |z|) d²κ/(2π)²
        Û(κ) = Σ_s field(s) exp(ik path(s)) dA exp(-iκ·s),    kz = √(k² - κ²)

    Parameters
    ----------
    field : array_like or DeviceArray, or a mapping of names to them
        Of shape ``(..., *source.shape)``. The set-up is done once for a whole batch or mapping.
        Each is carried as a scalar, whatever its name.
    source : Plane, Surface or Objective
        A `Plane` has two or more samples along each axis. On a curved `Surface` the formula is only
        approximate, and an `Objective` has its own.
    screen : Plane, Volume, Surface, Directions or array_like
        A grid, or points of shape ``(..., 3)``, wholly in front of a source `Plane` unless
        `band_limited`. Or `Directions`, for a `Plane`'s far field.
    wavelength : float or array_like
        In the unit of the coordinates. An array broadcasts against the field's leading axes, so n
        wavelengths and one field give n results.
    band_limited : bool, default False
        Right at any distance, zero and negative too, with no false images and no light that wraps
        round. The source must be evenly spaced. `tol` holds for a field that has died out at the
        edges of the plane and of the band. A hard edge is held to 1e-2, and noise to 0.1.
    path : float or array_like, optional
        An optical path at each source sample, such as `lens_path` gives, or one for all.
    method : {"auto", "direct", "atomic", "separable", "fft", "butterfly"}, default "auto"
        As in `accumulate_screen`. "auto" takes the quickest that meets `tol`, and is the only one
        for `band_limited`, `Directions` or an `Objective`.
    tol : float, default 1e-10
        The relative L2 error allowed for a random field. A looser one is faster.
    precision : {"double", "single"}, default "double"
        As in `accumulate_screen`: "single" gives complex64, with a `tol` of 2e-5 at least.
    add_to : complex ndarray or DeviceArray, or a mapping of them, optional
        The result is added into this, which is returned.
    progress : bool, optional
        Whether to show a bar. By default, for long work in a terminal or notebook.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray, or a dict of them
        Complex, of shape ``(..., *screen.shape)``. A dict has the names in `field`.

    Raises
    ------
    ValueError
        If a screen point is not in front of the source, or a named method cannot meet `tol`. With
        `band_limited`, if the source is not evenly spaced.

    Warns
    -----
    SamplingWarning
        If the source is so coarsely sampled that the screen shows a false image or single samples,
        or if a gap in an axis counts as illuminated area. With `band_limited`, only if `path` steps
        by over half a wavelength where there is light.

    See Also
    --------
    propagate_vector : E and H, by Maxwell's equations.
    accumulate_screen : A plain sum of spherical waves, from any points.
    ScreenPlan : Sets the sum up once for many fields, and has its adjoint.

    Examples
    --------
    One Rayleigh range from its waist, a Gaussian beam has half the intensity on its axis:

    >>> import numpy as np
    >>> import gridwave as gw
    >>> waist, wavelength = 0.2e-3, 633e-9
    >>> x = np.linspace(-1e-3, 1e-3, 101)
    >>> beam = np.exp(-(x**2 + x[:, None] ** 2) / waist**2)
    >>> screen = gw.Plane(x, x, origin=(0, 0, np.pi * waist**2 / wavelength))
    >>> u = gw.propagate(beam, gw.Plane(x, x), screen, wavelength)
    >>> print(f"{abs(u[50, 50]) ** 2:.4f}")
    0.5000

    It had the same width as far before its waist, and a longer wave spreads it more:

    >>> before = gw.Plane(x, x, origin=(0, 0, -screen.origin[2]))
    >>> u = gw.propagate(beam, gw.Plane(x, x), before, [633e-9, 1266e-9], band_limited=True)
    >>> (abs(u[:, 50, 50]) ** 2).round(4).tolist()
    [0.5, 0.2]
    """
    arrays = source, screen, path, *arrays_in(field, add_to)
    with ProgressBar(progress, "propagate") as bar, Call(device, *arrays) as call:
        given = RAYLEIGH, source, screen, wavelength, path, tol, band_limited
        return _sum(call, *given, precision, method, partial(read_scalars, field), add_to, bar)


def propagate_vector(
    field: Mapping[str, Operand],
    source: Plane | Surface | Mirror | Objective,
    screen: Plane | Volume | Surface | Directions | Operand,
    wavelength: ArrayLike,
    *,
    components: Iterable[str] | None = None,
    band_limited: bool = False,
    path: Operand | None = None,
    method: str = "auto",
    tol: float = 1e-10,
    precision: str = "double",
    add_to: Mapping[str, Target] | None = None,
    progress: bool | None = None,
    device: str | None = None,
) -> Any:
    """Carry an electromagnetic field to a screen, by Maxwell's equations.

    With k = 2π/wavelength, G = exp(ikr)/(4πr), the normal n and the time factor exp(-iωt), E is::

        Plane      2 ∇ × Σ (n × E) G dA
        Surface    ∇ × Σ (n × E) G dA + (i/k) ∇ × ∇ × Σ (n × H) G dA
        Mirror     (i/k) ∇ × ∇ × Σ 2 (n × H) G dA,  for the incident H
        Objective  Richards and Wolf's integral

    H = ∇ × E/(ik) is in E's unit, which makes it the physical one times the medium's impedance.

    Parameters
    ----------
    field : mapping of str to array_like or DeviceArray
        The components Ex, Ey and Ez, or Erho, Ephi and Ez about the z axis, on which φ = 0; and
        likewise for H. They are in the common frame, never a tilted plane's own. Each has the shape
        ``(..., *source.shape)``, and their leading axes broadcast. One that is left out is zero,
        and what the source does not need is ignored.
    source : Plane, Surface, Mirror or Objective
        A `Plane` needs E, of which the tangential part counts. A `Surface` needs E and H. A
        `Mirror` needs the incident H, or else E. An `Objective` needs E across its pupil.
    screen : Plane, Volume, Surface, Directions or array_like
        As in `propagate`. `Directions` need a source `Plane`, and have only Cartesian components.
    wavelength : float or array_like
        In the unit of the coordinates, and in the medium. An array broadcasts against the field's
        leading axes.
    components : iterable of str, optional
        The names of the results. By default E's three, which are cylindrical if the input was.
    band_limited : bool, default False
        As in `propagate`, from a `Plane`. Each plane wave has k·E = 0 and H = k × E/k.
    path : float or array_like, optional
        An optical path at each source sample, which multiplies the field by exp(ik path).
    method : {"auto", "direct", "atomic", "separable", "fft", "butterfly"}, default "auto"
        As in `accumulate_screen`. "separable" and "fft" give only E, and only from a `Plane`.
        "auto" is the only one for `band_limited`, `Directions` or an `Objective`.
    tol : float, default 1e-10
        The relative L2 error allowed for a random field, over the three components of E or of H.
    precision : {"double", "single"}, default "double"
        As in `accumulate_screen`: "single" gives complex64, with a `tol` of 2e-5 at least.
    add_to : mapping of str to complex ndarray or DeviceArray, optional
        The results are added into this, which is returned.
    progress : bool, optional
        Whether to show a bar. By default, for long work in a terminal or notebook.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    dict of str to ndarray or DeviceArray
        Each is complex, of shape ``(..., *screen.shape)``.

    Raises
    ------
    ValueError
        If a name is unknown, if x or y is given beside rho or phi, or if a field that the source
        needs is missing altogether. Also as `propagate` does.

    Warns
    -----
    SamplingWarning
        As `propagate` does. A `Surface` is checked only for false images, and only if it is a grid.

    See Also
    --------
    propagate : A scalar field.
    ScreenPlan : Sets the sum up once for many fields, and has its adjoint.

    Examples
    --------
    At the focus of a radially polarised beam, Erho is dark and Ez is bright:

    >>> import numpy as np
    >>> import gridwave as gw
    >>> x = np.linspace(-1e-3, 1e-3, 100)
    >>> lens, rho = gw.Plane(x, x), np.hypot(x, x[:, None]) / 0.3e-3
    >>> beam, path = {"Erho": rho * np.exp(-(rho**2))}, gw.lens_path(lens, 3e-3)
    >>> e = gw.propagate_vector(beam, lens, [[0, 0, 3e-3], [2e-6, 0, 3e-3]], 800e-9, path=path)
    >>> abs(e["Erho"]).round().tolist(), abs(e["Ez"]).round().tolist()
    ([0.0, 50.0], [12.0, 3.0])
    """
    arrays = source, screen, path, *arrays_in(field, add_to)
    with ProgressBar(progress, "propagate_vector") as bar, Call(device, *arrays) as call:
        naming = Naming(source, screen, components)
        given = vector_kernel(naming.wanted), source, screen, wavelength, path, tol, band_limited
        return _sum(call, *given, precision, method, partial(naming.read, field), add_to, bar)


def _sum(
    call: Call,
    kernel: Kernel,
    source: object,
    screen: object,
    wavelength: object,
    path: object,
    tol: object,
    band_limited: object,
    precision: object,
    method: str,
    read: Reader,
    add_to: object,
    bar: Progress,
) -> Any:
    lengths = read_wavelengths(wavelength)
    shortest = lengths if isinstance(lengths, float) else min(lengths.ravel().tolist(), default=1.0)
    working = arguments.precision(precision)
    given = kernel, source, screen, shortest, path, tol, call.device, band_limited, working
    if isinstance(lengths, float):
        return sum_once(call, given, method, read, add_to, bar)
    return sum_each(call, read_problem(*given), lengths, method, read, add_to, bar)
