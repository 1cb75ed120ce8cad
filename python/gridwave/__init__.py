"""Pitched transfers, diffraction sums and padded real FFTs, on a GPU or the CPU.

PYTEST_DONT_REWRITE: or pytest would warn if this package, which has a plugin, was imported first.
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
