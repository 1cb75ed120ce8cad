"""What a mesh is, and what deposit and gather compute."""

import pickle

import numpy as np
import pytest

import gridwave as gw
from gridwave.particles import Mesh

from ..arrays import LAYOUTS, assert_same
from ..reference import complex_noise, relative_error
from . import particle_reference as reference

MESHES = [
    Mesh(9, -2, 1.3),
    Mesh(7, -2, 1.3, "node", periodic=True),
    Mesh((5, 12), (-1, 10), (0.7, 13), "node"),
    Mesh((6, 3), (-4, -9), (-1, 2), periodic=(True, False)),
    Mesh((4, 7, 5), (-1, -0.2, 3), (2, 0.1, 3.7)),
    Mesh((6, 2, 9), -1, (2, 0.1, 3.7), "node", periodic=(False, True, True)),
    Mesh((1, 1, 2), 0, 1, periodic=(True, False, True)),
]
each_mesh = pytest.mark.parametrize("mesh", MESHES, ids=lambda mesh: str(mesh.shape))


def scattered(rng, mesh, count):
    """Over the box, its faces too, and over a few more periods of a periodic axis."""
    lower, upper = np.array(mesh.lower), np.array(mesh.upper)
    inside = rng.uniform(lower - 0.05, upper + 0.05, (count, len(lower))).clip(lower, upper)
    return inside + rng.integers(-3, 4, inside.shape) * (upper - lower) * mesh.periodic


def interior(rng, mesh, count):
    points = mesh.points().reshape(-1, len(mesh.shape))
    return rng.uniform(points[0], points[-1], (count, len(mesh.shape)))


@pytest.mark.parametrize("x", [-0.25, 3.75, 4000003.75])
def test_periodic_nodes_wrap(device, x):
    mesh = Mesh(4, 0, 4, "node", periodic=True)
    assert mesh.deposit([x], device=device).tolist() == [0.75, 0, 0, 0.25]
    assert mesh.gather([4, 0, 0, 8], [x], device=device).tolist() == [5]


def test_cell_centres(device):
    np.testing.assert_allclose(
        Mesh(8, 0, 8).deposit([6.8], device=device), [0] * 6 + [0.7, 0.3], rtol=1e-15
    )


def test_overhang_stays_in_the_edge_cell(device):
    assert Mesh(3, 0, 3).deposit([0, 0.2, 3], [1, 2, 4], device=device).tolist() == [3, 0, 4]
    assert Mesh(3, 0, 3).gather([5, 6, 7], [0, 0.2, 3], device=device).tolist() == [5, 5, 7]


def test_columns_go_with_axes(device):
    expected = np.zeros((2, 3, 4))
    expected[1, 0, 2] = 0.1
    assert_same(
        Mesh((2, 3, 4), 0, (2, 3, 4)).deposit([[1.5, 0.5, 2.5]], 0.1, device=device), expected
    )


@each_mesh
@pytest.mark.parametrize("count", [1, 33, 2500])
def test_deposit_against_long_double(device, rng, mesh, count):
    positions, weights = scattered(rng, mesh, count), rng.normal(size=count)
    ours = mesh.deposit(positions, weights, device=device)
    scale = np.linalg.norm(reference.deposit(mesh, positions, abs(weights)))
    assert np.linalg.norm(ours - reference.deposit(mesh, positions, weights)) < 1e-15 * scale
    assert abs(ours.sum() - weights.sum()) < 1e-15 * abs(weights).sum()
    assert mesh.deposit(positions, device=device).sum() == pytest.approx(count, rel=1e-15)


@each_mesh
def test_deposit_keeps_the_first_moment(device, rng, mesh):
    positions, weights = interior(rng, mesh, 500), rng.uniform(-1, 2, 500)
    moment = np.tensordot(
        mesh.deposit(positions, weights, device=device), mesh.points(), len(mesh.shape)
    )
    np.testing.assert_allclose(moment, weights @ positions, rtol=1e-13)


@each_mesh
def test_gather_against_long_double_and_as_the_transpose(device, rng, mesh):
    positions, weights = scattered(rng, mesh, 1500), rng.random(1500)
    field = rng.random((2, 3, *mesh.shape))
    ours = mesh.gather(field, positions, device=device)
    assert relative_error(ours, reference.gather(mesh, field, positions)) < 1e-15
    deposit = mesh.deposit(positions, weights, device=device)
    np.testing.assert_allclose(ours @ weights, np.tensordot(field, deposit, deposit.ndim), 1e-14)


@each_mesh
def test_gather_is_exact_on_linear_fields(kernels, rng, mesh):
    positions, slope = interior(rng, mesh, 300), rng.normal(size=len(mesh.shape))
    ours = mesh.gather(mesh.points() @ slope + 2, positions, device=kernels)
    np.testing.assert_allclose(ours, positions @ slope + 2, rtol=0, atol=2e-14)


@each_mesh
def test_complex_components(device, rng, mesh):
    positions, weights = scattered(rng, mesh, 1200), complex_noise(rng, 2, 1200) * [[1], [1e-30]]
    deposit = mesh.deposit(positions, weights, device=device)
    for ours, row in zip(deposit, weights, strict=True):
        real, imag = (reference.deposit(mesh, positions, part) for part in (row.real, row.imag))
        assert relative_error(ours, real + 1j * imag) < 1e-14
    field = complex_noise(rng, 2, *mesh.shape)
    expected = reference.gather(mesh, field, positions)
    assert relative_error(mesh.gather(field, positions, device=device), expected) < 1e-15


def test_a_nan_in_the_field_spoils_only_particles_that_touch_it(device):
    ours = Mesh(4, 0, 3, "node").gather([np.nan, 1, np.inf, 3], [0.5, 1, 2, 3], device=device)
    assert_same(ours, [np.nan, 1, np.inf, 3])
    periodic = Mesh(4, 0, 4, "node", periodic=True)
    assert_same(periodic.gather([1, 2, 3, np.nan], [-1e-20, -1e-9], device=device), [1, np.nan])


@each_mesh
def test_no_particles_and_no_components(device, mesh):
    none, one = np.empty((0, len(mesh.shape))), [mesh.lower]
    assert_same(mesh.deposit(none, device=device), np.zeros(mesh.shape))
    assert_same(mesh.deposit(none, np.ones((2, 0)), device=device), np.zeros((2, *mesh.shape)))
    assert mesh.deposit(one, np.ones((0, 1)), device=device).shape == (0, *mesh.shape)
    assert mesh.gather(np.ones((2, *mesh.shape)), none, device=device).shape == (2, 0)
    assert mesh.gather(np.ones((0, *mesh.shape)), one, device=device).shape == (0, 1)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
def test_any_layout_and_type(device, rng, layout, dtype):
    mesh = Mesh((5, 4), 0, 50)
    arrays = [
        rng.uniform(0, 50, shape).astype(dtype) for shape in [(1100, 2), (2, 1100), (3, 5, 4)]
    ]

    def both(positions, weights, field):
        return mesh.deposit(positions, weights, device=device), mesh.gather(
            field, positions, device=device
        )

    expected = both(*(a.astype(float) for a in arrays))
    for ours, theirs in zip(both(*map(LAYOUTS[layout], arrays)), expected, strict=True):
        assert_same(ours, theirs)
        assert ours.flags.c_contiguous


def test_columns_of_a_resident_bunch(device, rng):
    mesh, bunch, field = Mesh((4, 5, 70), 0, 1), rng.random((1500, 7)), rng.random((2, 4, 5, 70))
    resident = gw.to_device(bunch, device=device)
    deposit = mesh.deposit(resident[:, 0:6:2], resident[:, 6])
    gathered = mesh.gather(gw.to_device(field, device=device), bunch[:, 0:6:2])
    assert deposit.device == gathered.device == device
    assert_same(deposit, mesh.deposit(bunch[:, 0:6:2], bunch[:, 6], device=device))
    assert_same(gathered, mesh.gather(field, bunch[:, 0:6:2], device=device))


def test_matlab_rows_columns_and_numbers(device, rng):
    mesh, x, weights = Mesh([[6.0]], [[0]], [[1]], periodic=[[1.0]]), *rng.random((2, 9))
    expected = mesh.deposit(x, weights, device=device)
    assert_same(mesh.deposit(x[None], weights[:, None], device=device), expected)
    assert_same(mesh.deposit(x[:, None], weights[None], device=device), expected)
    assert_same(mesh.deposit(x, [[2.0]], device=device), 2 * mesh.deposit(x, device=device))
    assert_same(
        mesh.gather(expected[:, None], x, device=device), mesh.gather(expected, x, device=device)
    )


@pytest.mark.parametrize("x", [np.nextafter(-1, -2), np.nextafter(2, 3), 1e15])
def test_outside_an_open_axis(device, rng, x):
    mesh, field = Mesh((4, 5), -1, 2, periodic=(True, False)), rng.random((2, 4, 5))
    positions = scattered(rng, mesh, 1500)
    positions[[1100, 1400], 1] = x
    with pytest.raises(ValueError, match=r"particle 1100 .*outside.*\[-1.0, 2.0\].*'drop'"):
        mesh.deposit(positions, device=device)
    with pytest.raises(ValueError, match=r"particle 1100 .*outside.*'zero'"):
        mesh.gather(field, positions, device=device)

    kept = positions[:, 1] != x
    dropped = mesh.deposit(positions, outside="drop", device=device)
    assert_same(dropped, mesh.deposit(positions[kept], device=device))
    zeroed = mesh.gather(field, positions, outside="zero", device=device)
    assert_same(zeroed[:, kept], mesh.gather(field, positions[kept], device=device))
    assert not zeroed[:, ~kept].any()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e300])
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("lenient", [False, True])
def test_a_bad_position_is_named_and_the_next_call_works(device, bad, periodic, lenient):
    mesh, positions = Mesh((4, 4), 0, 4, periodic=periodic), np.ones((1500, 2))
    positions[1234] = 9 if lenient else 1, bad  # being outside on one axis excuses nothing
    message = "particle 1234 .*" + ("exceeds int64" if bad == 1e300 else "not finite")
    with pytest.raises(ValueError, match=message):
        mesh.deposit(positions, outside="drop" if lenient else "raise", device=device)
    with pytest.raises(ValueError, match=message):
        mesh.gather(
            np.ones((4, 4)), positions, outside="zero" if lenient else "raise", device=device
        )
    assert mesh.deposit(positions[:1234], device=device).sum() == 1234


@pytest.mark.parametrize("bad", [np.nan, -np.inf, complex(1, np.nan)])
def test_a_bad_weight_is_named(device, bad):
    weights = gw.to_device(np.array([1, 2, bad, 4]), device=device)
    with pytest.raises(ValueError, match="weights must be finite, but particle 2 has"):
        Mesh(4, 0, 4).deposit([1, 1, 99, 1], weights, outside="drop")


@each_mesh
def test_no_position_reaches_past_the_mesh(kernels, rng, mesh):
    """A sanitizer sees the accesses; without one, weight would go missing."""
    lower, upper, spacing = map(np.array, (mesh.lower, mesh.upper, mesh.spacing))
    edges = [lower + spacing * n for n in (0, 0.5, 2.0**31, -(2.0**32), 2.0**62, -(2.0**62))]
    edges = np.array([*edges, upper, upper - spacing / 2, 0 * lower])
    edges = np.concatenate([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])
    positions = np.take_along_axis(edges, rng.integers(0, len(edges), (3000, len(lower))), axis=0)
    inside = (((lower <= positions) & (positions <= upper)) | mesh.periodic).all(axis=1)
    ours = mesh.deposit(positions, outside="drop", device=kernels)
    assert relative_error(ours, reference.deposit(mesh, positions[inside])) < 1e-15
    ones = mesh.gather(np.ones(mesh.shape), positions, outside="zero", device=kernels)
    np.testing.assert_allclose(ones, inside, rtol=1e-15)

    noise = np.frombuffer(rng.bytes(positions.nbytes)).reshape(positions.shape)
    with pytest.raises(ValueError, match="particle"):
        mesh.deposit(noise, device=kernels)
    with pytest.raises(ValueError, match="particle"):
        mesh.gather(ours, noise, device=kernels)


def test_geometry():
    mesh = Mesh((4, 3), (0, -1), (2, 1), "node", periodic=(True, False))
    assert mesh.spacing == (0.5, 1)
    assert mesh.points()[:, 0, 0].tolist() == [0, 0.5, 1, 1.5]
    assert mesh.points()[0, :, 1].tolist() == [-1, 0, 1]
    assert Mesh(2, 0, 1).points().tolist() == [[0.25], [0.75]]
    assert all(Mesh(n, -0.3, 0.1, "node").points()[-1] == 0.1 for n in range(2, 99))
    assert repr(eval(repr(mesh))) == repr(pickle.loads(pickle.dumps(mesh))) == repr(mesh)
    with pytest.raises(AttributeError):
        mesh.lower = (1, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((), 0, 1), "shape must have 1 to 3 axes"),
        (((2, 2, 2, 2), 0, 1), "shape must have 1 to 3 axes"),
        (((4, 0), 0, 1), "shape must be from 1"),
        ((2**60, 0, 1), "shape must be from 1"),
        ((2.5, 0, 1), "shape must be whole"),
        ((1, 0, 1, "node"), "shape must be from 2"),
        ((4, 1, 1), "upper must be above lower"),
        ((4, 0, np.inf), "upper must be finite"),
        ((4, -1e308, 1e308), "inf wide"),
        ((4, 0, 5e-324), "0.0 wide"),
        (((4, 4), (0, 0, 0), 1), "lower must be one value"),
        ((4, 0, 1, "edge"), "centering must be one of"),
        ((4, 0, 1, "cell", 2), "periodic must be True or False"),
    ],
)
def test_bad_meshes(arguments, message):
    with pytest.raises(ValueError, match=message):
        Mesh(*arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda mesh: mesh.deposit(np.ones((2, 50))), r"positions\.T"),
        (lambda mesh: mesh.deposit(np.ones((2, 3))), r"positions\.T"),
        (lambda mesh: mesh.deposit(mesh.points()), r"positions\.reshape"),
        (lambda _: Mesh((3, 4, 5), 0, 1).gather(np.ones((4, 3, 5)), [[0, 0, 0]]), "meshgrid"),
        (lambda mesh: mesh.deposit(np.ones(2)), r"shape \(N, 2\)"),
        (lambda mesh: mesh.deposit(np.ones((5, 2)), np.ones(4)), "weights has shape"),
        (lambda mesh: mesh.deposit(np.ones((5, 2)), np.ones((5, 3))), r"np\.moveaxis"),
        (lambda mesh: mesh.deposit(np.ones((5, 2)), outside="zero"), "outside must be one of"),
        (lambda mesh: mesh.gather(np.ones((4, 3, 2)), np.ones((5, 2))), r"np\.moveaxis"),
        (lambda mesh: mesh.gather(np.ones((3, 4)), np.ones((5, 2))), "transposed"),
        (lambda mesh: mesh.gather(np.ones((4, 3)), [[1, 1]], outside="drop"), "outside must be"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(ValueError, match=message):
        call(Mesh((4, 3), 0, 2))


def test_too_large_a_mesh(device):
    with pytest.raises(MemoryError):
        Mesh((10**6,) * 3, 0, 1).deposit([[0, 0, 0]], device=device)
