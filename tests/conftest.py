import gc
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._runtime import pool, registry
from gridwave._runtime.gpu import Gpu
from gridwave._screens.methods.butterfly import blocks, regions

from .mock_gpu import MockGpu

registry.opened["mock"] = MockGpu()
CORES = len(os.sched_getaffinity(0))


def pytest_addoption(parser):
    parser.addoption(
        "--exact-memory",
        action="store_true",
        help="neither round up nor reuse blocks, which would hide faults from a sanitizer",
    )


def pytest_configure(config):
    if config.getoption("--exact-memory"):
        pool.block_size = lambda nbytes: max(nbytes, 1)
        Gpu.largest_cache = 0
        for device in registry.opened.values():
            device.memory.cache_cap = 0


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One for each core, as long as each has 4 GiB on every device."""
    if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ:
        return None
    devices = [registry.named("cpu").description, *registry.describe_gpus().values()]
    memory = min(found.memory for found in devices if not isinstance(found, gw.DeviceError))
    return max(min(CORES, round(memory / 2**32), 16), 1)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(specs):
    """Shares out the cores. Each worker keeps two of gridwave's threads, to test them."""
    share = max(CORES // len(specs), 1)
    os.environ.setdefault("GRIDWAVE_NUM_THREADS", str(max(share, 2)))
    os.environ.setdefault("OMP_NUM_THREADS", str(share))


def pytest_collection_finish():
    """Or each garbage collection would spend half a second on pytest's own objects."""
    gc.collect()
    gc.freeze()


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where `-rs` would give one for each test."""
    skipped = terminalreporter.stats.get("skipped", ())
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count} skipped: {reason}")


def usable(name):
    """Skips for a missing GPU, unless GRIDWAVE_DEVICE asks for one."""
    asked = os.environ.get("GRIDWAVE_DEVICE", "")
    if name == "cuda" and asked.startswith("cuda"):
        return registry.named(asked).name
    try:
        return registry.named(name).name
    except gw.DeviceError as error:
        pytest.skip(str(error))


@pytest.fixture(params=["cpu", "mock", "cuda"])
def device(request):
    return usable(request.param)


@pytest.fixture(params=["mock", "cuda"])
def gpu(request):
    return usable(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def real_device(request):
    """For large jobs, and other processes."""
    return usable(request.param)


@pytest.fixture(params=["portable", "avx2", "avx512", "cuda"])
def kernels(request):
    """A device name, once for each build of the vector kernels."""
    if request.param == "cuda":
        yield usable("cuda")
        return
    if request.param not in _core.instruction_sets():
        pytest.skip(f"this processor cannot run {request.param}")
    _core.choose_instruction_set(request.param)
    yield "cpu"
    _core.choose_instruction_set(_core.instruction_sets()[-1])


@pytest.fixture
def retune(monkeypatch):
    """Changes a device's entry in a subject's table of tuning constants, for this test."""

    def change(table, device, **constants):
        kind = registry.named(device).kind
        monkeypatch.setitem(table, kind, table[kind]._replace(**constants))

    return change


@pytest.fixture
def small_butterflies(monkeypatch):
    """Has that method use its nodes and tiles on sums that it would leave to the direct one."""
    estimate = blocks.direct_estimate

    def dear(problem, sources, targets, frames):
        return estimate(problem, 10**6 * sources, targets, frames)

    monkeypatch.setattr(blocks, "direct_estimate", dear)
    monkeypatch.setattr(regions, "SMALLEST_LEAF", 6)


@pytest.fixture
def roomy_mock(monkeypatch):
    """For sums that its own slabs would cut into thousands of launches."""
    for size, value in ("pairs", 2**24), ("products", 2**26), ("samples", 2**16):
        monkeypatch.setattr(registry.named("mock"), f"{size}_per_slab", value)


@pytest.fixture
def rng():
    return np.random.default_rng(1831)


@pytest.fixture(autouse=True)
def _restore_threads():
    before = gw.get_num_threads()
    yield
    gw.set_num_threads(before)


@pytest.fixture(autouse=True)
def _plan_afresh():
    """Tests change the constants that recordings and recent sums were planned with."""
    for device in registry.opened.values():
        device.recordings.cache_clear()
        device.recent.cache_clear()


@pytest.fixture
def matlab_files():
    folder = os.environ.get("GRIDWAVE_MATLAB_FILES")
    if not folder:
        pytest.skip("GRIDWAVE_MATLAB_FILES does not name a folder of files that MATLAB wrote")
    return Path(folder)


@pytest.fixture
def octave(tmp_path, monkeypatch):
    """Runs a script in a new folder, which is the test's working directory too."""
    if not shutil.which("octave-cli"):
        pytest.skip("Octave is not installed")

    def run(script):
        (tmp_path / "job.m").write_text(script, "utf-8")
        done = subprocess.run(["octave-cli", "--norc", "job.m"], capture_output=True, timeout=120)
        if b"package signal is not installed" in done.stderr:
            pytest.skip("Octave's signal package is not installed")
        assert done.returncode == 0, done.stderr.decode(errors="replace")

    monkeypatch.chdir(tmp_path)
    return run
