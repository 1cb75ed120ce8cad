"""Intensity and phase, over a plane's own coordinates or on cuts through a volume."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._screens.geometry import Directions, Plane, Volume

Floats: TypeAlias = NDArray[np.float64]

_METRES = {"km": 1e3, "m": 1.0, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9}
_MAX_ASPECT_RATIO = 6  # beyond this, true proportions would leave a sliver
_NOT_FINITE_COLOUR = "lime"  # in neither colour map
_CUTS = (0, 1, 2), (2, 0, 1), (2, 1, 0)  # the axes that run across and up, and the fixed one


class _Axis(NamedTuple):
    label: str
    order: NDArray[np.intp]  # the permutation that sorts the samples
    edges: Floats


class _Picture(NamedTuple):
    x: _Axis
    y: _Axis
    values: NDArray[Any]
    where: str = ""  # in a volume


def _axis(label: str, samples: Floats) -> _Axis:
    order = np.argsort(samples)
    rising = samples[order]
    if rising[0] == rising[-1]:
        half = abs(rising[0]) / 2 or 0.5
        return _Axis(label, order, rising[0] + np.linspace(-half, half, len(rising) + 1))
    extended = np.pad(rising, 1, "reflect", reflect_type="odd")
    return _Axis(label, order, (extended[1:] + extended[:-1]) / 2)


def _grid_axes(grid: Plane | Volume | Directions, unit: str | None) -> tuple[list[_Axis], str]:
    """From x on, and the unit that they are shown in."""
    if isinstance(grid, Directions):
        return [_axis("sx", grid.sx), _axis("sy", grid.sy)], ""
    size = 1.0
    if unit == "m":
        reach = max(abs(samples).max() for samples in grid._axes)
        unit = next((name for name, size in _METRES.items() if reach >= size), "nm")
        size = _METRES[unit]
    suffix = f" ({unit})" if unit else ""
    named = zip("xyz", grid._axes, strict=False)
    return [_axis(name + suffix, samples / size) for name, samples in named], unit or ""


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


def _intensity(u: NDArray[Any]) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(abs(u.astype(np.complex128)) ** 2)


def _peak(*pictures: NDArray[Any]) -> float:
    intensities = map(_intensity, pictures)
    return max(float(np.max(i, where=np.isfinite(i), initial=0)) for i in intensities) or 1.0


def _show_both(panels: Any, name: str, picture: _Picture, peak: float) -> None:
    x, y, u, where = picture
    u = u[np.ix_(y.order, x.order)].astype(np.complex128) + 0  # -0.0 has a phase of π
    phase = np.where(np.isfinite(u), np.angle(u), np.nan)
    lost = np.count_nonzero(~np.isfinite(u))  # in the title, as a few would be invisible
    title = f"|{name}|²{where}" + (f" ({lost} NaN or Inf)" if lost else "")
    _show(panels[0], x, y, _intensity(u), title, cmap="inferno", vmin=0, vmax=peak)
    title = f"phase of {name}{where}"
    bar = _show(panels[1], x, y, phase, title, cmap="twilight", vmin=-np.pi, vmax=np.pi)
    bar.set_ticks([-np.pi, 0, np.pi], labels=["\N{MINUS SIGN}π", "0", "π"])


def _position(samples: Floats, index: int) -> str:
    """With enough digits to tell it from its neighbours, and none that are only rounding."""
    position = samples[index]
    gaps = abs(samples - position)
    if not gaps.any():
        return f"{position + 0:g}"
    decimals = 2 - math.floor(math.log10(gaps[gaps > 0].min()))
    return f"{round(float(position), decimals) + 0:.15g}"


def _central_cuts(u: NDArray[Any], volume: Volume, unit: str | None) -> list[_Picture]:
    """Those that are more than a line, or else one that shows all there is."""
    axes, shown_unit = _grid_axes(volume, unit)
    size = _METRES[shown_unit] if unit == "m" else 1
    cuts = []
    for across, up, fixed in _CUTS:
        samples = volume._axes[fixed]
        order = axes[fixed].order[::-1]  # of two that are as near, the later is n // 2
        distances = abs(samples[order] - volume._box.middle[fixed])
        middle = order[np.isclose(distances, distances.min(), 1e-6, 0).argmax()]
        values = u.transpose(2 - fixed, 2 - up, 2 - across)[middle]
        where = f" at {'xyz'[fixed]} = {_position(samples / size, middle)} {shown_unit}".rstrip()
        cuts.append(_Picture(axes[across], axes[up], values, where))
    areas = [cut for cut in cuts if min(cut.values.shape) > 1]
    return areas or [max(cuts, key=lambda cut: cut.values.size)]


def _pictures(
    u: NDArray[Any], grid: Plane | Volume | Directions | None, unit: str | None
) -> list[_Picture]:
    if isinstance(grid, Volume):
        return _central_cuts(u, grid, unit)
    if grid is None:
        x, y = map(_axis, ("column", "row"), (np.arange(float(n)) for n in u.shape[::-1]))
    else:
        (x, y), _ = _grid_axes(grid, unit)
    return [_Picture(x, y, u)]


def draw(
    frames: list[tuple[str, NDArray[Any]]],
    grid: Plane | Volume | Directions | None,
    unit: str | None,
) -> Figure:
    """Side by side for one picture; for several, a column each. Each field's cuts start a row."""
    pictures = [_pictures(u, grid, unit) for _, u in frames]
    bands, columns = (len(frames), len(pictures[0])) if len(pictures[0]) > 1 else (1, len(frames))
    rows, across = (1, 2) if bands * columns == 1 else (2 * bands, columns)
    size = 4.1 * across, 3.4 * rows
    figure, panels = plt.subplots(rows, across, figsize=size, layout="constrained")
    pairs = iter(panels.reshape(bands, 2, columns).transpose(0, 2, 1).reshape(-1, 2))
    for (name, _), own in zip(frames, pictures, strict=True):
        peak = _peak(*(picture.values for picture in own))
        for picture in own:
            _show_both(next(pairs), name, picture, peak)
    return figure
