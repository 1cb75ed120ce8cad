"""`differentiable` in PyTorch."""

import copy
import gc
import io
import weakref

import numpy as np
import pytest

import gridwave as gw

from ..conftest import usable
from ..processes import host_memory, run_python
from ..reference import complex_noise, relative_error
from .plans import CASES, KERNEL, PLANE, SURFACE, TILTED

pytestmark = [
    pytest.mark.large,
    pytest.mark.filterwarnings("ignore::gridwave.SamplingWarning"),
    pytest.mark.filterwarnings("ignore:::torch"),  # about its own parts
]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def noise(torch, real_device, rng):
    def make(*shape, dtype=torch.complex128):
        values = complex_noise(rng, *shape)
        values = values if dtype.is_complex else values.real
        return torch.tensor(values, dtype=dtype, device=real_device, requires_grad=True)

    return make


@pytest.fixture
def f(torch, case):
    return case.on_arrays(gw.differentiable(case.plan), torch.stack)


@pytest.fixture
def dense(torch, case, real_device):
    """The same function, flattened, by PyTorch's own product with the matrix."""
    matrix = torch.tensor(case.matrix() + 0j, device=real_device)
    return lambda x: matrix @ x.flatten().to(matrix.dtype)


def error(actual, expected):
    arrays = (t.detach().resolve_conj().resolve_neg().cpu().numpy() for t in (actual, expected))
    return relative_error(*(array.ravel() for array in arrays))


def quartic(function):
    return lambda x: ((y := function(x)) * y.conj()).real.square().sum()


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_first_and_second_derivatives(torch, case, f, noise, dtype):
    x = noise(*case.shape, dtype=getattr(torch, dtype))
    options = {"check_batched_grad": True, "fast_mode": True, "atol": 1e-8, "rtol": 1e-6}
    assert torch.autograd.gradcheck(f, x, check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(f, x, check_fwd_over_rev=True, **options)
    assert torch.autograd.gradgradcheck(lambda x: f(x) ** 2, x, **options)


def test_values_and_gradients_in_each_precision(torch, case, f, dense, noise):
    for dtype in torch.float32, torch.float64, torch.complex64, torch.complex128:
        x = noise(*case.shape, dtype=dtype)
        tolerance = case.single_tol if dtype.to_real() == torch.float32 else 1e-10
        assert (f(x).dtype, f(x).device) == (
            dtype if case.is_real else dtype.to_complex(),
            x.device,
        )
        assert error(f(x), dense(x)) < tolerance
        ours, expected = (torch.autograd.grad(quartic(g)(x), x)[0] for g in (f, dense))
        assert ours.dtype == dtype
        assert error(ours, expected) < tolerance


def test_under_vmap(torch, case, f, dense, noise):
    x, vmap, grad = noise(*case.shape, 3), torch.func.vmap, torch.func.grad
    assert error(vmap(f, -1)(x), vmap(dense, -1)(x)) < 1e-10
    assert error(vmap(grad(quartic(f)), -1)(x), vmap(grad(quartic(dense)), -1)(x)) < 1e-10
    assert torch.autograd.gradcheck(vmap(vmap(f), -1), x[None], fast_mode=True)
    assert torch.autograd.gradgradcheck(vmap(f, -1), x, fast_mode=True)


@pytest.mark.parametrize("name", ["full", "butterfly", "vector"])
def test_a_hessian_in_every_pair_of_modes(torch, real_device, noise, name):
    case = CASES[name](real_device)
    f = case.on_arrays(gw.differentiable(case.plan), torch.stack)
    matrix, x = (
        torch.tensor(case.matrix(), device=real_device),
        noise(*case.shape, dtype=torch.float64),
    )
    expected = torch.func.hessian(quartic(lambda x: matrix @ x.sin().flatten().to(matrix.dtype)))(x)
    for outer in torch.func.jacfwd, torch.func.jacrev:
        for inner in torch.func.jacfwd, torch.func.jacrev:
            assert error(outer(inner(quartic(lambda x: f(x.sin()))))(x), expected) < 1e-9


def test_compiled_as_one_graph(torch, case, f, dense, noise):
    torch.compiler.reset()
    compiled = torch.compile(f, fullgraph=True, backend="aot_eager")
    for dtype in torch.float64, torch.complex128:
        x = noise(*case.shape, dtype=dtype)
        assert error(compiled(x), dense(x)) < 1e-10
        assert torch.autograd.gradcheck(compiled, x, fast_mode=True)


def test_compiled_to_machine_code_on_first_use(torch, real_device):
    """In a new process, where the trace is what imports gridwave's part."""
    run_python(f"""
        import logging, warnings, torch
        from tests.gradients.plans import CASES
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
        plans = [CASES[name]({real_device!r}).plan for name in ("full", "butterfly", "vector")]
        blur, scalar, vector = map(gw.differentiable, plans)

        def loss(x):
            u = torch.complex(x.cos(), x.sin())
            parts = blur(x), scalar(u.conj()), vector({{"Ex": u, "Ey": x}})["Hy"]
            return sum(part.abs().square().sum() for part in parts)

        compiled = torch.compile(loss, fullgraph=True)
        for frames in 2, 3, 5:  # which makes that length symbolic
            x = torch.randn(frames, 3, 4, dtype=torch.float64, device={real_device!r})
            x.requires_grad_()
            results = [(y := g(x), *torch.autograd.grad(y, x)) for g in (compiled, loss)]
            torch.testing.assert_close(*results, rtol=1e-10, atol=1e-12)
    """)


def test_an_exported_graph_has_gradients(torch, real_device, noise):
    case = CASES["same"](real_device)

    class Blur(torch.nn.Module):
        def forward(self, x):
            return f(x)

    f, x = gw.differentiable(case.plan), noise(*case.shape)
    assert torch.autograd.gradcheck(torch.export.export(Blur(), (x,)).module(), x)


def test_conjugated_and_strided_tensors(torch, case, f, dense, noise):
    z, axes = noise(*case.shape[::-1], 4), list(reversed(range(len(case.shape))))
    views = [
        lambda z: z[..., 1].permute(axes),
        lambda z: z[..., 2].conj().permute(axes),
        lambda z: z[..., 3].conj().imag.permute(axes),  # negated by a flag
        lambda z: z.flatten()[3].expand(case.shape),
    ]
    for view in views:
        assert error(f(view(z)), dense(view(z))) < 1e-10
        ours, expected = (torch.autograd.grad(g(view(z)).conj().sum().real, z) for g in (f, dense))
        assert error(ours[0], expected[0]) < 1e-10


def test_batches_integers_and_numpy(torch, real_device):
    plan = gw.Convolver(KERNEL, (3, 4), device=real_device)
    f, a = gw.differentiable(plan), np.arange(72).reshape(2, 3, 3, 4)
    result = f(torch.tensor(a, device=real_device))
    assert result.dtype == torch.float64
    assert result.tolist() == f(a).tolist() == plan(a).tolist()
    assert f(torch.ones(0, 3, 4, device=real_device)).shape == (0, 4, 6)
    row = gw.differentiable(gw.Convolver([1, 1], 2, device=real_device))
    assert row(torch.ones(2, 1, device=real_device)).tolist() == [1, 2, 1]


@pytest.mark.parametrize("source", [PLANE, gw.Mirror(SURFACE, (0, 0, -2))], ids=["plane", "mirror"])
def test_a_vector_takes_any_components_and_broadcasts_them(torch, real_device, rng, source):
    plan = gw.ScreenPlan(source, TILTED, 1, kernel="vector", device=real_device)
    f, constant = gw.differentiable(plan), rng.random((3, 4))[::-1]

    def function(a, b):
        return tuple(f({"Ephi": a, "Hrho": b, "Ez": constant}).values())

    a, b = complex_noise(rng, 2, 3, 4), rng.random((2, 3, 4))
    tensors = [torch.tensor(v, device=real_device, requires_grad=True) for v in (a, b)]
    expected = plan({"Ephi": a, "Hrho": b, "Ez": constant})
    assert list(f({"Ephi": tensors[0], "Hrho": tensors[1]})) == list(expected)
    assert (
        error(torch.stack(function(*tensors)), torch.tensor(np.stack([*expected.values()]))) < 1e-13
    )
    assert torch.autograd.gradcheck(function, tensors, fast_mode=True)


def test_a_scalar_plan_takes_named_fields(torch, real_device, noise):
    f, x = gw.differentiable(CASES["direct"](real_device).plan), noise(3, 4)
    results = f({"one": x, 2: 2 * x})
    assert list(results) == ["one", 2]
    assert error(results[2], 2 * f(x)) < 1e-15


def test_bad_arguments(torch, real_device):
    scalar, vector = (gw.differentiable(CASES[n](real_device).plan) for n in ("direct", "vector"))
    x = torch.ones(3, 4, device=real_device)
    with pytest.raises(ValueError, match=f"x is on meta, but the plan is on {real_device};"):
        scalar(x.to("meta"))
    with pytest.raises(ValueError, match=r"\(4, 3\), but the plan takes \(3, 4\); it looks transp"):
        scalar(x.T)
    with pytest.raises(TypeError, match=r"x is torch\.bfloat16"):
        scalar(x.bfloat16())
    with pytest.raises(TypeError, match="takes a mapping"):
        vector(x)
    with pytest.raises(ValueError, match="unknown component 'E_x'"):
        vector({"E_x": x})
    with pytest.raises(ValueError, match="needs E"):
        vector({"Hx": x})
    with pytest.raises(ValueError, match=r"x\['Ey'\] has shape \(1, 4\)"):
        vector({"Ex": x, "Ey": x[:1]})
    with pytest.raises(TypeError, match=r"x\['Ey'\] must be .* not DeviceArray"):
        vector({"Ex": x, "Ey": gw.zeros((3, 4), device=real_device)})
    with pytest.raises(TypeError, match=r"plan must be a ScreenPlan, .* not function"):
        gw.differentiable(gw.convolve)


def test_a_tensor_on_the_other_device(torch):
    gpu = usable("cuda")
    for ours, theirs in (gpu, "cpu"), ("cpu", gpu):
        f = gw.differentiable(gw.Convolver([1, 2], 3, device=ours))
        with pytest.raises(ValueError, match=f"x is on {theirs}, but the plan is on {ours};"):
            f(torch.ones(3, device=theirs))


def test_a_module_that_holds_one_is_saved_and_copied(torch, real_device, noise):
    module, file, x = torch.nn.Module(), io.BytesIO(), noise(3, 4)
    module.f = gw.differentiable(CASES["butterfly"](real_device).plan)
    torch.save(module, file)
    assert b"_gradients" not in file.getvalue()
    file.seek(0)
    for other in copy.deepcopy(module), torch.load(file, weights_only=False):
        assert repr(other.f) == "differentiable(ScreenPlan(not set up yet))"
        assert torch.equal(other.f(x), module.f(x))


def test_a_graph_keeps_what_it_needs_of_its_plan_and_no_more(torch, real_device, noise):
    plan, x = gw.Convolver(KERNEL, (3, 4), device=real_device), noise(3, 4, dtype=torch.float64)
    state, total = weakref.ref(plan._state), gw.differentiable(plan)(x).sum()
    del plan
    gc.collect()
    total.backward()
    assert x.grad.tolist() == np.full((3, 4), KERNEL.sum()).tolist()
    del total
    assert state() is None


def test_memory_is_flat_over_a_thousand_steps(torch, real_device):
    x = np.arange(-64, 64) * 8e-6
    planes = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 0.02))
    options = {"kernel": "rayleigh-sommerfeld", "band_limited": True, "device": real_device}
    plan = gw.ScreenPlan(*planes, 633e-9, **options)
    phase = torch.zeros(128, 128, dtype=torch.float64, device=real_device, requires_grad=True)

    def after(steps):
        for _ in range(steps):
            gw.differentiable(plan)(torch.exp(1j * phase)).abs().sum().backward()
        theirs = torch.cuda.memory_allocated() if phase.is_cuda else 0
        return (gw.memory_info(), theirs), host_memory()[1]

    (counts, resident), (final_counts, finally_resident) = after(50), after(1000)
    assert final_counts == counts
    assert finally_resident - resident < 2**24  # a sixteenth of a field for each step
