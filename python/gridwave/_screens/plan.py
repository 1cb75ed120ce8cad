"""A screen sum that is kept."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from .._frontend import arguments
from .._frontend.array import Operand
from .._frontend.call import Call
from .._frontend.linear import LinearMap, LinearPlan, Names
from .._frontend.progress_bar import ProgressBar
from .._runtime.precision import DOUBLE
from .components import Naming, read_names
from .engine import KEPT_USE, Engine, delivered
from .fields import SCREEN, SOURCE, Fields, Sums, arrays_in, read_outputs, read_scalars
from .geometry import Directions, Plane, Volume
from .kernels import KERNELS, vector_kernel
from .linear import linear_map
from .objective import Objective
from .problem import read_problem
from .surfaces import Mirror, Surface
from .wavelengths import read_wavelengths


class ScreenPlan(LinearPlan[Engine]):
    """A screen sum that is set up once, and applied to many fields: ``plan(field)``.

    The plan keeps its own copy of the geometry on its device, and factors or spectra of up to five
    times the size of an input and an output. It pickles without those, and sets itself up again
    wherever it is next used. A result is a DeviceArray only if that call's field is on a device.

    Parameters
    ----------
    source, screen : Plane, Volume, Surface, Mirror, Objective, Directions or array_like
        Whatever the kernel's own function takes.
    wavelength : float
        In the unit of the coordinates. A plan has only one.
    kernel : {"spherical", "rayleigh-sommerfeld", "vector"}
        The sum of `accumulate_screen`, of `propagate`, or of `propagate_vector`. A vector plan
        takes and gives mappings of components, as that function does.
    band_limited : bool, default False
        As in `propagate`. It is not for "spherical".
    components : iterable of str, optional
        For "vector": the names of the results, as in `propagate_vector`.
    inputs : iterable of str, optional
        For "vector": the names that `adjoint` gives. By default Ex, Ey and Ez for a `Plane`, those
        and Hx, Hy and Hz for a `Surface`, H's three for a `Mirror`, and Ex and Ey for an
        `Objective`.
    path : float or array_like, optional
        A length that is added at each source, such as `lens_path` gives, or one for all.
    method : {"auto", "direct", "atomic", "separable", "fft", "butterfly"}, default "auto"
        As in `accumulate_screen`. Here "auto" expects 16 calls of one field each, so it may choose
        otherwise than for a single call.
    tol : float, default 1e-10
        The relative L2 error allowed for a random field. A looser one is faster.
    precision : {"double", "single"}, default "double"
        As in `accumulate_screen`. Results are then complex128, or complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where the plan computes. By default where the device arrays are, else the default device.

    See Also
    --------
    differentiable : For PyTorch and JAX.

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
        "components",
        "inputs",
        "precision",
    )

    def __init__(
        self,
        source: Plane | Volume | Surface | Mirror | Objective | Operand,
        screen: Plane | Volume | Surface | Directions | Operand,
        wavelength: float,
        *,
        kernel: str,
        band_limited: bool = False,
        components: Iterable[str] | None = None,
        inputs: Iterable[str] | None = None,
        path: Operand | None = None,
        method: str = "auto",
        tol: float = 1e-10,
        precision: str = "double",
        device: str | None = None,
    ) -> None:
        names = read_names(components, "components"), read_names(inputs, "inputs")
        given = source, screen, wavelength, kernel, path, method, tol, device, band_limited
        self._start(*given, *names, precision)

    @property
    def method(self) -> str:
        """The name of the method in use, which is never "auto".

        It is "far-field" onto `Directions`, "objective" from an `Objective`, and otherwise
        "band-limited" with `band_limited`.
        """
        return self._state.method

    @property
    def inputs(self) -> tuple[str, ...] | None:
        """The names that a vector plan's adjoint gives. None for a scalar plan."""
        return self._naming.inputs if self._naming else None

    @property
    def components(self) -> tuple[str, ...] | None:
        """The names that a vector plan gives for its `inputs`. None for a scalar plan."""
        return self._naming.components_for(self._naming.inputs) if self._naming else None

    @property
    def _is_vector(self) -> bool:
        return bool(self._arguments["kernel"] == "vector")

    @functools.cached_property
    def _naming(self) -> Naming | None:
        if not self._is_vector:
            return None
        return Naming(*map(self._arguments.get, ("source", "screen", "components", "inputs")))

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
            Complex, of shape ``(..., *screen.shape)``. A dict has the names in `field`, or a
            vector plan's components.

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
            Of shape ``(..., *screen.shape)``. Any of a vector plan's components that is left out is
            zero.
        add_to : complex ndarray or DeviceArray, or a mapping of them, optional
            The result is added into this, which is returned.
        progress : bool, optional
            Whether to show a bar. By default, for long work in a terminal or notebook.

        Returns
        -------
        ndarray or DeviceArray, or a dict of them
            Complex, of shape ``(..., *source.shape)``. A dict has the names in `screen_field`, or a
            vector plan's `inputs`.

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
            read = self._naming.read if self._naming else read_scalars
            request, end = read(field, side, engine.shapes[side]), SOURCE if adjoint else SCREEN
            outputs = read_outputs(add_to, request.batches, engine.shapes[end])
            sums = engine.apply(request, bar, adjoint=adjoint)
            return delivered(call, request, sums, add_to, outputs)

    def _linear_map(self, inputs: Names = ()) -> LinearMap:
        naming = self._naming
        return linear_map(self._state, naming.taking(inputs) if naming and inputs else naming)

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
        band_limited: bool = False,  # older pickles lack this, and those after it
        components: Names | None = None,
        inputs: Names | None = None,
        precision: str = "double",
    ) -> Engine:
        if arguments.choice(kernel, "kernel", [*KERNELS, "vector"]) == "vector":
            kind = vector_kernel(Naming(source, screen, components, inputs).wanted)
        elif components or inputs:
            raise ValueError(f"components and inputs are for kernel='vector', not {kernel!r}")
        else:
            kind = KERNELS[kernel]
        length = read_wavelengths(wavelength)
        if not isinstance(length, float):
            raise ValueError(
                f"wavelength must be one number for a plan, not an array of shape {length.shape}; "
                "make a plan for each, or give the array to propagate or accumulate_screen"
            )
        with Call(device, source, screen, path) as call:
            given = kind, source, screen, length, path, tol, call.device, band_limited
            return Engine(read_problem(*given, arguments.precision(precision)), method, KEPT_USE)

    def _describe(self, state: Engine) -> str:
        single = "" if state.precision is DOUBLE else f"precision={state.precision.name!r}, "
        return (
            f"{state.shapes[SOURCE]} -> {state.shapes[SCREEN]}, "
            f"method={state.method!r}, {single}device={state.device.name!r}"
        )
