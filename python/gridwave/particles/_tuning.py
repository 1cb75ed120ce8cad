"""Sizes that suit each kind of device."""

from typing import NamedTuple


class Tuning(NamedTuple):
    slab: int  # particles in one launch
    bin_bytes: int  # budget for a deposit's duplicated accumulators; on a GPU, half an H100's L2
    unshared_axes: int  # the most axes along which each cell has its own accumulators for its nodes
    interleaved: int  # the most components of a field that a gather first puts side by side


TUNING = {
    "cpu": Tuning(slab=2**22, bin_bytes=2**30, unshared_axes=0, interleaved=0),
    "cuda": Tuning(slab=2**23, bin_bytes=24 << 20, unshared_axes=2, interleaved=4),
}
