"""FFTs with numpy.fft's conventions. The padding is done on the device.

Inside `with scipy.fft.set_backend(gridwave.fft):`, SciPy uses these.
"""

from . import _scipy_backend
from ._flat import irfft_flat, rfft_flat
from ._spectrum import full_spectrum
from ._standard import (
    fft,
    fft2,
    fftn,
    ifft,
    ifft2,
    ifftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)

__ua_domain__ = "numpy.scipy.fft"
__ua_function__ = _scipy_backend.dispatch

__all__ = [
    "fft",
    "fft2",
    "fftn",
    "full_spectrum",
    "ifft",
    "ifft2",
    "ifftn",
    "irfft",
    "irfft2",
    "irfft_flat",
    "irfftn",
    "rfft",
    "rfft2",
    "rfft_flat",
    "rfftn",
]
