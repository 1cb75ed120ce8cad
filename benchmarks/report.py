"""The Markdown tables. Every ratio is a baseline's time over gridwave's."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .harness import EXPERT, PLAIN, Measurement, Row, SpeedUp, Target, Within, duration

HEADER = (
    "| Row | Work | gridwave | Expert's version | Plain version | Target | Of ceiling | Error |\n"
    "| --- | --- | --: | --- | --- | --- | --: | --: |"
)
_DETAILS = "| Row | Work | Rate | First call | Peak memory |\n| --- | --- | --: | --: | --: |"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _ratio(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}x"


class _Comparison:
    def __init__(self, row: Row, measured: Measurement) -> None:
        self._row, self._ours, self._times = row, measured.seconds, measured.baselines

    def _quickest(self, over: str | tuple[str, ...]) -> str:
        """An expert would write a plain version, if that were the quickest."""
        row = self._row
        kinds = {EXPERT: (*row.expert, *row.plain), PLAIN: tuple(row.plain)}
        names = kinds.get(over, (over,)) if isinstance(over, str) else over
        return min(names, key=self._times.__getitem__)

    def _cell(self, names: Iterable[str]) -> str:
        note = " extrapolated" * (self._row.baseline_fraction < 1)
        times = {name: self._times[name] for name in names}
        return "<br>".join(
            f"{name}: {duration(t)}{note} ({_ratio(t / self._ours)})" for name, t in times.items()
        )

    def baseline_cells(self) -> tuple[str, str]:
        row = self._row
        rivals = [self._quickest(t.over) for t in row.targets if isinstance(t, SpeedUp)]
        expert = [self._quickest(EXPERT)] if row.expert else []
        expert += [*(name for name in rivals if name in row.expert), *row.also]
        plain = [self._quickest(PLAIN)] if row.plain else []
        plain += [name for name in rivals if name in row.plain]
        is_same = bool(plain) and set(plain) == set(expert)
        return self._cell(expert), "the same" if is_same else self._cell(plain)

    def verdict(self, target: Target) -> tuple[str, bool]:
        if isinstance(target, Within):
            value, unit = duration(target.seconds).split()
            return f"{float(value):g} {unit}", self._ours <= target.seconds
        rival = self._quickest(target.over)
        name = target.over if target.over in {EXPERT, PLAIN} else rival
        return f"{target.least:.3g}x {name}", self._times[rival] / self._ours >= target.least


class Report:
    """One device's. It keeps only text, so that each row's arrays can go."""

    def __init__(self) -> None:
        self._details = [_DETAILS]
        self._met = 0
        self._missed: list[str] = []
        self.failed: list[str] = []

    def add(self, row: Row, measured: Measurement) -> str:
        """Returns the row's line of the main table."""
        comparison, seconds, first = _Comparison(row, measured), measured.seconds, measured.first
        verdicts = [comparison.verdict(target) for target in row.targets]
        self._met += sum(is_met for _, is_met in verdicts)
        self._missed += [row.name for _, is_met in verdicts if not is_met]
        rate = f"{row.amount[0] / seconds / 1e9:.3g}{row.amount[1]}" if row.amount else ""
        self._details.append(_line(row.name, row.work, rate, duration(first.seconds), first.memory))
        return _line(
            row.name,
            row.work,
            duration(seconds),
            *comparison.baseline_cells(),
            "<br>".join(text if is_met else f"**{text}, missed**" for text, is_met in verdicts),
            " + ".join(f"{least / seconds:.0%}" for least in np.atleast_1d(row.ceiling)),
            f"{measured.error:.0e}" if measured.error else "0",
        )

    def details(self) -> str:
        return "\n".join(self._details)

    def summary(self) -> str:
        missed = f" ({', '.join(dict.fromkeys(self._missed))})" if self._missed else ""
        failed = f" Failed to run: {', '.join(self.failed)}." if self.failed else ""
        return f"Targets: {self._met} met, {len(self._missed)} missed{missed}.{failed}"
