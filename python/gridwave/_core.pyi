from collections.abc import Callable
from typing import Any, TypeAlias, TypeGuard, TypeVar

from numpy.typing import NDArray

from ._runtime import structs
from ._runtime.device import Device, Operands
from ._runtime.physical import Handle
from ._runtime.replay import RecordedView
from ._runtime.view import Shape, View

_Result = TypeVar("_Result")
_Rows: TypeAlias = tuple[int, int]  # an address and a pitch

CPU_TABLE: object
MAX_DIMS: int
MAX_FFT_AXES: int
SPACE: int
MAX_COMPONENTS: int
LEAF_COMPONENTS: int
MAX_THREADS: int
MAX_PARAMETERS: int
RING_SLOTS: int
IN_ORDER: int
AHEAD: int
BEHIND: int
SLOT_BYTES: int
POINT_BYTES: int
TILE_RUNS: int
STAGED_TILES: int
STAGED_TAPS: int
STAGED_ROWS: int
SPHERICAL: int
SPHERICAL_TRANSPOSED: int
RAYLEIGH: int
E_OF_J: int
EH_OF_J: int
E_OF_JM: int
EH_OF_JM: int
IN_SPECTRUM: int
AT_INFINITY: int
BEHIND_LENS: int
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

class Block:
    """An allocation, which goes back to its pool when the last view of it dies."""

    shared: bool  # with another library, which may queue work of its own on it
    @property
    def pool(self) -> Ledger: ...
    @property
    def ptr(self) -> int: ...  # 0 if it was adopted
    @property
    def size(self) -> int: ...
    @property
    def generation(self) -> int: ...

class Ledger:
    """The base class of Pool."""

    capacity: int
    cache_cap: int
    generation: int  # raising it retires all existing blocks: none is reused
    def take_exactly(self, size: int, /) -> Block: ...
    def adopt(self, array: object, nbytes: int, /) -> Block:
        """An owner for memory that `array` will free, which counts as in use until then."""
    def usage(self) -> tuple[int, int]:
        """Bytes in use, and bytes cached."""
    def clear(self) -> None: ...

class StreamLock:
    """A base class of Gpu. The outermost `with` ends by calling its `synchronize`."""

    is_lost_in_fork: bool  # if so, entering calls its `check_usable`, to raise
    def __enter__(self) -> None: ...
    def enter_queueing(self) -> None:
        """`__enter__`, without asking for that wait."""
    def __exit__(self, *exception: object) -> None: ...

def view_of(kind: type[View], device: Device, array: NDArray[Any], /) -> View: ...
def placed(operands: list[RecordedView], arrays: list[object], /) -> Operands: ...
def address_of(array: NDArray[Any], /) -> int: ...
def holds_plain_floats(value: object, /) -> TypeGuard[NDArray[Any]]: ...
def as_ndarray(view: View, /) -> NDArray[Any]: ...
def to_dlpack(view: View, place: tuple[int, int], versioned: bool, copied: bool, /) -> object: ...
def read_dlpack(capsule: object, /) -> tuple[int, str, int, Shape, Shape | None, bool]: ...
def call_uninterrupted(function: Callable[..., _Result], /, *arguments: object) -> _Result: ...
def answer_interrupt() -> None: ...
def enter_and_return(enter: Callable[[], object], result: _Result, /) -> _Result: ...
def getenv(name: str, /) -> str | None: ...
def count_devices(table: object, /) -> int: ...
def describe(
    device: Handle, /
) -> tuple[str, int, int, int, int, int, float, float, float, int]: ...
def count_pair_tasks(device: Handle, is_single: bool, /) -> int: ...
def open_device(device: Handle, /) -> int: ...
def synchronize(device: Handle, /) -> None: ...
def wait_for_others(device: Handle, /) -> None: ...
def order_streams(device: Handle, earlier: int, later: int, /) -> None: ...
def set_threads(count: int, /) -> None: ...
def call_alone(function: Callable[[Any], _Result], argument: object, /) -> _Result: ...
def call_with_default_fenv(function: Callable[[], _Result], /) -> _Result: ...
def instruction_sets() -> list[str]: ...
def choose_instruction_set(name: str, /) -> None: ...
def allocate(device: Handle, size: int, /) -> int: ...
def release(device: Handle, ptr: int, size: int, /) -> None: ...
def pin(device: Handle, ptr: int, size: int, /) -> None: ...
def unpin(device: Handle, ptr: int, size: int, /) -> None: ...
def move_rows(
    device: Handle, to: _Rows, source: _Rows, width: int, count: int, order: int, /
) -> None: ...
def ring_transfer(
    device: Handle,
    ring: tuple[int, int, int],
    rows: tuple[int, int, int],
    host: Operands,
    up: bool,
    /,
) -> None: ...
def load_blas(device: Handle, library: str, /) -> None: ...
def load_fft(device: Handle, library: str, /) -> None: ...
def plan_fft(device: Handle, shape: structs.FftShape, /) -> tuple[int, int]: ...
def destroy_fft(device: Handle, plan: int, /) -> None: ...

# The kernels, for Device.launch: `d` is the device and `o` the operands. A comment lists them in
# order; csrc/gridwave.h lists those of the others, and those that are called "the loop" here.
def copy(d: Handle, o: Operands, /) -> None: ...
def multiply_add(d: Handle, o: Operands, factor: float, /) -> None: ...
def multiply(d: Handle, o: Operands, /) -> None: ...
def saturate(d: Handle, o: Operands, /) -> None: ...
def add_parts(d: Handle, o: Operands, count: int, stride: int, /) -> None: ...
def extrema(d: Handle, o: Operands, /) -> tuple[float, float]: ...
def index_offsets(d: Handle, o: Operands, length: int, stride: int, /) -> None: ...
def scatter_add(d: Handle, o: Operands, /) -> None: ...
def add_sums(d: Handle, o: Operands, /) -> None: ...
def path_weights(
    d: Handle, o: Operands, wavelength: float, path: float, distance: float, /
) -> None: ...
def apply_obliquity(d: Handle, o: Operands, kind: int, /) -> None: ...
def split_limb(d: Handle, o: Operands, shift: int, bits: int, /) -> None: ...
def join_limb(d: Handle, o: Operands, shift: int, /) -> None: ...
def reorder(d: Handle, o: Operands, stride: int, back: bool, /) -> None: ...

# the result and what is given, with their components first, and the sines along x and y
def polarise(
    d: Handle, o: Operands, projections: bytes, kind: int, damped: bool, transposed: bool, /
) -> None: ...

# out and in, as (component, frame, *points); gains; and three coordinates
def mix_components(
    d: Handle, o: Operands, terms: bytes, placement: structs.Placement, azimuthal: bool, /
) -> None: ...

# parts, samples, row gains, column gains
def fold(d: Handle, o: Operands, back: bool, /) -> None: ...

# points, and the loop
def place_points(d: Handle, o: Operands, placement: structs.Placement, /) -> None: ...

# sums, sources, targets, field
def sum_pairs(
    d: Handle,
    o: Operands,
    split_size: int,
    kernel: int,
    metric: structs.PairMetric,
    atomic: bool,
    /,
) -> None: ...

# out, rows, columns, series
def fill_table(d: Handle, o: Operands, shape: structs.WaveShape, /) -> None: ...

# out, field, path, a surface's points, y's nodes and order, x's nodes and order
def check_aliasing(d: Handle, o: Operands, check: structs.AliasingCheck, /) -> None: ...

# waves (layer, frame, row, column or 1), spectrum (frame, row, column), the rows' and the columns'
# sines, layers
def carry_waves(d: Handle, o: Operands, damped: bool, transposed: bool, adds: bool, /) -> None: ...

# out (node, sample), nodes, weights, samples
def fill_matrix(d: Handle, o: Operands, /) -> None: ...

# planes (child, component, part, node), values (parent, component, node), nodes, parents, children
def recentre(
    d: Handle, o: Operands, metric: structs.PairMetric, transposed: bool, adds: bool, /
) -> None: ...

# field (component, z, y, x), values (leaf, component, node), nodes, points, centres, leaves
def sum_leaves(
    d: Handle,
    o: Operands,
    kernel: int,
    metric: structs.PairMetric,
    middle: structs.Vector,
    largest: int,
    transposed: bool,
    /,
) -> None: ...

# out, points
def project_points(
    d: Handle, o: Operands, centre: structs.Vector, axes: structs.Matrix, /
) -> None: ...

# optional out, bounds, points
def split_tiles(d: Handle, o: Operands, depth: int, /) -> None: ...

# out, data, kernel
def convolve(
    d: Handle,
    o: Operands,
    axes: tuple[Shape, ...],
    tiling: structs.Tiling,
    first: int,
    tiles: int,
    /,
) -> None: ...

# nodes, and the loop
def find_places(d: Handle, o: Operands, axis: structs.GridAxis, /) -> None: ...

# x's nodes, y's nodes, and the loop
def interpolate(
    d: Handle, o: Operands, x: structs.GridAxis, y: structs.GridAxis, re: float, im: float, /
) -> None: ...

# positions, findings (a gw_findings), index, offset
def locate(
    d: Handle, o: Operands, remaining: int, rulers: tuple[structs.Ruler, ...], /
) -> None: ...

# positions, findings, words, weights
def deposit(
    d: Handle, o: Operands, remaining: int, mesh: structs.MeshShape, bins: structs.Bins, /
) -> None: ...

# out, words, carried
def drain(d: Handle, o: Operands, bins: structs.Bins, nodes: int, /) -> None: ...

# positions, findings, field, out
def gather(d: Handle, o: Operands, remaining: int, mesh: structs.MeshShape, /) -> None: ...

# sums, sources, targets
def sum_gravity(
    d: Handle, o: Operands, split_size: int, itself: int, softening_square: float, /
) -> None: ...

# rows, and the columns or the half spectrum
def transform_lines(
    d: Handle, o: Operands, kind: int, first: int, scale: float, block: structs.LineBlock, /
) -> None: ...
def flat_step(d: Handle, o: Operands, stage: int, shape: structs.FourStepShape, /) -> None: ...

# out, left, right
def matmul(d: Handle, o: Operands, terms_vary: bool, /) -> None: ...

# data, out, work
def run_fft(d: Handle, o: Operands, plan: int, kind: int, is_single: bool, /) -> None: ...

# Views and NumPy scalars, which are the kernel's parameters after `first`
def run_compiled(
    d: Handle, o: Any, kernel: int, blocks: int, threads: int, first: bytes, /
) -> None: ...
