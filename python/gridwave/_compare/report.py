"""The outcome of a comparison."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True, repr=False, kw_only=True)
class Report:
    """True if the two sides match. Printing it says how closely, or where they do not.

    Attributes:
        ok: Whether they match.
        error: The largest difference over the largest expected value; inf if the shapes differ,
            or if NaN or Inf do.
        index: Where in `actual` that difference is, if there is such a place.
        variables: A report for each name that was compared.
    """

    ok: bool
    error: float
    index: tuple[int, ...] | None
    variables: dict[str, Report] = field(default_factory=dict)
    _text: str

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._text


def combine(variables: dict[str, Report], unchecked: list[str]) -> Report:
    worst = max(variables.values(), key=lambda report: (not report.ok, report.error))
    lines = [f"{name}: {report}" for name, report in variables.items()]
    if unchecked:
        lines.append(f"not checked: {', '.join(unchecked)}")
    return Report(
        ok=worst.ok,
        error=max(report.error for report in variables.values()),
        index=worst.index,
        variables=variables,
        _text="\n".join(lines),
    )
