"""A GPU keeps the set-up of recent sums between parallel planes."""

import numpy as np
import pytest

import gridwave as gw
from gridwave._screens import engine

from ..reference import complex_noise, rayleigh_sum, relative_error

X = np.arange(-12, 12) * 0.3
SOURCE, SCREEN = gw.Plane(X, X), gw.Plane(X, X[:20], origin=(0, 0, 300))


@pytest.fixture
def set_ups(monkeypatch):
    problems, prepare = [], engine.prepare
    monkeypatch.setattr(engine, "prepare", lambda *given: problems.append(1) or prepare(*given))
    return problems


@pytest.mark.parametrize("method", ["auto", "direct", "separable", "fft"])
def test_a_repeated_call_is_set_up_once(gpu, set_ups, rng, method):
    for field in complex_noise(rng, 3, *SOURCE.shape):
        result = gw.propagate(field, SOURCE, SCREEN, 0.8, method=method, device=gpu)
        assert relative_error(result, rayleigh_sum(field, SOURCE, SCREEN, 0.8)) < 1e-10
    assert len(set_ups) == 1
    gw.free_memory()
    again = gw.propagate(field, SOURCE, SCREEN, 0.8, method=method, device=gpu)
    assert np.array_equal(again, result)
    assert len(set_ups) == 2


def test_any_other_argument_is_another_sum(gpu, set_ups, rng):
    field = complex_noise(rng, *SOURCE.shape)
    given = {"field": field, "source": SOURCE, "screen": SCREEN, "wavelength": 0.8, "device": gpu}
    changes = [
        {},
        {"wavelength": 0.9},
        {"tol": 1e-4},
        {"precision": "single"},
        {"path": 0.1},
        {"band_limited": True},
        {"field": [field, field]},
        {"screen": gw.Plane(X, X[:20], origin=(0, 0, 301))},
    ]
    for number, change in enumerate(changes, 1):
        gw.propagate(**given)
        before = len(set_ups)
        gw.propagate(**given | change)
        assert len(set_ups) == before + (number > 1)


def test_each_call_is_checked_for_a_false_image(gpu):
    source, screen = gw.Plane(20 * X, 20 * X), gw.Plane(20 * X, 20 * X, origin=(0, 0, 300))
    for _ in range(2):
        with pytest.warns(gw.SamplingWarning, match="false image"):
            gw.propagate(np.ones(source.shape), source, screen, 0.8, device=gpu)


def test_free_memory_lets_go_of_them(gpu):
    gw.free_memory()
    before = gw.memory_info()["device_in_use"]
    gw.propagate(np.ones(SOURCE.shape), SOURCE, SCREEN, 0.8, device=gpu)
    gw.free_memory()
    assert gw.memory_info()["device_in_use"] <= before
