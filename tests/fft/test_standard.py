import functools
import itertools

import numpy as np
import pytest

import gridwave as gw
from gridwave._ops.transforms import cpu as cpu_fft
from gridwave._ops.transforms import gpu as gpu_fft
from gridwave._ops.transforms import tiny
from gridwave._runtime import registry

from ..arrays import LAYOUTS, assert_same
from ..reference import assert_close, complex_noise

ONE_AXIS = ["fft", "ifft", "rfft", "irfft"]
NAMES = [name + suffix for suffix in ("", "2", "n") for name in ONE_AXIS]


def input_for(name, rng, shape):
    return rng.standard_normal(shape) if name.startswith("r") else complex_noise(rng, *shape)


def check(name, x, *arguments, device, **options):
    result = getattr(gw.fft, name)(x, *arguments, **options, device=device)
    double = np.asarray(x).astype(np.result_type(x.dtype, float))
    assert_close(result, getattr(np.fft, name)(double, *arguments, **options))
    return result


@pytest.fixture(params=["whole", "in parts"])
def route(request, monkeypatch):
    """Small arrays also take the routes of large ones."""
    if request.param == "in parts":
        gw.set_num_threads(2)
        monkeypatch.setattr(cpu_fft, "SLAB_BYTES", 1)
        monkeypatch.setattr(cpu_fft, "SLABS_PER_THREAD", 1)
        monkeypatch.setattr(tiny, "transform_for", lambda *job: None)
        monkeypatch.setattr(gpu_fft, "SMALLEST_PART", 1)
        monkeypatch.setattr(gpu_fft, "LARGEST_PART", 2000)


@pytest.mark.large
def test_every_length_to_255(device, rng):
    for n in range(1, 256):
        for name in ONE_AXIS:
            check(name, input_for(name, rng, (n,)), n, device=device)
            batch = input_for(name, rng, (4, n))
            batch[1] = np.nan  # must not reach its neighbours
            result = getattr(gw.fft, name)(batch, n, device=device)
            assert_close(result[[0, 2, 3]], getattr(np.fft, name)(batch[[0, 2, 3]], n))


@pytest.mark.large
@pytest.mark.parametrize("prime", [1831, 8191, 65537, 1_000_003])
def test_large_primes(device, rng, prime):
    for name in ONE_AXIS:
        check(name, input_for(name, rng, (prime,)), prime, device=device)


@pytest.mark.parametrize("seed", range(8))
def test_shapes_axes_padding_cropping_and_layouts(device, route, seed):
    rng = np.random.default_rng(seed)
    for name in 8 * ONE_AXIS:
        shape = tuple(rng.choice([1, 2, 3, 4, 6, 7, 9, 12], rng.integers(1, 6)))
        axes = rng.permutation(len(shape))[: rng.integers(len(shape)) + 1]
        axes = np.sort(axes) if rng.random() < 0.5 else axes - len(shape)
        resize = rng.choice([0, 0.3, 1])
        s = [rng.integers(1, 17) if rng.random() < resize else shape[axis] for axis in axes]
        x = input_for(rng.choice([name, "real"]), rng, shape)
        x = x.astype(rng.choice(["c8", "c16"] if x.dtype.kind == "c" else ["i1", "f4", "f8", "f8"]))
        awkward = LAYOUTS[rng.choice(list(LAYOUTS))](x)
        given = rng.choice(["host", "pitched", "contiguous", "transposed"])
        if given != "host":
            awkward = gw.to_device(x.T if given == "transposed" else x, device=device)
            awkward = {"contiguous": awkward.copy(), "transposed": awkward.T}.get(given, awkward)
        norm = rng.choice(["backward", "ortho", "forward"])
        result = check(f"{name}n", awkward, s, list(axes), norm, device=device)
        assert result.strides == np.empty(result.shape, result.dtype).strides or 1 in result.shape
        assert np.array_equal(awkward, x)


@pytest.mark.parametrize("name", ONE_AXIS)
@pytest.mark.parametrize(
    ("shape", "s", "axes"),
    [
        ((1100, 700), (2100, 1024), (0, 1)),
        ((3, 1500, 1500), (1500, 1500), (1, 2)),
        ((70_000, 6), (12,), (1,)),
        ((6, 70_000), (9,), (0,)),
        ((1000, 300), (1200,), (0,)),
        ((60, 70, 80), (60, 70, 80), (0, 1, 2)),
    ],
)
@pytest.mark.large
def test_large_arrays(real_device, rng, name, shape, s, axes):
    x = input_for(name, rng, shape)
    resident = gw.to_device(x, device=real_device).copy()
    assert_close(
        check(f"{name}n", resident, s, axes, device=real_device),
        getattr(gw.fft, f"{name}n")(np.asfortranarray(x), s, axes, device=real_device),
    )
    assert_same(resident, x)


@pytest.mark.parametrize("name", NAMES)
def test_defaults_are_numpys(device, rng, name):
    check(name, input_for(name, rng, (3, 4, 5)), device=device)


def test_s_alone_names_the_last_axes_and_minus_one_keeps_a_length(device, rng):
    x = rng.standard_normal((3, 4, 5))
    assert_close(gw.fft.fftn(x, (-1, 8), device=device), np.fft.fftn(x, (4, 8), (1, 2)))


def test_no_axes_is_a_copy(device):
    assert_same(gw.fft.fftn([1, 2], axes=(), device=device), [1 + 0j, 2])
    assert_same(gw.fft.ifftn(3.0, device=device), 3 + 0j)


def test_rows_of_padding_are_not_transformed(gpu, monkeypatch):
    plans, shapes = registry.named(gpu).plans, []
    run = plans.run
    monkeypatch.setattr(type(plans), "run", lambda _, *step: shapes.append(step[-1]) or run(*step))
    check("rfft2", np.ones((3, 5)), (20, 16), device=gpu)
    assert [(shape.lengths, shape.batch) for shape in shapes] == [((16,), 3), ((20,), 9)]


@pytest.mark.parametrize("name", ONE_AXIS)
def test_infinities_and_overflow_neither_warn_nor_raise(device, name):
    with np.errstate(all="raise"):
        for x in ([np.inf, -np.inf, 1, 2], np.full(8, 1e308)):
            assert not np.isfinite(getattr(gw.fft, name)(x, device=device)).all()
        assert np.geterr()["invalid"] == "raise"


@pytest.mark.parametrize("name", ONE_AXIS)
@pytest.mark.parametrize("value", [1.0, 1 + 0j])
def test_only_what_is_kept_of_a_long_input_is_read(device, name, value):
    value = value.real if name == "rfft" else value
    result = getattr(gw.fft, name)(np.broadcast_to(value, (10**12,)), 4, device=device)
    assert_close(result, getattr(np.fft, name)(np.ones(4), 4))


def test_a_short_transform_is_not_sent_back_by_a_patched_numpy(monkeypatch):
    monkeypatch.setattr(np.fft, "rfft", functools.partial(gw.fft.rfft, device="cpu"))
    assert np.fft.rfft(np.array([1.0, 2.0])).tolist() == [3, -1]


def test_the_same_call_gives_the_same_bits(device, rng):
    x = rng.standard_normal((300, 301))
    first = gw.fft.rfft2(x, (600, 601), device=device)
    gw.free_memory()
    assert_same(gw.fft.rfft2(x, (600, 601), device=device), first)


def test_the_zero_frequency_of_a_real_signal_is_real(device, rng):
    assert not gw.fft.rfft(rng.standard_normal((4, 1831)), device=device)[:, 0].imag.any()


@pytest.mark.parametrize("n", [None, 1, 2, 3, 7, 16, 30, 127, 600, 1024, 1831])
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
    for name in NAMES:
        size = (12,) if name in ONE_AXIS else ((8, 12), (0, 1))
        check(name, input_for(name, rng, (6, 9)), *size, norm=norm, device=device)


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


@pytest.mark.parametrize("name", NAMES)
def test_out(device, route, rng, name):
    x = input_for(name, rng, (4, 10))
    expected = getattr(np.fft, name)(x)
    flat = gw.zeros(expected.size + 1, expected.dtype, device=device)
    for out in [
        *(layout(0 * expected) for layout in LAYOUTS.values()),
        np.zeros(expected.shape, complex),
        gw.to_device(0 * expected, device=device),
        gw.to_device(0 * expected.T, device=device).T,
    ]:
        assert getattr(gw.fft, name)(x, out=out, device=device) is out
        assert_close(np.asarray(out, complex), expected + 0j)
    if name in ONE_AXIS:  # off alignment, if it is real
        out = flat[1 : 1 + expected.shape[1]]
        assert_close(getattr(gw.fft, name)(x[0], out=out), expected[0])


def test_out_may_overlap_the_input(device, route, rng):
    x = complex_noise(rng, 9, 8)
    for a in (x.copy(), gw.to_device(x, device=device)):
        assert_close(gw.fft.fft2(a[:8], out=a[1:], device=device), np.fft.fft2(x[:8]))
        assert_close(gw.fft.ifft2(a[1:], out=a[1:], device=device), x[:8])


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


@pytest.mark.large
def test_frames_and_columns_do_not_leak_into_each_other(device, rng):
    sides = [1, 2, 6, 39, 64, 78, 127, 254]
    for shape in [*itertools.product(sides[::2], sides[1:]), (3, 5, 6), (4, 39, 78)]:
        frames, axes = rng.standard_normal((4, *shape)), range(1, len(shape) + 1)
        frames[1] = np.nan
        spectra = gw.fft.rfftn(frames, axes=axes, device=device)
        assert_close(spectra[[0, 2, 3]], np.fft.rfftn(frames[[0, 2, 3]], axes=axes))
    for n in range(2, 400, 14):
        x = rng.standard_normal((n, 4))
        x[:, 1] = np.nan
        back = gw.fft.irfft(gw.fft.rfft(x, axis=0, device=device), n, axis=0, device=device)
        assert_close(back[:, [0, 2, 3]], x[:, [0, 2, 3]])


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
        ("fft2", (ONES[0],), {}, ValueError, "the input has 1 axes"),
        ("fft", (ONES[:, :0],), {}, ValueError, "taken from the input's shape"),
        ("fft", (ONES,), {"out": ONES}, TypeError, "cannot hold complex128"),
        ("fft", (ONES,), {"out": [0j]}, TypeError, "out must be a NumPy array"),
        ("ifft", (ONES, 10**400), {}, MemoryError, "cannot fit"),
        ("fftn", (ONES, (4, -2)), {}, ValueError, "s must be at least 1"),
        ("rfftn", (ONES, None, ()), {}, ValueError, "needs an axis"),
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
