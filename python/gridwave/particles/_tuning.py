"""Sizes that suit each kind of device."""

from typing import NamedTuple


class Tuning(NamedTuple):
    slab: int  # particles in one launch
    bin_bytes: int  # to which a deposit's sums may grow, for speed; on a GPU, half an H100's L2
    unshared_axes: int  # the most along which neighbouring cells keep separate sums for a node


TUNING = {
    "cpu": Tuning(slab=2**22, bin_bytes=2**30, unshared_axes=0),
    "cuda": Tuning(slab=2**23, bin_bytes=24 << 20, unshared_axes=2),
}
