"""The pytest plugin. It lies outside the package, so that only tests that use it import NumPy."""

from __future__ import annotations

import os
import unittest
from collections.abc import Sequence
from typing import Any

import pytest

_FIXTURE = "gridwave_device"


def _names_fixture(names: str | Sequence[str]) -> bool:
    return _FIXTURE in (names.replace(",", " ").split() if isinstance(names, str) else names)


def _refuse_later_hooks(metafunc: pytest.Metafunc) -> None:
    """Fails clearly if a later hook parametrizes the fixture: pytest's error names no plugin."""
    parametrize = metafunc.parametrize

    def checked(argnames: str | Sequence[str], *arguments: Any, **options: Any) -> None:
        if _names_fixture(argnames):
            pytest.fail(
                f"a pytest_generate_tests hook parametrizes {_FIXTURE} after gridwave's plugin "
                "has; mark that hook with @pytest.hookimpl(tryfirst=True)",
                pytrace=False,
            )
        parametrize(argnames, *arguments, **options)

    vars(metafunc)["parametrize"] = checked


def _has_own_devices(metafunc: pytest.Metafunc) -> bool:
    """Whether a hook, a mark or the project's own fixture of this name already lists devices."""
    if any(_FIXTURE in call.indices for call in metafunc._calls):
        return True
    marks = metafunc.definition.iter_markers("parametrize")
    if any(_names_fixture(mark.kwargs.get("argnames") or mark.args[0]) for mark in marks):
        return True
    return any(found.params is not None for found in metafunc._arg2fixturedefs.get(_FIXTURE, ()))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if _FIXTURE not in metafunc.fixturenames or _has_own_devices(metafunc):
        return

    import gridwave

    devices, asked = gridwave.devices(), os.environ.get("GRIDWAVE_DEVICE")
    if asked and not any(asked in (name, name.partition(":")[0]) for name in devices):
        devices.append(asked)  # an unusable device must fail the test, not be left out
    metafunc.parametrize(_FIXTURE, devices, indirect=True)
    _refuse_later_hooks(metafunc)


@pytest.fixture
def gridwave_device(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> str:
    """Runs the test on each usable device. It gives the name, and makes that the default device."""
    from gridwave._runtime import registry

    if not hasattr(request, "param"):
        problem = "must be an argument of the test or of a fixture"
        if isinstance(request.instance, unittest.TestCase):
            problem = (
                "cannot repeat a test of a unittest.TestCase, which pytest does not parametrize; "
                "use a plain class, or loop over gridwave.devices() with self.subTest"
            )
        pytest.fail(f"{_FIXTURE} {problem}", pytrace=False)
    name: str = request.param
    registry.named(name)
    monkeypatch.setenv("GRIDWAVE_DEVICE", name)
    return name
