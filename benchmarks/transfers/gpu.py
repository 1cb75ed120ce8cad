"""Uploads and downloads, beside CuPy, PyTorch and JAX."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy as cp
import jax
import numpy as np
import torch

import gridwave as gw

from ..hardware.gpu import Gpu, GpuRows, finished
from ..harness import Row, error_against


def upload(gpu: Gpu, name: str, label: str, part: Any, target: float) -> Iterator[Row]:
    a = gpu.large[part]
    yield Row(
        name=name,
        work=f"upload {label}",
        ours=lambda: gw.to_device(a, device=gpu.device),
        baselines={
            "CuPy": finished(lambda: cp.asarray(a)),
            "PyTorch": finished(lambda: torch.from_numpy(a).cuda()),
            "JAX": lambda: jax.device_put(a).block_until_ready(),
        },
        error_of=error_against(a),
        tolerance=0,
        target=target,
        ceiling=a.nbytes / gpu.up_rate,
        amount=(a.nbytes, " GB/s"),
    )


def download(gpu: Gpu) -> Iterator[Row]:
    yield Row(
        name="T3",
        work="download 8191²",
        ours=gw.to_device(gpu.large, device=gpu.device).to_numpy,
        baselines={"pinned copy": gpu.pinned_download},
        error_of=error_against(gpu.large),
        tolerance=0,
        target=0.85,
        ceiling=gpu.large.nbytes / gpu.down_rate,
        amount=(gpu.large.nbytes, " GB/s"),
    )


ROWS: GpuRows = {
    "T1": partial(upload, name="T1", label="8191²", part=np.s_[:], target=3.5),
    "T2": partial(upload, name="T2", label="`a[1:-1, 5:4100]`", part=np.s_[1:-1, 5:4100], target=4),
    "T3": download,
}
