"""Padded real FFTs with numpy.fft's conventions. The padding is done on the device."""

from ._flat import irfft_flat, rfft_flat
from ._real import irfft, irfft2, rfft, rfft2
from ._spectrum import full_spectrum

__all__ = ["full_spectrum", "irfft", "irfft2", "irfft_flat", "rfft", "rfft2", "rfft_flat"]
