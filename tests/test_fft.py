import numpy as np
import pytest

import gridwave as gw
from gridwave._demo import jobs

from .arrays import LAYOUTS, assert_same
from .reference import complex_noise, relative_error


def assert_close(actual, expected):
    assert np.asarray(actual).dtype == expected.dtype
    assert relative_error(actual, expected) < 1e-13


def padded_flat(x, s, order):
    buffer = np.zeros(s)
    kept = tuple(slice(min(a, b)) for a, b in zip(x.shape, s, strict=True))
    buffer[kept] = x[kept]
    return buffer.ravel(order), buffer


@pytest.mark.parametrize("n", [None, 1, 2, 3, 7, 16, 30, 127, 1831])
def test_one_axis(device, rng, n):
    for shape, axis in [((20,), -1), ((3, 20), 1), ((20, 3), 0), ((2, 20, 3), -2)]:
        x, spectrum = rng.standard_normal(shape), complex_noise(rng, *shape)
        assert_close(gw.fft.rfft(x, n, axis, device=device), np.fft.rfft(x, n, axis))
        assert_close(
            gw.fft.irfft(spectrum, n, axis, device=device), np.fft.irfft(spectrum, n, axis)
        )


@pytest.mark.parametrize("s", [None, (1, 1), (16, 16), (13, 5), (4, 31), (7, 1)])
def test_two_axes(device, rng, s):
    for shape, axes in [
        ((6, 9), (0, 1)),
        ((6, 9), (1, 0)),
        ((3, 6, 9), (1, 2)),
        ((6, 3, 9), (0, 2)),
    ]:
        x, spectrum = rng.standard_normal(shape), complex_noise(rng, *shape)
        assert_close(gw.fft.rfft2(x, s, axes, device=device), np.fft.rfft2(x, s, axes))
        assert_close(
            gw.fft.irfft2(spectrum, s, axes, device=device), np.fft.irfft2(spectrum, s, axes)
        )


@pytest.mark.parametrize("norm", [None, "backward", "ortho", "forward"])
def test_norm(device, rng, norm):
    x = rng.standard_normal((6, 9))
    for name, size in [("rfft", 12), ("irfft", 12), ("rfft2", (8, 12)), ("irfft2", (8, 12))]:
        ours, numpys = getattr(gw.fft, name), getattr(np.fft, name)
        assert_close(ours(x, size, norm=norm, device=device), numpys(x, size, norm=norm))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_type_is_left_alone(device, rng, layout):
    x = rng.integers(-99, 99, (6, 70))
    for dtype in ("i2", "f4", "f8"):
        awkward = LAYOUTS[layout](x.astype(dtype))
        result = gw.fft.rfft2(awkward, (8, 100), device=device)
        assert_close(result, np.fft.rfft2(x, (8, 100)))
        assert result.flags.c_contiguous
        assert np.array_equal(awkward, x)


def test_device_arrays_stay_on_the_device_and_unchanged(device, rng):
    x = rng.standard_normal((8, 16))
    signal = gw.to_device(x, device=device)
    spectrum = gw.fft.rfft2(signal)
    back = gw.fft.irfft2(spectrum)
    assert (spectrum.device, back.device) == (device, device)
    assert_same(signal, x)
    assert_close(spectrum, np.fft.rfft2(x))
    assert_close(back, x)


def test_out(device, rng):
    x = rng.standard_normal((4, 10))
    for out in (np.zeros((4, 9), complex, order="F"), gw.zeros((4, 9), complex, device=device)):
        assert gw.fft.rfft(x, 16, out=out, device=device) is out
        assert_close(out, np.fft.rfft(x, 16))


@pytest.mark.parametrize("n", [9, 39, 64, 255, 1831, 2 * 1831, 6561])
def test_the_signals_of_a_batch_do_not_leak_into_each_other(device, rng, n):
    x = rng.standard_normal((6, n))
    x[0] *= 1e15
    x[3, 1] = np.nan
    clean = [1, 2, 4, 5]
    for axis, flip in [(1, np.asarray), (0, np.transpose)]:
        spectrum = flip(gw.fft.rfft(flip(x), axis=axis, device=device))
        assert_close(spectrum[clean], np.fft.rfft(x[clean]))
        assert_close(flip(gw.fft.irfft(flip(spectrum), n, axis, device=device))[clean], x[clean])


def test_empty_input(device):
    assert_same(gw.fft.rfft(np.ones((0, 8)), device=device), np.zeros((0, 5), complex))
    assert_same(gw.fft.rfft2(np.ones((0, 3)), (2, 4), device=device), np.zeros((2, 3), complex))
    assert_same(gw.fft.irfft(np.ones((0, 5)), device=device), np.zeros((0, 8)))
    assert_same(
        gw.fft.rfft_flat(np.ones((0, 2, 2)), (3, 3), device=device), np.zeros((0, 5), complex)
    )


def test_the_inverse_of_a_spectrum_that_is_not_hermitian(device):
    spectrum = np.full((2, 2), 1 + 1j)
    assert_close(gw.fft.irfft2(spectrum, (2, 2), device=device), np.array([[1.0, 0], [0, 0]]))
    assert (spectrum == 1 + 1j).all()
    spectrum = np.zeros(4097, complex)
    spectrum[[0, -1]] = 8192 * (1 + 100j), 7j
    assert_close(gw.fft.irfft(spectrum, device=device), np.ones(8192))


def test_a_view_that_is_off_alignment(device):
    frames = gw.to_device(np.ones((2, 3, 3)), device=device)
    assert_close(gw.fft.rfft2(frames[1]), np.array([[9, 0], [0, 0], [0, 0]], complex))


def test_fortran_order(device):
    x = np.asfortranarray([[1, 2, 3, 4], [5, 6, 7, 8]])
    assert_close(gw.fft.rfft2(x, device=device), np.array([[36, -4 + 4j, -4], [-16, 0, 0]]))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    ("shape", "s"),
    [
        ((5,), (8,)),
        ((3, 4), (3, 4)),
        ((4, 6), (7, 11)),
        ((9, 4), (6, 10)),
        ((2, 3, 4), (3, 5, 4)),
        ((70, 90), (139, 181)),
        ((70, 90), (140, 181)),
        ((150, 90), (139, 180)),
        ((20, 30, 7), (38, 60, 13)),
    ],
)
def test_flat(device, rng, shape, s, order):
    frames = rng.standard_normal((2, *shape))
    flats, buffers = zip(*(padded_flat(frame, s, order) for frame in frames), strict=True)
    spectrum = gw.fft.rfft_flat(frames, s, order=order, device=device)
    assert_close(spectrum, np.fft.rfft(flats))
    assert_close(gw.fft.rfft_flat(frames[0], s, order=order, device=device), np.fft.rfft(flats[0]))
    back = gw.fft.irfft_flat(spectrum, s, order=order, device=device)
    assert_close(back, np.array(buffers))
    assert spectrum.flags.c_contiguous
    assert back.flags.c_contiguous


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


def test_matlabs_short_time_transform(device, matlab_files):
    x = gw.matlab.readmatrix(matlab_files / "stft_x.txt").ravel()
    frames = np.lib.stride_tricks.sliding_window_view(x, 400)[::160].T * np.hanning(400)[:, None]
    spectra = gw.fft.rfft(frames, 512, axis=0, device=device)
    matlabs = gw.matlab.readmatrix(
        matlab_files / "stft_S_real.txt", imag=matlab_files / "stft_S_imag.txt"
    )
    assert_close(spectra, matlabs)
    gw.assert_matches(spectra, matlabs, rtol=1e-13)


ONES = np.ones((4, 6))


@pytest.mark.parametrize(
    ("name", "arguments", "options", "error", "message"),
    [
        ("rfft", (ONES + 0j,), {}, TypeError, "a must be real"),
        ("rfft", (ONES, 0), {}, ValueError, "n must be at least 1"),
        ("rfft", (ONES, -1), {}, ValueError, "n must be at least 1"),
        ("rfft", (ONES, 2.5), {}, ValueError, "n must be whole"),
        ("rfft", (ONES, (4, 4)), {}, ValueError, "n must be one whole number"),
        ("rfft", (ONES, 4, 2), {}, ValueError, "axis is 2, but the input has 2 axes"),
        ("rfft", (1.0,), {}, ValueError, "has 0 axes"),
        ("rfft", (ONES, 10**14), {}, MemoryError, "cannot allocate"),
        ("rfft", (ONES,), {"norm": "unit"}, ValueError, "norm must be one of"),
        ("rfft", (ONES,), {"out": ONES + 0j}, ValueError, r"out must have shape \(4, 4\)"),
        ("irfft", ([1.0],), {}, ValueError, "taken from the input's shape"),
        ("rfft2", (ONES, (4,)), {}, ValueError, "s has 1 lengths, but axes names 2"),
        ("rfft2", (ONES, None, (1, -1)), {}, ValueError, "repeats an axis"),
        ("rfft2", (ONES, (10**20, 10**20)), {}, MemoryError, "cannot fit"),
        ("rfft_flat", (ONES, (4, 4, 4)), {}, ValueError, "only 2 axes"),
        ("rfft_flat", (ONES, (4, 6)), {"order": "K"}, ValueError, "order must be one of"),
        ("rfft_flat", (ONES, (10**7, 10**7)), {}, MemoryError, "cannot allocate"),
        ("irfft_flat", (ONES, (2, 3)), {}, ValueError, "4 bins.*np.moveaxis"),
    ],
)
def test_bad_input_then_a_good_call(device, name, arguments, options, error, message):
    with pytest.raises(error, match=message):
        getattr(gw.fft, name)(*arguments, **options, device=device)
    assert_close(gw.fft.rfft2(ONES, device=device), np.fft.rfft2(ONES))


def test_full_spectrum_refuses_a_half_of_another_length():
    with pytest.raises(ValueError, match=r"X must have shape \(4, 9\)"):
        gw.fft.full_spectrum(ONES, 16)
