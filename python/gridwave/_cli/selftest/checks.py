"""Every operation but the screen sums, against NumPy, SciPy or a closed form."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import gridwave as gw

from ..demo.run import EXPORTS
from .check import Check, noise


def arrays(device: str, rng: np.random.Generator) -> Iterator[Check]:
    a = rng.random((1500, 1501))  # more than one chunk of a transfer
    upload = partial(gw.to_device, device=device)
    yield Check("to_device, to_numpy", lambda: upload(a).to_numpy(), a, 0)
    yield Check("strided transfer", lambda: upload(a.T[::-2, 3:]), a.T[::-2, 3:], 0)
    yield Check("views", lambda: upload(a)[5:, ::3].T.copy(), a[5:, ::3].T, 0)
    yield Check("full", partial(gw.full, (3, 70), 2j, device=device), np.full((3, 70), 2j), 0)

    def assigned() -> gw.DeviceArray:
        array = gw.zeros((4, 1502), device=device)
        array[1:, 1:] = a[:3]
        return array

    yield Check("zeros, assignment", assigned, np.pad(a[:3], (1, 0)), 0)
    cells, values, sums = rng.integers(50, size=9000), noise(rng, 9000), np.zeros(50, complex)
    np.add.at(sums, cells, values)

    def scattered() -> Any:
        target = np.zeros(50, complex)
        gw.scatter_add(target, cells, values, device=device)
        return target

    yield Check("scatter_add", scattered, sums)


def transforms(device: str, rng: np.random.Generator) -> Iterator[Check]:
    z = noise(rng, 5, 40, 67)
    for suffix, size in ("", 101), ("2", (64, 75)), ("n", (6, 45, 128)):
        for stem in ("fft", "ifft", "rfft", "irfft"):
            name, a = stem + suffix, z.real if stem == "rfft" else z
            options = {"axes": (0, 1, 2)} if suffix == "n" else {}
            work = partial(getattr(gw.fft, name), a, size, **options, device=device)
            yield Check(f"fft.{name}", work, getattr(np.fft, name)(a, size, **options))

    x, shape = rng.random((376, 376)), (751, 751)  # long enough to be split on a GPU
    padded = np.pad(x, (0, 375))
    whole = np.fft.fft(padded.ravel())
    half = whole[: len(whole) // 2 + 1]
    yield Check("fft.rfft_flat", partial(gw.fft.rfft_flat, x, shape, device=device), half)
    single = partial(gw.fft.rfft_flat, x, shape, precision="single", device=device)
    yield Check("fft.rfft_flat, single", single, half, 1e-6)
    yield Check("fft.irfft_flat", partial(gw.fft.irfft_flat, half, shape, device=device), padded)
    upload = partial(gw.to_device, device=device)
    yield Check("fft.full_spectrum", lambda: gw.fft.full_spectrum(upload(half), len(whole)), whole)


def convolutions(device: str, rng: np.random.Generator) -> Iterator[Check]:
    from scipy.interpolate import RegularGridInterpolator
    from scipy.signal import convolve2d, correlate2d

    a, kernel = noise(rng, 150, 201), noise(rng, 7, 10)
    long, short = rng.integers(-(2**28), 2**28, 3000), rng.integers(-(2**28), 2**28, 100)
    for method in ("direct", "fft"):
        convolve = partial(gw.convolve, method=method, device=device)
        yield Check(f"convolve, {method}", partial(convolve, a, kernel), convolve2d(a, kernel))
        single = partial(convolve, a, kernel, precision="single")
        yield Check(f"convolve, {method}, single", single, convolve2d(a, kernel), 1e-6)
        work = partial(convolve, long, short)
        yield Check(f"convolve integers, {method}", work, np.convolve(long, short), 0)
    circular = np.fft.ifft2(np.fft.fft2(a) * np.fft.fft2(kernel, a.shape))
    convolver = partial(gw.Convolver, kernel, a.shape, "circular", device=device)
    yield Check("Convolver, circular", lambda: convolver()(a), circular)
    full, correlated = (
        partial(gw.Convolver, kernel, (144, 192), device=device),
        correlate2d(a, kernel, "valid"),
    )
    yield Check("Convolver.adjoint", lambda: full().adjoint(a), correlated)
    yield Check(
        "as_linear_operator",
        lambda: full().as_linear_operator().rmatvec(a.ravel()),
        correlated.ravel(),
    )

    x, y, (xq, yq) = np.linspace(0, 1, 201) ** 2, np.linspace(0, 1, 150), rng.random((2, 5000))
    inside = RegularGridInterpolator((y, x), a)((yq, xq))
    yield Check("interpolate", partial(gw.interpolate, x, y, a, xq, yq, device=device), inside)
    work = partial(gw.matlab.interp2, x, y, a, xq, yq, device=device)
    yield Check("matlab.interp2", work, inside)
    nearest = RegularGridInterpolator((y, x), a, "nearest")((yq, xq))
    yield Check("matlab.interp2, nearest", partial(work, method="nearest"), nearest, 0)

    # Jumps from the lower prices stay within the grid, so s1 s2 grows by its lognormal mean.
    s, mean, std = gw.jump.sinh_grid(1, 60, upper=100), (-0.1, 0.05), (0.2, 0.1)
    growth = np.exp(sum(mean) + np.square(std).sum() / 2 + 0.3 * np.prod(std))
    jump = partial(gw.jump.MertonJump, s, s, 0.6, mean, std, 0.3, device=device)
    u = np.outer(s, s)
    yield Check("jump.MertonJump", lambda: jump()(u)[:30, :30], 0.6 * growth * u[:30, :30], 1e-10)
    start = np.outer(s == s[20], s == s[10])
    expected = 0.6 * growth * u[20, 10]
    yield Check("MertonJump.adjoint", lambda: np.vdot(jump().adjoint(start), u), expected, 1e-10)


def matlab_functions(device: str, rng: np.random.Generator) -> Iterator[Check]:
    from scipy.signal import convolve, correlate

    a, h = noise(rng, 30, 41), rng.random((3, 5))
    cube, block = rng.random((9, 8, 7)), rng.random((2, 3, 4))
    pixels, eighths = rng.integers(256, size=(30, 41), dtype=np.uint8), np.round(8 * h - 3.5) / 8
    sums = correlate(np.pad(pixels * 1.0, ((1,), (2,)), "symmetric"), eighths, "valid", "direct")
    otf = np.fft.fft2(np.roll(np.pad(h, ((0, 27), (0, 36))), (-1, -2), (0, 1)))
    cases: list[tuple[str, tuple[Any, ...], Any]] = [
        ("fft", (a, 45), np.fft.fft(a, 45, axis=0)),
        ("ifft", (a, [], 2), np.fft.ifft(a)),
        ("fft2", (a, 32, 50), np.fft.fft2(a, (32, 50))),
        ("ifft2", (a,), np.fft.ifft2(a)),
        ("fftn", (cube, (10, 8, 5)), np.fft.fftn(cube, (10, 8, 5), (0, 1, 2))),
        ("ifftn", (cube,), np.fft.ifftn(cube)),
        ("psf2otf", (h, a.shape), otf),
        ("otf2psf", (otf, h.shape), h),
        ("imfilter", (pixels, eighths, "symmetric"), np.floor(sums + 0.5).clip(0, 255)),
        ("conv", (a[0], h[0, :4], "same"), np.convolve(a[0], h[0, :4])[2:-1]),
        ("conv2", (a, h), convolve(a, h, method="direct")),
        ("convn", (cube, block, "valid"), convolve(cube, block, "valid", "direct")),
        ("filter2", (h, a), correlate(a, h, "same", "direct")),
        ("cconv", (a[0], a[1], 41), np.fft.ifft(np.fft.fft(a[0]) * np.fft.fft(a[1]))),
    ]
    for name, arguments, expected in cases:
        work = partial(getattr(gw.matlab, name), *arguments, device=device)
        yield Check(f"matlab.{name}", work, expected)


def particle_kernels(device: str, rng: np.random.Generator) -> Iterator[Check]:
    positions, weights = rng.uniform(-1, 1, (20_000, 6))[:, ::2], rng.standard_normal(20_000)
    cells, offsets = np.divmod((positions + 1) * 8, 1)
    locate = partial(gw.particles.locate, positions, 1 / 8, -1, device=device)
    yield Check("particles.locate", locate, (cells, offsets), 0)

    mesh, field = gw.particles.Mesh((17, 17, 17), -1, 1, "node"), rng.random((17, 17, 17))
    deposited, gathered = np.zeros(mesh.shape), np.zeros(len(positions))
    for corner in np.ndindex(2, 2, 2):
        nodes = tuple((cells + corner).astype(int).T)
        fractions = np.where(corner, offsets, 1 - offsets).prod(axis=1)
        np.add.at(deposited, nodes, fractions * weights)
        gathered += fractions * field[nodes]
    yield Check("Mesh.deposit", partial(mesh.deposit, positions, weights, device=device), deposited)
    yield Check("Mesh.gather", partial(mesh.gather, field, positions, device=device), gathered)

    bodies, masses = positions[:700], weights[:700]
    apart = bodies - bodies[:, None]
    expected = masses @ (apart / ((apart**2).sum(axis=-1, keepdims=True) + 0.01**2) ** 1.5)
    work = partial(gw.particles.accelerations, bodies, masses, softening=0.01, device=device)
    yield Check("particles.accelerations", work, expected)


def files() -> Iterator[Check]:
    import scipy.io

    a, export = noise(np.random.default_rng(0), 20, 30), EXPORTS / "octave_screen.mat"
    stored = scipy.io.loadmat(export)["Ez"]
    yield Check("matlab.load", lambda: gw.matlab.load(export)["Ez"], stored, 0)

    def saved() -> Any:
        with tempfile.TemporaryDirectory() as folder:
            gw.matlab.save(Path(folder, "a.mat"), {"a": a})
            return scipy.io.loadmat(Path(folder, "a.mat"))["a"]

    def written() -> Any:
        with tempfile.TemporaryDirectory() as folder:
            gw.matlab.writematrix(Path(folder, "a.csv"), a)
            gw.assert_matches(a, Path(folder, "a.csv"))
            return gw.matlab.readmatrix(Path(folder, "a.csv"))

    def diagnosed() -> int:
        return int(gw.compare(a.T.conj(), a).causes == ("transposed", "conjugated"))

    yield Check("matlab.save", saved, a, 0)
    yield Check("matlab.writematrix, readmatrix", written, a, 0)
    yield Check("compare", diagnosed, 1, 0)
