"""FFTs with the conventions of ``numpy.fft``, padded on the device.

fft, ifft, fft2, ifft2, fftn, ifftn
    Complex transforms over one, two or any number of axes.
rfft, irfft, rfft2, irfft2, rfftn, irfftn
    Transforms of real signals, which keep half of the spectrum.
rfft_flat, irfft_flat
    One long real transform over a padded, flattened array.
full_spectrum
    The whole spectrum from its half.

Any length works. Unlike NumPy's, the transforms work in double precision for any input, unless
given ``precision="single"``. Unlike MATLAB's, they work along the last axes by default. Take
fftshift and fftfreq from NumPy. Inside ``with scipy.fft.set_backend(gridwave.fft):``, SciPy uses
the first twelve, in double precision.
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
