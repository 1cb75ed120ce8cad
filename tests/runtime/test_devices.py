import os

import pytest

import gridwave as gw

from ..processes import run_python


def test_devices_lists_the_cpu_first_and_only_what_works():
    assert gw.devices()[0] == "cpu"
    for name in gw.devices():
        assert gw.zeros(1, device=name).device == name


def test_choice_of_device(monkeypatch):
    monkeypatch.delenv("GRIDWAVE_DEVICE", raising=False)
    assert gw.zeros(1).device == gw.devices()[:2][-1]
    monkeypatch.setenv("GRIDWAVE_DEVICE", "mock")
    assert gw.zeros(1).device == "mock"
    on_cpu = gw.zeros(4, device="cpu")
    assert gw.fft.rfft(on_cpu).device == "cpu"
    assert gw.fft.rfft(on_cpu, device="mock").device == "mock"
    with pytest.raises(ValueError, match="cpu and mock; choose one"):
        gw.fft.rfft(on_cpu, out=gw.zeros(3, complex))


def test_bad_device(monkeypatch):
    with pytest.raises(ValueError, match="'cpu', 'cuda' or 'cuda:N', not 'gpu'"):
        gw.zeros(1, device="gpu")
    with pytest.raises(TypeError, match="device must be"):
        gw.zeros(1, device=0)
    with pytest.raises(gw.DeviceError, match="cannot use 'cuda:99': "):
        gw.zeros(1, device="cuda:99")
    monkeypatch.setenv("GRIDWAVE_DEVICE", "CUDA")
    with pytest.raises(ValueError, match="GRIDWAVE_DEVICE must be"):
        gw.zeros(1)


def test_a_build_without_nvcc_says_so():
    script = """
        import sys
        sys.modules["gridwave._cuda"] = None
        print(gw.devices(), gw.zeros(1).device)
        try:
            gw.zeros(1, device="cuda")
        except RuntimeError as error:
            print(error)
    """
    output = run_python(script, GRIDWAVE_DEVICE="")
    assert "['cpu'] cpu" in output
    assert "built without nvcc" in output


def test_import_loads_nothing_heavy():
    script = "import sys; print({'scipy', 'h5py', 'cuda', 'gridwave._cuda'} & set(sys.modules))"
    assert run_python(script).strip() == "set()"


def test_threads():
    gw.set_num_threads(5)
    assert gw.get_num_threads() == 5
    for bad in (0, -1, 1.5, 10**6):
        with pytest.raises(ValueError, match="n must be"):
            gw.set_num_threads(bad)
    assert run_python("print(gw.get_num_threads())", GRIDWAVE_NUM_THREADS="3") == "3\n"
    default = run_python("print(gw.get_num_threads())", GRIDWAVE_NUM_THREADS="")
    assert int(default) == len(os.sched_getaffinity(0))
