"""A plan's matrix in PyTorch.

An operator does the product, and is all that `torch.compile` sees. An autograd Function around it
gives the derivatives, since an operator's own have no forward mode and do not serve `torch.func`.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from .._frontend.linear import LinearMap
from .._runtime.view import DType, View
from . import maps, product

_TYPES: dict[Any, DType] = {
    torch.float32: np.dtype(np.float32),
    torch.float64: np.dtype(np.float64),
    torch.complex64: np.dtype(np.complex64),
    torch.complex128: np.dtype(np.complex128),
}

Array = torch.Tensor


@torch.compiler.assume_constant_result
def describe(key: str) -> Any:
    return maps.describe(key)


def operand(value: Any, is_real: bool, to_single: bool, device: str, name: str) -> Any:
    """The tensor or NumPy array as a tensor, of the type that the result will have."""
    tensor = value if isinstance(value, Array) else torch.as_tensor(value.copy(), device=device)
    product.require_device(str(tensor.device), device, name)
    if not (tensor.is_floating_point() or tensor.is_complex()):
        tensor = tensor.to(torch.float32 if to_single else torch.float64)
    if tensor.dtype not in _TYPES:
        raise product.precision_error(tensor.dtype, name)
    if to_single:
        tensor = tensor.to(torch.complex64 if tensor.is_complex() else torch.float32)
    return tensor if is_real else tensor.to(torch.promote_types(tensor.dtype, torch.complex64))


def is_single(tensor: Any) -> bool:
    return tensor.dtype in (torch.float32, torch.complex64)


def stack(tensors: list[Any], axis: int) -> Any:
    return torch.stack(torch.broadcast_tensors(*tensors), axis)


@torch.compiler.allow_in_graph  # or the Function's `jvp` would break the graph
def apply(tensor: Any, key: str) -> Any:
    return _Product.apply(tensor, key, False)


def _empty_result(tensor: Any, key: str, adjoint: bool) -> Any:
    return tensor.new_empty(maps.map_for(key).result_shape(tuple(tensor.shape), adjoint))


@torch.library.custom_op(
    "gridwave::multiply",
    mutates_args=(),
    schema="(Tensor tensor, str key, bool adjoint) -> Tensor",
    tags=(torch.Tag.cudagraph_unsafe,),
)
def _multiply(tensor: Any, key: str, adjoint: bool) -> Any:
    linear = maps.map_for(key)
    product.require_device(str(tensor.device), linear.device.name, "the tensor")
    data = tensor.resolve_conj().resolve_neg()  # which are only flags
    if data.data_ptr() % data.element_size():
        data = data.clone()
    out = _empty_result(data, key, adjoint)
    stream = torch.cuda.current_stream(data.device).cuda_stream if data.is_cuda else 0
    product.multiply(linear, _view(out, linear), _view(data, linear), adjoint, stream)
    return out


def _view(tensor: Any, linear: LinearMap) -> View:
    dtype = _TYPES[tensor.dtype]
    strides = tuple(stride * dtype.itemsize for stride in tensor.stride())
    return View(tensor.data_ptr(), dtype, tuple(tensor.shape), strides, linear.device, tensor)


class _Product(torch.autograd.Function):
    """Being linear, it saves no tensor, and each of its derivatives is another such product."""

    @staticmethod
    def forward(tensor: Any, key: str, adjoint: bool) -> Any:
        return _multiply(tensor, key, adjoint)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, str, bool], output: Any) -> None:
        _, ctx.key, ctx.adjoint = inputs
        ctx.kept_alive = maps.map_for(ctx.key)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Any, None, None]:
        return _Product.apply(gradient, ctx.key, not ctx.adjoint), None, None

    @staticmethod
    def jvp(ctx: Any, tangent: Any, *others: None) -> Any:
        return _Product.apply(tangent, ctx.key, ctx.adjoint)

    @staticmethod
    def vmap(info: Any, axes: tuple[int], tensor: Any, key: str, adjoint: bool) -> tuple[Any, int]:
        return _Product.apply(tensor.movedim(axes[0], 0), key, adjoint), 0


_multiply.register_fake(_empty_result)
# For an exported graph, which has only the operator.
_multiply.register_autograd(_Product.backward, setup_context=_Product.setup_context)
