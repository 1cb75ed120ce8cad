import itertools

import numpy as np
import pytest

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._ops.transforms import four_step
from gridwave._ops.transforms.tuning import TUNING
from gridwave._runtime import registry

from ..arrays import assert_same
from ..reference import assert_close, complex_noise


@pytest.fixture
def split(device, monkeypatch, retune):
    """Splits every transform of two or more axes, however small."""
    retune(TUNING, device, rough_four_step=0, smooth_four_step=0)
    monkeypatch.setattr(four_step, "_SHORTEST_SIDE", 1)


@pytest.fixture(params=["whole", "split"])
def route(request):
    if request.param == "split":
        request.getfixturevalue("split")


def padded_flat(x, s, order):
    buffer = np.zeros(s)
    kept = tuple(slice(min(a, b)) for a, b in zip(x.shape, s, strict=True))
    buffer[kept] = x[kept]
    return buffer.ravel(order), buffer


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    ("shape", "s"),
    [
        ((5,), (8,)),
        ((3, 4), (3, 4)),
        ((4, 6), (7, 11)),
        ((9, 4), (6, 10)),
        ((2, 3, 4), (3, 5, 4)),
        ((9, 3, 3), (17, 5, 3)),
        ((2, 3, 4, 2), (4, 5, 3, 7)),
        ((70, 90), (139, 181)),
        ((70, 90), (140, 181)),
        ((150, 90), (139, 180)),
        ((20, 30, 7), (38, 60, 13)),
    ],
)
def test_flat(device, route, rng, shape, s, order):
    frames = rng.standard_normal((2, *shape))
    flats, buffers = zip(*(padded_flat(frame, s, order) for frame in frames), strict=True)
    spectrum = gw.fft.rfft_flat(frames, s, order=order, device=device)
    assert_close(spectrum, np.fft.rfft(flats))
    assert_close(gw.fft.rfft_flat(frames[0], s, order=order, device=device), np.fft.rfft(flats[0]))
    back = gw.fft.irfft_flat(spectrum, s, order=order, device=device)
    assert_close(back, np.array(buffers))
    assert spectrum.flags.c_contiguous
    assert back.flags.c_contiguous


def test_every_small_split(device, split, rng):
    for m, n in itertools.product(range(1, 9), repeat=2):
        x = rng.standard_normal((2, 1, rng.integers(m) + 1, rng.integers(n) + 1))
        flats = np.pad(x, [(0, 0), (0, 0), (0, m - x.shape[2]), (0, n - x.shape[3])])
        spectrum = gw.fft.rfft_flat(gw.to_device(x, device=device), (m, n)).to_numpy()
        assert_close(spectrum, np.fft.rfft(flats.reshape(2, 1, -1)))
        assert not spectrum[..., 0].imag.any()

        not_hermitian = complex_noise(rng, *spectrum.shape)
        not_hermitian[..., [0, 0 if m * n % 2 else -1]] += 1e9j
        resident = gw.to_device(not_hermitian, device=device).copy()
        expected = np.fft.irfft(not_hermitian, m * n).reshape(2, 1, m, n)
        assert_close(gw.fft.irfft_flat(resident, (m, n)), expected)
        assert_same(resident, not_hermitian)


def test_the_signals_of_a_batch_do_not_leak_into_each_other(device, route, rng):
    x, s, clean = rng.standard_normal((4, 20, 19)), (39, 51), [1, 3]
    x[0] *= 1e15
    x[2, -1, -1] = np.nan
    buffers = np.array([padded_flat(frame, s, "C")[1] for frame in x[clean]])
    spectrum = gw.fft.rfft_flat(x, s, device=device)
    assert_close(spectrum[clean], np.fft.rfft(buffers.reshape(2, -1)))
    assert_close(gw.fft.irfft_flat(spectrum, s, device=device)[clean], buffers)


def test_values_near_overflow(device, split):
    x = np.zeros((4, 4))
    x[0, 0] = 1e308
    assert_close(gw.fft.rfft_flat(x, x.shape, device=device) / 1e308, np.ones(9, complex))


def test_empty_input(device, route):
    spectrum = gw.fft.rfft_flat(np.ones((0, 4)), (20, 20), device=device)
    assert_same(spectrum, np.zeros(201, complex))
    assert_same(gw.fft.irfft_flat(np.ones((0, 201)), (20, 20), device=device), np.ones((0, 20, 20)))


def test_which_transforms_are_split():
    def matrix(device, *lengths):
        chosen = four_step.choose_four_step((), lengths, registry.named(device))
        return chosen and (chosen.down, chosen.across)

    assert matrix("cpu", 1831, 1831) == matrix("mock", 1831, 1831) == ((1831,), (1831,))
    assert matrix("mock", 11, 130, 1831) == ((11, 130), (1831,))
    assert matrix("cpu", 2048, 2100)
    assert not matrix("mock", 2048, 2100)
    assert not any(matrix("cpu", *lengths) for lengths in [(1831**2,), (2, 1831**2), (61, 67)])


def test_the_jump_integrals_spectrum(real_device):
    payoff = jobs.payoff_on_log_grid()
    spectrum = gw.fft.rfft_flat(payoff, jobs.FLAT_SHAPE, device=real_device)
    assert spectrum.shape == (1831**2 // 2 + 1,)
    assert spectrum[0] == pytest.approx(79667482.70840332, rel=1e-13)
    assert spectrum[1] == pytest.approx(3644929.8706022 - 51708160.39679351j, rel=1e-13)
    back = gw.fft.irfft_flat(spectrum, jobs.FLAT_SHAPE, device=real_device)
    assert_close(back, padded_flat(payoff, jobs.FLAT_SHAPE, "C")[1])


@pytest.mark.parametrize(
    ("s", "axes"),
    [
        ((1,), (2,)),
        ((2,), (0,)),
        ((8,), (2,)),
        ((9,), (1,)),
        ((4, 7), (1, 2)),
        ((5, 6), (2, 0)),
        ((3, 1, 5), (0, 1, 2)),
    ],
)
def test_full_spectrum(device, rng, s, axes):
    x = rng.standard_normal((3, 4, 5))
    half, whole = np.fft.rfftn(x, s, axes), np.fft.fftn(x, s, axes)
    assert_close(gw.fft.full_spectrum(gw.to_device(half, device=device), s, axes).to_numpy(), whole)
    assert_close(gw.fft.full_spectrum(half, s, None if axes[-1] == 2 else axes), whole)


def test_matlab_columns_and_numbers(device, rng):
    x, n = rng.standard_normal(6), np.array([[10.0]])
    half = gw.fft.rfft(x, n, device=device)
    assert_close(gw.fft.rfft_flat(x[:, None], n, device=device), half)
    assert_close(gw.fft.full_spectrum(half[:, None], n), np.fft.fft(x, 10)[:, None])
    assert_close(gw.fft.irfft_flat(half[:, None], [[2, 5]], device=device).ravel()[:6], x)


def test_full_spectrum_refuses_a_half_of_another_length():
    with pytest.raises(ValueError, match=r"X must have shape \(4, 9\)"):
        gw.fft.full_spectrum(np.ones((4, 6)), 16)
