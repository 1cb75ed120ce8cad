"""The GPU's elementwise kernels, as far as they can be checked without a GPU."""

import itertools
from contextlib import suppress

import numpy as np
import pytest

from gridwave._frontend.arithmetic import promotion
from gridwave._ops.arithmetic.program import CAST, COMPLEX, IMAG, WHERE, Program, Step

from ..arrays import DTYPES
from .test_ufuncs import UFUNCS

cupy = pytest.importorskip("cupy")
from gridwave._ops.arithmetic import elementwise_kernel  # noqa: E402


def every_step(dtype):
    """Each takes its operands from value 0."""
    numbers, boolean = itertools.count(1), np.dtype(bool)
    for ufunc in map(vars(np).get, UFUNCS):
        try:
            types = promotion.loop_types(ufunc, (dtype,) * ufunc.nin + (None,) * ufunc.nout)
        except TypeError:
            continue
        yield Step(ufunc, (0,) * ufunc.nin, tuple(itertools.islice(numbers, ufunc.nout)), types)
    for other in map(np.dtype, DTYPES):
        yield Step(CAST, (0,), (next(numbers),), (dtype, other))
    yield Step(WHERE, (0, 0, 0), (next(numbers),), (boolean, dtype, dtype, dtype))
    if dtype.kind == "f":
        yield Step(COMPLEX, (0, 0), (next(numbers),), (dtype, dtype, np.result_type(dtype, "c8")))
    yield Step(IMAG, (0,), (next(numbers),), (dtype, np.empty(0, dtype).real.dtype))


@pytest.mark.large
@pytest.mark.parametrize("dtype", list(map(np.dtype, DTYPES)), ids=str)
def test_all_the_formulas_compile_together(dtype):
    """They come from CuPy's private tables, so this also guards against a change there."""
    steps = tuple(every_step(dtype))
    program = Program((0,), steps, tuple(step.results[-1] for step in steps))
    operands = [(dtype, True) for dtype in (dtype, *program.result_types())]
    try:
        from cupy_backends.cuda.libs import nvrtc

        core = cupy._core.core
        options = core.assemble_cupy_compiler_options(("-arch=sm_80", "-default-device"))
        if hasattr(core, "add_cupy_include_dirs"):  # from CuPy 14.3 on
            options = core.add_cupy_include_dirs(core.add_runtime_include_dirs(options))
        if nvrtc.getVersion() >= (13, 0):  # the code is never run, so it need not be quick
            options += ("--Ofast-compile=max",)
    except (ImportError, RuntimeError) as error:
        pytest.skip(f"NVRTC cannot be used: {error}")
    unit = nvrtc.createProgram(elementwise_kernel.source(program, operands, 2, False), "k", [], [])
    with suppress(nvrtc.NVRTCError):
        nvrtc.compileProgram(unit, options)
    assert "error" not in nvrtc.getProgramLog(unit)
    assert b"elementwise" in nvrtc.getCUBIN(unit)


def test_a_loop_visits_what_numpys_strides_do(rng):
    for _ in range(200):
        whole = np.arange(4 * 5 * 6 * 3).reshape(4, 5, 6, 3).transpose(rng.permutation(4))
        cuts = [slice(None), slice(None), slice(1), slice(None, None, -1), slice(1, 3)]
        out = whole[tuple(cuts[n] for n in rng.integers(5, size=4))]
        other = np.arange(out.size).reshape(out.shape)[(0,) * rng.integers(3)][
            ..., : rng.choice([1, 9])
        ]
        loop = elementwise_kernel.loop_over(
            [(a.dtype, a.shape, a.strides, None) for a in (other, out)]
        )
        visited = [
            np.lib.stride_tricks.as_strided(a, loop.shape, strides).ravel()
            for a, strides in zip((other, out), loop.strides, strict=True)
        ]
        expected = zip(np.broadcast_to(other, out.shape).ravel(), out.ravel(), strict=True)
        assert sorted(zip(*visited, strict=True)) == sorted(expected)
    contiguous = np.dtype(float), (3, 4), (32, 8), None
    assert elementwise_kernel.loop_over([contiguous] * 2) == ((12,), ((8,), (8,)))
