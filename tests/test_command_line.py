import shutil

import matplotlib.image
import pytest

import gridwave as gw
from gridwave._cli import main
from gridwave._demo import run


def test_info_covers_the_cpu_and_cuda(capsys):
    assert main(["info"]) == 0
    output = capsys.readouterr().out
    assert output.count("works: ") == len(gw.devices())
    assert len(gw.devices()) > 1 or "unavailable: " in output


@pytest.mark.large
def test_demo(real_device, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("GRIDWAVE_DEVICE", real_device)
    assert main(["demo", "--out", str(tmp_path / "new")]) == 0
    output = capsys.readouterr().out
    assert f"Device: {real_device}" in output
    assert "GNU Octave" in output
    assert output.count("match: error") == 4
    assert matplotlib.image.imread(tmp_path / "new" / "demo.png").std() > 0.1


def test_demo_fails_against_a_wrong_export(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(run, "EXPORTS", shutil.copytree(run.EXPORTS, tmp_path / "exports"))
    shutil.copy(run.EXPORTS / "octave_spectrum_real.txt", run.EXPORTS / "octave_spectrum_imag.txt")
    assert main(["demo"]) == 1
    assert "MISMATCH" in capsys.readouterr().out


def test_a_missing_gpu_is_one_line(monkeypatch, capsys):
    monkeypatch.setenv("GRIDWAVE_DEVICE", "cuda:99")
    assert main(["demo"]) == 2
    assert capsys.readouterr().err.startswith("gridwave: cannot use 'cuda:99'")
