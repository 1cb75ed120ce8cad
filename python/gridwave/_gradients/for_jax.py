"""A plan's matrix in JAX: a linear primitive, which XLA runs as a callback on its own buffers."""

from __future__ import annotations

import atexit
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from .. import _core
from .._frontend.call import BEFORE_LOCKING
from .._frontend.linear import LinearMap
from .._runtime import dlpack
from .._runtime.precision import SINGLE, precision_of
from .._runtime.view import View, row_major_strides
from . import maps, product

# JAX's caches keep a primitive's parameters alive, unless they are callable, as a LinearMap is.
_PRODUCT = Primitive("gridwave_multiply")
_DEVICES_USED: set[str] = set()

Array, describe = jax.Array, maps.describe


def operand(value: Any, is_real: bool, to_single: bool, device: str, name: str) -> Any:
    """The array, of the type that the result will have. Its device is known only once compiled."""
    array = jnp.asarray(value)
    if not jnp.issubdtype(array.dtype, jnp.inexact):
        array = array.astype(float)
    if array.dtype.itemsize < 4:
        raise product.precision_error(array.dtype, name)
    if to_single:
        array = array.astype(SINGLE.type_for(array.dtype))
    return array.astype(array.dtype if is_real else np.promote_types(array.dtype, np.complex64))


def is_single(array: Any) -> bool:
    return precision_of(array.dtype) is SINGLE


def stack(arrays: list[Any], axis: int) -> Any:
    return jnp.stack(jnp.broadcast_arrays(*arrays), axis)


def apply(array: Any, key: str) -> Any:
    """By a function that is kept with the plan, so it is compiled once and freed with that."""
    compiled = maps.kept_for(key).compiled
    if key not in compiled:
        compiled[key] = jax.jit(partial(_PRODUCT.bind, linear=maps.map_for(key), adjoint=False))
    return compiled[key](array)


def _result_type(given: Any, *, linear: LinearMap, adjoint: bool) -> Any:
    """A batch stays sharded as it is, and each frame of the result is whole."""
    shape = linear.result_shape(given.shape, adjoint)
    batch = tuple(given.sharding.spec)[: given.ndim - len(linear.frames[adjoint])]
    sharding = given.sharding.update(spec=jax.sharding.PartitionSpec(*batch))
    return given.update(shape=shape, weak_type=False, sharding=sharding)


def _transpose(cotangent: Any, given: Any, *, linear: LinearMap, adjoint: bool) -> list[Any]:
    """JAX wants the transpose itself, which is the adjoint between two conjugations."""
    back = partial(_PRODUCT.bind, linear=linear, adjoint=not adjoint)
    return [back(cotangent) if linear.is_real else jnp.conj(back(jnp.conj(cotangent)))]


def _batch(arrays: list[Any], axes: list[int], **parameters: Any) -> tuple[Any, int]:
    return _PRODUCT.bind(jnp.moveaxis(arrays[0], axes[0], 0), **parameters), 0


def _run(array: Any, **parameters: Any) -> Any:
    """Outside a trace, as under `disable_jit`."""
    return jax.block_until_ready(_call_back(array, **parameters))


def _lower(context: Any, array: Any, *, linear: LinearMap, adjoint: bool) -> Any:
    for platform in context.module_context.platforms:
        if not linear.device.name.startswith(platform):
            product.require_device(platform, linear.device.name, "the array")
    _DEVICES_USED.add(linear.device.name)
    lowering = mlir.lower_fun(_call_back, multiple_results=False)
    return lowering(context, array, linear=linear, adjoint=adjoint)


def _call_back(array: Any, *, linear: LinearMap, adjoint: bool) -> Any:
    result = jax.ShapeDtypeStruct(linear.result_shape(array.shape, adjoint), array.dtype)
    return buffer_callback(partial(_multiply, linear, adjoint), result)(array)


def _multiply(linear: LinearMap, adjoint: bool, context: Any, out: Any, data: Any) -> None:
    kind, index = data.__dlpack_device__()
    is_on_gpu = kind == dlpack.CUDA
    product.require_device(f"cuda:{index}" if is_on_gpu else "cpu", linear.device.name, "the array")
    stream = context.stream if is_on_gpu else 0
    product.multiply(linear, _view(out, linear), _view(data, linear), adjoint, stream)


def _view(buffer: Any, linear: LinearMap) -> View:
    address, dtype, shape = _core.read_dlpack(buffer.__dlpack__())[0], buffer.dtype, buffer.shape
    strides = row_major_strides(shape, dtype.itemsize)
    return View(address, dtype, shape, strides, linear.device, buffer)


def _wait_for(arguments: tuple[object, ...]) -> None:
    """Reading an array under a GPU's lock would deadlock, if its callback has yet to run."""
    for argument in arguments:
        if isinstance(argument, (list, tuple)):
            _wait_for(tuple(argument))
        elif isinstance(argument, jax.Array):
            jax.block_until_ready(argument)


def _drain() -> None:
    """A callback that runs while Python shuts down would crash it. Each device runs in order."""
    last = jax.jit(lambda x: buffer_callback(lambda *buffers: None, x)(x))
    for name in _DEVICES_USED:
        platform, _, index = name.partition(":")
        for device in jax.local_devices(backend=platform):
            if not index or device.local_hardware_id == int(index):
                with jax.set_mesh(None):
                    last(jax.device_put(np.zeros(2), device)).block_until_ready()


BEFORE_LOCKING.append(_wait_for)
atexit.register(_drain)
_PRODUCT.def_impl(_run)
_PRODUCT.def_abstract_eval(_result_type)
ad.deflinear2(_PRODUCT, _transpose)
batching.primitive_batchers[_PRODUCT] = _batch
mlir.register_lowering(_PRODUCT, _lower)
