"""A GPU's speed beside an H100's, on which the slabs and the cost models were measured.

The shares are powers of two, so that similar cards cut their work alike and give the same digits.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from .precision import SINGLE, Precision
from .structs import Description

_MULTIPROCESSORS = 132
_PEAKS = 33.5e12, 16.7e12, 3.35e12  # in the order of Rates, each for a second


class Rates(NamedTuple):
    """None is over 1. The CPU has its own constants, so that all of its rates are 1."""

    float32: float = 1.0
    float64: float = 1.0
    bandwidth: float = 1.0

    def arithmetic(self, precision: Precision) -> float:
        return self.float32 if precision is SINGLE else self.float64


def _shares(card: Description, scale: float) -> Rates:
    found = card.float32_rate, card.float64_rate, card.bandwidth
    shares = (scale * rate / peak or 1 for rate, peak in zip(found, _PEAKS, strict=True))
    return Rates(*(min(2.0 ** round(math.log2(share)), 1.0) for share in shares))


def of_card(card: Description) -> Rates:
    return _shares(card, 1)


def of_multiprocessor(card: Description) -> Rates:
    return _shares(card, _MULTIPROCESSORS / max(card.multiprocessors, 1))
