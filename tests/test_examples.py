"""The notebook and the README's example run as written."""

import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import scipy.io

from .reference import positions, screen_sum

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.large


def test_first_notebook(real_device, monkeypatch):
    monkeypatch.setenv("GRIDWAVE_DEVICE", real_device)
    plt.switch_backend("agg")
    names = {}
    for cell in json.loads((ROOT / "notebooks" / "first_job.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    plt.close("all")
    assert names["screen_report"].ok
    assert names["fft_report"].ok


def test_readme_example(real_device, monkeypatch, tmp_path):
    monkeypatch.setenv("GRIDWAVE_DEVICE", real_device)
    monkeypatch.chdir(tmp_path)
    example, check = re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S
    )
    names = {}
    exec(example, names)
    source, screen, field = names["source"], names["screen"], names["field"]
    exact = screen_sum(field, source, positions(screen)[64], 800e-9, names["lens"])
    scipy.io.savemat("row_from_matlab.mat", {"U": exact})
    exec(check, names)
    assert names["report"].ok
