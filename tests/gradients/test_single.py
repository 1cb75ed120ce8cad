"""`differentiable` works in its argument's precision."""

import gc
import pickle
import weakref

import numpy as np
import pytest

import gridwave as gw

from ..arrays import random_array
from ..singles import assert_single, no_doubles
from .plans import CASES, KERNEL
from .test_jax import place_of

pytestmark = [pytest.mark.large, pytest.mark.filterwarnings("ignore:::torch")]


def by_torch(f, x, device, *, compiled=False):
    """f(x), and the gradient of half its squared norm, as PyTorch defines that."""
    torch = pytest.importorskip("torch")
    if compiled:
        torch.compiler.reset()
        f = torch.compile(f, fullgraph=True, backend="aot_eager")
    tensor = torch.tensor(x, device=device, requires_grad=True)
    y = f(tensor)
    y.backward(y.detach())
    return y.detach().cpu().numpy(), tensor.grad.cpu().numpy()


def by_compiled_torch(f, x, device):
    return by_torch(f, x, device, compiled=True)


def by_jax(f, x, device):
    jax = pytest.importorskip("jax")

    def both(array):
        y, back = jax.vjp(f, array)
        return y, back(y.conj())[0].conj()

    with jax.enable_x64(), jax.default_device(place_of(jax, device)):
        return tuple(map(np.asarray, jax.jit(both)(x)))


@pytest.fixture(params=[by_torch, by_compiled_torch, by_jax])
def run(request, real_device):
    return lambda f, x: request.param(f, x, real_device)


@pytest.mark.parametrize("name", ["full", "same", "circular"])
def test_single_arguments_meet_no_doubles(run, real_device, rng, name):
    case = CASES[name](real_device)
    matrix, f = case.matrix(), gw.differentiable(case.plan)
    x = random_array(rng, case.shape, "f4" if case.is_real else "c8")
    run(f, x)  # which rounds the kernel
    with no_doubles():
        y, gradient = run(f, x)
    assert_single(y.ravel(), matrix @ x.ravel())
    assert_single(gradient.ravel(), matrix.conj().T @ y.ravel())
    assert case.plan.precision == "double"


def test_a_single_plan_gives_single_results_for_doubles(run, real_device, rng):
    plan = gw.Convolver(KERNEL, (3, 4), precision="single", device=real_device)
    matrix, x = CASES["full"](real_device).matrix(), random_array(rng, (3, 4))
    y, gradient = run(gw.differentiable(plan), x)
    assert_single(y.ravel(), matrix @ x.ravel())
    assert gradient.dtype == np.float64
    assert_single(gradient.ravel().astype("f4"), matrix.T @ y.ravel())


def test_the_twin_is_made_once_and_goes_with_its_plan(real_device, rng, monkeypatch):
    set_up, made = gw.Convolver._set_up, []

    def noting(self, *values, **named):
        state = set_up(self, *values, **named)
        made.append((state.precision.name, weakref.ref(state)))
        return state

    monkeypatch.setattr(gw.Convolver, "_set_up", noting)
    plan = gw.Convolver(KERNEL, (3, 4), device=real_device)
    stored = pickle.dumps(plan)
    for run in by_torch, by_jax:
        for dtype in "f4", "f8", "c8":
            run(gw.differentiable(plan), random_array(rng, (3, 4), dtype), real_device)
    assert [name for name, _ in made] == ["double", "single"]
    assert pickle.dumps(plan) == stored
    del plan
    for _ in range(3):  # JAX lets go in stages
        gc.collect()
    assert [state() for _, state in made] == [None, None]


def test_the_twin_is_on_its_plans_device(gpu):
    plan = gw.Convolver(gw.to_device(KERNEL, device=gpu), (3, 4))
    assert (plan._for_singles().device, plan._for_singles().precision) == (gpu, "single")
