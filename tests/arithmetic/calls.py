"""Calls of every function that gridwave.numpy forwards, to run under it and under NumPy.

In each, `a` and `b` have shape (4, 5), `c` (2, 3, 4), `v` and `w` (5,), `long` (3000,), and `m` is
a 4 x 4 matrix with a strong diagonal; all have the type under test. `holed` is `a` with NaNs if it
can have any, `mask` is boolean, `i` holds indices from 0 to 3, and `rising` is sorted.
"""

_REDUCTIONS = "sum prod max min mean std var all any argmax argmin ptp count_nonzero median"
REDUCTIONS = [
    f"np.{name}({arguments})"
    for name in _REDUCTIONS.split()
    for arguments in ("holed", "c, 1, keepdims=True")
] + [
    f"np.nan{name}(holed, axis=0)"
    for name in "sum prod max min mean std var argmax argmin median cumsum cumprod".split()
]

_LINES = """
np.sum(long); np.max(long); np.argmin(long); np.mean(long); np.cumsum(long); np.sort(long)
np.sum(c, (0, 2)); np.sum(a[:0]); np.sum(a[:0], 0); np.prod(a[:0]); np.sum(a[0, 0, ...])
np.all(a[:0]); np.max(holed, 0); np.argmax(holed, 1); np.min(holed, 1); np.median(holed, 0)
np.nanmax(holed); np.amax(a, 1); np.amin(a); np.sum(a, dtype=complex); np.mean(a, axis=(0, 1))
np.cumsum(c, 1); np.cumprod(v); np.sum(a, 0, where=mask); np.max(a, initial=1, where=mask)
np.min(a[:0], 0, initial=1); np.all(a, where=mask); np.sum(a, initial=2); np.std(a, 0, ddof=1)
np.var(a, correction=1); np.cumulative_sum(a, axis=1, include_initial=True); np.cumulative_prod(v)
np.average(a); np.average(a, 1, rising + 9); np.average(v, weights=rising + 9, returned=True)
np.percentile(a, 30); np.percentile(a, [25, 75], 1); np.quantile(a, 0.3, axis=0)
np.quantile(holed, 0.3, axis=0); np.cov(a); np.cov(v, w); np.corrcoef(m); np.trace(m)
np.trace(c, 1, 1, 2); np.allclose(a, a); np.allclose(a, b); np.allclose(a, 1)
np.isclose(holed, a, equal_nan=True); np.isclose(a, 1, 0.1, 0.5); np.array_equal(a, a)
np.array_equal(a, v); np.array_equal(holed, holed, equal_nan=True); np.array_equiv(a, v)
np.add.reduce(a); np.multiply.reduce(a, 1); np.maximum.reduce(c, (0, 1)); np.logical_or.reduce(a, 1)
np.hypot.reduce(a); np.bitwise_or.reduce(a, 1); np.maximum.accumulate(long); np.add.accumulate(a, 1)
np.logical_xor.accumulate(v); np.add.reduceat(a, [0, 3, 1]); np.subtract.outer(v, a)
np.multiply.outer(v, 2); np.reshape(a, -1); np.reshape(a, (5, 4), order="F"); np.reshape(c, (4, -1))
np.ravel(a); np.ravel(a, "F"); np.transpose(c); np.transpose(c, (1, 0, 2)); np.moveaxis(c, 0, -1)
np.rollaxis(c, 2); np.swapaxes(c, 0, 1); np.matrix_transpose(c); np.squeeze(a[:1])
np.expand_dims(a, 1); np.broadcast_to(v, (3, 5)); np.broadcast_arrays(a, v)
np.atleast_1d(a[0, 0], v); np.atleast_2d(v); np.atleast_3d(a); np.resize(a, (3, 9))
np.concatenate([a, b]); np.concatenate((a, mask), axis=1); np.concatenate([a, v], axis=None)
np.stack([a, b], -1); np.hstack([v, 1.5, w[0]]); np.vstack([a, v]); np.dstack([a, b])
np.column_stack([v, w]); np.block([[a, b], [v, w]]); np.block([v, 1]); np.append(a, v)
np.append(a, b, 0); np.append(v, 1); np.unstack(c, axis=1); np.split(a, 2); np.split(a, [1, 3], 1)
np.array_split(v, 2); np.hsplit(a, [2]); np.vsplit(a, 2); np.dsplit(c, 2); np.tile(v, (2, 2))
np.repeat(a, 2, 0); np.repeat(a, i[:4], 0); np.repeat(v, [1, 0, 2, 0, 1]); np.flip(a); np.flip(c, 1)
np.fliplr(a); np.flipud(a); np.rot90(a); np.roll(a, 2); np.roll(a, (1, -2), (0, 1))
np.roll(a, np.argmax(i), 1); np.trim_zeros(np.r_[v[:1] * 0, v]); np.fft.fftshift(a)
np.fft.ifftshift(c, (1, 2)); np.pad(a, 1); np.pad(a, ((1, 2), (0, 3)), constant_values=1)
np.pad(a, 2, "edge"); np.pad(a, 2, mode="wrap"); np.pad(a, 3, "reflect"); np.pad(v, 7, "symmetric")
np.pad(a, np.array([1, 2])); np.delete(a, 1, 0); np.delete(v, [0, -1]); np.delete(a, slice(1, 3), 1)
np.delete(v, mask[0]); np.delete(a, []); np.insert(v, 2, 1); np.insert(a, 1, v, 0)
np.insert(a, [3, 0, 3], 1, 1); np.insert(v, [1], w); np.insert(v, 5, w[:2]); np.diag(m)
np.diag(v, 1); np.diagflat(a[:2, :2]); np.diagonal(c, 1, 1, 2); np.tril(a); np.triu(c, 1)
np.vander(v, 3); np.take(a, i); np.take(a, -1, 1); np.take(a, [[0], [3]], 0)
np.take(v, [-9, 7], mode="clip"); np.take(v, [9], mode="wrap")
np.take_along_axis(a, i[None, :5], 0); np.choose(i[:5], [v, w, v, w]); np.compress(mask[0], a, 1)
np.extract(mask, a); np.select([mask, ~mask], [a, b]); np.select([mask], [a], 1)
np.where(mask, a, 0); np.where(a, 1.5, v); np.where(a); np.nonzero(c); np.flatnonzero(a)
np.argwhere(a); np.unravel_index(i, (2, 2)); np.ravel_multi_index((i, i), (4, 4)); np.sort(holed)
np.sort(a, 0); np.sort(a, None); np.argsort(a, kind="stable"); np.argsort(holed, 0, stable=True)
np.sort_complex(v); np.lexsort((v, w)); np.partition(v, 2)[2]; v[np.argpartition(v, 2)[2]]
np.searchsorted(np.sort(v), w); np.searchsorted(rising, 0.5, "right"); np.digitize(a, rising)
np.unique(holed); np.unique(a, True, True, True); np.unique(mask, axis=0)
np.sort(np.unique_values(a)); tuple(np.unique_all(i)); tuple(np.unique_counts(i))
tuple(np.unique_inverse(i)); np.isin(a, v); np.intersect1d(a, a[0]); np.union1d(v, w)
np.setdiff1d(a, a[0]); np.setxor1d(v, a[0]); np.bincount(i); np.bincount(i[:5], v, 6)
np.bincount(i[:0], minlength=2); np.histogram(a.real); np.histogram(long.real, rising)
np.histogram(a.real, 4, (-3.1, 5), density=True); np.histogram(v.real, 3, weights=w)
np.histogram2d(v, w, 3); np.histogram2d(v, w, [rising, rising]); np.histogramdd(a.T[:, :2], 2)
np.packbits(mask); np.unpackbits(np.packbits(mask)); np.clip(holed, 0, 1); np.clip(a, None, v)
np.clip(a, -300, 300); np.clip(a, 0.5, 2); np.round(a); np.round(a, 1); np.around(a, -1); np.fix(a)
np.angle(a); np.angle(a, deg=True); np.real(a); np.imag(a); np.real_if_close(a + 0j)
np.nan_to_num(holed); np.nan_to_num(holed / 0, nan=3, posinf=4); np.iscomplex(a); np.isreal(a)
np.isposinf(a / 0); np.isneginf(a / 0); np.sinc(a); np.i0(a); np.unwrap(3 * a)
np.unwrap(a, period=4, axis=0); np.diff(a); np.diff(a, 2, 0); np.diff(v, prepend=0); np.ediff1d(a)
np.gradient(v); np.gradient(a, 0.5); np.gradient(m[:3], 2, 0.3); np.gradient(c)
np.gradient(a, rising, axis=1, edge_order=2); np.gradient(a, 2, rising); np.trapezoid(a)
np.trapezoid(a, rising); np.trapezoid(a, dx=0.5, axis=0); np.interp(a, rising, v)
np.interp(0.3, rising, v); np.interp(a, rising, rising, -1, 1)
np.interp(a.real, rising, rising, period=3); np.convolve(v, w[:3])
np.convolve(long, long[:900], "same"); np.correlate(v, w[:2], "full")
np.correlate(w[:2], v, "same"); np.polyval(v, a); np.polyval([1, 2], a); np.polyfit(rising, v, 2)
np.polyadd(v, w[:2]); np.polysub(v, w[:2]); np.dot(a, v); np.dot(m, a); np.dot(v, w); np.dot(c, m)
np.dot(a, 2.0); np.vdot(a, b); np.inner(a, b); np.outer(v, a); np.matmul(c, m); m @ a; v @ w; a @ v
a.T @ mask; a[:, :0] @ b[:0]; np.vecdot(a, v); np.matvec(a, v); np.vecmat(m[0], a)
np.tensordot(c, m, 1); np.tensordot(a, b); np.kron(a, m); np.cross(a[:, :3], b[:, :3])
np.einsum("ij,kj->ik", a, b); np.einsum("ii", m); np.einsum("ij->j", a); np.einsum("...j,j", a, v)
np.einsum(a, [0, 1], v, [1], [0]); np.einsum("ij,jk,kl", m, m, a, optimize=True); np.meshgrid(v, i)
np.meshgrid(v, w, indexing="ij", sparse=True); np.ix_(i, mask[0]); np.linalg.inv(m)
np.linalg.inv(np.stack([m, m.T])); np.linalg.solve(m, a); np.linalg.solve(m, m[0]); np.linalg.det(m)
np.linalg.slogdet(m); np.linalg.det(m * 0); np.linalg.slogdet(m * 0); np.linalg.matrix_power(m, 3)
np.linalg.matrix_power(m, -1); np.linalg.norm(a); np.linalg.norm(v, 1); np.linalg.norm(a, 2)
np.linalg.norm(a, np.inf, 1); np.linalg.norm(c, axis=(1, 2))
np.linalg.vector_norm(c, axis=(0, 2), keepdims=True); np.linalg.vector_norm(a, ord=1)
np.linalg.matrix_norm(c); np.linalg.cholesky(m + m.T.conj())
np.linalg.cholesky(m + m.T.conj(), upper=True); np.linalg.eigvalsh(m); np.linalg.eigh(m).eigenvalues
abs(np.linalg.eigh(m, "U").eigenvectors); np.sort(abs(np.linalg.eigvals(m)))
np.sort(abs(np.linalg.eig(m).eigenvalues)); np.sort(np.linalg.eigvals(np.triu(m)))
abs(np.linalg.qr(a.T).R); abs(np.linalg.qr(m, "r")); np.linalg.svd(a).S
abs(np.linalg.svd(m, full_matrices=False).U); np.linalg.svd(a, compute_uv=False)
np.linalg.svdvals(m); np.linalg.pinv(m[:3]); np.linalg.pinv(m, rtol=0.01)
np.linalg.lstsq(m[:, :3], a); np.linalg.matrix_rank(m); np.linalg.cond(m); np.linalg.cond(m, 1)
np.linalg.tensorinv(m.reshape(4, 2, 2), 1); np.linalg.tensorsolve(m.reshape(4, 2, 2), m[0])
np.linalg.multi_dot([m, m, a]); np.linalg.cross(a[:, :3], b[:, :3]); np.linalg.diagonal(c)
np.linalg.trace(c); np.linalg.outer(v, w); np.linalg.matmul(m, a); np.linalg.tensordot(c, m, axes=1)
np.linalg.vecdot(a, v); np.linalg.matrix_transpose(c); np.fft.fft(a); np.fft.ifft(a, 8, 0, "ortho")
np.fft.fft2(a); np.fft.ifft2(a); np.fft.fftn(c); np.fft.ifftn(c); np.fft.rfft(a); np.fft.irfft(a)
np.fft.rfft2(a); np.fft.irfft2(a); np.fft.rfftn(c); np.fft.irfftn(c); np.fft.hfft(a)
np.fft.ihfft(a, norm="forward"); np.zeros_like(a); np.ones_like(a, bool); np.full_like(a, 2)
np.full_like(a, fill_value=v, shape=(2, 5)); np.empty_like(a).shape; np.array([v, w])
np.array([[v[0], 1.5], (2, v[1])]); np.array(a, complex, ndmin=3); np.copy(a); np.astype(a, complex)
np.r_[v, 1, 0:3, w[0]]; np.r_[a, b]; np.c_[v, w]; np.c_[a, a[:, 0], 0:4]; np.linspace(v, w, 3)
np.logspace(0, rising[-1], 4); np.diag_indices_from(m); np.tril_indices_from(m)
np.triu_indices_from(a, 1); np.geomspace(1, rising[-1], 3); np.shares_memory(a, a[1])
np.shares_memory(long[::2], long[1::2]); np.may_share_memory(a, b); np.copyto(a, v) or a
np.copyto(a, True, where=mask) or a; np.copyto(a[1:], a[:-1]) or a; np.fill_diagonal(a, 1) or a
np.fill_diagonal(a, v[:2]) or a; np.put(a, [0, -1], v[:2]) or a; np.put(v, 9, 1, "clip") or v
np.putmask(a, mask, v) or a; np.place(a, mask, v) or a; np.put_along_axis(a, i[:4, None], 1, 1) or a
np.sum(a, 0, out=v + 0j); np.dot(m, m, m.copy()); np.add.at(v, i, v[4]) or v
np.add.at(a, (i, i), a.flat[:7]) or a; np.subtract.at(a, i, a[1]) or a
np.add.at(a, mask, True) or a; np.add.at(a, (slice(None), i), True) or a; np.add.at(a, 1, a[0]) or a
np.maximum.at(long[:4].real, i, long[9:16].real) or long; a.sum(1); a.max(); a.mean(0); a.std()
a.argmax(); a.cumsum(); a.conj(); a.real; a.imag; a.mT; a.reshape(2, 10); a.reshape((-1,))
a.ravel(); a.flatten(); a.astype(bool); a.astype("c8"); a.transpose(); c.transpose(1, 0, 2)
a.clip(max=1); a.round(1); a.dot(v); a.sort(0) or a; a.fill(1) or a; a.nonzero(); a.item(7)
a[0, 0].item(); a.tolist(); a.flat[::6]; a.copy().view("u1"); a.copy("F")
np.histogram_bin_edges(a.real, 3); np.histogram(a.real, [0, 1, 2.5], weights=b)
np.unique(np.tile(a[:2], (2, 1)), True, True, True, 0)
np.percentile(holed, np.array([25, 75]), 1, keepdims=True); np.quantile(a, 0.4, method="nearest")
np.minimum.at(holed.real, i, a[0].real) or holed; np.linalg.solve(np.stack([m, m.T]), a)
np.lexsort(a); np.digitize(a, [0, 1, 2]); np.round(a * 100, -2); np.linalg.norm(v[:0]); a.T @ m
m @ m.T; a.T @ b; m[::-1] @ a[:, ::2]; np.matmul(m, a, dtype=complex); m.T.copy().T @ m[:, 1:3]
np.polyfit(rising, v, 1, w=rising + 3); np.convolve(holed.ravel(), v[:2])
np.convolve(v[:2], w, "same"); np.convolve(np.exp(-np.arange(99.0)), np.ones(2)) > 0
np.correlate(v, w[:4], "same"); np.correlate(v, w); np.correlate(w[:3], v, "valid")
np.convolve(v[0], w); np.cov(a, fweights=i[:5] + 1); np.isfortran(a.copy("F"))
np.cov(a.T, b.T, False, True, aweights=rising + 3); np.cov(b, fweights=i[:5], aweights=rising + 3)
np.add.reduceat(holed, i[:5], 1); np.add.reduceat(np.array([1e20, 1, 1, 1]), [0, 2])[1]
np.histogramdd([v, w], 2); np.histogram2d(v, w, rising); np.histogram2d(v, w, (2, 3))
np.histogram2d(v, w, [2, rising]); np.insert(v, mask[0], 1)
np.sum(np.array([1e8, 1, -1e8], "f4"), out=np.zeros(()))
np.prod(np.full(30, 100), out=np.zeros(())); np.select([mask, ~mask], [a.astype("c8"), 1.0])
np.choose(mask[0], [1.0, v.astype("c8")]); np.clip(v, 0, 1, dtype=complex)
np.fft.fft(v.astype("c8"), None, -1, None, None); np.putmask(a, mask, 1) or a
np.place(a, mask, [1, 0]) or a; np.fft.fftfreq(i.max())
np.random.default_rng(i.max()).permutation(i.max()); np.where(mask[0], (1, 2, 3, 4, 5), v)
np.power(i, i - 1, out=np.zeros_like(i), where=i > 0); [0] * i.max(); i.max() * (1, 2)
np.round(a / 0, 1); a.__setitem__((i[:2], 0), b[:1, :2]) or a; setattr(a, "flat", 1) or a
np.convolve(v, np.array([np.nan, 1])); np.correlate([1, np.inf], v.real, "full")
"""
CALLS = REDUCTIONS + [call for line in _LINES.strip().splitlines() for call in line.split("; ")]

# The functions that a GPU lacks, each with a call on a vector `d`.
CPU_ONLY = {
    "nanpercentile": "np.nanpercentile(d, 10)",
    "nanquantile": "np.nanquantile(d, 0.1)",
    "poly": "np.poly(d)",
    "polymul": "np.polymul(d, d)",
    "polyder": "np.polyder(d)",
    "polydiv": "np.polydiv(d, d[:2])",
    "polyint": "np.polyint(d)",
    "roots": "np.roots(d)",
}
# And calls that it cannot do, of functions that it has.
CPU_ONLY_CALLS = [
    "np.subtract.accumulate(d)",
    "np.subtract.reduce(d)",
    "np.multiply.at(d, [0, 0], 2) or d",
    "np.maximum.reduceat(d, [0, 2])",
    "np.std(d, where=d > 0)",
    "np.quantile(d, 0.3, method='hazen')",
    "np.histogram(d, 'auto')",
    "np.pad(d, 1, 'median')",
    "np.partition(d, 1, kind='introselect')",
    "np.isin(d, d, kind='sort')",
]
