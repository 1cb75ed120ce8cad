"""Uploads and downloads, beside CuPy and PyTorch."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy as cp
import numpy as np
import torch

import gridwave as gw

from ..hardware.gpu import FromHost, Gpu, GpuRows, finished
from ..harness import PLAIN, Row, SpeedUp, error_against


def upload(gpu: Gpu, name: str, label: str, part: Any, target: float) -> Iterator[Row]:
    a = gpu.large[part]
    by_hand = FromHost(a)
    yield Row(
        name=name,
        work=f"upload {label}",
        ours=lambda: gw.to_device(a, device=gpu.device),
        expert=by_hand.expert,
        plain={
            "CuPy": finished(lambda: cp.asarray(a)),
            "PyTorch": finished(lambda: torch.from_numpy(a).cuda()),
        },
        error_of=error_against(a),
        tolerance=0,
        targets=[SpeedUp(target, PLAIN)],
        ceiling=a.nbytes / gpu.up_rate,
        amount=(a.nbytes, " GB/s"),
    )


def download(gpu: Gpu) -> Iterator[Row]:
    yield Row(
        name="T3",
        work="download 8191²",
        ours=gw.to_device(gpu.large, device=gpu.device).to_numpy,
        expert={"CuPy, pinned result": gpu.pinned_download},
        plain={"CuPy": gpu.pageable_download},
        error_of=error_against(gpu.large),
        tolerance=0,
        targets=[SpeedUp(0.85, "CuPy, pinned result")],
        ceiling=gpu.large.nbytes / gpu.down_rate,
        amount=(gpu.large.nbytes, " GB/s"),
    )


ROWS: GpuRows = {
    "T1": partial(upload, name="T1", label="8191²", part=np.s_[:], target=3.5),
    "T2": partial(upload, name="T2", label="`a[1:-1, 5:4100]`", part=np.s_[1:-1, 5:4100], target=4),
    "T3": download,
}
