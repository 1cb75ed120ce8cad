"""MATLAB numerics on a GPU or the CPU: diffraction sums, FFTs, convolutions and particles.

``gridwave.matlab`` follows MATLAB's conventions, and all the rest follows NumPy's.

Diffraction
    propagate, propagate_vector, accumulate_screen, ScreenPlan, SamplingWarning
Sources and screens
    Plane, Volume, Surface, Mirror, Objective, Directions, lens_path
Convolution and interpolation
    convolve, Convolver, interpolate
Gradients in PyTorch and JAX
    differentiable
Arrays
    DeviceArray, to_device, zeros, full, scatter_add
Loops on the device
    fuse, asynchronous, synchronize, forbid_transfers
Devices
    devices, set_num_threads, get_num_threads, memory_info, free_memory, DeviceError
Checking results
    compare, assert_matches, Report
Subpackages
    numpy (NumPy on a device), fft (as numpy.fft), matlab, particles, jump, plot

Notes
-----
A function that computes takes ``device="cpu"``, ``"cuda"`` or ``"cuda:N"``. Without it, the work
is done where the device arrays among the inputs are, else on the default device: the one that
``GRIDWAVE_DEVICE`` names, else the first usable GPU, else the CPU.

These functions work in double precision, unless one is given ``precision="single"``. Results are
NumPy arrays, unless an input is a `DeviceArray` or another library's GPU array; then they are
DeviceArrays. For a plan, only the call's inputs count. Operators on DeviceArrays, and
`gridwave.numpy`, follow NumPy 2's types.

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
from . import numpy as numpy  # not in __all__, where it would hide NumPy itself
from ._arrays.creation import full, to_device, zeros
from ._arrays.fusion import fuse
from ._arrays.loops import asynchronous, forbid_transfers, synchronize
from ._arrays.scatter import scatter_add
from ._arrays.settings import devices, free_memory, get_num_threads, memory_info, set_num_threads
from ._compare.check import assert_matches, compare
from ._compare.report import Report
from ._core import DeviceError
from ._filters.convolution import Convolver, convolve
from ._filters.interpolation import interpolate
from ._frontend.device_array import DeviceArray
from ._gradients.public import differentiable
from ._screens.aliasing import SamplingWarning
from ._screens.geometry import Directions, Plane, Volume, lens_path
from ._screens.objective import Objective
from ._screens.plan import ScreenPlan
from ._screens.public import accumulate_screen, propagate, propagate_vector
from ._screens.surfaces import Mirror, Surface

__version__ = "0.1.0"

__all__ = [
    "Convolver",
    "DeviceArray",
    "DeviceError",
    "Directions",
    "Mirror",
    "Objective",
    "Plane",
    "Report",
    "SamplingWarning",
    "ScreenPlan",
    "Surface",
    "Volume",
    "accumulate_screen",
    "assert_matches",
    "asynchronous",
    "compare",
    "convolve",
    "devices",
    "differentiable",
    "fft",
    "forbid_transfers",
    "free_memory",
    "full",
    "fuse",
    "get_num_threads",
    "interpolate",
    "jump",
    "lens_path",
    "matlab",
    "memory_info",
    "particles",
    "plot",
    "propagate",
    "propagate_vector",
    "scatter_add",
    "set_num_threads",
    "synchronize",
    "to_device",
    "zeros",
]
