"""cuFFT and cuBLAS may set themselves up on the default stream, which ours does not wait for.

That race is lost only on a busy GPU, and seldom, so this checks the order of the driver's calls.
"""

import ctypes
import re

import numpy as np
import pytest
from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

import gridwave as gw

from ..conftest import usable
from ..processes import run_alone

pytestmark = pytest.mark.large
DRIVER_API = 1  # CUPTI's number for that domain
DEFAULT_STREAM_WRITE = r"cuMem(cpy|set)(?!\w*Async)"


class Report(ctypes.Structure):
    """The start of CUpti_CallbackData."""

    _fields_ = (("is_exit", ctypes.c_int), ("function", ctypes.c_char_p))


def first_calls(cupti_path, device):
    cupti, subscriber, calls = ctypes.CDLL(cupti_path), ctypes.c_void_p(), []

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_uint, ctypes.POINTER(Report))
    def note(user, domain, number, report):
        if not report.contents.is_exit:
            calls.append(report.contents.function.decode())

    def trace(function, *arguments, **options):
        calls.clear()
        function(*arguments, device=device, **options)
        return " ".join(calls)

    gw.zeros(1, device=device)
    assert cupti.cuptiSubscribe(ctypes.byref(subscriber), note, None) == 0
    assert cupti.cuptiEnableDomain(1, subscriber, DRIVER_API) == 0
    x = np.arange(64) * 1e-5
    planes = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 1))
    traces = [
        *(trace(gw.fft.rfft, np.ones(length)) for length in (256, 1000, 1009, 2**20)),
        trace(gw.fft.irfft, np.ones(257)),
        trace(gw.fft.fft2, np.ones((64, 96))),
        trace(gw.accumulate_screen, np.ones((64, 64)), *planes, 1e-6, method="separable"),
    ]
    assert cupti.cuptiUnsubscribe(subscriber) == 0

    assert re.search(DEFAULT_STREAM_WRITE, traces[0])
    for names in traces:
        assert not re.search(DEFAULT_STREAM_WRITE + "(?!.*cuCtxSynchronize.*cuLaunch)", names)


def test_a_first_call_waits_for_the_librarys_tables():
    device = usable("cuda")
    try:
        cupti_path = load_nvidia_dynamic_lib("cupti").abs_path
    except DynamicLibNotFoundError:
        pytest.skip("CUPTI is not installed")
    run_alone(first_calls, cupti_path, device)
