"""The arguments of `field`, read without Matplotlib."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._frontend.arguments import numeric_array
from .._runtime.cpu import HOST
from .._runtime.extras import require_matplotlib
from .._screens.fields import SCREEN, Fields, by_name, on_side
from .._screens.geometry import Directions, Plane, Volume

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_FIELDS = 8


def _titled_frames(
    u: Fields, plane: Plane | Volume | Directions | None
) -> list[tuple[str, NDArray[Any]]]:
    frames: list[tuple[str, NDArray[Any]]] = []
    for key, value in by_name(u).items():
        label = "u" if key is None else f"u[{key!r}]"
        array = numeric_array(value, label)
        if plane is not None:
            side = SCREEN._replace(name=type(plane).__name__.lower())
            array = array.reshape(on_side(HOST.borrow(array), side, plane.shape, label).shape)
        if array.ndim < 2 or array.size == 0:
            raise ValueError(f"{label} must have rows and columns, not shape {array.shape}")
        batch = array.shape[: -len(plane.shape) if plane else -2]
        if len(frames) + math.prod(batch) > _MAX_FIELDS:
            raise ValueError(
                f"u can hold at most {_MAX_FIELDS} fields, in its names and leading axes; "
                f"{label} has shape {array.shape}"
                + (". To draw cuts through it, give its Volume" * (array.ndim > 2 and not plane))
            )
        name = "u" if key is None else str(key)
        for index in np.ndindex(batch):
            frames.append((f"{name}{list(index)}" if index else name, array[index]))
    if not frames:
        raise ValueError("u must hold at least one field")
    return frames


def field(
    u: Fields, plane: Plane | Volume | Directions | None = None, *, unit: str | None = None
) -> Figure:
    """Draw the intensity |u|² and the phase of complex fields.

    In a notebook, end the line with ``;``, or the figure shows twice.

    Parameters
    ----------
    u : array_like, DeviceArray, or mapping of them
        Of shape ``(..., *plane.shape)``, or a mapping of names to such arrays: eight fields at
        most. Of several, each gets panels of its own, with its own scale.
    plane : Plane, Volume or Directions, optional
        Gives the axes, which may be uneven. Without it they count columns and rows. The second
        axis, y or the row, points up. Of a `Volume`, the x-y, z-x and z-y cuts through the samples
        nearest to its middle are drawn, on one scale. A cut that is only a line is left out.
    unit : str, optional
        The unit of the plane's coordinates, for the labels; it needs `plane`. "m" is shown as km
        to nm, whichever suits.

    Returns
    -------
    matplotlib.figure.Figure
        A new pyplot figure.

    Raises
    ------
    ImportError
        Without Matplotlib, which the extra ``gridwave[plot]`` installs.

    Notes
    -----
    The phase's colour map is cyclic, so -π and π look alike. NaN and Inf are bright green, and
    the title counts them. Names and units are plain text, not TeX.

    Where samples outnumber pixels, even axes are averaged, but uneven ones show the nearest
    sample, so fine fringes can alias: zoom in, or raise the ``dpi``.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> x = np.linspace(-2e-3, 2e-3, 101)
    >>> z = (x + 1j * x[:, None]) / 1e-3
    >>> figure = gw.plot.field({"vortex": z * np.exp(-abs(z) ** 2)}, gw.Plane(x, x), unit="m")
    >>> [(panel.get_title(), panel.get_xlabel()) for panel in figure.axes]
    [('|vortex|²', 'x (mm)'), ('phase of vortex', 'x (mm)')]
    >>> figure.savefig("vortex.png")
    >>> volume = gw.Volume(x, x, x[::10])
    >>> figure = gw.plot.field(np.ones(volume.shape), volume, unit="m")
    >>> [panel.get_title() for panel in figure.axes[:3]]
    ['|u|² at z = 0 mm', '|u|² at y = 0 mm', '|u|² at x = 0 mm']
    """
    if plane is not None and not isinstance(plane, Plane | Volume | Directions):
        raise TypeError(
            f"plane must be a Plane, a Volume or Directions, not {type(plane).__name__}"
        )
    if unit is not None and (plane is None or not isinstance(unit, str)):
        raise TypeError(f"unit must be text such as 'm', and needs a plane; it is {unit!r}")
    if unit is not None and isinstance(plane, Directions):
        raise TypeError("Directions are sines, which have no unit")
    require_matplotlib("a plot")
    from ._panels import draw

    return draw(_titled_frames(u, plane), plane, unit)
