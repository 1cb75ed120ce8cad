"""A put on the minimum of two assets under Merton's jumps: by finite differences, and exactly."""

import math

import numpy as np
from scipy.integrate import quad
from scipy.special import ndtr
from scipy.stats import poisson

INTENSITY, MEAN, STD, CORRELATION = 0.6, (-0.10, 0.10), (0.17, 0.13), -0.2
JUMPS = INTENSITY, MEAN, STD, CORRELATION
VOLATILITY, DIFFUSION_CORRELATION, RATE = (0.12, 0.15), 0.3, 0.05
DRIFT = RATE - INTENSITY * (np.exp(np.add(MEAN, np.square(STD) / 2)) - 1)


def _derivatives(s):
    """s d/ds and s² d²/ds², which vanish at 0; the value is flat at the far end."""
    first, second = np.zeros((2, len(s), len(s)))
    for i in range(1, len(s) - 1):
        near = slice(i - 1, i + 2)
        _, slope, half_curvature = np.linalg.inv(np.vander(s[near] - s[i], increasing=True))
        first[i, near], second[i, near] = s[i] * slope, 2 * s[i] ** 2 * half_curvature
    return first, second


def solver(s, steps, *, american=False, upload=np.asarray):
    """Gives solve(payoff, jump), for one year. Its arrays are of the kind that `upload` makes.

    The scheme is the modified Craig-Sneyd splitting, with Adams-Bashforth for the jumps, and
    Ikonen and Toivanen's splitting for early exercise.
    """
    first, second = _derivatives(s)
    one, theta, dt = np.eye(len(s)), 1 / 3, 1 / steps
    along = [
        volatility**2 / 2 * second + drift * first - (RATE + INTENSITY) / 2 * one
        for volatility, drift in zip(VOLATILITY, DRIFT, strict=True)
    ]
    undo_across, undo_down = (upload(np.linalg.inv(one - theta * dt * a)) for a in along)
    across, down, first = map(upload, (*along, first))
    across, undo_across, first_across = across.T, undo_across.T, first.T  # they act from the right
    scaled_first = DIFFUSION_CORRELATION * math.prod(VOLATILITY) * first

    def mixed(u):
        return scaled_first @ u @ first_across

    def diffusion(u):
        return mixed(u) + u @ across + down @ u

    def implicit(change):
        return undo_down @ change @ undo_across

    def solve(payoff, jump):
        u, earlier, lift = payoff, jump(payoff), 0
        for _ in range(steps):
            jumps = jump(u)
            explicit = dt * (diffusion(u) + 1.5 * jumps - 0.5 * earlier + lift)
            trial = implicit(explicit)
            u = u + implicit(
                explicit + dt * (theta * mixed(trial) + (0.5 - theta) * diffusion(trial))
            )
            if american:
                u, lift = np.maximum(u - dt * lift, payoff), np.maximum(lift + (payoff - u) / dt, 0)
            earlier = jumps
        return u

    return solve


def solve(s, payoff, jump, steps):
    return solver(s, steps)(payoff, jump)


def exact_price(spot, strike):
    """Given the number of jumps the logs are normal, and the payoff is ∫ [min < level] d level."""

    def chance_below(level, count):
        deviations = np.sqrt(np.square(VOLATILITY) + count * np.square(STD))
        covariance = DIFFUSION_CORRELATION * math.prod(VOLATILITY)
        r = (covariance + count * CORRELATION * math.prod(STD)) / deviations.prod()
        centres = DRIFT - np.square(VOLATILITY) / 2 + count * np.array(MEAN)
        a, b = (centres - math.log(level / spot)) / deviations
        t, weights = np.polynomial.legendre.leggauss(12)
        t = r * (t + 1) / 2  # the bivariate distribution's slope in r is its density
        density = np.exp(-(a * a - 2 * t * a * b + b * b) / (2 - 2 * t * t)) / np.sqrt(1 - t * t)
        return 1 - ndtr(a) * ndtr(b) - r * (weights @ density) / (4 * math.pi)

    return math.exp(-RATE) * sum(
        poisson.pmf(count, INTENSITY) * quad(chance_below, 0, strike, (count,))[0]
        for count in range(14)
    )
