"""Each test is a small project of its own, which finds the plugin by its entry point."""

import os
import re
import subprocess
import sys
import textwrap

import pytest

import gridwave as gw

pytestmark = pytest.mark.large

USES_THE_FIXTURE = """
    import os, gridwave as gw

    def test_default(gridwave_device):
        assert gw.zeros(3).device == gridwave_device

    def test_afterwards():
        assert os.environ["GRIDWAVE_DEVICE"] in ("", "cuda:99")
"""


@pytest.fixture
def run_project(tmp_path):
    def run(source, device="", before=""):
        (tmp_path / "test_theirs.py").write_text(textwrap.dedent(source))
        environment = os.environ | {"GRIDWAVE_DEVICE": device}
        environment.pop("PYTEST_DISABLE_PLUGIN_AUTOLOAD", None)
        command = [sys.executable, "-c", f"{before}\nimport pytest; pytest.main(['-v'])"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert "PytestAssertRewriteWarning" not in done.stdout + done.stderr
        run.output = done.stdout
        return dict(re.findall(r"^test_theirs\.py::(\S+) ([A-Z]+)", done.stdout, re.MULTILINE))

    return run


def test_it_runs_a_test_on_every_device(run_project):
    tests = [*(f"test_default[{device}]" for device in gw.devices()), "test_afterwards"]
    assert run_project(USES_THE_FIXTURE, before="import gridwave") == dict.fromkeys(tests, "PASSED")


def test_a_gpu_that_was_asked_for_is_not_left_out(run_project):
    outcomes = run_project(USES_THE_FIXTURE, "cuda:99")
    assert (outcomes["test_default[cpu]"], outcomes["test_default[cuda:99]"]) == ("PASSED", "ERROR")


def test_a_test_may_choose_its_devices(run_project):
    source = """
        import pytest

        @pytest.mark.parametrize("gridwave_device", ["cpu"], indirect=True)
        def test_one(gridwave_device):
            assert gridwave_device == "cpu"

        class TestOwn:
            @pytest.fixture(params=["theirs"])
            def gridwave_device(self, request):
                return request.param

            def test_two(self, gridwave_device):
                assert gridwave_device == "theirs"

        @pytest.mark.parametrize("gridwave_device_count", [1])
        def test_three(gridwave_device, gridwave_device_count):
            assert gridwave_device
    """
    tests = ["test_one[cpu]", "TestOwn::test_two[theirs]"]
    tests += [f"test_three[{device}-1]" for device in gw.devices()]
    assert run_project(source) == dict.fromkeys(tests, "PASSED")


def test_other_projects_import_nothing_of_ours(run_project):
    source = """
        import sys

        def test_modules():
            assert [name for name in sys.modules if "gridwave" in name] == ["_gridwave_pytest"]
    """
    assert run_project(source, "cuda:99") == {"test_modules": "PASSED"}


HOOK = """
    import pytest

    @pytest.hookimpl({})
    def pytest_generate_tests(metafunc):
        metafunc.parametrize("gridwave_device", ["cpu"], indirect=True, ids=["theirs"])
"""


def test_a_hook_may_choose_the_devices(run_project, tmp_path):
    test = """
    def test_one(gridwave_device):
        assert gridwave_device == "cpu"
    """
    assert run_project(HOOK.format("") + test) == {"test_one[theirs]": "PASSED"}
    (tmp_path / "conftest.py").write_text(textwrap.dedent(HOOK.format("")))
    assert run_project(test) == {"test_one[theirs]": "PASSED"}
    (tmp_path / "conftest.py").write_text(textwrap.dedent(HOOK.format("trylast=True")))
    assert run_project(test) == {}
    assert "mark that hook with @pytest.hookimpl(tryfirst=True)" in run_project.output


def test_a_unittest_case_is_told_why_not(run_project):
    source = """
        import unittest as ut, pytest

        @pytest.mark.usefixtures("gridwave_device")
        class Case(ut.TestCase):
            def test_one(self):
                pass
    """
    assert run_project(source) == {"Case::test_one": "ERROR"}
    assert "cannot repeat a test of a unittest.TestCase" in run_project.output
