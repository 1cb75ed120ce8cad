"""A screen sum that is kept."""

from __future__ import annotations

from typing import Any

from .._frontend import arguments
from .._frontend.array import Operand
from .._frontend.call import Call
from .._frontend.pickling import KeptPlan
from .._frontend.progress_bar import ProgressBar
from .costs import Usage
from .engine import Engine, delivered
from .fields import SCREEN, SOURCE, Fields, Sums, arrays_in, read_fields, read_outputs
from .geometry import Directions, Plane, Volume
from .kernels import KERNELS
from .problem import read_problem
from .wavelengths import read_wavelengths

_LIKELY_USE = Usage(frames=1, calls=16)


class ScreenPlan(KeptPlan[Engine]):
    """A screen sum that is set up once, and applied to many fields: ``plan(field)``.

    The plan keeps its own copy of the geometry on its device, and factors or spectra of up to five
    times the size of an input and an output. It pickles without those, and sets itself up again
    wherever it is next used. A result is a DeviceArray only if that call's field is on a device.

    Parameters
    ----------
    source, screen : Plane, Volume, Directions or array_like
        A `Plane`, a `Volume`, or points of shape ``(..., 3)``. "rayleigh-sommerfeld" needs a
        source `Plane`, and takes `Directions` as a screen too.
    wavelength : float
        In the unit of the coordinates. A plan has only one.
    kernel : {"spherical", "rayleigh-sommerfeld"}
        The sum of `accumulate_screen`, or that of `propagate`.
    band_limited : bool, default False
        As in `propagate`, whose kernel it needs.
    path : float or array_like, optional
        A length that is added at each source, such as `lens_path` gives, or one for all.
    method : {"auto", "direct", "atomic", "separable", "fft", "butterfly"}, default "auto"
        As in `accumulate_screen`. Here "auto" expects 16 calls of one field each, so it may choose
        otherwise than for a single call.
    tol : float, default 1e-10
        The relative L2 error allowed for a random field. A looser one is faster.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where the plan computes. By default where the device arrays are, else the default device.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> x = np.linspace(-1e-3, 1e-3, 101)
    >>> near, far = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 0.1))
    >>> plan = gw.ScreenPlan(near, far, 633e-9, kernel="rayleigh-sommerfeld")
    >>> for waist in (1e-4, 2e-4):
    ...     beam = np.exp(-(x**2 + x[:, None] ** 2) / waist**2)
    ...     print(f"{abs(plan(beam)[50, 50]) ** 2:.3f}")
    0.198
    0.798
    """

    __module__ = "gridwave"
    _ARGUMENTS = (
        "source",
        "screen",
        "wavelength",
        "kernel",
        "path",
        "method",
        "tol",
        "device",
        "band_limited",
    )

    def __init__(
        self,
        source: Plane | Volume | Operand,
        screen: Plane | Volume | Directions | Operand,
        wavelength: float,
        *,
        kernel: str,
        band_limited: bool = False,
        path: Operand | None = None,
        method: str = "auto",
        tol: float = 1e-10,
        device: str | None = None,
    ) -> None:
        self._start(source, screen, wavelength, kernel, path, method, tol, device, band_limited)

    @property
    def method(self) -> str:
        """The name of the method in use, which is never "auto".

        It is "far-field" onto `Directions`, and otherwise "band-limited" with `band_limited`.
        """
        return self._state.method

    def __call__(
        self, field: Fields, *, add_to: Sums | None = None, progress: bool | None = None
    ) -> Any:
        """Sum a field from the source onto the screen.

        Parameters
        ----------
        field : array_like or DeviceArray, or a mapping of names to them
            Of shape ``(..., *source.shape)``.
        add_to : complex ndarray or DeviceArray, or a mapping of them, optional
            The result is added into this, which is returned.
        progress : bool, optional
            Whether to show a bar. By default, for long work in a terminal or notebook.

        Returns
        -------
        ndarray or DeviceArray, or a dict of them
            Complex, of shape ``(..., *screen.shape)``. A dict has the names in `field`.

        Examples
        --------
        >>> import gridwave as gw
        >>> plan = gw.ScreenPlan([0, 0, 0], [[0, 0, 2], [0, 0, 4]], 0.5, kernel="spherical")
        >>> u = plan({"Ex": 1.0, "Ey": 2.0})
        >>> abs(u["Ey"]).round(12).tolist()
        [1.0, 0.5]
        """
        return self._apply(field, add_to, progress, adjoint=False)

    def adjoint(
        self, screen_field: Fields, *, add_to: Sums | None = None, progress: bool | None = None
    ) -> Any:
        """Apply the plan's conjugate transpose, from the screen back to the source.

        ``vdot(plan(u), v)`` equals ``vdot(u, plan.adjoint(v))`` to rounding, at any `tol`. It
        undoes `propagate` only if the screen catches the whole beam, and neither plane's pitch
        gives a false image on the other.

        Parameters
        ----------
        screen_field : array_like or DeviceArray, or a mapping of names to them
            Of shape ``(..., *screen.shape)``.
        add_to : complex ndarray or DeviceArray, or a mapping of them, optional
            The result is added into this, which is returned.
        progress : bool, optional
            Whether to show a bar. By default, for long work in a terminal or notebook.

        Returns
        -------
        ndarray or DeviceArray, or a dict of them
            Complex, of shape ``(..., *source.shape)``. A dict has the names in `screen_field`.

        Examples
        --------
        >>> import numpy as np
        >>> import gridwave as gw
        >>> x = np.linspace(-1e-3, 1e-3, 101)
        >>> near, far = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 0.1))
        >>> plan = gw.ScreenPlan(near, far, 633e-9, kernel="rayleigh-sommerfeld")
        >>> beam = np.exp(-(x**2 + x[:, None] ** 2) / 2e-4**2)
        >>> np.allclose(plan.adjoint(plan(beam)), beam, atol=1e-6)
        True
        """
        return self._apply(screen_field, add_to, progress, adjoint=True)

    def _apply(self, field: Fields, add_to: Sums | None, progress: object, *, adjoint: bool) -> Any:
        engine, side = self._state, SCREEN if adjoint else SOURCE
        arrays = arrays_in(field, add_to)
        with ProgressBar(progress, "ScreenPlan") as bar, Call(engine.device.name, *arrays) as call:
            fields = read_fields(field, side, engine.shapes[side])
            batches = {name: f.batch for name, f in fields.items()}
            outputs = read_outputs(add_to, batches, engine.shapes[SOURCE if adjoint else SCREEN])
            sums = engine.apply(fields, bar, adjoint=adjoint)
            return delivered(call, field, sums, add_to, outputs)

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
        band_limited: bool = False,  # which older pickles lack
    ) -> Engine:
        kind = KERNELS[arguments.choice(kernel, "kernel", KERNELS)]
        length = read_wavelengths(wavelength)
        if not isinstance(length, float):
            raise ValueError(
                f"wavelength must be one number for a plan, not an array of shape {length.shape}; "
                "make a plan for each, or give the array to propagate or accumulate_screen"
            )
        with Call(device, source, screen, path) as call:
            given = kind, source, screen, length, path, tol, call.device, band_limited
            return Engine(read_problem(*given), method, _LIKELY_USE)

    def _describe(self, state: Engine) -> str:
        return (
            f"{state.shapes[SOURCE]} -> {state.shapes[SCREEN]}, "
            f"method={state.method!r}, device={state.device.name!r}"
        )
