"""`differentiable` in JAX."""

import gc
import weakref

import numpy as np
import pytest

import gridwave as gw

from ..conftest import usable
from ..processes import host_memory, run_python
from ..reference import complex_noise, relative_error
from .plans import CASES, KERNEL

pytestmark = [pytest.mark.large, pytest.mark.filterwarnings("ignore::gridwave.SamplingWarning")]


def place_of(jax, device):
    kind, _, index = device.partition(":")
    return jax.devices(kind)[int(index or 0)]


@pytest.fixture
def jax(real_device):
    jax = pytest.importorskip("jax")
    with jax.enable_x64(), jax.default_device(place_of(jax, real_device)):
        yield jax


@pytest.fixture
def noise(jax, rng):
    def make(*shape, dtype=complex):
        values = complex_noise(rng, *shape)
        return jax.numpy.asarray(values if np.dtype(dtype).kind == "c" else values.real, dtype)

    return make


@pytest.fixture
def f(jax, case):
    return case.on_arrays(gw.differentiable(case.plan), jax.numpy.stack)


def error(actual, expected):
    return relative_error(np.ravel(actual), np.ravel(expected))


def quartic(function):
    return lambda x: (abs(function(x)) ** 4).sum()


@pytest.mark.parametrize("dtype", [float, complex])
def test_first_and_second_derivatives(jax, case, f, noise, dtype):
    from jax.test_util import check_grads

    function, x = jax.vmap(lambda x: f(x) ** 2, in_axes=-1), noise(*case.shape, 2, dtype=dtype)
    check_grads(jax.jit(function), [x], order=2, atol=1e-7, rtol=1e-7, eps=1e-5)


def test_values_and_gradients_in_each_precision(jax, case, f, noise):
    matrix = case.matrix()
    for dtype in map(np.dtype, "fdFD"):
        x, tolerance = (
            noise(*case.shape, dtype=dtype),
            case.single_tol if dtype.char in "fF" else 1e-10,
        )
        y = matrix @ np.ravel(x)
        assert f(x).dtype == (dtype if case.is_real else np.promote_types(dtype, "F"))
        assert f(x).devices() == x.devices()
        assert error(f(x), y) < tolerance
        gradient = jax.jit(jax.grad(quartic(f)))(x)
        expected = (4 * abs(y) ** 2 * y.conj()) @ matrix  # the conjugate of PyTorch's
        assert gradient.dtype == dtype
        assert error(gradient, expected if dtype.kind == "c" else expected.real) < tolerance


@pytest.mark.parametrize("name", ["full", "butterfly", "vector"])
def test_other_transformations(jax, real_device, noise, name):
    from jax.test_util import check_grads

    case = CASES[name](real_device)
    f, matrix = case.on_arrays(gw.differentiable(case.plan), jax.numpy.stack), case.matrix()
    x, frames = noise(*case.shape, dtype=float), noise(3, *case.shape)
    check_grads(f, [x], order=2, atol=1e-7, rtol=1e-7)
    assert error(jax.jacfwd(f)(x), matrix) < 1e-10
    expected = jax.hessian(quartic(lambda x: matrix @ x.ravel()))(x)
    assert error(jax.hessian(jax.checkpoint(quartic(f)))(x), expected) < 1e-10
    assert error(jax.lax.map(f, frames), frames.reshape(3, -1) @ matrix.T) < 1e-10
    y = f(frames[0])
    assert error(jax.linear_transpose(f, frames[0])(y)[0], np.ravel(y) @ matrix) < 1e-10
    with jax.disable_jit():
        assert error(f(frames[0]), y) < 1e-14


def test_batches_integers_and_single_precision_only(jax, real_device):
    plan = gw.Convolver(KERNEL, (3, 4), device=real_device)
    f, a = gw.differentiable(plan), np.arange(72).reshape(2, 3, 3, 4)
    for is_double in True, False:
        with jax.enable_x64(is_double):
            result = f(jax.numpy.asarray(a))
            assert result.dtype == ("f8" if is_double else "f4")
            assert result.tolist() == plan(a).tolist()
    assert f(jax.numpy.ones((0, 3, 4))).shape == (0, 4, 6)
    with pytest.raises(TypeError, match="x is bfloat16"):
        f(jax.numpy.ones((3, 4), "bfloat16"))
    with pytest.raises(ValueError, match=r"x has shape \(4, 3\), but the plan takes \(3, 4\)"):
        jax.jit(f)(jax.numpy.ones((4, 3)))


def test_an_array_on_another_device(gpu):
    jax = pytest.importorskip("jax")
    f = gw.differentiable(gw.Convolver([1, 2], 3, device=gpu))
    for function in f, jax.jit(f), jax.grad(quartic(f)):
        with pytest.raises(ValueError, match=f"is on cpu, but the plan is on {gpu};"):
            function(jax.device_put(np.ones(3), place_of(jax, "cpu")))


def test_an_array_on_a_gpu_for_a_plan_on_the_cpu():
    gpu, jax = usable("cuda"), pytest.importorskip("jax")
    f = gw.differentiable(gw.Convolver([1, 2], 3, device="cpu"))
    with pytest.raises(ValueError, match="is on cuda, but the plan is on cpu;"):
        f(jax.device_put(np.ones(3), place_of(jax, gpu)))


def test_a_plan_lives_as_long_as_what_uses_it(jax, real_device):
    plan, x = gw.Convolver(KERNEL, (3, 4), device=real_device), jax.numpy.ones((3, 4))
    state, (y, pull_back) = weakref.ref(plan._state), jax.vjp(gw.differentiable(plan), x)
    del plan
    gc.collect()
    assert pull_back(1 + 0 * y)[0].tolist() == np.full((3, 4), KERNEL.sum()).tolist()
    del pull_back
    for _ in range(4):  # each frees one layer of JAX's caches
        gc.collect()
    assert state() is None


def test_memory_is_flat_over_a_thousand_steps(jax, real_device):
    x = np.arange(-64, 64) * 8e-6
    plan = gw.Convolver(np.exp(1j * x[:3, None] * x[:5]), (128, 128), "same", device=real_device)
    gradient = jax.grad(lambda phase: abs(gw.differentiable(plan)(jax.numpy.exp(1j * phase))).sum())
    phase = jax.numpy.zeros((128, 128))

    def after(steps):
        for _ in range(steps):
            gradient(phase).block_until_ready()
        return gw.memory_info(), host_memory()[1]

    (counts, resident), (final_counts, finally_resident) = after(50), after(1000)
    assert final_counts == counts
    assert finally_resident - resident < 2**24  # a sixteenth of a field for each step


def test_threads_that_start_in_a_callback_keep_subnormal_numbers():
    pytest.importorskip("jax")
    script = """
        import jax
        gw.set_num_threads(4)
        plan = gw.Convolver(np.full((9, 9), 1e-10), (900, 900), "valid", method="direct")
        gw.differentiable(plan)(jax.numpy.ones((900, 900))).block_until_ready()
        assert np.allclose(plan(np.full((900, 900), 1e-300)), 81e-310, rtol=1e-9, atol=0)
    """
    run_python(script, GRIDWAVE_DEVICE="cpu", JAX_PLATFORMS="cpu")


def test_a_script_may_end_while_its_calls_are_queued(real_device):
    pytest.importorskip("jax")
    run_python(f"""
        import jax
        from tests.gradients.test_jax import place_of
        jax.config.update("jax_default_device", place_of(jax, {real_device!r}))
        plan = gw.Convolver(np.ones((99, 99)), (400, 400), method="direct", device={real_device!r})
        x = jax.numpy.ones((400, 400))
        for _ in range(5):
            gw.differentiable(plan)(x @ x)  # by itself, it would be run at once
    """)


def test_a_gpu_is_not_locked_while_a_callback_that_needs_it_is_awaited(gpu):
    pytest.importorskip("jax")
    script = """
        import faulthandler, time, warnings, jax, tests.conftest, gridwave._gradients.for_jax
        from jax.experimental.buffer_callback import buffer_callback
        from tests.gradients.plans import PLANE, TILTED
        faulthandler.dump_traceback_later(90, exit=True)
        warnings.simplefilter("ignore")

        def fill(context, out, x):
            time.sleep(0.1)
            np.asarray(out)[...] = gw.convolve(np.ones((3, 4)), [[2]])

        late = jax.jit(buffer_callback(fill, jax.ShapeDtypeStruct((3, 4), "f4")))
        x = jax.numpy.eye(999)
        late(x @ x).block_until_ready()
        for use in [
            lambda y: gw.propagate(y, PLANE, TILTED, 1),
            lambda y: gw.propagate([y, y], PLANE, TILTED, 1),
            lambda y: gw.propagate_vector(dict(Ex=[y, y]), PLANE, TILTED, 1)["Ez"],
            lambda y: gw.convolve([y], [[[1]]]),
            lambda y: gw.to_device([y]).to_numpy(),
            lambda y: (gw.numpy.ones(4) + y).to_numpy(),
            lambda y: gw.numpy.asarray([gw.numpy.ones((3, 4)), y]).to_numpy(),
        ]:
            gw.assert_matches(use(late(x @ x)), use(np.full((3, 4), 2.0)))
    """
    run_python(script, JAX_PLATFORMS="cpu", GRIDWAVE_DEVICE=gpu)


def test_a_sharded_batch_stays_sharded():
    pytest.importorskip("jax")
    script = """
        import jax, warnings
        from jax.sharding import AxisType, PartitionSpec
        from tests.gradients.plans import CASES
        warnings.simplefilter("ignore")
        jax.config.update("jax_num_cpu_devices", 2)
        jax.set_mesh(jax.make_mesh((2,), ("frames",), (AxisType.Explicit,)))
        for case in CASES["full"]("cpu"), CASES["band-limited"]("cpu"), CASES["one point"]("cpu"):
            f, x = gw.differentiable(case.plan), np.random.default_rng(0).random((4, *case.shape))
            sharded, matrix = jax.device_put(x, PartitionSpec("frames")), case.matrix()
            assert f(sharded).sharding.spec[0] == "frames"
            gw.assert_matches(np.asarray(f(sharded)), case.plan(x), rtol=1e-5)
            gradient = jax.grad(lambda x: f(x).real.sum())(sharded)
            expected = np.broadcast_to(matrix.real.sum(0).reshape(case.shape), x.shape)
            gw.assert_matches(np.asarray(gradient), expected, rtol=1e-5)
    """
    run_python(script, JAX_PLATFORMS="cpu")
