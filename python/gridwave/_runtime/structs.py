"""Tuples that the binding reads into C structs, by position. csrc/gridwave.h explains each."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from .. import _core

Vector: TypeAlias = tuple[float, float, float]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]
ConvolvedAxis: TypeAlias = tuple[int, ...]  # gw_convolved_axis


class Description(NamedTuple):
    """gw_description."""

    name: str
    memory: int
    pair_tile: int
    pair_wave: int
    matrix_components: int
    convolution_run: int
    multiprocessors: int


class Placement(NamedTuple):
    """gw_placement."""

    centre: Vector
    axes: Matrix
    shift: Vector
    lead: Vector
    remainder: float
    reference: float
    wavelength: float


class PairMetric(NamedTuple):
    """gw_pair_metric."""

    regime: int
    reference: float
    wavenumber: float
    contact: float = 0.0
    series: tuple[float, ...] = ()


class WaveShape(NamedTuple):
    """gw_wave_shape."""

    kernel: int
    reference: float
    reach: float
    pivot: float = 0.0
    order: int = 0
    series_scale: float = 0.0


class AliasingCheck(NamedTuple):
    """The constants of gw_aliasing_check. Pairs are along y and along x."""

    blocks: tuple[int, int]
    foot: tuple[float, float]
    probes: int
    height: float
    wavelength: float


class FftShape(NamedTuple):
    """gw_fft_shape."""

    kind: int
    lengths: tuple[int, ...]
    batch: int
    columns: bool

    def mixes_signals(self) -> bool:
        """Whether cuFFT may pack two real signals of the batch into one complex transform.

        Each would then get the other's rounding error, which swamps a weak signal, and its NaNs.
        """
        is_real = self.kind in (_core.FFT_REAL, _core.FFT_REAL_INVERSE)
        return is_real and self.batch > 1 and self.lengths[-1] % 2 == 1


class FlatShape(NamedTuple):
    """From `inverse` to `pairs` in gw_flat_step."""

    inverse: bool
    batch: int
    m: int
    n: int
    pairs: int


class Tiling(NamedTuple):
    """gw_tiling."""

    rows: int
    columns: int
    tap_rows: int
    tap_columns: int
    pitch: int


class GridAxis(NamedTuple):
    """gw_grid_axis, without its nodes."""

    length: int
    lowest: float
    highest: float
    stride: int


class Ruler(NamedTuple):
    """gw_ruler."""

    origin: float
    spacing: float
    shift: float


class MeshAxis(NamedTuple):
    """gw_mesh_axis."""

    ruler: Ruler
    upper: float
    length: int
    periodic: bool


class MeshShape(NamedTuple):
    """gw_mesh."""

    axes: tuple[MeshAxis, ...]
    drops: bool


class Bins(NamedTuple):
    """gw_bins, without its words."""

    axes: tuple[tuple[int, int, int], ...]  # a gw_bin_axis each
    copies: int
    copy_size: int
    bits: int = 0
    exponent: int = 0
