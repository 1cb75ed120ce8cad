from typing import Any, TypeAlias

from numpy.typing import NDArray

from ._convolution.direct import Axis
from ._convolution.tiling import Tiling
from ._interpolation import GridAxis
from ._runtime.fft.plans import FftShape
from ._runtime.view import Shape, View
from ._screens.placement import PairFrame, Placement
from ._screens.sampling import Survey
from ._screens.tables import WaveShape
from .fft._split import Steps
from .particles._axes import Domain
from .particles._bins import Bins
from .particles._bunch import Ruler, Slab

_Device: TypeAlias = tuple[object, int]  # a back-end table and a device index
_Loop: TypeAlias = tuple[View | None, ...]  # csrc/gridwave.h lists each entry's operands

CPU_TABLE: object
MAX_DIMS: int
MAX_FFT_AXES: int
SPACE: int
MAX_COMPONENTS: int
MAX_THREADS: int
RING_SLOTS: int
POINT_BYTES: int
TILE_RUNS: int
STAGED_TILES: int
STAGED_TAPS: int
STAGED_ROWS: int
SPHERICAL: int
SPHERICAL_TRANSPOSED: int
RAYLEIGH: int
NEAR: int
FAR: int
PARAXIAL: int
FFT_REAL: int
FFT_REAL_INVERSE: int
FFT_COMPLEX: int
FFT_COMPLEX_INVERSE: int
FLAT_TWIDDLE: int
FLAT_BINS: int

class DeviceError(RuntimeError): ...

def address_of(array: NDArray[Any], /) -> int: ...
def as_ndarray(view: View, /) -> NDArray[Any]: ...
def to_dlpack(view: View, place: tuple[int, int], versioned: bool, copied: bool, /) -> object: ...
def read_dlpack(capsule: object, /) -> tuple[int, str, int, Shape, Shape | None, bool]: ...
def count_devices(table: object, /) -> int: ...
def describe(device: _Device, /) -> tuple[str, int, int, int, int, int]: ...
def open_device(device: _Device, /) -> int: ...
def synchronize(device: _Device, /) -> None: ...
def wait_for_others(device: _Device, /) -> None: ...
def set_threads(count: int, /) -> None: ...
def instruction_sets() -> list[str]: ...
def choose_instruction_set(name: str, /) -> None: ...
def allocate(device: _Device, size: int, /) -> int: ...
def release(device: _Device, ptr: int, size: int, /) -> None: ...
def pin(device: _Device, ptr: int, size: int, /) -> None: ...
def unpin(device: _Device, ptr: int, size: int, /) -> None: ...
def move_rows(
    device: _Device,
    to_and_pitch: tuple[int, int],
    from_and_pitch: tuple[int, int],
    width: int,
    count: int,
    /,
) -> None: ...
def ring_transfer(
    device: _Device,
    slots_size_and_first: tuple[int, int, int],
    ptr_width_and_pitch: tuple[int, int, int],
    host: _Loop,
    upload: bool,
    /,
) -> None: ...
def copy(device: _Device, loop: _Loop, /) -> None: ...
def multiply_add(device: _Device, loop: _Loop, factor: float, /) -> None: ...
def multiply(device: _Device, loop: _Loop, /) -> None: ...
def add_parts(device: _Device, loop: _Loop, count: int, stride: int, /) -> None: ...
def extrema(device: _Device, loop: _Loop, /) -> tuple[float, float]: ...
def index_offsets(device: _Device, loop: _Loop, length: int, stride: int, /) -> None: ...
def scatter_add(device: _Device, loop: _Loop, /) -> None: ...
def place_points(device: _Device, loop: _Loop, placement: Placement, points: int, /) -> None: ...
def sum_pairs(
    device: _Device,
    kernel: int,
    frame: PairFrame,
    sums: View,
    field: View,
    sources: int,
    targets: int,
    split_size: int,
    atomic: bool,
    /,
) -> None: ...
def fill_table(
    device: _Device,
    out: View,
    shape: WaveShape,
    rows: int,
    columns: int,
    series: int,
    length: int,
    /,
) -> None: ...
def path_weights(
    device: _Device, loop: _Loop, wavelength: float, path: float, distance: float, /
) -> None: ...
def survey_turns(device: _Device, out: int, field: int, frames: int, survey: Survey, /) -> None: ...
def convolve(
    device: _Device,
    out: int,
    data: int,
    kernel: int,
    axes: tuple[Axis, ...],
    tiling: Tiling,
    first_and_count: tuple[int, int],
    /,
) -> None: ...
def split_limb(device: _Device, loop: _Loop, shift: int, bits: int, /) -> None: ...
def join_limb(device: _Device, loop: _Loop, shift: int, /) -> None: ...
def find_places(device: _Device, loop: _Loop, axis: GridAxis, /) -> None: ...
def interpolate(
    device: _Device, loop: _Loop, x: GridAxis, y: GridAxis, fill_re: float, fill_im: float, /
) -> None: ...
def locate(
    device: _Device, slab: Slab, rulers: tuple[Ruler, ...], index: int, offset: int, /
) -> None: ...
def deposit(
    device: _Device, slab: Slab, mesh: Domain, bins: Bins, weights: View | None, /
) -> None: ...
def drain(device: _Device, bins: Bins, nodes: int, carried: int, out: View | None, /) -> None: ...
def gather(device: _Device, slab: Slab, mesh: Domain, field: View, out: View, /) -> None: ...
def sum_pulls(
    device: _Device,
    sums: View,
    sources: int,
    source_count: int,
    targets: int,
    itself: int,
    split_size: int,
    softening_square: float,
    /,
) -> None: ...
def flat_step(device: _Device, stage: int, steps: Steps, rows: int, other: int, /) -> None: ...
def load_blas(device: _Device, library: str, /) -> None: ...
def matmul(
    device: _Device,
    out: int,
    left: int,
    right: int,
    batch_rows_inner_columns: tuple[int, int, int, int],
    is_complex: bool,
    /,
) -> None: ...
def load_fft(device: _Device, library: str, /) -> None: ...
def plan_fft(device: _Device, shape: FftShape, /) -> tuple[int, int]: ...
def run_fft(device: _Device, plan: int, kind: int, data: int, out: int, work: int, /) -> None: ...
def destroy_fft(device: _Device, plan: int, /) -> None: ...
