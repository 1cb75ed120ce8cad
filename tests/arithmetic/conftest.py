import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _as_the_default_device(request, monkeypatch):
    """Where gridwave.numpy then creates its arrays."""
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("these compare with NumPy 2")
    for name in {"device", "gpu", "real_device"}.intersection(request.fixturenames):
        monkeypatch.setenv("GRIDWAVE_DEVICE", request.getfixturevalue(name))
