"""What gridwave.numpy holds, how it creates arrays, and what NumPy itself does with them."""

import doctest
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import gridwave as gw
import gridwave.numpy as gnp

from ..arrays import assert_same
from ..conftest import usable
from ..processes import run_python
from .calls import CALLS, CPU_ONLY, CPU_ONLY_CALLS
from .sweep import assert_agrees

CREATION = """
zeros((2, 70)); ones(3, bool); ones((2, 3), order="F"); full((2, 3), 2.5); full(3, [1, 2, 3], "f4")
array([[1, 2.5]]); array(3); asarray([1, 2], complex); asanyarray([True]); ascontiguousarray(1.0)
asfortranarray([[1, 2], [3, 4]]); asarray_chkfinite([1.0]); arange(0, 1, 0.1); arange(5, dtype="u1")
linspace(0, 1, 7); linspace(0, 1, 3, retstep=True)[0]; logspace(0, 2, 3); geomspace(1, 8, 4)
eye(3, k=1); identity(2); tri(3); indices((2, 3)); diag_indices(3); tril_indices(3)
triu_indices(3, 1); hanning(8); hamming(8); blackman(8); bartlett(8); kaiser(8, 2)
fromiter(range(3), int); fft.fftfreq(8, 0.1); fft.rfftfreq(9)
fromfunction(lambda i, j: i * j, (2, 3)); meshgrid([1, 2], [3.0, 4, 5]); ix_([0], [1, 2])
mgrid[0:2, -1:1:3j]; mgrid[0:1:0.25]; mgrid[:2, :3]; ogrid[:2, :3]; r_[0:3, 7.5, [1, 2]]
c_[[1, 2], [3, 4]]; r_["0,2", [1, 2], [3, 4]]; tile(1.5, 3); atleast_1d(2); zeros_like([1, 2])
ones_like(1.5)
"""


@pytest.mark.parametrize("call", re.split(r"; |\n", CREATION.strip()))
def test_creation(device, call):
    actual, expected = (eval(f"xp.{call}", {"xp": xp}) for xp in (gnp, np))
    assert_agrees(actual, expected, 0)
    for ours, theirs in [(actual, expected)] * isinstance(expected, np.ndarray):
        assert ours.device == device
        assert ours.strides == theirs.strides or 1 in ours.shape


def test_device_chooses_where(gpu):
    on = {"device": "cpu"}
    there = gnp.ones(3, **on)
    made = [
        *(gnp.zeros(2, **on), gnp.arange(2, **on), gnp.asarray([1], **on), gnp.eye(2, **on)),
        *(gnp.fft.fftfreq(4, **on), gnp.random.rand(2, **on), gnp.ones_like(gnp.ones(2), **on)),
        *(
            gnp.zeros_like(there),
            gnp.asarray(there),
            gnp.linspace(0, there[0], 3),
            gnp.r_[there, 1],
        ),
        *(gnp.random.permutation(there), gnp.ones(2).to_device("cpu")),
    ]
    assert {array.device for array in made} == {"cpu"}


def test_asarray_copies_only_if_it_must(device):
    d, host = gw.zeros((3, 70)), np.ones(3)
    assert gnp.asarray(d) is gnp.asarray(d, float, copy=False) is d.astype(float, copy=False) is d
    for copy in gnp.array(d), gnp.ascontiguousarray(d), d.astype(float), gnp.asarray(d, copy=True):
        assert (gnp.shares_memory(copy, d), copy.pitch) == (False, 560)
    for impossible in host, d.astype("f4"):
        with pytest.raises(ValueError, match="copy=False"):
            gnp.asarray(impossible, float, copy=False)
    with pytest.raises(ValueError, match="one shape"):
        gnp.array([d, d[0]])
    with pytest.warns(np.exceptions.ComplexWarning):
        assert_same(gnp.array([1j, 2]).astype(float), [0.0, 2.0])


def test_a_seed_gives_numpys_numbers(device):
    def draws(xp):
        xp.random.seed(4)
        rng, deck, out = xp.random.default_rng(5), xp.arange(9), xp.empty(3)
        rng.shuffle(deck)
        assert rng.random(out=out) is out
        (child,) = pickle.loads(pickle.dumps(rng)).spawn(1)
        return [
            *(xp.random.randn(2, 3), xp.random.randint(9, size=4), xp.random.rand(), deck, out),
            *(rng.normal(deck, 2), rng.choice(deck, 3), rng.permutation(5), child.random(2)),
            xp.random.Generator(xp.random.Philox(1)).random(2, "f4"),
        ]

    with gw.forbid_transfers():
        found = draws(gnp)
    assert_agrees(found, draws(np), 0)


def test_its_other_names_are_numpys(device):
    for name in "pi inf newaxis float64 dtype errstate finfo save testing result_type s_".split():
        assert getattr(gnp, name) is getattr(np, name)
    assert (gnp.ndarray, gnp.linalg.LinAlgError) == (gw.DeviceArray, np.linalg.LinAlgError)
    assert gnp.ones(1).__array_namespace__() is gnp is gw.numpy
    assert (gnp.sum.__doc__, gnp.exp.nin) == (np.sum.__doc__, 1)
    assert all(
        hasattr(module, n) for module in (gnp, gnp.fft, gnp.linalg, gnp.random) for n in dir(module)
    )
    for function in gnp.sum, gnp.zeros, gnp.linalg.inv, gnp.fft.fft2:
        assert pickle.loads(pickle.dumps(function)) is function
    with pytest.raises(AttributeError, match="float_"):
        gnp.float_  # noqa: B018


def test_every_function_of_arrays_is_tested_or_listed():
    tested = set(re.findall(r"np\.([\w.]+)", " ".join(CALLS))) | set(
        re.findall(r"[\w.]+", CREATION)
    )
    takes_functions = {"apply_along_axis", "apply_over_axes", "piecewise"}
    for prefix, module in ("", np), ("linalg.", np.linalg), ("fft.", np.fft):
        for name in module.__all__:
            theirs, path = getattr(module, name), prefix + name
            if hasattr(theirs, "_implementation") and eval(f"gnp.{path}") is not theirs:
                assert prefix + theirs.__name__ in tested | takes_functions | set(CPU_ONLY), path
    manual = (Path(__file__).parents[2] / "docs" / "arithmetic.md").read_text("utf-8")
    assert [name for name in (*CPU_ONLY, *takes_functions) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    "call",
    [
        'np.array(["a"])',
        "np.zeros(2, object)",
        "np.ones(2, np.longdouble)",
        'd.astype("U3")',
        "np.apply_along_axis(sum, 0, d)",
        "np.piecewise(d, [d > 0], [abs])",
        'np.r_["-1", d, d]',
    ],
)
def test_what_no_device_can_do(device, call):
    with pytest.raises(TypeError, match=r"to_numpy\(\)"):
        eval(call, {"np": gnp, "d": gnp.ones(3)})


@pytest.mark.parametrize("call", [*CPU_ONLY.values(), *CPU_ONLY_CALLS])
def test_what_only_the_cpu_can_do(call):
    d = gnp.array([1.0, -3, 2], device="cpu")
    assert_agrees(
        eval(call, {"np": gnp, "d": d}), eval(call, {"np": np, "d": np.array([1.0, -3, 2])})
    )
    with pytest.raises(TypeError, match=r"to_numpy\(\)"):
        eval(call, {"np": gnp, "d": d.to_device(usable("cuda"))})


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("np.linalg.inv(m)", np.linalg.LinAlgError),
        ("np.linalg.inv(np.stack([m + np.eye(3), m]))", np.linalg.LinAlgError),
        ("np.linalg.solve(m, v)", np.linalg.LinAlgError),
        ("np.linalg.solve(np.stack([m + np.eye(3), m]), m)", np.linalg.LinAlgError),
        ("np.linalg.cholesky(-m)", np.linalg.LinAlgError),
        ("np.linalg.inv(m[:2])", np.linalg.LinAlgError),
        ("np.linalg.matrix_power(m, -1)", np.linalg.LinAlgError),
        ("np.take(v, [3])", IndexError),
        ("v.take(-4)", IndexError),
        ("np.take_along_axis(m, np.full((3, 1), 3), 1)", IndexError),
        ("np.put_along_axis(m, np.full((3, 1), 3), 0, 1)", IndexError),
        ("np.put(v, [0, 3], 5)", IndexError),
        ("np.delete(v, 3)", IndexError),
        ("np.insert(v, 4, 0)", IndexError),
        ("np.compress([0, 0, 0, 1], v)", IndexError),
        ("np.add.reduceat(v, [3])", IndexError),
        ("np.choose([2], [1, 2])", ValueError),
        ("np.bincount([-1])", ValueError),
        ("np.unravel_index([4], (2, 2))", ValueError),
        ("np.max(v[:0])", ValueError),
        ("np.argmin(v[:0])", ValueError),
        ("np.sum(v, axis=1)", np.exceptions.AxisError),
        ("m.reshape(4)", ValueError),
        ("m @ v[:2]", ValueError),
        ("m + v[:2]", ValueError),
        ("np.concatenate([m, v])", ValueError),
        ("np.copyto(v, 1j)", TypeError),
        ("np.add.at(v, [0], 1j)", TypeError),
        ("np.sum(v + 1j, out=np.zeros(()))", TypeError),
    ],
)
def test_errors_are_the_same_on_every_device(device, call, error):
    with pytest.raises(error):
        eval(call, {"np": gnp, "m": gnp.ones((3, 3)), "v": gnp.ones(3)})


def test_a_function_that_writes_can_write_an_ndarray(device):
    host, d = np.zeros((2, 2)), gnp.array([1.0, 2])
    gnp.copyto(host, d)
    gnp.fill_diagonal(host, 7)
    gnp.add.at(host, ([0, 0], [1, 1]), d)
    assert gnp.cumsum(d, out=host[1]).base is host
    assert_same(host, [[7.0, 5], [1, 3]])


def test_numpys_own_functions_give_numpys_results(device):
    a = np.arange(-2.0, 4).reshape(2, 3)
    d = gw.to_device(a)
    calls = """angle(x) mean(x) reshape(x,-1) transpose(x) real(x) sum(x,0) clip(x,0,1) stack([x,x])
        linalg.norm(x) fft.fft(x) where(x>0,x,0) zeros_like(x) average(x[0],weights=x[1]) round(x)
        squeeze(x) take(x,1) moveaxis(x,0,1)"""
    for call in calls.split():
        actual, expected = (eval(f"np.{call}", {"np": np, "x": x}) for x in (d, a))
        assert type(actual) is type(expected)
        assert_same(actual, expected)
    assert type(np.squeeze(d[0, 0])) is np.ndarray
    with gw.forbid_transfers():
        flipped, trimmed = np.flip(d), np.trim_zeros(gnp.array([0, 1])[1:])
        assert (np.shape(d), np.ndim(d), np.size(d), np.iscomplexobj(d)) == ((2, 3), 2, 6, False)
        assert np.result_type(d, 1j) == "c16"
    assert (flipped.device, trimmed.device) == (device, device)


def test_numpys_own_functions_lose_no_write(device):
    d = gw.zeros((2, 2))
    np.copyto(d, [1, 2])
    np.fill_diagonal(d, 5)
    np.put(d, 1, 3)
    assert np.sum(np.ones((3, 2)), 0, None, d[1]).tolist() == [3, 3]
    np.dot(np.eye(2), d.copy() + 1, out=d)
    assert_same(d, [[6.0, 4], [4, 4]])
    with pytest.raises(TypeError, match="nan_to_num"):
        np.nan_to_num(d, copy=False)


@pytest.mark.large
def test_scipy_takes_it_by_the_array_api(real_device):
    script = """
        import pytest, scipy.special, scipy.stats
        x = np.linspace(0, 1, 9)
        found = scipy.special.logsumexp(gw.to_device(x))
        assert isinstance(found, gw.DeviceArray) and np.isclose(found, np.log(np.exp(x).sum()))
        with pytest.raises(TypeError):
            scipy.special.logsumexp(gw.to_device(x), b=x)
    """
    run_python(script, SCIPY_ARRAY_API="1")


@pytest.mark.large
def test_cupy_is_imported_only_for_arithmetic_on_a_gpu(real_device):
    script = """
        import sys, gridwave.numpy as gnp
        d = gnp.linspace(0, 1, 8).astype(complex)
        d[1:] = gnp.fft.fft(d)[:-1].copy()
        assert (gnp.ones(2, device="cpu") + 1).sum() == 4
        assert "cupy" not in sys.modules
    """
    run_python(script)


@pytest.mark.large
def test_without_cupy_a_gpu_names_the_extra():
    pytest.importorskip("gridwave._cuda")
    script = """
        import sys, pytest, tests.conftest
        from gridwave._cli import main
        from gridwave._cli.selftest import run
        from gridwave._ops.arithmetic.choice import LIBRARIES

        sys.modules["cupy"], LIBRARIES["mock"] = None, LIBRARIES["cuda"]
        run.devices = lambda: ["mock", *gw.devices()[1:]]
        for device in run.devices():
            for kind in ImportError, gw.DeviceError:
                with pytest.raises(kind, match=r"pip install 'gridwave\\[cuda(12)?\\]'"):
                    gw.zeros(3, device=device) + 1
        assert main(["selftest"]) == 0
    """
    assert re.search(r"mock +fuse +skipped: .* needs CuPy 14", run_python(script))


@pytest.mark.parametrize("module", [gnp, gnp.fft, gnp.linalg, gnp.random], ids=lambda m: m.__name__)
def test_the_examples_run(real_device, module):
    own = [
        v for v in vars(module).values() if "gridwave.numpy as np" in str(getattr(v, "__doc__", ""))
    ]
    for documented in (module, *own):
        examples = doctest.DocTestParser().get_doctest(documented.__doc__, {}, "", None, 0)
        assert doctest.DocTestRunner(verbose=False).run(examples) == (0, len(examples.examples))
