"""scatter_add: NumPy's indexing, turned into byte offsets for one kernel."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from types import EllipsisType, NoneType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._frontend import modes
from .._frontend.additions import ADDITIONS
from .._frontend.array import Operand, Output, Target, as_view, wrap
from .._frontend.call import Call
from .._ops import elementwise
from .._runtime.cpu import HOST
from .._runtime.device import Device
from .._runtime.view import (
    COMPLEX128,
    FLOAT64,
    INT64,
    DType,
    Shape,
    View,
    broadcasts_to,
    expand_ellipsis,
    same_vector,
)
from .._scatter import IndexRangeError

_ACCUMULATORS = {"f": FLOAT64, "c": COMPLEX128}  # by dtype.kind, else INT64; these add atomically
# Cost model: sorting one index takes as long as a pass over this many elements of the target.
ELEMENTS_PER_SORTED_INDEX = {"cpu": 16, "cuda": 4096}


class _Index(NamedTuple):
    """A NumPy index, split into its basic part (slices and None) and its advanced part (arrays)."""

    basic: list[object]  # the index with a whole slice in place of each array
    arrays: dict[int, View]  # the integer arrays, by the axis of target[basic] that each indexes
    place: int  # where the arrays' common shape goes among the other axes, by NumPy's rule


class _Picks(NamedTuple):
    """The scatter kernel's operands, which broadcast: each value is added at cell + offset."""

    cells: View  # the target, with stride 0 along the axes that come from the index arrays
    offsets: View  # in bytes
    values: View


def _as_index_array(item: object) -> View:
    view = as_view(item, "index")
    if view.size == 0 and view.dtype.kind == "f":  # np.asarray([]) is float64
        return view._replace(dtype=INT64)
    if view.dtype.kind in "fc" or (view.dtype.kind == "b" and view.ndim == 0):
        raise TypeError(f"index must hold integers, counted from 0, or be a mask, not {view.dtype}")
    return view


def _parse(index: tuple[object, ...], shape: Shape) -> _Index:
    """Splits an index. A mask becomes one array of positions for each of its axes."""
    basic_types = slice, NoneType, EllipsisType
    items = [item if isinstance(item, basic_types) else _as_index_array(item) for item in index]
    places = [place for place, item in enumerate(items) if isinstance(item, View)]
    masks = [item for item in items if isinstance(item, View) and item.dtype.kind == "b"]
    axes_used = sum(item is not None and item is not Ellipsis for item in items)
    axes_used += sum(mask.ndim - 1 for mask in masks)

    basic: list[object] = []
    arrays: dict[int, View] = {}
    for item in expand_ellipsis(items, len(shape), axes_used):
        if not isinstance(item, View):
            basic.append(item)
            continue
        axis = sum(entry is not None for entry in basic)
        for array in _mask_positions(item, shape[axis:]) if item.dtype.kind == "b" else [item]:
            arrays[len(basic)] = array
            basic.append(slice(None))
    adjacent = bool(places) and places[-1] - places[0] == len(places) - 1
    return _Index(basic, arrays, min(arrays) if adjacent else 0)


def _mask_positions(mask: View, remaining: Shape) -> list[View]:
    if mask.shape != remaining[: mask.ndim]:
        raise IndexError(f"a mask of shape {mask.shape} for axes of shape {remaining[: mask.ndim]}")
    if modes.are_transfers_forbidden():  # this needs CuPy on a GPU, which otherwise is optional
        positions = wrap(elementwise.copy_of(mask, mask.device)).nonzero()
    else:
        positions = np.nonzero(elementwise.as_numpy(mask))
    return [as_view(position, "index") for position in positions]


def _common_shape(arrays: dict[int, View]) -> Shape:
    shapes = [array.shape for array in arrays.values()]
    if len(shapes) == 1:  # the usual case; np.broadcast_shapes is slow
        return shapes[0]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(f"index has arrays that do not broadcast together: {shapes}") from None


def _offsets(arrays: dict[int, View], target: View, device: Device) -> View:
    """Checks the index arrays, and gives the byte offset of each element that they pick."""
    offsets = device.empty(_common_shape(arrays), INT64)
    if not arrays:
        elementwise.fill_zero(offsets)
    earlier = None
    for axis, array in arrays.items():
        positions, length = elementwise.on_device(array, device), target.shape[axis]
        for bound in elementwise.extrema(positions) if offsets.size else ():
            if not -length <= bound < length:
                raise IndexRangeError(
                    f"index {bound:.0f} is out of range for an axis of length {length}"
                )
        loop = (offsets, positions, earlier)
        device.launch(_core.index_offsets, loop, length, target.strides[axis])
        earlier = offsets
    return offsets


def _pick(target: View, index: _Index, values: View, device: Device) -> _Picks:
    """The operands for `target`, already sliced by `index.basic`. Offsets go on `device`."""
    offsets = _offsets(index.arrays, target, device)

    others = [axis for axis in range(target.ndim) if axis not in index.arrays]
    before, after = map(target.transposed, (others[: index.place], others[index.place :]))
    shape = before.shape + offsets.shape + after.shape
    if same_vector(shape, values.shape):
        values = values.reshaped(shape)
    if not broadcasts_to(values.shape, shape):
        raise ValueError(f"values has shape {values.shape}, but the index picks shape {shape}")

    cells = target.as_strided(shape, before.strides + (0,) * offsets.ndim + after.strides)
    offsets = offsets.select(..., *[None] * after.ndim)
    return _Picks(cells, offsets, elementwise.on_device(values, device))


def _sums_by_offset(picks: _Picks, dtype: DType) -> tuple[NDArray[np.int64], View]:
    """Sorts on the host, to give the distinct byte offsets and the sum of the values at each."""
    cells, offsets, values = picks
    steps = np.ix_(*(np.arange(n) * s for n, s in zip(cells.shape, cells.strides, strict=True)))
    every = sum(steps, _core.as_ndarray(offsets))
    distinct, which = np.unique(every.ravel(), return_inverse=True)
    sums = elementwise.zeros(distinct.shape, dtype, HOST)
    places = HOST.borrow((which * dtype.itemsize).reshape(cells.shape))
    first_sum = sums.as_strided(cells.shape, (0,) * cells.ndim)
    HOST.launch(_core.scatter_add, (first_sum, places, values))
    return distinct, sums


def _prepare(output: Output, index: _Index, values: View, device: Device) -> Callable[[], object]:
    """Does all the work that leaves the target unchanged, and returns the step that adds to it.

    A target of an accumulator's type, on the working device, takes the values directly. Otherwise
    they are first summed in that type, so that each element is rounded once: by sorting if the
    indices are few (`is_sparse`), else in a dense array of the target's shape.
    """
    target = output.view.select(*index.basic)
    home, dtype = target.device, _ACCUMULATORS.get(target.dtype.kind, INT64)
    indexed = math.prod(target.shape[axis] for axis in index.arrays)
    sort_cost = min(ELEMENTS_PER_SORTED_INDEX[home.kind], ELEMENTS_PER_SORTED_INDEX[device.kind])
    is_sparse = math.prod(_common_shape(index.arrays)) * sort_cost < indexed
    is_sparse &= not modes.are_transfers_forbidden()  # since the host does the sorting

    if output.is_stand_in:  # a target that kernels cannot write, such as a big-endian one
        offsets, sums = _sums_by_offset(_pick(target, index, values, HOST), dtype)
        positions = (target.ptr - output.view.ptr + offsets) // target.dtype.itemsize
        return partial(output.add_by_numpy, sums, positions)
    if target.dtype == dtype and (home is device or is_sparse):
        values = elementwise.copy_of(values, home) if target.may_overlap(values) else values
        return partial(home.launch, _core.scatter_add, _pick(target, index, values, home))
    if is_sparse:
        offsets, sums = _sums_by_offset(_pick(target, index, values, HOST), dtype)
        places, sums = (elementwise.on_device(view, home) for view in (HOST.borrow(offsets), sums))
        first_cell = target.as_strided(sums.shape, [0])
        return partial(home.launch, _core.add_sums, (first_cell, places, sums))
    sums = elementwise.zeros(target.shape, dtype, device)
    device.launch(_core.scatter_add, _pick(sums, index, values, device))
    return partial(home.launch, _core.add_sums, (target, None, elementwise.on_device(sums, home)))


def scatter_add(
    target: Target, index: object, values: Operand, *, device: str | None = None
) -> None:
    """Add values to ``target[index]`` in place, as ``np.add.at``: repeated indices add up.

    Parameters
    ----------
    target : ndarray or DeviceArray
        Keeps its dtype, and only its indexed elements are written. A narrow type is summed in
        double precision, or in int64, and rounded once.
    index : int, slice, array_like, DeviceArray, or tuple of them
        NumPy's indices, and masks with one or more axes. Positions are integers, not the doubles
        of a MATLAB file, and count from 0.
    values : array_like or DeviceArray
        What to add. It broadcasts to the shape of ``target[index]``.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Raises
    ------
    IndexError
        If an index is out of range, before anything is added. The error is a ValueError too.
    TypeError
        If `values` is of a wider kind than `target`: complex into real, or float into integer.

    See Also
    --------
    gridwave.particles.Mesh.deposit : Adds at positions between the elements, repeatably.

    Notes
    -----
    On a GPU the order of the additions, and so the last bits of a float, can vary between calls.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> sums = np.zeros(4)
    >>> gw.scatter_add(sums, [0, 2, 2], [1.0, 10.0, 20.0])
    >>> sums.tolist()
    [1.0, 0.0, 30.0, 0.0]
    >>> counts = np.zeros((2, 2), int)
    >>> gw.scatter_add(counts, ([0, 1, 1], [1, 0, 0]), 1)  # rows, then columns
    >>> counts.tolist()
    [[0, 1], [2, 0]]
    """
    addends = as_view(values, "values")
    output = Output(target, "target", addends.dtype)
    items = index if isinstance(index, tuple) else (index,)
    with Call(device, target, values, *items) as call:
        try:
            parsed = _parse(items, output.view.shape)
        except IndexError as error:
            raise IndexRangeError(f"index does not fit target: {error}") from None
        ADDITIONS.run([output.memory], _prepare(output, parsed, addends, call.device))
