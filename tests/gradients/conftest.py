import os
from importlib import metadata

import pytest

from .plans import CASES

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX takes most of the card

# XLA's older emitters compile these tiny graphs twice as fast. It aborts on a flag that it lacks.
if any(found.version.startswith("0.10.") for found in metadata.distributions(name="jaxlib")):
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false")


@pytest.fixture(params=CASES)
def case(request, real_device, small_butterflies):
    return CASES[request.param](real_device)
