"""Tuples that the binding reads into C structs, by position. csrc/contract/ explains each."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from .. import _core

Vector: TypeAlias = tuple[float, float, float]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]
ConvolvedAxis: TypeAlias = tuple[int, ...]  # gw_convolved_axis


class Description(NamedTuple):
    """gw_description: a device's name, memory, preferred sizes of work and peak rates."""

    name: str
    memory: int
    pair_tile: int
    matrix_components: int
    convolution_run: int
    multiprocessors: int
    float32_rate: float
    float64_rate: float
    bandwidth: float
    line_bytes: int = 0


class Placement(NamedTuple):
    """gw_placement: from a user's coordinates to those of a pair sum."""

    centre: Vector
    axes: Matrix
    shift: Vector
    lead: Vector
    remainder: float
    reference: float
    wavelength: float


class PairMetric(NamedTuple):
    """gw_pair_metric: how a pair sum finds the distance between two points."""

    regime: int
    reference: float
    wavenumber: float
    lead: Vector
    contact: float = 0.0
    series: tuple[float, ...] = ()
    quantum: float = 0.0

    def reversed(self) -> PairMetric:
        """For a sum that goes the other way."""
        x, y, z = self.lead
        return self._replace(lead=(-x, -y, -z))


class WaveShape(NamedTuple):
    """gw_wave_shape: the function that a table of the screen kernel samples."""

    kernel: int
    reference: float
    reach: float
    pivot: float = 0.0
    order: int = 0
    series_scale: float = 0.0


class AliasingCheck(NamedTuple):
    """The constants of gw_aliasing_check. Each tuple is (y, x)."""

    blocks: tuple[int, int]
    foot: tuple[float, float]
    probes: int
    height: float
    wavelength: float


class FftShape(NamedTuple):
    """gw_fft_shape: the sizes and layout of a cuFFT plan."""

    kind: int
    lengths: tuple[int, ...]
    batch: int
    columns: bool
    is_single: bool = False

    def mixes_signals(self) -> bool:
        """Whether cuFFT may pack two real signals of the batch into one complex transform.

        Each would then get the other's rounding error, which swamps a weak signal, and its NaNs.
        """
        is_real = self.kind in (_core.FFT_REAL, _core.FFT_REAL_INVERSE)
        return is_real and self.batch > 1 and self.lengths[-1] % 2 == 1


class LineBlock(NamedTuple):
    """How a block of threads takes the lines of a gw_line_fft."""

    radices: tuple[int, ...]
    together: int
    threads: int


class FourStepShape(NamedTuple):
    """From `inverse` to `pairs` in gw_flat_step: the sizes of a four-step FFT."""

    inverse: bool
    batch: int
    m: int
    n: int
    pairs: int


class Tiling(NamedTuple):
    """gw_tiling: a direct convolution's tiles of outputs and blocks of taps."""

    rows: int
    columns: int
    tap_rows: int
    tap_columns: int
    pitch: int


class GridAxis(NamedTuple):
    """gw_grid_axis, without its nodes: one axis of an interpolation's grid."""

    length: int
    lowest: float
    highest: float
    stride: int


class Ruler(NamedTuple):
    """gw_ruler: x lies (x - origin) / spacing + shift cells along its axis."""

    origin: float
    spacing: float
    shift: float


class MeshAxis(NamedTuple):
    """gw_mesh_axis: one axis of a cloud-in-cell mesh."""

    ruler: Ruler
    upper: float
    length: int
    periodic: bool


class MeshShape(NamedTuple):
    """gw_mesh. `drops` ignores particles outside it, where otherwise they are an error."""

    axes: tuple[MeshAxis, ...]
    drops: bool


class Bins(NamedTuple):
    """gw_bins, without its words: the layout of a deposit's fixed-point accumulators."""

    axes: tuple[tuple[int, int, int], ...]  # a gw_bin_axis each
    copies: int
    copy_size: int
    bits: int = 0
    exponent: int = 0
