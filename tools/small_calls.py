"""A long loop of small calls, over which None, True and False must keep their reference counts.

Before Python 3.12 they are counted, and the interpreter aborts when one runs out.
"""

import gc
import sys

import numpy as np

import gridwave as gw

ROUNDS, MOST_DRIFT = 3000, 100
X = np.arange(1.0, 9)
PLANES = gw.Plane(X, X), gw.Plane(X, X, origin=(0, 0, 1e4))
MESH = gw.particles.Mesh((4, 4), 0, 9)


def counts_after(rounds: int) -> list[int]:
    for _ in range(rounds):
        resident = gw.to_device(X.astype(np.float32))
        gw.scatter_add(resident, [0, 0], 1)
        gw.fft.irfft(gw.fft.rfft(resident)).__dlpack__()
        image = gw.convolve(np.outer(X, X), [[1, 2]], "same")
        gw.propagate(image, *PLANES, 1)
        gw.interpolate(X, X, image, 2.5, 3.5)
        MESH.gather(MESH.deposit(X.reshape(4, 2)), X.reshape(4, 2))
        gw.particles.accelerations(X.reshape(4, 2))
    gc.collect()
    return [sys.getrefcount(constant) for constant in (None, True, False)]


if __name__ == "__main__":
    drift = np.subtract(counts_after(100), counts_after(ROUNDS))
    print(f"Over {ROUNDS} rounds, None, True and False lost {drift.tolist()} references.")
    sys.exit(int(abs(drift).max() > MOST_DRIFT))
