"""Cards with 1/64 of their float32 rate in float64, and little memory, as mocks of them."""

import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._cli import info
from gridwave._cli.demo import jobs
from gridwave._ops import matmul, pair_sums
from gridwave._ops.convolution import methods
from gridwave._ops.convolution.window import window_for
from gridwave._runtime import registry
from gridwave._runtime.cpu import HOST
from gridwave._runtime.gpu import Gpu
from gridwave._runtime.precision import DOUBLE, SINGLE
from gridwave._runtime.progress import UNSHOWN
from gridwave._runtime.rates import Rates
from gridwave._runtime.replay import Recorder
from gridwave._runtime.structs import Description
from gridwave._screens.costs import Usage
from gridwave._screens.kernels import SPHERICAL
from gridwave._screens.methods import choice
from gridwave._screens.problem import read_problem

from ..conftest import usable
from ..mock_gpu import MockGpu
from ..reference import complex_noise, relative_error

H100 = Description("H100", 80 << 30, 512, 3, 15, 132, 33.45e12, 16.73e12, 3.352e12)
LARGE = Description("large", 24 << 30, 512, 0, 15, 128, 41.3e12, 41.3e12 / 64, 1e12)
SMALL = Description("small", 6 << 30, 512, 0, 15, 18, 3.4e12, 3.4e12 / 64, 0.17e12)
HEAVIEST_PAIR = 38 + 17 + 104  # instructions, for E and H from both currents


@pytest.fixture
def card(monkeypatch):
    """Opens a mock with that description, and with a real GPU's slabs."""

    def open_card(description):
        with monkeypatch.context() as patch:
            run = HOST.description.convolution_run  # which the CPU's kernels need
            patch.setattr(_core, "describe", lambda _: description._replace(convolution_run=run))
            for size in "pairs_per_slab", "products_per_slab", "samples_per_slab":
                patch.setattr(MockGpu, size, getattr(Gpu, size))
            gpu = MockGpu()
        gpu.processors = description.multiprocessors
        monkeypatch.setitem(registry.opened, "mock", gpu)
        return gpu

    return open_card


def test_an_h100_keeps_the_sizes_that_were_measured_on_it(card):
    gpu = card(H100)
    slabs = gpu.pairs_per_slab, gpu.products_per_slab, gpu.samples_per_slab, gpu.single_slabs
    assert (slabs, gpu.rates) == ((2**34, 2**40, 2**25, 1), Rates(1, 1, 1))


def test_a_real_card_gives_its_rates_and_its_occupancy():
    gpu = registry.named(usable("cuda"))
    card = gpu.description
    assert round(card.float32_rate / card.float64_rate) in (2, 32, 64)
    assert 64e8 < card.float32_rate / card.multiprocessors < 5e11
    assert 1e10 < card.bandwidth < 2e13
    for is_single in False, True:
        each, rest = divmod(gpu.pair_wave(is_single=is_single), card.multiprocessors)
        assert (1 <= each <= 16, rest) == (True, 0)


def placeholder(recorder, shape, dtype):
    strides = np.empty((1,) * len(shape), dtype).strides[-1] * np.cumprod([1, *shape[:0:-1]])[::-1]
    return recorder.placeholder(0, dtype, shape, tuple(strides.tolist()), recorder)


@pytest.mark.parametrize("description", [LARGE, SMALL], ids=["large", "small"])
@pytest.mark.parametrize("precision", [DOUBLE, SINGLE], ids=["double", "single"])
@pytest.mark.parametrize(("sources", "targets"), [(2**18, 2**18), (2**26, 512), (2**10, 2**24)])
def test_no_slab_of_pairs_nears_the_watchdog(card, description, precision, sources, targets):
    recorder, launches = Recorder(card(description)), []
    rate = description.float32_rate if precision is SINGLE else description.float64_rate

    def sum_slab(sums, some, which, split_size):
        tasks = sums.shape[0] * -(-sums.shape[2] // description.pair_tile)
        launches.append(((some.stop - some.start) * sums.shape[2], tasks))

    pair_sums.sum_pairs(
        placeholder(recorder, (1, targets), precision.complex), sources, sum_slab, UNSHOWN
    )
    pairs, tasks = np.transpose(launches)
    assert pairs.sum() == sources * targets
    assert 0.01 < pairs.max() * HEAVIEST_PAIR / rate < 0.5  # seconds
    assert np.median(tasks) >= description.multiprocessors


@pytest.mark.parametrize("description", [LARGE, SMALL], ids=["large", "small"])
@pytest.mark.parametrize("precision", [DOUBLE, SINGLE], ids=["double", "single"])
def test_no_slab_of_a_product_does_either(card, description, precision):
    recorder = Recorder(card(description))
    rate = description.float32_rate if precision is SINGLE else description.float64_rate
    matmul.matmul(*(placeholder(recorder, (1, 2**13, 2**13), precision.complex) for _ in range(3)))
    outputs = [np.prod(step.operands[0].view.shape) for step in recorder.steps if step.operands]
    assert sum(outputs) == 2**26
    assert 0.01 < 4 * max(outputs) * 2**13 / rate < 0.5


def chosen(gpu, size, precision):
    source, screen, _ = jobs.focus(size, size)
    screen = gw.Plane(screen.x, screen.y, origin=screen.origin, tilt_x=0.3, tilt_y=0.2)
    given = SPHERICAL, source, screen, jobs.WAVELENGTH, None, 1e-4, gpu
    return choice.prepared(read_problem(*given, precision=precision), "auto", Usage(1, 1))[0]


def test_auto_leaves_the_direct_sum_sooner_where_doubles_are_slow(card):
    assert chosen(card(H100), 128, DOUBLE) == chosen(card(LARGE), 128, SINGLE) == "direct"
    assert chosen(card(LARGE), 128, DOUBLE) == "butterfly"


def test_and_the_direct_convolution(card):
    def best(description, precision):
        job = methods.Job(window_for("same", (2048, 2048), (17, 17)), (), "ff", True, precision)
        seconds = methods.seconds(job, card(description))
        return min(seconds, key=seconds.get)

    assert best(H100, DOUBLE) == best(LARGE, SINGLE) == "direct"
    assert best(LARGE, DOUBLE) == "fft"


@pytest.mark.large
@pytest.mark.filterwarnings("ignore::gridwave.SamplingWarning")
@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("how", ["separable", "fft", "butterfly", "band_limited"])
def test_work_fits_a_card_of_twelve_times_its_input_and_output(card, rng, how, precision):
    """As 4096² samples onto as many do on 6 GiB, at a 256th of that size."""
    x = np.arange(-128, 128) * 4.0
    tilt = 0.3 if how in ("separable", "butterfly") else 0
    source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 2e4), tilt_y=tilt)
    field = np.exp(-(x**2 + x[:, None] ** 2) / 100**2) * complex_noise(rng, 1)
    options = {"band_limited": True} if how == "band_limited" else {"method": how}
    if how == "band_limited":
        screen = gw.Plane(x, x, origin=(0, 0, 500))
    expected = gw.propagate(field, source, screen, 1, **options, device="cpu")
    card(SMALL._replace(memory=SMALL.memory // 256))
    result = gw.propagate(field, source, screen, 1, **options, precision=precision, device="mock")
    assert relative_error(result, expected) < (2e-5 if precision == "single" else 1e-9)


def test_info_says_when_float64_is_slow_and_what_to_pass(monkeypatch, capsys):
    monkeypatch.setattr(registry, "describe_gpus", lambda: {"cuda:0": H100, "cuda:1": SMALL})
    monkeypatch.setattr(info, "_gpu_status", lambda name: "works")
    info.print_environment()
    *_, quick, slow, advice = capsys.readouterr().out.splitlines()
    assert (quick, slow) == ("cuda:0   works", "cuda:1   works")
    assert "1/64" in advice
    assert 'precision="single"' in advice
