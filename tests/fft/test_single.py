"""Transforms in single precision, against SciPy's in long double."""

import numpy as np
import pytest
import scipy.fft

import gridwave as gw
import gridwave.numpy as gnp
from gridwave._ops.transforms import four_step
from gridwave._ops.transforms.tuning import TUNING
from gridwave._runtime import registry

from ..arrays import DTYPES, LAYOUTS, random_array
from ..reference import assert_close
from ..singles import assert_single, in_long_double, no_doubles
from .test_flat import padded_flat
from .test_standard import NAMES, ONE_AXIS


def signal_for(name, rng, shape):
    return random_array(rng, shape, "f4" if name.startswith("r") else "c8")


@pytest.mark.parametrize("name", NAMES)
def test_every_transform(device, rng, name):
    x = signal_for(name, rng, (6, 9, 20))
    places = [(), (31, 1), (16, 0), (127, -1)]
    if name not in ONE_AXIS:
        places = [(), ((16, 32), (1, 2)), ((7, 13), (2, 0)), ((4, 450), (0, 1))]
    for place, norm in zip(places, [None, "ortho", "forward", None], strict=True):
        with no_doubles():
            result = getattr(gw.fft, name)(x, *place, norm=norm, precision="single", device=device)
        assert_single(result, getattr(scipy.fft, name)(in_long_double(x), *place, norm=norm))


@pytest.mark.parametrize("name", ["fft2", "rfft2", "irfft2"])
def test_transforms_that_take_several_slabs(real_device, rng, name):
    x = signal_for(name, rng, (500, 300))
    with no_doubles():
        result = getattr(gw.fft, name)(x, (1024, 600), precision="single", device=real_device)
    assert_single(result, getattr(scipy.fft, name)(x + np.zeros(1), (1024, 600)))


def test_any_input_gives_single_and_the_default_stays_double(device, rng):
    for dtype in DTYPES:
        x = random_array(rng, (3, 10), dtype)
        expected = scipy.fft.fft(in_long_double(x))
        assert_single(gw.fft.fft(x, precision="single", device=device), expected)
        assert_close(gw.fft.fft(x, device=device), expected.astype(complex))


def test_any_layout(device, rng):
    x = random_array(rng, (5, 12), "f4")
    expected = scipy.fft.rfft2(in_long_double(x))
    for layout in LAYOUTS.values():
        assert_single(gw.fft.rfft2(layout(x), precision="single", device=device), expected)
    for start in 1, 2:  # not aligned as cuFFT wants
        line = gw.to_device(x.ravel(), device=device)[start : start + 32]
        expected = scipy.fft.rfft(in_long_double(x.ravel()[start : start + 32]))
        assert_single(gw.fft.rfft(line, precision="single"), expected)


@pytest.mark.parametrize("length", [30, 31, 64, 254])
def test_a_weak_signal_in_a_batch_keeps_its_digits(device, rng, length):
    x = random_array(rng, (4, length), "f4") * np.float32([[1e9], [1], [1e9], [1]])
    spectra = gw.fft.rfft(x, precision="single", device=device)
    assert_single(spectra[1::2], scipy.fft.rfft(in_long_double(x[1::2])))
    again = gw.fft.irfft(spectra, length, precision="single", device=device)
    assert_single(again[1::2], x[1::2], roundings=20)


def test_out(device, rng):
    x = random_array(rng, (8, 12), "c8")
    expected = scipy.fft.fft2(in_long_double(x))
    resident = gw.to_device(x, device=device)
    for out in np.empty_like(x), gw.zeros(x.shape, "c8", device=device), resident:
        with no_doubles():
            assert gw.fft.fft2(resident, out=out, precision="single") is out
        assert_single(out, expected)
    wide = gw.fft.fft2(x, out=np.empty(x.shape, complex), precision="single", device=device)
    assert np.array_equal(wide, wide.astype("c8"))
    assert_single(wide.astype("c8"), expected)
    with pytest.raises(TypeError, match="float32, which cannot hold complex64"):
        gw.fft.fft2(x, out=np.empty(x.shape, "f4"), precision="single", device=device)


def test_a_resident_transform_is_one_launch_of_its_own_plan(gpu, rng, monkeypatch):
    x, device = gw.to_device(random_array(rng, (32, 32), "c8"), device=gpu), registry.named(gpu)
    gw.fft.fft2(x.astype(complex))
    launch, shapes = device.launch, []

    def noting(entry, operands, *constants):
        shapes.append(constants)
        return launch(entry, operands, *constants)

    monkeypatch.setattr(device, "launch", noting)
    result = gw.fft.fft2(x, precision="single")
    assert [(shape.lengths, shape.is_single) for (shape,) in shapes] == [((32, 32), True)]
    assert_single(result, scipy.fft.fft2(in_long_double(x)))


@pytest.mark.parametrize("in_four_steps", [False, True])
@pytest.mark.parametrize("order", ["C", "F"])
def test_flat(device, rng, retune, monkeypatch, order, in_four_steps):
    if in_four_steps:
        retune(TUNING, device, rough_four_step=0, smooth_four_step=0)
        monkeypatch.setattr(four_step, "_SHORTEST_SIDE", 1)
    options = {"order": order, "precision": "single", "device": device}
    for shape, s in ((3, 5), (6, 8)), ((70, 91), (139, 181)), ((9, 3, 3), (17, 5, 3)):
        x = random_array(rng, (2, *shape), "f4")
        flats, padded = zip(*(padded_flat(frame, s, order) for frame in x), strict=True)
        with no_doubles():
            spectrum = gw.fft.rfft_flat(x, s, **options)
            again = gw.fft.irfft_flat(spectrum, s, **options)
        assert_single(spectrum, scipy.fft.rfft(in_long_double(flats)))
        assert_single(again, np.array(padded), roundings=20)


def test_full_spectrum(device, rng):
    x = random_array(rng, (5, 8), "f4")
    with no_doubles():
        half = gw.fft.rfft2(gw.to_device(x, device=device), precision="single")
        whole = gw.fft.full_spectrum(half, x.shape, precision="single")
    assert_single(whole, scipy.fft.fft2(in_long_double(x)))


@pytest.mark.parametrize("name", [*NAMES, "hfft", "ihfft"])
def test_numpys_namespace_keeps_the_inputs_precision(device, rng, name):
    x = signal_for("rfft" if name == "ihfft" else name, rng, (6, 10))
    expected = getattr(scipy.fft, name)(in_long_double(x))
    with no_doubles():
        single = getattr(gnp.fft, name)(gw.to_device(x, device=device))
    assert_single(single, expected)
    double = getattr(gnp.fft, name)(gw.to_device(x + np.zeros(1), device=device))
    assert_close(double, expected.astype(complex if np.iscomplexobj(expected) else float))


@pytest.mark.parametrize("precision", ["half", "Single", np.float32, None, 32, ["single"]])
def test_a_bad_precision(precision):
    for name in gw.fft.__all__:
        sizes = [(2, 2)] * (name.endswith(("flat", "spectrum")))
        x = np.ones(3 if name == "irfft_flat" else (2, 2))
        with pytest.raises(ValueError, match="precision must be one of 'double', 'single', not"):
            getattr(gw.fft, name)(x, *sizes, precision=precision)
