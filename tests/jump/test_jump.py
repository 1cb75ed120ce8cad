import itertools
import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import ndtr
from scipy.stats import multivariate_normal

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave.jump import MertonJump, sinh_grid

from ..arrays import assert_same, random_array
from ..reference import assert_close
from . import pricing
from .pricing import CORRELATION, INTENSITY, JUMPS, MEAN, STD

PRICE = 9.1359963415


def near_the_strike(s1, s2, strike=100):
    return np.ix_(*(abs(s - strike) <= strike / 2 for s in (s2, s1)))


def test_sinh_grid():
    s = sinh_grid(100, 128)
    assert (s.shape, s[0], s[-1]) == ((128,), 0, 500)
    t = np.arcsinh((s - 100) / 40)
    np.testing.assert_allclose(np.diff(t), (np.arcsinh(10) + np.arcsinh(2.5)) / 127, rtol=1e-12)
    np.testing.assert_allclose(sinh_grid([[3]], 5.0, upper=6, width=1)[2], 3, rtol=1e-15)


def assert_moments(s1, s2, std, correlation, strike, device):
    jump = MertonJump(s1, s2, INTENSITY, MEAN, std, correlation, device=device)
    for p, q in itertools.product((0, 1), repeat=2):
        u = np.outer(s2**q, s1**p)
        variance = p * std[0] ** 2 + q * std[1] ** 2 + 2 * p * q * correlation * math.prod(std)
        expected = INTENSITY * math.exp(p * MEAN[0] + q * MEAN[1] + variance / 2)
        near = near_the_strike(s1, s2, strike)
        np.testing.assert_allclose(jump(u)[near] / u[near], expected, rtol=1e-10)
    np.testing.assert_allclose(jump(np.ones(u.shape)), INTENSITY, rtol=1e-14)


@pytest.mark.parametrize("strike", [100, 1, 1e4])
@pytest.mark.parametrize("counts", [(128, 128), (128, 96), (96, 128)])
def test_moments(device, counts, strike):
    assert_moments(*(sinh_grid(strike, n) for n in counts), STD, CORRELATION, strike, device)


def test_the_moments_as_numbers(device):
    s = sinh_grid(100, 128)
    u = np.array([np.outer(s**q, s**p) for p, q in [(1, 0), (0, 1), (1, 1)]])
    ratios = MertonJump(s, s, *JUMPS, device=device)(u)[:, 45, 50] / u[:, 45, 50]
    np.testing.assert_allclose(
        ratios, [0.550804344926732, 0.668729507811688, 0.611191087157763], rtol=1e-10
    )


@pytest.mark.parametrize("std", [(0.002, 0.002), (0.002, 0.13), (0, 0.13), (0, 0), (1e-300, 0.1)])
def test_a_narrow_jump_keeps_its_mass(device, std):
    assert_moments(sinh_grid(100, 128), sinh_grid(100, 96), std, CORRELATION, 100, device)


@pytest.mark.parametrize("correlation", [0, 1e-9, 0.45, -0.9, 0.99, -1 + 1e-12])
def test_moments_at_any_correlation(device, correlation):
    assert_moments(sinh_grid(100, 14), sinh_grid(100, 11), STD, correlation, 100, device)


def by_quadrature(s1, s2, u, at, std, correlation):
    """Over Y1 cell by cell, where it is smooth; given Y1, by the partial moments of e^Y2."""
    spread = std[1] * math.sqrt(1 - correlation**2)
    edges = np.r_[0, s2, np.inf]

    def given(z):
        x = at[0] * math.exp(MEAN[0] + std[0] * z)
        line = np.array([np.interp(x, s1, row) for row in u])
        slopes = np.r_[0, np.diff(line) / np.diff(s2), 0]
        offsets = np.r_[line[0], line] - slopes * edges[:-1]
        median = at[1] * math.exp(MEAN[1] + std[1] * correlation * z)
        with np.errstate(divide="ignore"):
            d = np.log(edges / median) / spread if median else np.where(edges > 0, np.inf, -np.inf)
        moments = median * math.exp(spread**2 / 2) * np.diff(ndtr(d - spread))
        return (offsets @ np.diff(ndtr(d)) + slopes @ moments) * math.exp(-z * z / 2)

    kinks = (np.log(s1[s1 > 0] / at[0]) - MEAN[0]) / std[0] if at[0] else np.zeros(0)
    pieces = itertools.pairwise(np.union1d(np.linspace(-9, 9, 10), kinks[abs(kinks) < 9]))
    total = sum(quad(given, a, b, epsabs=1e-14, epsrel=1e-13)[0] for a, b in pieces)
    return INTENSITY * total / math.sqrt(math.tau)


@pytest.mark.large
@pytest.mark.parametrize(
    ("std", "correlation", "lowest"),
    [(STD, CORRELATION, 0), ((0.6, 1.5), 0.7, 0), (STD, -0.999, 0), ((0.3, 0.2), 0.4, 60)],
)
def test_a_rough_function_at_edges_corners_and_inside(device, rng, std, correlation, lowest):
    s1, s2 = sinh_grid(100, 13) + lowest, sinh_grid(100, 10, upper=200) + lowest
    u = rng.uniform(-1, 1, (10, 13))
    result = MertonJump(s1, s2, INTENSITY, MEAN, std, correlation, device=device)(u)
    for j, i in itertools.product((0, 4, -1), repeat=2):
        expected = by_quadrature(s1, s2, u, (s1[i], s2[j]), std, correlation)
        assert abs(result[j, i] - expected) <= 1e-12


@pytest.mark.large
def test_the_flat_fft_route_agrees(real_device):
    """The sum over the log grid is a convolution, and so is that of the flattened buffers."""
    s, nodes, on = sinh_grid(100, 128), jobs.log_grid(), {"device": real_device}
    payoff, step, n = jobs.put_on_minimum(s, s), math.log(nodes[1] / nodes[0]), len(nodes)
    lags = step * np.arange(n - 1, -n, -1)
    cross = CORRELATION * math.prod(STD)
    normal = multivariate_normal(MEAN, [[STD[0] ** 2, cross], [cross, STD[1] ** 2]])
    density = INTENSITY * step**2 * normal.pdf(np.stack(np.meshgrid(lags, lags), axis=-1))

    values = gw.interpolate(s, s, payoff, nodes, nodes[:, None], **on)
    spectrum, kernel = (gw.fft.rfft_flat(a, jobs.FLAT_SHAPE, **on) for a in (values, density))
    np.testing.assert_allclose(
        spectrum[:2], [79667482.70840332, 3644929.8706022 - 51708160.39679351j], rtol=1e-12
    )
    sums = gw.fft.irfft_flat(spectrum * kernel, jobs.FLAT_SHAPE, **on)[n - 1 :, n - 1 :]
    assert_close(gw.convolve(values, density, "valid", **on), sums)

    near = near_the_strike(s, s)
    flat = gw.interpolate(nodes, nodes, sums, s, s[:, None], **on)[near]
    ours = MertonJump(s, s, *JUMPS, **on)(payoff)[near]
    assert abs(flat - ours).max() <= 1e-3 * ours.max()


def test_the_reference_price_is_the_closed_form():
    assert pricing.exact_price(100, 100) == pytest.approx(PRICE, abs=1e-8)


@pytest.mark.large
def test_european_put_on_the_minimum(device):
    s = sinh_grid(100, 128)
    u = pricing.solve(s, jobs.put_on_minimum(s, s), MertonJump(s, s, *JUMPS, device=device), 64)
    assert abs(gw.interpolate(s, s, u, 100, 100, device=device) - PRICE) <= 0.007


@pytest.mark.parametrize("dtype", ["f4", "c16", "i2"])
def test_batches_types_and_device_arrays(device, rng, dtype):
    jump = MertonJump(sinh_grid(1, 9), np.c_[sinh_grid(1, 7)], *JUMPS, device=device)
    u = random_array(rng, (2, 3, 7, 9), dtype)
    parts = [[jump(g.real.astype(float)) + 1j * jump(g.imag.astype(float)) for g in r] for r in u]
    expected = np.array(parts) if dtype == "c16" else np.real(parts)
    assert_close(jump(u.copy("F")), expected)
    resident = jump(gw.to_device(u, device=device))
    assert isinstance(resident, gw.DeviceArray)
    assert_close(resident, expected)
    assert_same(jump(u), jump(u))
    assert jump(u[:0]).shape == (0, 3, 7, 9)
    assert np.isnan(jump(np.full((7, 9), np.nan))).all()
    with pytest.raises(ValueError, match=r"\(len\(s2\), len\(s1\)\) is \(7, 9\).*transposed"):
        jump(u[0, 0].T)
    with pytest.raises(ValueError, match=r"np\.moveaxis"):
        jump(np.ones((7, 9, 2)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"s1": [0, 2, 1]}, "s1 must be sorted"),
        ({"s2": [0, 1, 1]}, "s2 must be sorted, without repeated"),
        ({"s1": [2, 1]}, "s1 must be sorted upward"),
        ({"s2": [-1, 1]}, "s2 must be sorted upward from 0"),
        ({"intensity": -1}, "intensity cannot be negative"),
        ({"mean": 0.1}, "mean must be two numbers"),
        ({"mean": (0, np.nan)}, "mean must be finite"),
        ({"std": (0.1, -0.1)}, "std must be from 0 to 10"),
        ({"std": (17, 13)}, "std must be from 0 to 10"),
        ({"correlation": 1}, "correlation must be strictly between"),
        ({"correlation": -1.5}, "correlation must be strictly between"),
    ],
)
def test_bad_arguments(changes, message):
    good = {"s1": [0, 1], "s2": [0, 1], "intensity": 1, "mean": MEAN, "std": STD, "correlation": 0}
    with pytest.raises(ValueError, match=message):
        MertonJump(**good | changes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, 5), "strike must be positive"),
        ((1, 1), "count must be at least 2"),
        ((1, 2.5), "count must be whole"),
        ((1, 5, -1), "upper must be positive"),
        ((1, 5, 2, 0), "width must be positive"),
        ((1, 50, 2, 1e-30), "too close together"),
    ],
)
def test_bad_grids(arguments, message):
    with pytest.raises(ValueError, match=message):
        sinh_grid(*arguments)
