"""Five scripts that know nothing of gridwave. Each takes a namespace and a number of steps."""


def split_step(np, steps):
    """A soliton of the nonlinear Schrödinger equation."""
    t = np.linspace(-20, 20, 256, endpoint=False)
    w = 2 * np.pi * np.fft.fftfreq(t.size, t[1] - t[0])
    u, dz = 1.2 / np.cosh(t) + 0j, 0.005
    half = np.exp(-0.25j * dz * w**2)
    for _ in range(steps):
        u = np.fft.ifft(half * np.fft.fft(u))
        u *= np.exp(1j * dz * np.abs(u) ** 2)
        u = np.fft.ifft(half * np.fft.fft(u))
    return u


def richardson_lucy(np, steps):
    y, x = np.mgrid[-16:16, -20:20]
    psf = np.exp(-(x**2 + y**2) / 6)
    otf = np.fft.rfft2(np.fft.ifftshift(psf / psf.sum()))
    scene = np.full(x.shape, 5.0)
    scene[(abs(x) < 6) & (abs(y) < 3)] = 200
    rng = np.random.default_rng(3)
    counts = rng.poisson(np.fft.irfft2(np.fft.rfft2(scene) * otf).round(6))
    estimate = np.ones_like(scene) * counts.mean()
    for _ in range(steps):
        blurred = np.fft.irfft2(np.fft.rfft2(estimate) * otf).clip(1e-9)
        estimate = estimate * np.fft.irfft2(np.fft.rfft2(counts / blurred) * otf.conj())
    return estimate


def vorticity(np, steps):
    """Two-dimensional Navier-Stokes flow, pseudo-spectrally, with a time step from the speed."""
    k = np.fft.fftfreq(32, 1 / 32)
    kx, ky = np.meshgrid(k, k)
    k2 = kx**2 + ky**2
    inverse_laplacian = k2.copy()
    inverse_laplacian[0, 0] = np.inf
    aliased = np.maximum(abs(kx), abs(ky)) > 32 / 3
    w = np.fft.fft2(np.random.RandomState(5).randn(32, 32)) * np.exp(-k2 / 20)
    for _ in range(steps):
        psi = w / inverse_laplacian
        u, v, wx, wy = np.fft.ifft2(1j * np.stack([ky * psi, -kx * psi, kx * w, ky * w])).real
        dt = min(0.05, 0.02 / float(np.hypot(u, v).max()))
        change = np.fft.fft2(u * wx + v * wy)
        change[aliased] = 0
        w = (w - dt * change) / (1 + dt * 0.01 * k2)
    return np.real(np.fft.ifft2(w))


def two_streams(np, steps):
    """An electrostatic particle-in-cell code, in a periodic box."""
    count, cells, box, dt = 2000, 32, 12.0, 0.1
    rng, dx = np.random.default_rng(7), box / cells
    x, v = rng.uniform(0, box, count), rng.normal(1, 0.1, count)
    v[count // 2 :] *= -1
    one = np.eye(cells)
    laplacian = (np.roll(one, 1, 0) - 2 * one + np.roll(one, -1, 0)) / dx**2 + 1
    for _ in range(steps):
        left = np.floor(x / dx).astype(int) % cells
        right, part = (left + 1) % cells, x / dx - np.floor(x / dx)
        density = np.bincount(left, 1 - part, minlength=cells)
        np.add.at(density, right, part)
        potential = np.linalg.solve(laplacian, density * cells / count - 1)
        field = (np.roll(potential, 1) - np.roll(potential, -1)) / (2 * dx)
        v -= dt * (field[left] * (1 - part) + field[right] * part)
        x = (x + dt * v) % box
    return v


def phase_retrieval(np, steps):
    """Fienup's error reduction, for a real object within a known support."""
    rng = np.random.default_rng(11)
    truth = np.pad(rng.random((12, 14)), ((6, 14), (9, 9)))
    support, size = truth > 0, np.abs(np.fft.fft2(truth))
    guess, errors = truth + 0.2 * rng.random(truth.shape), np.zeros(2)
    for step in range(steps):
        far = np.fft.fft2(guess)
        errors[step % 2] = np.linalg.norm(np.abs(far) - size)
        near = np.fft.ifft2(size * np.exp(1j * np.angle(far))).real
        guess = np.where(support & (near > 0), near, 0)
    return np.r_[guess.ravel(), errors]


LOOPS = split_step, richardson_lucy, vorticity, two_streams, phase_retrieval
