"""Intensity and phase, over a plane's own coordinates."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._screens.geometry import Plane

Floats: TypeAlias = NDArray[np.float64]

_METRES = {"km": 1e3, "m": 1.0, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9}
_MAX_ASPECT_RATIO = 6  # beyond this, true proportions would leave a sliver
_NOT_FINITE_COLOUR = "lime"  # in neither colour map


class _Axis(NamedTuple):
    label: str
    order: NDArray[np.intp]  # the permutation that sorts the samples
    edges: Floats


def _axis(label: str, samples: Floats) -> _Axis:
    order = np.argsort(samples)
    rising = samples[order]
    if rising[0] == rising[-1]:
        half = abs(rising[0]) / 2 or 0.5
        return _Axis(label, order, rising[0] + np.linspace(-half, half, len(rising) + 1))
    extended = np.pad(rising, 1, "reflect", reflect_type="odd")
    return _Axis(label, order, (extended[1:] + extended[:-1]) / 2)


def _plane_axes(plane: Plane, unit: str | None) -> tuple[_Axis, _Axis]:
    size = 1.0
    if unit == "m":
        reach = max(abs(plane.x).max(), abs(plane.y).max())
        unit = next((name for name, size in _METRES.items() if reach >= size), "nm")
        size = _METRES[unit]
    suffix = f" ({unit})" if unit else ""
    return _axis(f"x{suffix}", plane.x / size), _axis(f"y{suffix}", plane.y / size)


def _show(panel: Axes, x: _Axis, y: _Axis, values: Any, title: str, **style: Any) -> Colorbar:
    image = panel.pcolorfast(x.edges, y.edges, values, **style)
    image.set_cmap(image.get_cmap().with_extremes(bad=_NOT_FINITE_COLOUR))
    # Shrinking must average colours: averaged phases would make a line of 0 at each wrap.
    plt.setp(image, interpolation="antialiased", interpolation_stage="rgba")
    is_oblong = not 1 / _MAX_ASPECT_RATIO < np.ptp(x.edges) / np.ptp(y.edges) < _MAX_ASPECT_RATIO
    panel.set_aspect("auto" if is_oblong else "equal")
    panel.set_title(title, parse_math=False)
    panel.set_xlabel(x.label, parse_math=False)
    panel.set_ylabel(y.label, parse_math=False)
    panel.ticklabel_format(scilimits=(-2, 4))
    return panel.figure.colorbar(image, cax=panel.inset_axes((1.04, 0, 0.05, 1)))


def draw(frames: list[tuple[str, NDArray[Any]]], plane: Plane | None, unit: str | None) -> Figure:
    """Side by side for one field; for several, a column each."""
    rows, columns = (1, 2) if len(frames) == 1 else (2, len(frames))
    size = 4.1 * columns, 3.4 * rows
    figure, grid = plt.subplots(rows, columns, figsize=size, layout="constrained")
    for (name, u), (first, second) in zip(frames, grid.reshape(2, -1).T, strict=True):
        if plane is None:
            x, y = map(_axis, ("column", "row"), (np.arange(float(n)) for n in u.shape[::-1]))
        else:
            x, y = _plane_axes(plane, unit)
        u = u[np.ix_(y.order, x.order)].astype(np.complex128) + 0  # -0.0 has a phase of π
        with np.errstate(all="ignore"):
            intensity, phase = abs(u) ** 2, np.where(np.isfinite(u), np.angle(u), np.nan)
        peak = float(np.max(intensity, where=np.isfinite(intensity), initial=0)) or 1.0
        lost = np.count_nonzero(~np.isfinite(u))  # in the title, as a few would be invisible
        title = f"|{name}|²" + (f" ({lost} NaN or Inf)" if lost else "")
        _show(first, x, y, intensity, title, cmap="inferno", vmin=0, vmax=peak)
        title = f"phase of {name}"
        bar = _show(second, x, y, phase, title, cmap="twilight", vmin=-np.pi, vmax=np.pi)
        bar.set_ticks([-np.pi, 0, np.pi], labels=["\N{MINUS SIGN}π", "0", "π"])
    return figure
