"""A fused function gives the values of the plain one."""

import numpy as np
import pytest
import scipy.special

import gridwave as gw
import gridwave.numpy as gnp
from gridwave._ops.arithmetic.jobs import Job

from ..arrays import assert_same
from .sweep import assert_agrees, moderate, on_device, quietly


def mandelbrot(xp, c, _):
    z, count = c / 4, 0
    for _ in range(40):
        z = xp.where(abs(z) < 2, z * z + c / 4, z)
        count += abs(z) < 2
    return count


def updated(xp, x, y):
    total = same = x * 2.0
    part = total.real
    total += 1
    total *= y.real
    return same, part + 0


FUNCTIONS = {
    "keep": lambda xp, x, y: abs(x) * y / (abs(y) + 1),
    "parts": lambda xp, x, y: (x.real * y.imag, x.conj() + xp.conj(y), xp.real(x) - xp.imag(y)),
    "a ufunc by name": lambda xp, x, y: xp.add(xp.modf(abs(x))[0], y, out=None),
    "powers": lambda xp, x, y: 2.0**x + y**2 + abs(x) ** 0.5,
    "angle": lambda xp, x, y: xp.exp(1j * xp.angle(x + 0.0)) * y,
    "choice": lambda xp, x, y: xp.where((abs(x) > 1) & ~(y == 0), x, 0.5),
    "clip": lambda xp, x, y: xp.clip(x.real, -1, 1.5) + xp.maximum(y.real, 0),
    "two results of a step": lambda xp, x, y: divmod(x.real, 3),
    "results of three shapes": lambda xp, x, y: (x + 1, x * y, y * 2, x + 1),
    "an operand as a result": lambda xp, x, y: (y, x.astype(complex), 3),
    "types": lambda xp, x, y: (x * np.float32(2), x + 1, x / 2, x * 1j, x + True),
    "round": lambda xp, x, y: (xp.round(x, 1), y.round(), xp.around(9 * x, -1), xp.sinc(x)),
    "round infinities": lambda xp, x, y: xp.round(x / 0, 1),
    "loop": mandelbrot,
    "in place": updated,
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    "dtypes", [("f8", "c16"), ("c16", "f8"), ("f4", "f4"), ("i2", "i8")], ids=str
)
def test_it_gives_the_functions_values(device, rng, name, dtypes):
    function, fused = FUNCTIONS[name], gw.fuse(FUNCTIONS[name])
    for shapes in [((3, 70), (3, 1)), ((), (20_000,)), ((0, 4), (4,))]:
        x, y = (moderate(rng, shape, dtype) for shape, dtype in zip(shapes, dtypes, strict=True))
        if name == "in place" and shapes[0] == ():
            continue
        with quietly():
            expected = function(np, x, y)
            for xp in gnp, np:
                actual = fused(xp, on_device(rng, x), on_device(rng, y))
                assert_agrees(actual, expected, 16, of_largest=True)


def test_it_is_one_kernel_and_new_numbers_compile_nothing(device, monkeypatch):
    kernels, run = [], Job.run
    monkeypatch.setattr(Job, "run", lambda job, *a: (kernels.append(job.kernel), run(job, *a))[1])
    inner = gw.fuse(lambda x: x * x)
    outer = gw.fuse(lambda x, step, *, shift: (inner(x) * step + shift, inner(x + step)))
    for step in 0.5, 0.25:
        first, second = outer(gnp.arange(3.0), step, shift=7)
        assert_same(first, np.arange(3.0) ** 2 * step + 7)
        assert_same(second, (np.arange(3.0) + step) ** 2)
    assert len(kernels) == 2
    assert kernels[0] is kernels[1]


def test_what_is_outside_counts_at_its_present_value(device):
    settings = {"gain": 2, "offset": gnp.ones(3)}
    fused = gw.fuse(lambda x: settings["gain"] * x + settings["offset"])
    assert_same(fused(gnp.arange(3)), [1.0, 3, 5])
    settings["offset"] *= 10
    settings["gain"] = 1j
    assert_same(fused(gnp.arange(3)), [10, 10 + 1j, 10 + 2j])
    settings["offset"] = np.arange(3)
    assert_same(fused(gnp.arange(3)), [0, 1 + 1j, 2 + 2j])


def test_host_arrays_and_numbers_alone(device):
    @gw.fuse
    def norm(x, y):
        """Its own words."""
        return gnp.sqrt(x * x + y * y)

    assert (norm.__name__, norm.__doc__) == ("norm", "Its own words.")
    assert (norm(3, 4), type(norm(3, 4))) == (5, np.float64)
    assert_agrees(norm(np.array([3, 0]), [4, 2]), np.array([5.0, 2.0]))
    assert norm(np.ones(2), 0).device == device


def change(x):
    x += 1
    return x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x if x > 0 else -x, "branch"),
        (lambda x: max(x, 0), "branch"),
        (lambda x: float(x), "Python number"),
        (lambda x: x[0], "index"),
        (lambda x: x / x.sum(), "whole arrays"),
        (lambda x: gnp.sum(x), "whole arrays"),
        (lambda x: gnp.fft.fft(x), "whole arrays"),
        (lambda x: np.roll(x, 1), "roll"),
        (lambda x: x @ x, "matmul"),
        (lambda x: gnp.add(x, 1, out=x), "keywords"),
        (change, "change its operands"),
        (lambda x: change((x * 1j).real), "or a real or imag"),
        (lambda x: [x + 1], "must return"),
        (lambda x: None, "must return"),
    ],
)
def test_what_it_cannot_do(device, function, message):
    d = gnp.ones(3)
    with pytest.raises(TypeError, match=message):
        gw.fuse(function)(d)
    assert_same(d, np.ones(3))


def test_shapes_that_do_not_broadcast(device):
    with pytest.raises(ValueError, match=r"\(2,\) and \(3,\)"):
        gw.fuse(lambda x, y: x + y)(gnp.ones(2), gnp.ones(3))


def test_a_tuple_holds_parameters(device):
    line = gw.fuse(lambda x, terms: terms[0] * x + terms[1] / x.size)
    assert_same(line(gnp.arange(2), (3, gnp.ones(2))), [0.5, 3.5])


def test_scipys_ufuncs_fuse_or_say_why_not(device):
    x = np.linspace(0.5, 2, 9)
    good = gw.fuse(lambda x: scipy.special.erf(x) * scipy.special.j0(x))
    assert_agrees(good(gnp.asarray(x)), good.__wrapped__(x), 32)
    if device.startswith("cuda"):
        with pytest.raises(TypeError, match="take a step out"):
            gw.fuse(lambda x: scipy.special.gamma(x) * scipy.special.beta(x, x))(x)
