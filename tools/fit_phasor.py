"""Print the polynomial coefficients in csrc/formula/phasor.h, with their largest errors."""

from collections.abc import Callable

import mpmath as mp

TERMS_BY_STEPS_PER_TURN = {256: 2, 2: 7}


def sine_tail(square: mp.mpf) -> mp.mpf:
    return (mp.sinc(mp.sqrt(square)) - 1) / square


def cosine_tail(square: mp.mpf) -> mp.mpf:
    return (mp.cos(mp.sqrt(square)) - 1) / square


def print_fit(tail: Callable[[mp.mpf], mp.mpf], power: int, steps: int, terms: int) -> None:
    """Fit `tail`, which enters the sine or cosine multiplied by angle**power."""
    largest = mp.pi / steps
    coefficients = [float(c) for c in mp.chebyfit(tail, [0, largest**2], terms)]
    error = max(
        abs(mp.polyval(coefficients, angle**2) - tail(angle**2)) * angle**power
        for angle in mp.linspace(largest / 1000, largest, 1000)
    )
    print(f"{steps} steps, {tail.__name__}, error {float(error):.1e}: {coefficients}")


if __name__ == "__main__":
    mp.mp.dps = 50
    for steps, terms in TERMS_BY_STEPS_PER_TURN.items():
        print_fit(sine_tail, 3, steps, terms)
        print_fit(cosine_tail, 2, steps, terms)
