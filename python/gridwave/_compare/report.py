"""The outcome of a comparison."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._frontend.printing import printable
from .._runtime.extras import require_matplotlib

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .variable import Arrays


@dataclass(frozen=True, repr=False, kw_only=True)
class Report:
    """True if the two sides match. Printing it says how closely, or why they do not.

    Attributes:
        ok: Whether they match, once any allowed causes are undone.
        error: The largest difference over the largest expected value; inf if the shapes differ,
            or if NaN or Inf do.
        index: Where in `actual` that difference is, if there is such a place.
        causes: The names of what explains the mismatch; empty if nothing does.
        variables: A report for each name that was compared.
        unchecked: The other names on either side.
    """

    ok: bool
    error: float
    index: tuple[int, ...] | None
    causes: tuple[str, ...] = ()
    variables: dict[str, Report] = field(default_factory=dict)
    unchecked: tuple[str, ...] = ()
    _text: str = ""  # empty if there are `variables`, which each have their own
    _arrays: Arrays | None = field(default=None, compare=False)

    def __bool__(self) -> bool:
        return self.ok

    def _rows(self) -> Sequence[tuple[str, str, bool | None]]:
        parts = self.variables or {"": self}
        rows = [(printable(name), part._text, part.ok) for name, part in parts.items()]
        unchecked = "not checked", printable(", ".join(self.unchecked)), None
        return [*rows, unchecked] if self.unchecked else rows

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {text}" if name else text for name, text, _ in self._rows())

    def _repr_html_(self) -> str:
        import html

        colours = {True: "#2e9e4f", False: "#d9372b", None: "#999"}
        style = "text-align:left;vertical-align:top;white-space:pre-wrap"
        rows = (
            f'<tr><th style="{style};border-left:4px solid {colours[ok]}">{html.escape(name)}</th>'
            f'<td style="{style}">{html.escape(text)}</td></tr>'
            for name, text, ok in self._rows()
        )
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'

    def plot(self) -> Figure:
        """Draws actual, expected and their difference, for up to four variables, mismatches first.

        For another one, use `report.variables[name].plot()`. It shows the arrays as they are now.
        """
        require_matplotlib("a plot")
        from .plot import draw

        parts = sorted((self.variables or {"": self}).items(), key=lambda item: item[1].ok)
        return draw({printable(name): part._arrays for name, part in parts if part._arrays})
