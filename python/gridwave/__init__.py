"""MATLAB numerics on a GPU or the CPU: diffraction sums, FFTs, convolutions and particles.

``gridwave.matlab`` follows MATLAB's conventions, and all the rest follows NumPy's.

Diffraction
    Plane, propagate, accumulate_screen, ScreenPlan, lens_path, SamplingWarning
Convolution and interpolation
    convolve, Convolver, interpolate
Arrays
    DeviceArray, to_device, zeros, full, scatter_add
Devices
    devices, set_num_threads, get_num_threads, memory_info, free_memory, DeviceError
Checking results
    compare, assert_matches, Report
Subpackages
    fft (as numpy.fft), matlab (files and functions), particles, jump, plot

Notes
-----
A function that computes takes ``device="cpu"``, ``"cuda"`` or ``"cuda:N"``. Without it, the work
is done where the device arrays among the inputs are, else on the default device: the one that
``GRIDWAVE_DEVICE`` names, else the first usable GPU, else the CPU.

Arithmetic is in double precision. Results are NumPy arrays, unless an input is a `DeviceArray` or
another library's GPU array; then they are DeviceArrays. For a plan, only the call's inputs count.

Examples
--------
>>> import numpy as np
>>> import gridwave as gw
>>> image = np.ones((300, 500))
>>> np.allclose(gw.fft.rfft2(image, (512, 512)), np.fft.rfft2(image, (512, 512)))
True

.. PYTEST_DONT_REWRITE: or pytest warns if this package, which has a plugin, is imported before it.
"""

from . import fft, jump, matlab, particles, plot
from ._arrays.creation import full, to_device, zeros
from ._arrays.scatter import scatter_add
from ._arrays.settings import devices, free_memory, get_num_threads, memory_info, set_num_threads
from ._compare.check import assert_matches, compare
from ._compare.report import Report
from ._core import DeviceError
from ._filters.convolution import Convolver, convolve
from ._filters.interpolation import interpolate
from ._frontend.array import DeviceArray
from ._screens.aliasing import SamplingWarning
from ._screens.geometry import Plane, lens_path
from ._screens.plan import ScreenPlan
from ._screens.public import accumulate_screen, propagate

__version__ = "0.1.0"

__all__ = [
    "Convolver",
    "DeviceArray",
    "DeviceError",
    "Plane",
    "Report",
    "SamplingWarning",
    "ScreenPlan",
    "accumulate_screen",
    "assert_matches",
    "compare",
    "convolve",
    "devices",
    "fft",
    "free_memory",
    "full",
    "get_num_threads",
    "interpolate",
    "jump",
    "lens_path",
    "matlab",
    "memory_info",
    "particles",
    "plot",
    "propagate",
    "scatter_add",
    "set_num_threads",
    "to_device",
    "zeros",
]
