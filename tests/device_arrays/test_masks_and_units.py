"""np.asarray drops both in silence. No argument of any function may."""

from collections import deque

import dask.array
import numpy as np
import pytest

import gridwave as gw

X = np.array([1.0, 2, 3, 4])
GRID, POINTS = np.outer(X, X), np.outer(X, X[:3]) / 20
MESH = gw.particles.Mesh((4, 4, 4), 0, 1)
PLANES = gw.Plane(X, X), gw.Plane(X, X, origin=(0, 0, 99))

# Each passes one argument through `f`.
CALLS = {
    "convolve": lambda f: gw.convolve(f(X), [0.5, 0.5]),
    "kernel": lambda f: gw.Convolver(f(X), 4)(X),
    "to_device": lambda f: gw.to_device(f(X)),
    "full": lambda f: gw.full(4, f(X)),
    "assignment": lambda f: gw.zeros(4, int).__setitem__(..., f(X)),
    "fft": lambda f: gw.fft.fft(f(X)),
    "out": lambda f: gw.fft.fft(X, out=f(X + 0j)),
    "rfft_flat": lambda f: gw.fft.rfft_flat(f(GRID), (4, 4)),
    "full_spectrum": lambda f: gw.fft.full_spectrum(f(X), 6),
    "rows of a list": lambda f: gw.fft.fft([[X, f(X)]]),
    "interpolate": lambda f: gw.interpolate(X, X, f(GRID), X, X),
    "queries": lambda f: gw.interpolate(X, X, GRID, f(X), X),
    "scatter_add": lambda f: gw.scatter_add(X.copy(), ..., f(X)),
    "index": lambda f: gw.scatter_add(X.copy(), f(np.arange(4)), 1),
    "target": lambda f: gw.scatter_add(f(X.copy()), 0, 1),
    "Plane": lambda f: gw.Plane(f(X), X).x,
    "field": lambda f: gw.accumulate_screen({"E": f(GRID)}, *PLANES, 9)["E"],
    "wavelength": lambda f: gw.propagate(GRID, *PLANES, f(np.array(9.0))),
    "path": lambda f: gw.propagate(GRID, *PLANES, 9, path=f(GRID)),
    "deposit": lambda f: MESH.deposit(POINTS, f(X)),
    "gather": lambda f: MESH.gather(np.ones(MESH.shape), f(POINTS)),
    "locate": lambda f: gw.particles.locate(f(POINTS), 0.1)[1],
    "accelerations": lambda f: gw.particles.accelerations(POINTS, f(X)),
    "MertonJump": lambda f: gw.jump.MertonJump(X - 1, X - 1, 1, (0, 0), (1, 1), 0)(f(GRID)),
    "conv2": lambda f: gw.matlab.conv2(GRID, f(GRID)),
    "matlab.ifft": lambda f: gw.matlab.ifft(f(X)),
    "interp2": lambda f: gw.matlab.interp2(X, X, f(GRID), X, X),
    "save": lambda f: gw.matlab.save("a.mat", {"s": {"c": ["text", f(X)]}}),
    "writematrix": lambda f: gw.matlab.writematrix("a.csv", f(X)),
    "actual": lambda f: gw.compare({"a": [f(X), X]}, {"a": [X, X]}).ok,
    "expected": lambda f: gw.compare(X, f(X)).ok,
}


class Quantity(np.ndarray):
    """As astropy's."""

    unit = "nm"


@pytest.fixture(params=CALLS)
def call(request, device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRIDWAVE_DEVICE", device)
    return CALLS[request.param]


def test_masked_values_are_refused(call):
    with pytest.raises(ValueError, match=r"has masked values.*filled\(\)"):
        call(lambda a: np.ma.masked_equal(a, a.max()))
    assert np.array_equal(call(lambda a: np.ma.array(a, mask=False)), call(np.copy))


def test_a_unit_gets_a_warning(call):
    with pytest.warns(UserWarning, match="has the unit 'nm', which is ignored") as caught:
        result = call(lambda a: a.view(Quantity))
    assert {warning.filename for warning in caught} == {__file__}
    assert np.array_equal(result, call(np.copy))


def test_masks_in_other_guises():
    masked = np.ma.masked_equal(X, 3)
    for value in (list(masked), deque([masked]), dask.array.from_array(masked)):
        with pytest.raises(ValueError, match="filled"):
            gw.fft.fft(value)
    with pytest.raises(ValueError, match="filled"):
        gw.plot.field(np.ma.masked_equal(GRID, 1))


def test_a_number_without_dimension_gets_no_warning():
    ratio = X.view(Quantity)
    ratio.unit = ""
    assert gw.convolve(ratio, [1.0]).tolist() == X.tolist()
