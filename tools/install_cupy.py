"""Installs CuPy if gridwave was built for a GPU.

That build had a CUDA toolkit, so it leaves out the gigabytes of NVIDIA's libraries in the extra.
"""

import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from gridwave._runtime.libraries import toolkit_version

if find_spec("gridwave._cuda"):
    name = f"cupy-cuda{toolkit_version()[0]}x"
    for line in requires("gridwave") or []:
        if line.startswith(name):
            wanted = line.partition(";")[0].replace("[ctk]", "")
            subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", wanted], check=True)
