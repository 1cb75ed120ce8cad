"""What every prepared screen sum offers."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from .._ops import elementwise
from .._runtime.progress import Progress
from .._runtime.view import View


class Operator(Protocol):
    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        """From contiguous complex (frames, sources) to a new (frames, targets), or the reverse."""


class Conjugate(NamedTuple):
    """The operator whose matrix is the complex conjugate of another's."""

    operator: Operator

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        conjugates = elementwise.copy_of(fields, fields.device)
        elementwise.conjugate(conjugates)
        sums = self.operator.sum(conjugates, progress, transposed=transposed)
        elementwise.conjugate(sums)
        return sums
