import mpmath
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import gridwave as gw

from ..arrays import assert_same


def test_points_follow_the_stated_rotations():
    plane = gw.Plane([0, 1, 3], [-2, 5], origin=(1, 2, 3), tilt_x=0.3, tilt_y=-0.7)
    turn = Rotation.from_euler("x", 0.3) * Rotation.from_euler("y", -0.7)
    assert plane.shape == (2, 3)
    np.testing.assert_allclose(plane.points()[1, 2], turn.apply([3, 5, 0]) + np.array([1, 2, 3]))
    assert gw.Plane([1], [0], tilt_y=0.1).points()[0, 0, 2] < 0
    assert gw.Plane([0], [1], tilt_x=0.1).points()[0, 0, 2] > 0


def test_matlab_rows_columns_and_numbers():
    x, y, origin = np.array([[1, 2, 3]]), np.array([[4], [5]]), np.array([[0], [0], [7]])
    plane = gw.Plane(x, y, origin=origin, tilt_x=np.array([[0.5]]))
    assert_same(plane.points(), gw.Plane([1, 2, 3], [4, 5], origin=(0, 0, 7), tilt_x=0.5).points())


def test_a_plane_keeps_its_own_axes():
    x = np.arange(3.0)
    plane = gw.Plane(x, x)
    x[0] = 9
    assert plane.x[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        plane.x[0] = np.nan


@pytest.mark.parametrize("f", [0.2, -0.2, 1e6])
def test_lens_path_keeps_its_digits(f):
    plane = gw.Plane([1e-9, 6e-6, -3e-3], [0, 0.5], tilt_y=0.3)
    path = gw.lens_path(plane, f)
    with mpmath.workdps(60):
        for j, i in np.ndindex(plane.shape):
            exact = f - np.sign(f) * mpmath.norm([f, plane.x[i], plane.y[j]])
            assert abs(path[j, i] / exact - 1) < 5e-16


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: gw.Plane(np.ones((2, 2)), [0]), ValueError, "x must be a vector"),
        (lambda: gw.Plane([0], [0, np.nan]), ValueError, "y must be finite"),
        (lambda: gw.Plane([1j], [0]), TypeError, "x must be real"),
        (lambda: gw.Plane("x", [0]), TypeError, "x must be numeric"),
        (lambda: gw.Plane([0], [0], origin=(0, 1)), ValueError, "origin must have 3"),
        (lambda: gw.Plane([0], [0], origin=(0, 1, np.inf)), ValueError, "origin must be finite"),
        (lambda: gw.Plane([0], [0], tilt_x=[1, 2]), ValueError, "tilt_x must be one number"),
        (lambda: gw.lens_path(gw.Plane([0], [0]), 0), ValueError, "focal_length"),
        (lambda: gw.lens_path(np.zeros((2, 3)), 1), TypeError, "plane must be a Plane"),
    ],
)
def test_bad_geometry(make, error, message):
    with pytest.raises(error, match=message):
        make()
