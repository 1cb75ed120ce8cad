"""gridwave's own transforms, of lines that fit in fast memory. The mock runs the CPU's kernel."""

import gc

import numpy as np
import pytest
import scipy.fft
import scipy.signal

import gridwave as gw
from gridwave import _core
from gridwave._ops.transforms import tuning
from gridwave._runtime import registry
from gridwave._runtime.rates import Rates

from ..arrays import LAYOUTS
from ..reference import assert_close, complex_noise, relative_error
from ..singles import in_long_double

KINDS = ["fft", "ifft", "rfft", "irfft"]
EPSILONS = {"double": 2.0**-52, "single": 2.0**-23}
# Every radix at each level, two to five levels, and the longest that any card has room for.
SMOOTH = [64, 70, 81, 96, 120, 135, 175, 196, 250, 256, 343, 486, 625, 686, 1250, 1890, 3125, 3840]


@pytest.fixture
def lines(gpu, monkeypatch):
    """Lists the length of each launch's lines. Any card then takes them, however slow it is."""
    card, lengths, transform = registry.named(gpu), [], _core.transform_lines

    def noted(*arguments):
        lengths.append(int(np.prod(arguments[-1].radices)))
        transform(*arguments)

    monkeypatch.setattr(_core, "transform_lines", noted)
    monkeypatch.setattr(card, "rates", Rates())
    monkeypatch.setattr(card, "description", card.description._replace(line_bytes=64 << 10))
    monkeypatch.setattr(card, "samples_per_slab", 2**20)
    yield lengths
    card.recordings.cache_clear()


def signal(kind, rng, *shape):
    return rng.standard_normal(shape) if kind.startswith("r") else complex_noise(rng, *shape)


def assert_exact(kind, x, *arguments, precision="double", device, roundings=3):
    result = getattr(gw.fft, kind)(x, *arguments, precision=precision, device=device)
    expected = getattr(scipy.fft, kind)(in_long_double(x), *arguments)
    assert result.shape == expected.shape
    assert relative_error(result, expected) < roundings * EPSILONS[precision]
    return result


@pytest.mark.parametrize("precision", EPSILONS)
@pytest.mark.parametrize("kind", KINDS)
def test_padded_rows_against_long_double(gpu, lines, rng, kind, precision):
    for n in SMOOTH:
        assert_exact(kind, signal(kind, rng, 3, n // 2 - 1), n, precision=precision, device=gpu)
    assert lines == SMOOTH


@pytest.mark.parametrize("precision", EPSILONS)
@pytest.mark.parametrize("kind", KINDS)
def test_columns_that_do_not_fill_their_last_block(gpu, lines, rng, kind, precision):
    for n in (64, 135, 1890):
        x = signal(kind, rng, 2, n + 3, 19)
        assert_exact(kind, x, n, 1, precision=precision, device=gpu)
    assert lines == [64, 135, 1890]


def test_every_short_length(gpu, lines, rng, retune):
    retune(tuning.TUNING, gpu, shortest_line=2)
    lengths = [n for n in range(2, 64) if 210**6 % n == 0]
    for n in lengths:
        assert_exact("ifft", complex_noise(rng, 40, n), n, device=gpu)
        a, kernel = complex_noise(rng, 2, n), complex_noise(rng, n)
        expected = np.fft.ifft(np.fft.fft(a) * np.fft.fft(kernel))
        assert_close(gw.convolve(a, kernel, "circular", method="fft", device=gpu), expected)
    assert set(lines) == set(lengths)


@pytest.mark.parametrize("precision", EPSILONS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_large_prime_goes_by_a_convolution(gpu, lines, rng, kind, precision):
    for n, inputs, axis in [(131, 100, 0), (262, 50, 1), (1831, 916, 0), (1831, 900, 1)]:
        x = signal(kind, rng, inputs, 5).swapaxes(0, axis)
        result = assert_exact(kind, x, n, axis, precision=precision, device=gpu, roundings=5)
        if kind == "rfft":
            assert not result.take([0, 0 if n % 2 else -1], axis).imag.any()
    assert len(lines) >= 2 or kind == "irfft"


def test_a_chirp_is_kept_until_memory_is_short(gpu, lines, rng):
    x = complex_noise(rng, 3, 100)
    first = gw.fft.fft(x, 131, device=gpu)
    gc.collect()
    others = [gw.zeros(n, complex, device=gpu) for n in range(300, 500, 8)]
    assert np.array_equal(gw.fft.fft(x, 131, device=gpu), first)
    assert lines
    held = gw.memory_info()["device_in_use"]
    registry.named(gpu).clear_caches()
    assert gw.memory_info()["device_in_use"] < held
    del others


@pytest.mark.parametrize("kind", ["fft2", "ifft2", "rfft2", "irfft2"])
def test_long_padded_columns_go_in_halves(gpu, lines, rng, kind):
    assert_exact(kind, signal(kind, rng, 1000, 30), (2400, 64), device=gpu)
    assert sorted(lines) == [64, 1200, 1200]


@pytest.mark.parametrize("kind", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_several_axes_in_any_order_and_layout(gpu, lines, rng, kind):
    x = signal(kind, rng, 20, 70)
    for layout in LAYOUTS.values():
        for axes in [(0, 1), (1, 0)]:
            assert_exact(kind, layout(x), (80, 64), axes, device=gpu)
    assert set(lines) == {64, 80}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [135, 131])
def test_nan_stays_in_its_own_line(gpu, lines, rng, kind, n):
    x = signal(kind, rng, 60, 7)
    x[5, 3] = np.nan
    result = getattr(gw.fft, kind)(x, n, 0, device=gpu)
    assert np.isnan(result[:, 3]).all()
    assert_close(np.delete(result, 3, 1), np.delete(getattr(np.fft, kind)(x, n, 0), 3, 1))


def test_the_imaginary_ends_of_a_half_spectrum_are_ignored(gpu, lines, rng):
    spectrum = complex_noise(rng, 2, 33)
    expected = np.fft.irfft(spectrum)
    spectrum.imag[:, [0, -1]] = np.nan, np.inf
    assert_close(gw.fft.irfft(spectrum, device=gpu), expected)
    assert lines == [64]


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("kinds", ["ff", "fc", "cf", "cc"])
@pytest.mark.parametrize(
    "shapes", [((300,), (41,)), ((90, 110), (31, 24)), ((70, 5, 80), (9, 2, 8))]
)
def test_convolutions(gpu, lines, rng, mode, kinds, shapes):
    a, kernel = (signal("r" * (k == "f"), rng, *s) for k, s in zip(kinds, shapes, strict=True))
    expected = scipy.signal.fftconvolve(in_long_double(a), in_long_double(kernel), mode)
    assert relative_error(gw.convolve(a, kernel, mode, method="fft", device=gpu), expected) < 1e-15
    assert lines


@pytest.mark.parametrize("precision", EPSILONS)
@pytest.mark.parametrize("kind", ["r", "c"])
def test_every_instruction_set_convolves_with_every_radix(kernels, rng, kind, precision):
    for rows, columns in zip(SMOOTH[:9], SMOOTH[8::-1], strict=True):
        a, kernel = signal(kind, rng, 2, rows, columns), signal(kind, rng, rows, columns)
        spectra = (scipy.fft.fft2(in_long_double(x)) for x in (a, kernel))
        result = gw.convolve(
            a, kernel, "circular", method="fft", precision=precision, device=kernels
        )
        expected = scipy.fft.ifft2(next(spectra) * next(spectra))
        assert relative_error(result, expected) < 4 * EPSILONS[precision]


def test_a_kept_convolution_takes_three_passes(gpu, lines, rng):
    a = rng.standard_normal((90, 110))
    plan = gw.Convolver(a[:39, :19], a.shape, method="fft", device=gpu)
    lines.clear()
    assert_close(plan(a), scipy.signal.fftconvolve(a, a[:39, :19]))
    assert lines == [128] * 3


def test_a_card_that_is_slow_at_doubles_leaves_them_to_cufft(gpu, lines, rng, monkeypatch):
    monkeypatch.setattr(registry.named(gpu), "rates", Rates(1, 1 / 32, 1 / 4))
    x = complex_noise(rng, 3, 50)
    assert_exact("fft", x, 64, device=gpu)
    assert not lines
    assert_exact("fft", x, 64, precision="single", device=gpu)
    assert lines
