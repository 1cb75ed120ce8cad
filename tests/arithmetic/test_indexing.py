"""Arrays of integers and masks as indices, and arrays without axes."""

import copy
import math

import numpy as np
import pytest

import gridwave as gw
import gridwave.numpy as gnp

from ..arrays import DTYPES, assert_same
from .sweep import assert_agrees, moderate, on_device

SHAPE = 4, 5, 70


def random_key(rng):
    """Its arrays broadcast together, and name no element twice."""
    key, axis, count = [], 0, rng.integers(4)
    while axis < len(SHAPE) and (not key or rng.random() < 0.8):
        length, kind = SHAPE[axis], rng.choice(["array", "mask", "slice", "integer", "new"])
        if kind == "array":
            positions = rng.permutation(length)[:count] - length * rng.integers(2)
            positions = positions.astype(rng.choice(["i1", "i4", "i8"]))
            key.append(positions[:, None] if rng.random() < 0.3 else positions)
        elif kind == "mask":
            shape = SHAPE[axis : axis + rng.integers(1, 3)]
            key.append(rng.permutation(math.prod(shape)).reshape(shape) < count)
            axis += len(shape) - 1
        else:
            key.append({"slice": slice(1, None, 2), "integer": -2, "new": None}[kind])
        axis += kind != "new"
    return tuple(key)


def in_any_form(rng, key):
    forms = [lambda a: on_device(rng, a)] * 3 + [np.asarray, lambda a: a.tolist() if a.size else a]
    return tuple(forms[rng.integers(5)](i) if isinstance(i, np.ndarray) else i for i in key)


@pytest.mark.parametrize("seed", range(8))
def test_reading_and_writing_follow_numpy(device, seed):
    rng = np.random.default_rng(seed)
    a = moderate(rng, SHAPE, DTYPES[-1 - 3 * seed % len(DTYPES)])
    d = on_device(rng, a)
    for _ in range(25):
        key = random_key(rng)
        assert_agrees(d[in_any_form(rng, key)], a[key], 0)
        values = moderate(rng, a[key].shape[rng.integers(4) :], a.dtype)
        a[key] = values
        d[in_any_form(rng, key)] = on_device(rng, values) if rng.random() < 0.7 else values
        assert_same(d, a)


def test_the_usual_idioms(device, rng):
    a = rng.standard_normal((6, 70))
    results = []
    for xp, x in (np, a.copy()), (gnp, gw.to_device(a)):
        x[x < 0] = 0
        x[x > 1] *= 2
        x[[0, 1]] = x[[1, 0]]
        x[xp.argsort(x[:, 0], kind="stable")] = x
        x[xp.ix_([1, 2], [3, 5])] += [10, 20]
        x[xp.unravel_index(x.argmax(), x.shape)] = -1
        x[: xp.argmax(x[:, 3]), ::2] -= 1
        x[..., xp.arange(70, dtype="u1")[::-1]] = x
        x.flat[::71] = 5
        x[0, :2] = [x[1, 1], 4]
        results.append([x, x[[]], x[True], x[x[:, 0] > 1e9], x[range(2), range(2)]])
    assert_agrees(results[1], results[0], 0)


@pytest.mark.parametrize(
    "key",
    [
        [3],
        [-4],
        np.array([255], "u1"),
        np.array([2**63], "u8"),
        (slice(None), [0, 4]),
        (..., [[-5]]),
        ([0], 4),
        (np.ones(3, bool), [4]),
        ([0, 1], [0, 1, 2]),
        ([0], [0], [0]),
        np.ones(4, bool),
        np.ones((3, 3), bool),
        [0.0],
        "x",
    ],
    ids=str,
)
def test_a_bad_index_raises_and_changes_nothing(device, key):
    d = gw.zeros((3, 4))
    with pytest.raises(IndexError):
        d[key]
    for change in d.__setitem__, lambda *args: np.add.at(d, *args):
        with pytest.raises(IndexError):
            change(key, 1)
    assert_same(d, np.zeros((3, 4)))


def test_bad_values_change_nothing(device):
    d = gw.zeros((3, 4), "i2")
    for key in [0, 1], d == 0:
        with pytest.raises(TypeError, match="cannot hold complex128"):
            d[key] = 1j
        with pytest.raises(ValueError, match=r"shape|assign"):
            d[key] = gnp.ones(5)
        with pytest.raises(ValueError, match="does not fit"):
            d[key] = 10**6
    with pytest.raises(ValueError, match="broadcast"):
        gnp.broadcast_to(d[0], (2, 4))[...] = 1
    assert_same(d, np.zeros((3, 4), "i2"))


def test_a_repeated_index_takes_one_of_its_values(device):
    d = gnp.zeros(2)
    d[[1, 1, 1]] = [1, 2, 3]
    assert d.tolist() in ([0, 1], [0, 2], [0, 3])


def test_an_array_without_axes_acts_as_a_number(device):
    d = gnp.array([1.5, 2.625, -4])
    total, place = d.sum(), d.argmax()
    assert (total.shape, d[1].shape, type(total)) == ((), (), gw.DeviceArray)
    assert (f"{total:.2f}", f"{place:02d}", f"{total}", str(d[1])) == (
        "0.12",
        "01",
        "0.125",
        "2.625",
    )
    assert ("%.1f" % d[0], "abc"[place], list(range(place))) == ("1.5", "b", [0])  # noqa: UP031
    assert (round(d[1]), round(d[1], 1), math.floor(d[0]), math.trunc(d[2])) == (3, 2.6, 1, -4)
    assert (float(total), int(d[1]), bool(total), complex(d[:1])) == (0.125, 2, True, 1.5)
    assert (np.arange(5)[place], np.iterable(total), max(d[0], d[1], 2).item()) == (1, False, 2.625)
    assert_same(np.array([d[0], d[2]]), [1.5, -4])
    for convert in iter, len, "abc".__getitem__, lambda x: float(x + 1j), lambda x: float(d):
        with pytest.raises(TypeError):
            convert(total)
    with pytest.raises(ValueError, match=r"any\(\) or all\(\)"):
        bool(d)


def test_adding_to_an_element_makes_a_new_array(device):
    d = gnp.array([1, 2])
    total = first = d[0]
    total += 0.5
    d[1] += 5
    assert (d.tolist(), total.item()) == ([1, 7], 1.5)
    d[0] = 3
    assert first.item() == 3  # still a view


def test_iteration_and_copies(device):
    d = gnp.arange(6).reshape(2, 3)
    x, y = d
    assert (y.tolist(), 4 in d, 9 in d, sum(x).item()) == ([3, 4, 5], True, False, 3)
    copies = copy.copy(d), copy.deepcopy([d])[0], d.flatten().reshape(2, 3), d.flat[:].reshape(2, 3)
    d.reshape(-1)[0] = 9
    assert [array[0, 0].item() for array in (d, *copies)] == [9, 0, 0, 0, 0]


def test_the_parts_of_complex_numbers_are_views(device):
    d = gw.zeros((2, 70), complex)
    d.real, d.imag = 1, gnp.arange(70)
    d.imag[1] *= 2
    assert_same(d, 1 + 1j * np.outer([1, 2], np.arange(70)))
    with pytest.raises(ValueError, match="broadcast"):
        d.real.imag[0, 0] = 1
    with pytest.raises(ValueError, match="aligned"):
        gnp.zeros(5)[1:].view(complex)


@pytest.mark.parametrize("shape", [(), (0, 3), (3, 4), (2000,), (7, 500), (3, 8, 9, 40)], ids=str)
def test_str_shows_numpys_text(device, rng, shape):
    a = rng.integers(-999, 999, shape)
    assert str(gw.to_device(a)) == f"{gw.to_device(a)}" == str(a)
