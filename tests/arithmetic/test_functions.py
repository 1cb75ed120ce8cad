"""gridwave.numpy's functions and DeviceArray's methods, against NumPy."""

import re
import zlib

import numpy as np
import pytest

import gridwave.numpy as gnp

from ..arrays import DTYPES
from .calls import CALLS
from .sweep import assert_agrees, moderate, on_device, quietly

SHAPES = {"a": (4, 5), "b": (4, 5), "c": (2, 3, 4), "v": (5,), "w": (5,), "long": (3000,)}
EMPTY = SHAPES | {"c": (2, 0, 4), "v": (0,), "w": (0,), "long": (0,)}
ROUNDINGS = 200  # of the largest value, which allows for a long sum or a small factorisation


def variables(rng, dtypes, shapes):
    """Each takes one of the types."""
    found = {name: moderate(rng, shape, rng.choice(dtypes)) for name, shape in shapes.items()}
    m = moderate(rng, (4, 4), rng.choice(dtypes))
    found["m"] = (m + np.diag([30, 40, 50, 60])).astype(m.dtype)
    found["holed"] = found["a"].copy()
    if found["a"].dtype.kind in "fc":
        found["holed"][[1, 2], [3, 0]] = np.nan
    mask = rng.permutation(np.arange(20) % 3 == 0).reshape(4, 5)
    rising = np.array([-2.1, -0.7, 0.4, 1.3, 3.2])
    return found | {"mask": mask, "i": np.array([2, 0, 3, 3, 1, 0, 3]), "rising": rising}


def check_call(call, dtypes, seed, shapes=SHAPES):
    """Returns whether NumPy can do it."""
    rng = np.random.default_rng(seed)
    code, host = compile(call, call, "eval"), variables(rng, dtypes, shapes)
    resident = {name: on_device(rng, host[name]) for name in code.co_names if name in host}
    with quietly():
        try:
            expected = eval(code, {"np": np}, host)
        except (TypeError, ValueError, IndexError, ArithmeticError):
            return False
        actual = eval(code, {"np": gnp}, resident)
    assert_agrees(actual, expected, ROUNDINGS, of_largest=True)
    for name, array in resident.items():  # none has changed, unless NumPy's has too
        assert_agrees(array, host[name], ROUNDINGS, of_largest=True)
    return True


@pytest.mark.parametrize("call", CALLS)
def test_against_numpy(device, call):
    if not all(hasattr(np, name) for name in re.findall(r"np\.(\w+)", call)):
        pytest.skip("this NumPy is older than the function")
    seed = zlib.crc32(call.encode())
    kinds = ["f8"], ["c16"], ["i8"], [DTYPES[seed % len(DTYPES)]], ["f8", "i2"]
    assert sum(check_call(call, dtypes, seed) for dtypes in kinds)
    check_call(call, ["f8"], seed, EMPTY)
