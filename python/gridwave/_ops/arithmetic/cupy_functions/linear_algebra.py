"""Linear algebra."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from .table import CORRECTIONS, checked_axis, corrects


@corrects("vecdot linalg.vecdot")
def _vecdot(xp: Any, own: Any, a: Any, b: Any, axis: int = -1) -> Any:
    a, b = xp.moveaxis(a, axis, -1), xp.moveaxis(b, axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"the vectors have lengths {a.shape[-1]} and {b.shape[-1]}")
    products = a.conj().astype(a.dtype, copy=False) * b
    return products.sum(-1, products.dtype)


@corrects("matvec")
def _matvec(xp: Any, own: Any, matrix: Any, vector: Any) -> Any:
    return xp.matmul(matrix, vector[..., None])[..., 0]


@corrects("vecmat")
def _vecmat(xp: Any, own: Any, vector: Any, matrix: Any) -> Any:
    row = vector.conj().astype(vector.dtype, copy=False)[..., None, :]
    return xp.matmul(row, matrix)[..., 0, :]


@corrects("linalg.multi_dot")
def _multi_dot(xp: Any, own: Any, arrays: Any) -> Any:
    return functools.reduce(xp.dot, arrays)


@corrects("linalg.vector_norm")
def _vector_norm(
    xp: Any, own: Any, a: Any, axis: Any = None, keepdims: bool = False, ord: Any = 2
) -> Any:
    axes = [
        checked_axis(n, a.ndim)
        for n in (range(a.ndim) if axis is None else np.ravel(axis).tolist())
    ]
    moved = xp.moveaxis(a, axes, list(range(len(axes))))
    rows = moved.reshape(math.prod(moved.shape[: len(axes)]), *moved.shape[len(axes) :])
    norms = xp.linalg.norm(rows, ord, 0)
    return xp.expand_dims(norms, tuple(axes)) if keepdims else norms


@corrects("linalg.solve")
def _solve(xp: Any, own: Any, a: Any, b: Any) -> Any:
    """CuPy's does not broadcast."""
    if a.ndim >= 2 and b.ndim >= 2:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        a, b = (xp.broadcast_to(x, batch + x.shape[-2:]) for x in (a, b))
    return own(a, b)


@corrects("polyfit")
def _polyfit(xp: Any, own: Any, x: Any, y: Any, degree: int, **options: Any) -> Any:
    return own(x, y.copy(), degree, **options)  # CuPy's multiplies y by the weights in place


@corrects("poly polymul")
def _by_fft(xp: Any, own: Any, *args: Any) -> None:
    raise NotImplementedError("CuPy's would lose the small coefficients")


@corrects("linalg.cond")
def _cond(xp: Any, own: Any, a: Any, **options: Any) -> Any:
    return own(a, **options).real


@corrects("linalg.cholesky")
def _cholesky(xp: Any, own: Any, a: Any, upper: bool = False) -> Any:
    return own(a.swapaxes(-1, -2)).swapaxes(-1, -2) if upper else own(a)


@corrects("linalg.eig linalg.eigvals")
def _eig(xp: Any, own: Any, a: Any) -> Any:
    """Some versions of NumPy give real results where they can."""
    found, example = own(a), getattr(np.linalg, own.__name__)(np.ones((1, 1), a.dtype))
    parts = list(found) if isinstance(found, tuple) else [found]
    if np.isrealobj(example[0]) and not parts[0].imag.any():
        parts = [part.real for part in parts]
    return type(example)(*parts) if isinstance(found, tuple) else parts[0]


@corrects("linalg.eigh linalg.qr linalg.slogdet linalg.svd")
def _with_field_names(xp: Any, own: Any, a: Any, hermitian: bool = False, **options: Any) -> Any:
    found = own(a, **options)
    if not isinstance(found, tuple) or options.get("mode") == "raw":
        return found
    return type(getattr(np.linalg, own.__name__)(np.ones((1, 1))))(*found)


@corrects("linalg.pinv")
def _pinv(xp: Any, own: Any, a: Any, hermitian: bool = False, **tolerance: Any) -> Any:
    return own(a, *tolerance.values())  # rcond or rtol, which mean the same


CORRECTIONS |= {
    "linalg.diagonal": lambda xp, _, a, offset=0: xp.diagonal(a, offset, -2, -1),
    "linalg.trace": lambda xp, _, a, offset=0, dtype=None: xp.trace(a, offset, -2, -1, dtype),
    "linalg.outer": lambda xp, _, a, b: xp.outer(a, b),
    "linalg.tensordot": lambda xp, _, a, b, axes=2: xp.tensordot(a, b, axes),
    "linalg.svdvals": lambda xp, _, a: xp.linalg.svd(a, compute_uv=False),
    "linalg.matrix_norm": lambda xp, _, a, keepdims=False, ord="fro": xp.linalg.norm(
        a, ord, (-2, -1), keepdims
    ),
}
