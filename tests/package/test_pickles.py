import copy
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest

import gridwave as gw

from ..arrays import assert_same
from ..processes import run_python
from ..reference import assert_close, complex_noise, convolution, relative_error, screen_sum

STORED = Path(__file__).parents[1] / "stored_objects.pickle"  # never written again
X = np.arange(6) * 1e-5
PRICES = gw.jump.sinh_grid(100, 6)
KERNEL = np.arange(6.0).reshape(2, 3)


def operators(device=None):
    """Each takes an array of shape (5, 6)."""
    source = gw.Plane(X, X[:5], origin=(1e-5, 0, 0), tilt_x=0.1, tilt_y=0.2)
    points = gw.Plane(X, X[:2], origin=(0, 0, 0.1)).points()
    path = gw.lens_path(source, 0.1)
    return [
        gw.ScreenPlan(source, points, 1e-6, kernel="spherical", path=path, device=device),
        gw.Convolver(KERNEL, (5, 6), "same", method="fft", device=device),
        gw.jump.MertonJump(PRICES, PRICES[:5], 0.6, (0, 0.1), (0.2, 0.1), -0.2, device=device),
    ]


def descriptions():
    return [
        gw.Plane(X, X[:5], origin=(1, 2, 3), tilt_x=0.1, tilt_y=-0.2),
        gw.particles.Mesh((3, 7), (0.1, -1), (0.7, 2), "node", (True, False)),
    ]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
def test_copies_give_the_same_bits(device, duplicate, rng):
    a = rng.random((5, 6))
    for original in operators(device):
        expected, restored = original(a), duplicate(duplicate(original))
        assert repr(restored) == f"{type(original).__name__}(not set up yet)"
        assert_same(restored(a), expected)
        assert repr(restored) == repr(original)
    for original in descriptions():
        assert repr(duplicate(original)) == repr(original)
        assert_same(duplicate(original).points(), original.points())


def test_tuples_of_numbers_from_a_mat_file(device, rng):
    five, tenth, fifth = np.array([5, 0.1, 0.2]).reshape(3, 1, 1)
    prices = PRICES, PRICES[:5]
    loaded = [
        gw.Convolver(KERNEL, (five, 6), "same", method="fft", device=device),
        gw.jump.MertonJump(*prices, 0.6, (0, tenth), (fifth, tenth), -0.2, device=device),
    ]
    a = rng.random((5, 6))
    for operator, plain in zip(loaded, operators(device)[1:], strict=True):
        assert_same(operator(a), plain(a))
        assert_same(pickle.loads(pickle.dumps(operator))(a), plain(a))
    assert gw.Plane(X, X, origin=(0, tenth, fifth)).origin == (0, 0.1, 0.2)
    assert gw.zeros((five, five), device=device).shape == (5, 5)


def test_a_restored_plane_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        pickle.loads(pickle.dumps(gw.Plane(X, X))).x[0] = 1


@pytest.mark.parametrize("resident", [False, True])
def test_a_pickle_has_the_arrays_as_they_were_and_no_device(device, monkeypatch, resident, rng):
    sources, path, field = rng.random((5, 3)), rng.random(5), complex_noise(rng, 5)
    screen = gw.Plane(X, X, origin=(0, 0, 3))
    given = [gw.to_device(a, device=device) if resident else a.copy() for a in (sources, path)]
    plan = gw.ScreenPlan(given[0], screen, 0.1, kernel="spherical", path=given[1])
    convolver = gw.Convolver(given[1], 5)
    for array in given:
        array[...] = 0

    monkeypatch.setenv("GRIDWAVE_DEVICE", "cpu")
    plan, convolver = pickle.loads(pickle.dumps((plan, convolver)))
    assert relative_error(plan(field), screen_sum(field, sources, screen, 0.1, path)) < 1e-12
    assert_close(convolver(field), convolution(field, path))
    assert "device='cpu'" in repr(plan)
    assert "device='cpu'" in repr(convolver)


def test_a_pickle_holds_no_factors_or_spectra(device):
    x = np.arange(200) * 1e-5
    planes = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 0.1))
    plan = gw.ScreenPlan(*planes, 1e-6, kernel="spherical", method="fft", device=device)
    plan(np.ones((200, 200)))
    assert len(pickle.dumps(plan)) < 4 * x.nbytes + 1000


def test_unpickling_needs_no_device_until_the_first_call(real_device):
    script = f"""
        import pickle, sys
        objects = pickle.loads({pickle.dumps(operators())!r})
        pickle.dumps(objects), repr(objects)
        assert "gridwave._cuda" not in sys.modules
        import os
        os.environ["GRIDWAVE_DEVICE"] = {real_device!r}
        for operator in objects:
            operator(np.ones((5, 6)))
        print(objects)
    """
    assert run_python(script, GRIDWAVE_DEVICE="cuda:99").count(f"device={real_device!r}") == 3


def test_pickles_name_nothing_private():
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(operators() + descriptions()))]
    modules = {word for word in words if isinstance(word, str) and word.startswith("gridwave")}
    assert modules == {"gridwave", "gridwave.jump", "gridwave.particles"}


def test_stored_pickles_still_open(rng):
    stored_operators, stored_descriptions = pickle.loads(STORED.read_bytes())
    a = rng.random((5, 6))
    for stored, fresh in zip(stored_operators, operators(), strict=True):
        assert_close(stored(a), fresh(a))
    for stored, fresh in zip(stored_descriptions, descriptions(), strict=True):
        assert_same(stored.points(), fresh.points())


def test_reports_and_errors_can_come_back_from_a_worker():
    report = gw.compare({"a": KERNEL.T}, {"a": KERNEL})
    assert str(pickle.loads(pickle.dumps(report))) == str(report)
    assert type(pickle.loads(pickle.dumps(gw.DeviceError("no driver")))) is gw.DeviceError
