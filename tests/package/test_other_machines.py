"""Toolkits, libraries, GPUs and Pythons that are not here, each played by a stand-in."""

import os
import platform
import runpy
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import setuptools
from setuptools.errors import OptionError, PlatformError

from ..processes import run_python

pytestmark = pytest.mark.large
ROOT = Path(__file__).parents[2]


@pytest.fixture
def toolkit(tmp_path):
    def make(version):
        nvcc = tmp_path / f"cuda-{version}" / "bin" / "nvcc"
        nvcc.parent.mkdir(parents=True)
        nvcc.write_text(f"#!/bin/sh\necho release {version}, sm_75 sm_86 sm_87 sm_110 sm_120\n")
        nvcc.chmod(0o755)
        return nvcc.parents[1]

    return make


@pytest.fixture
def set_up(monkeypatch):
    """Runs setup.py up to the build, and gives its variables."""

    def run(**environment):
        for name, value in (
            {"GRIDWAVE_CUDA": "auto", "GRIDWAVE_CUDA_ARCHS": ""} | environment
        ).items():
            monkeypatch.setenv(name, str(value))
        return runpy.run_path("setup.py")

    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(setuptools, "setup", lambda **options: None)
    return run


def test_cuda_home_comes_before_the_path(set_up, toolkit):
    named, other = toolkit(12.4), toolkit(13.0)
    assert set_up(CUDA_HOME=named, PATH=other / "bin")["NVCC"] == f"{named}/bin/nvcc"


def test_an_old_nvcc_builds_for_the_cpu_and_says_why(set_up, toolkit, capsys, tmp_path):
    places = {"CUDA_HOME": tmp_path, "PATH": toolkit(11.5) / "bin"}
    assert [module.name for module in set_up(**places)["extensions"]] == ["gridwave._core"]
    assert "nvcc is older than CUDA 12" in capsys.readouterr().err
    with pytest.raises(OptionError, match="older than CUDA 12"):
        set_up(**places, GRIDWAVE_CUDA=1)


def test_an_arm_build_has_kernels_for_jetsons(set_up, toolkit, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    script = set_up(CUDA_HOME=toolkit(13.0))
    codes = {flag.rpartition("=")[2] for flag in script["arch_flags"](script["NVCC"])}
    assert codes == {"sm_75", "sm_86", "sm_87", "sm_110", "sm_120", "compute_120"}


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("echo 8.6", ["sm_86", "compute_86"]),
        ("echo 12.0; echo 7.5; echo 7.5", ["sm_75", "sm_120", "compute_120"]),
        ("echo 13.0", None),  # too new for this nvcc, so it needs the newest PTX
        ("echo no driver; exit 9", None),
        (None, None),
    ],
)
def test_a_native_build_is_for_the_cards_that_are_here(set_up, toolkit, answer, expected):
    home = toolkit(13.0)
    if answer:
        (home / "bin" / "nvidia-smi").write_text(f"#!/bin/sh\n{answer}\n")
        (home / "bin" / "nvidia-smi").chmod(0o755)

    def codes(archs):
        script = set_up(CUDA_HOME=home, PATH=home / "bin", GRIDWAVE_CUDA_ARCHS=archs)
        return [flag.rpartition("=")[2] for flag in script["arch_flags"](script["NVCC"])]

    assert codes("native") == (expected or codes(""))


def test_free_threaded_python_is_refused(set_up, monkeypatch):
    monkeypatch.setitem(sysconfig.get_config_vars(), "Py_GIL_DISABLED", 1)
    with pytest.raises(PlatformError, match="free-threaded"):
        set_up()


@pytest.fixture(scope="module")
def nvcc():
    places = [f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin", os.environ["PATH"]]
    return shutil.which("nvcc", path=os.pathsep.join(places)) or pytest.skip(
        "nvcc is not installed"
    )


RUNTIME_RULES = r"""
#include "runtime.cu"
#include <stdlib.h>
gw_status gw_cuda_open_extrema(int) { abort(); }
gw_status gw_cuda_open_transfers(int) { abort(); }
gw_status gw_cuda_finish_transfers(int) { abort(); }
gw_status gw_room_for_use(int, uint64_t) { abort(); }

int main(int count, char **numbers) {
    for (int i = 2; i < count; i++) {
        int number = atoi(numbers[i]);
        cudaDeviceProp chip = {};
        chip.major = number / 10, chip.minor = number % 10, chip.integrated = *numbers[1] == 'i';
        printf("%d", *numbers[1] == 'e' ? is_sticky((cudaError_t)number) : has_kernels_for(&chip));
    }
}
"""


def test_which_errors_are_final_and_which_chips_have_kernels(nvcc, tmp_path):
    (tmp_path / "rules.cu").write_text(RUNTIME_RULES)
    flags = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (75, 86, 90)]
    flags += [f"-I{ROOT}/cuda", f"-I{ROOT}/csrc", f"-L{Path(nvcc).parents[1]}/lib", "-std=c++17"]
    subprocess.run([nvcc, *flags, "rules.cu", "-o", "rules"], cwd=tmp_path, check=True)

    def answers(question):
        return subprocess.check_output([tmp_path / "rules", *question.split()], text=True)

    assert answers("errors 226 721 810 911 700 719") == "111111"
    assert answers("errors 1 2 701 801") == "0000"
    assert answers("discrete 70 75 80 86 89 90 120") == "0101111"
    assert answers("integrated 87 110") == "01"


@pytest.mark.parametrize(("name", "lag"), [("cuFFT", 1), ("cuBLAS", 0)])
def test_another_cudas_library_is_loaded_already(nvcc, tmp_path, name, lag):
    major = pytest.importorskip("gridwave._cuda", exc_type=ImportError).VERSION // 1000
    right, wrong = (f"lib{name.lower()}.so.{v - lag}" for v in (major, 25 - major))
    command = ["cc", "-shared", f"-Wl,-soname,{wrong}", "-xc", os.devnull, "-o", tmp_path / wrong]
    subprocess.run(command, check=True)
    script = f"""
        import ctypes
        from gridwave._cuda import TABLE
        from gridwave._runtime.libraries import load

        ctypes.CDLL({str(tmp_path / wrong)!r})
        print(load({name!r}, (TABLE, 0)))
    """
    assert right in run_python(script)
