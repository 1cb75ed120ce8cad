"""An array of wavelengths broadcasts against a field's leading axes."""

import warnings

import numpy as np
import pytest

import gridwave as gw

from ..reference import complex_noise, rayleigh_sum, relative_error, screen_sum
from .beams import centred, exact_beam

X = centred(5, 0.3)
SOURCE, SCREEN = gw.Plane(X, X[:4]), gw.Plane(X[:3], X[:2], origin=(0, 0, 50))
REFERENCES = {gw.accumulate_screen: screen_sum, gw.propagate: rayleigh_sum}


def one_by_one(function, field, wavelengths, path=0.0):
    batch = np.broadcast_shapes(field.shape[:-2], wavelengths.shape)
    field, wavelengths = np.broadcast_to(field, (*batch, 4, 5)), np.broadcast_to(wavelengths, batch)
    sums = [
        REFERENCES[function](field[i], SOURCE, SCREEN, wavelengths[i], path)
        for i in np.ndindex(batch)
    ]
    return np.reshape(sums, (*batch, 2, 3))


@pytest.mark.parametrize("function", REFERENCES)
@pytest.mark.parametrize(
    ("batch", "shape"),
    [((), (3,)), ((3,), (3,)), ((1,), (3,)), ((3,), (3, 1)), ((2, 1), (3,)), ((4, 2, 3), (2, 1))],
    ids=str,
)
def test_broadcasting(device, rng, function, batch, shape):
    field, wavelengths = complex_noise(rng, *batch, 4, 5), rng.uniform(0.7, 2, shape)
    path = rng.uniform(0, 0.1, (4, 5))
    result = function(field, SOURCE, SCREEN, wavelengths, path=path, device=device)
    assert relative_error(result, one_by_one(function, field, wavelengths, path)) < 1e-12


def test_named_fields_on_the_device_added_to_others(device, rng):
    fields = {"a": complex_noise(rng, 4, 5), "b": complex_noise(rng, 3, 1, 4, 5)}
    resident = {name: gw.to_device(field, device=device) for name, field in fields.items()}
    sums = gw.propagate(resident, SOURCE, SCREEN, [2, 1])
    assert gw.propagate(fields, SOURCE, SCREEN, (2, 1), add_to=sums) is sums
    for name, field in fields.items():
        expected = 2 * one_by_one(gw.propagate, field, np.array([2, 1]))
        assert sums[name].device == device
        assert relative_error(sums[name].to_numpy(), expected) < 1e-12


def test_one_element_is_one_number_and_none_gives_nothing(device):
    for wavelength, batch in ([[1.0]], ()), ([], (0,)):
        result = gw.propagate(np.ones((4, 5)), SOURCE, SCREEN, wavelength, device=device)
        assert result.shape == (*batch, 2, 3)
    assert gw.propagate(np.ones((0, 1, 4, 5)), SOURCE, SCREEN, [1, 2], device=device).size == 0


def test_band_limited_and_far_fields(device):
    x, wavelengths = centred(64, 8.0), [1.5, 0.5, 1.0]
    source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 2e4))
    fields, expected = (
        np.array([exact_beam(p, 40, w) for w in wavelengths]) for p in (source, screen)
    )
    result = gw.propagate(fields, source, screen, wavelengths, band_limited=True, device=device)
    assert relative_error(result, expected) < 1e-10
    far = gw.propagate(fields, source, gw.Directions([0], [0]), wavelengths, device=device)
    assert relative_error(far.ravel(), -1j * np.pi * 40**2 / np.array(wavelengths)) < 1e-10


def test_one_warning_is_enough_and_leaves_add_to_alone(device):
    source, sums = gw.Plane(centred(32, 40.0), centred(32, 40.0)), np.zeros((3, 32, 32), complex)
    arguments = np.ones((32, 32)), source, gw.Plane(source.x, source.y, origin=(0, 0, 9e3))
    with pytest.raises(gw.SamplingWarning):
        gw.propagate(*arguments, [30, 1, 1.1], add_to=sums, device=device)
    assert not sums.any()
    with warnings.catch_warnings(record=True, action="always") as caught:
        gw.propagate(*arguments, [30, 1, 1.1], device=device)
    assert [w.filename for w in caught] == [__file__]


@pytest.mark.parametrize(
    ("wavelength", "error", "text"),
    [
        ([1, 0], ValueError, r"wavelength must be positive.* not 0.0 at \[1\]"),
        ([[1, 2], [-3, 4]], ValueError, r"must be positive.* not -3.0 at \[1, 0\]"),
        ([1, np.nan], ValueError, "wavelength must be finite"),
        ([1, 1j], TypeError, "wavelength must be real"),
        ([1, 2, 3], ValueError, r"shape \(3,\), which does not broadcast .* \(2,\).* \(3, 1\)"),
    ],
)
@pytest.mark.parametrize("function", REFERENCES)
def test_bad_input(device, function, wavelength, error, text):
    with pytest.raises(error, match=text):
        function(np.ones((2, 4, 5)), SOURCE, SCREEN, wavelength, device=device)


def test_a_plan_has_one(device):
    with pytest.raises(ValueError, match="wavelength must be one number for a plan"):
        gw.ScreenPlan(SOURCE, SCREEN, [1, 2], kernel="spherical", device=device)
