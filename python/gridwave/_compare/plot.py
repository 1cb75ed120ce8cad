"""Actual, expected and their difference, side by side."""

from __future__ import annotations

from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._runtime.view import Shape
from .variable import Arrays

_MAX_VARIABLES = 4


def _plane(shape: Shape, worst: tuple[int, ...] | None) -> tuple[int | slice, ...]:
    """The index of the slice along the two longest axes that passes through the worst element."""
    shown = np.argsort(shape, kind="stable")[-2:] if all(shape) else range(len(shape))
    through = worst or (0,) * len(shape)
    return tuple(slice(None) if axis in shown else i for axis, i in enumerate(through))


def _rows(name: str, arrays: Arrays) -> Iterator[tuple[str, Arrays]]:
    actual, expected, worst = arrays
    key = _plane(actual.shape, worst)
    if actual.ndim > 2:
        name += f"[{', '.join(str(i) if isinstance(i, int) else ':' for i in key)}]"
    actual, expected = actual[key], expected[_plane(expected.shape, worst)]
    worst = worst and tuple(i for i, k in zip(worst, key, strict=True) if isinstance(k, slice))
    is_complex = np.iscomplexobj(actual) or np.iscomplexobj(expected)
    parts = {"real part": np.real, "imaginary part": np.imag} if is_complex else {"": np.real}
    for part_name, part in parts.items():
        label = ", ".join(filter(None, [name, part_name]))
        yield label, Arrays(part(actual).astype(float), part(expected).astype(float), worst)


def _largest(*arrays: NDArray[np.float64]) -> float:
    return max(float(np.max(abs(a), where=np.isfinite(a), initial=0)) for a in arrays) or 1.0


def _show(axes: Axes, values: NDArray[np.float64], limit: float) -> None:
    if values.ndim == 1 or not values.size:
        axes.plot(values.ravel(), marker="." if len(values) <= 100 else "", linewidth=0.8)
        return
    colours = plt.get_cmap("RdBu_r").with_extremes(bad="black")  # NaN and Inf
    image = axes.imshow(values, colours, vmin=-limit, vmax=limit, aspect="auto")
    axes.figure.colorbar(image, ax=axes)


def _draw_row(panels: list[Axes], label: str, arrays: Arrays) -> None:
    actual, expected, worst = arrays
    limit = _largest(actual, expected)
    panels[0].set_ylabel(label, parse_math=False)
    _show(panels[0], actual, limit)
    _show(panels[1], expected, limit)
    if actual.shape != expected.shape:
        panels[2].text(0.5, 0.5, "the shapes differ", ha="center")
        panels[2].set_axis_off()
        return
    with np.errstate(all="ignore"):
        difference = actual - expected
    _show(panels[2], difference, _largest(difference))
    if worst and len(worst) == 2:  # circled, since one wrong element can be smaller than a pixel
        panels[2].plot(*worst[::-1], "o", color="black", fillstyle="none", markersize=12)


def draw(variables: dict[str, Arrays]) -> Figure:
    shown = list(variables)[:_MAX_VARIABLES]
    rows = [row for name in shown for row in _rows(name, variables[name])]
    size = 12, 0.4 + 2.8 * len(rows)
    figure, grid = plt.subplots(len(rows), 3, figsize=size, layout="constrained", squeeze=False)
    for panels, row in zip(grid, rows, strict=True):
        _draw_row(list(panels), *row)
    for panel, title in zip(grid[0], ["actual", "expected", "actual - expected"], strict=True):
        panel.set_title(title)
    return figure
