"""Operators and ufuncs, against NumPy."""

import itertools
import operator
import zlib

import numpy as np
import pytest
import scipy.special

import gridwave as gw
import gridwave.numpy as gnp

from ..arrays import DTYPES, assert_same, random_array
from .sweep import assert_agrees, moderate, on_device, quietly

UFUNCS = sorted(
    {
        found.__name__
        for found in vars(np).values()
        if isinstance(found, np.ufunc) and not found.signature and found.__name__ != "isnat"
    }
)
BINARY = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift".split()
COMPARISONS = "lt le eq ne ge gt".split()
SPECIAL = [0.0, -0.0, 1, -1, 0.1, 0.5, 2, -2.5, 3, 1e-20, -1e-20, 1e20, np.inf, -np.inf, np.nan]
NUMBERS = [True, 2, -3, 0, 0.5, 2.0, 1 - 2j, np.float32(1.5), np.int16(3), np.float64(-1)]


def awkward_values(rng, dtype):
    """With a type's extremes, or for complex numbers, zero and the axes."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        extra = [limits.min, limits.max, 0, 1, 8 * dtype.itemsize, *random_array(rng, 4, dtype)]
    else:
        extra = {"b": [], "f": SPECIAL, "c": [0, 1, 0.5, 2, -1, 1j, -3j, 1e-9 + 1e-9j]}[dtype.kind]
    return np.concatenate([np.array(extra, dtype), moderate(rng, 8, dtype)])


def check_ufunc(name, dtype):
    """Returns whether NumPy has it for that type. Two operands take every pair of values."""
    ufunc, values = getattr(np, name), awkward_values(np.random.default_rng(1), dtype)
    operands = [grid.ravel() for grid in np.meshgrid(*[values] * ufunc.nin)]
    if name == "ldexp":
        operands[1] = np.arange(operands[0].size) % 41 - 20
    if name == "reciprocal" and values.dtype.kind in "iu":  # of 0, NumPy's depends on the processor
        operands[0] = operands[0][operands[0] != 0]
    if name == "power" and values.dtype.kind == "i":
        operands[1] = np.maximum(operands[1], 0)
    with quietly():
        try:
            expected = ufunc(*operands)
        except TypeError:
            with pytest.raises(TypeError):
                ufunc(*map(gnp.asarray, operands))
            return False
        actual = ufunc(*map(gnp.asarray, operands))
        if getattr(expected, "dtype", None) == np.float16:  # for which a device has float32
            expected = ufunc(*operands, dtype="f4")
    # A complex power is exp(b log a), whose phase has the error of that product.
    is_complex_power = "power" in name and values.dtype.kind == "c"
    assert_agrees(actual, expected, 64 if is_complex_power else 8, least_size="logadd" in name)
    return True


@pytest.mark.parametrize("name", UFUNCS)
def test_every_ufunc_in_every_type(device, name):
    assert sum(check_ufunc(name, dtype) for dtype in DTYPES)


def outcome(function, *operands):
    with quietly():
        try:
            return function(*operands)
        except (TypeError, ValueError, OverflowError) as error:
            return next(k for k in (TypeError, ValueError, OverflowError) if isinstance(error, k))


def assert_same_outcome(actual, expected):
    if isinstance(expected, type):
        assert actual is expected
    else:
        assert_agrees(actual, expected, 64, of_largest=True)


@pytest.mark.parametrize("name", BINARY + COMPARISONS)
def test_operators_on_any_types_shapes_and_layouts(device, name):
    rng, function = np.random.default_rng(zlib.crc32(name.encode())), getattr(operator, name)
    shapes = [(3, 70), (3, 70), (70,), (3, 1), (), (2, 1, 70), (0, 1, 1), (4,)]
    dtypes = DTYPES[:9] if name in BINARY[7:] else DTYPES
    for _ in range(30):
        a, b = (moderate(rng, shapes[rng.integers(8)], rng.choice(dtypes)) for _ in range(2))
        b = NUMBERS[rng.integers(len(NUMBERS))] if rng.random() < 0.3 else b
        is_on_device = isinstance(b, np.ndarray) and rng.random() < 0.8
        pairs = [(on_device(rng, a), on_device(rng, b) if is_on_device else b), (a, b)]
        order = rng.choice([1, -1])
        assert_same_outcome(*(outcome(function, *pair[::order]) for pair in pairs))


@pytest.mark.parametrize("name", BINARY)
def test_in_place_operators(device, name):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    function = getattr(operator, f"i{name.strip('_')}")
    for _ in range(12):
        a = moderate(rng, (3, 70), rng.choice(DTYPES[:9] if name in BINARY[7:] else DTYPES))
        b = moderate(rng, [(70,), (), (3, 70), (2, 3, 70)][rng.integers(4)], rng.choice(DTYPES))
        b = abs(b).astype(a.dtype) if rng.random() < 0.6 else b
        d, before = on_device(rng, a), a.copy()
        actual, expected = outcome(function, d, on_device(rng, b)), outcome(function, a, b)
        assert_same_outcome(actual, expected)
        if isinstance(expected, type):
            assert_same(d, before)
        else:
            assert actual is d


def test_overlapping_operands_are_read_before_they_are_written(device):
    a = np.arange(360_000.0).reshape(600, 600) % 1001
    d = gw.to_device(a)
    for x in (a, d):
        x[1:] += x[:-1]
        x -= x.T
        x[:, ::-1] *= x % 3
        x += x[0]
        x -= x[5, 7]
        np.add(x[:-1], x[1:], out=x[1:])
        np.divmod(x, 7, out=(x[::-1], None))
        np.negative(x, out=x, where=(x > 3)[::-1])
    assert_same(d, a)


def test_an_overlapping_mask(device):
    a = np.arange(100_000) % 3 == 0
    d = gw.to_device(a)
    for x in (a, d):
        np.logical_not(x, out=x, where=x[::-1])
    assert_same(d, a)


@pytest.mark.parametrize("module", [np, gnp], ids=["numpy", "gridwave.numpy"])
def test_out_where_and_dtype(device, rng, module):
    a, b = moderate(rng, (3, 70), "i4"), moderate(rng, 70, "i2")
    d, e = on_device(rng, a), on_device(rng, b)
    out = gw.full((3, 70), -1, "f4")
    assert module.divide(d, e, out=out, where=e != 0) is out
    assert_agrees(out, np.divide(a, b, out=np.full((3, 70), -1, "f4"), where=b != 0))
    assert module.add(1, 2, out) is out
    assert_same(out, np.full((3, 70), 3, "f4"))
    assert_agrees(module.add(d, e, dtype="c8"), np.add(a, b, dtype="c8"))
    assert_agrees(module.add(d, 0.5, dtype=int, casting="unsafe"), a.astype(int))
    assert_same(module.negative(d, out=None, where=d > 0), np.where(a > 0, -a, 0))
    quotient, rest = module.divmod(d, 4, out=(None, out))
    assert rest is out
    assert_same(quotient * 4 + rest, a * 1.0)
    with pytest.raises(TypeError):
        module.add(d, 1j, out=out)
    with pytest.raises(ValueError, match="shape"):
        module.add(d, 1, out=out[0])
    with pytest.raises(ValueError, match="broadcast"):
        module.add(d, 1, out=gnp.broadcast_to(out[0], (3, 70)))
    with pytest.raises(TypeError, match="boolean"):
        module.add(d, 1, out=out, where=d)


def test_host_operands_are_copied_at_the_call(device):
    host, d = np.ones(2**20), gnp.ones(2**20)
    results = [d + host, host + d, gnp.negative(host), gnp.reshape(host, -1), d[:2] + [1, 1]]  # noqa: RUF005
    host[...] = 7
    assert [(result.device, result.max().item()) for result in results] == [
        (device, value) for value in (2, 2, -1, 1, 2)
    ]


def test_an_ndarray_is_written_in_place(device):
    host = same = np.ones((2, 3), "f4")
    host += gnp.arange(3.0)
    np.multiply(gnp.arange(3.0), 10, out=host, where=[True, False, False])
    assert host is same
    assert_same(host, np.array([[0, 2, 3]] * 2, "f4"))
    with pytest.raises(TypeError):
        host += gnp.ones(3, complex)
    host.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        host += gnp.ones(3)


def test_numbers_alone_give_numpys_scalars(device):
    for found, expected in [
        (gnp.sqrt(2.0), np.sqrt(2.0)),
        (gnp.add(np.float32(1), 2), np.float32(3)),
        (gnp.angle(1j), np.angle(1j)),
        (gnp.round(2.567, 1), np.float64(2.6)),
        (gnp.clip(5, 0, 1), np.int64(1)),
        (gnp.isclose(1, 1.0), np.True_),
    ]:
        assert (type(found), found) == (type(expected), expected)


def test_float32_stands_for_float16(device):
    small = np.arange(5, dtype="i1")
    assert_agrees(np.sqrt(gnp.asarray(small)), np.sqrt(small, dtype="f4"))
    assert (gnp.ones(2, "f2").dtype, (gnp.ones(2, bool) * np.ones(2, "f2")).dtype) == ("f4", "f4")


def test_integers_beyond_the_type(device):
    a = np.array([0, 200, 255], "u1")
    d, wide = gnp.asarray(a), np.array([-1, 2**63 - 1, 255])
    for name, number in itertools.product(COMPARISONS, [-1, 300, 10**400]):
        assert_agrees(getattr(operator, name)(d, number), getattr(operator, name)(a, number))
    for name in COMPARISONS:
        function, unsigned = getattr(operator, name), np.array([0, 2**63, 255], "u8")
        assert_agrees(function(gnp.asarray(wide), unsigned), function(wide, unsigned))
        assert_agrees(function(gnp.asarray(unsigned), wide), function(unsigned, wide))
    with pytest.raises(OverflowError):
        d + 300
    for exponent in -1, gnp.array([1, -1, 2]):
        with pytest.raises(ValueError, match="negative integer powers"):
            gnp.arange(3) ** exponent


def test_where_cupy_alone_would_be_wrong(device):
    """Each is common in a numerical script."""
    z, x = gnp.array([3 + 4j, 1j]), gnp.array([1.0, -1e-20])
    assert_same(z / gnp.array([np.inf, 1]), [0, 1j])  # the mean mode of a Poisson solver
    with quietly():
        assert np.isinf(1 / (z * 0)).all()
    assert_same(z**2, [-7 + 24j, -1])
    assert_same(z**3.0, [-117 + 44j, -1j])
    assert_same(x % 0.1, np.array([1.0, -1e-20]) % 0.1)  # a periodic box
    assert_same(x // 0.1, [9.0, -1.0])


def test_scipys_ufuncs(device):
    x = np.linspace(0.1, 2, 50)
    for function in scipy.special.erf, scipy.special.j1, scipy.special.gamma:
        assert_agrees(function(gnp.asarray(x)), function(x), 32)
    with pytest.raises(TypeError, match=r"to_numpy\(\)"):
        np.frompyfunc(abs, 1, 1)(gnp.asarray(x))


def test_what_is_no_array(device):
    d = gnp.ones(2)
    assert (d == None, d != "auto") == (False, True)  # noqa: E711
    for other in None, "1", {}, np.array(["a", "b"]), np.ones(2, np.longdouble):
        with pytest.raises(TypeError):
            d + other
    with quietly(), pytest.raises(TypeError):  # whose * is a matrix product
        np.matrix([[1, 2]]) * d
    with pytest.raises(ValueError, match="filled"):
        d + np.ma.array([1, 2], mask=[0, 1])


def test_two_devices_raise(gpu):
    here, there = gnp.ones(2), gnp.ones(2, device="cpu")
    for work in [
        lambda: here + there,
        lambda: here @ there,
        lambda: np.add(here, 1, out=there),
        lambda: gnp.stack([here, there]),
        lambda: gnp.array([here, there]),
        lambda: here[there > 0],
        lambda: gw.fuse(operator.add)(here, there),
        lambda: gw.fuse(lambda x: x + there)(here),
    ]:
        with pytest.raises(ValueError, match=f"cpu and {gpu}"):
            work()
    assert (there + 1).device == "cpu"


@pytest.mark.parametrize("shape", [(2**20 + 1,), (3, 2**18 + 1), (1031, 1033), (2,) * 20], ids=len)
def test_large_arrays_which_threads_divide(device, rng, shape):
    gw.set_num_threads(3)
    a, line = rng.integers(-9, 9, shape), rng.integers(-9, 9, shape[-1])
    d, e = gnp.asarray(a, order="F"), gnp.asarray(line)
    with np.errstate(all="ignore"):  # which the other threads must follow too
        assert_agrees(d / e, a / line, 0)
    assert_agrees(
        gw.fuse(lambda x, y, z: (x * y + z, x - 1))(d, e, e[0]), (a * line + line[0], a - 1)
    )
    assert_same(np.subtract(d, e, out=d, where=e > 0), np.subtract(a, line, out=a, where=line > 0))
