"""Smooth numbers: lengths with only small prime factors, which transform quickly."""

from __future__ import annotations

import functools
import math


@functools.lru_cache(maxsize=256)
def is_smooth(length: int, largest_prime: int) -> bool:
    """Whether it has no larger prime factor: then it divides a high power of that factorial."""
    return pow(math.factorial(largest_prime), length.bit_length(), length) == 0


@functools.lru_cache(maxsize=256)
def fast_length(least: int) -> int:
    """The first length from this one on with no prime factor above 7."""
    odd_parts = [1]
    for prime in (3, 5, 7):
        for part in odd_parts:  # the loop also visits the parts that it appends
            if part * prime < 2 * least:
                odd_parts.append(part * prime)
    return min(part << ((least - 1) // part).bit_length() for part in odd_parts)
