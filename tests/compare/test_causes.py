"""Seeded properties of the diagnosis, and the mistakes that users really make."""

import itertools
import re

import numpy as np
import pytest

import gridwave as gw

from ..reference import complex_noise

SHAPES = [(16, 16), (13, 13), (12, 20), (21, 10), (9, 8, 11), (50,), (1, 37)]


def some_axes(rng, a):
    axes = [axis for axis, length in enumerate(a.shape) if length > 1]
    return tuple(axes) if rng.random() < 0.5 else (rng.choice(axes),)


def reversed_(rng, a):
    axes = some_axes(rng, a)
    return np.roll(np.flip(a, axes), 1, axes)


def shifted(rng, a):
    """Never by a half, which is an fftshift."""
    axes = some_axes(rng, a)
    return np.roll(
        a, [rng.choice([-1, 1]) * rng.integers(1, (a.shape[i] - 1) // 2) for i in axes], axes
    )


def with_wrong_border(rng, a):
    inside = tuple(slice(1, -1) if length > 1 else slice(None) for length in a.shape)
    result = np.full(a.shape, rng.choice([0, np.nan, 1e9]), a.dtype)
    result[inside] = a[inside]
    return result


MISTAKES = {
    "transposed": lambda rng, a: a.T,
    "column-major": lambda rng, a: a.ravel(order="F").reshape(a.shape),
    "conjugated": lambda rng, a: a.conj(),
    "swapped-parts": lambda rng, a: a.imag + 1j * a.real,
    "half-spectrum": lambda rng, a: a[..., : a.shape[-1] // 2 + 1],
    "reversed": reversed_,
    "fftshift": lambda rng, a: [np.fft.fftshift, np.fft.ifftshift][rng.integers(2)](a),
    "scaled": lambda rng, a: a * [-1, a.size, a.size**-0.5, 0.3721][rng.integers(4)],
    "shifted": shifted,
    "single-precision": lambda rng, a: a.astype(np.complex64),
    "border": with_wrong_border,
}
REARRANGING = {"transposed", "column-major"}
ALLOWABLE = sorted(set(MISTAKES) - {"scaled", "border"})


def data_for(rng, shape, causes):
    if "half-spectrum" in causes:
        return np.fft.fftn(rng.standard_normal(shape))
    return complex_noise(rng, *shape)


def shapes_for(causes):
    """A vector cannot be transposed, and a square in the other order is just that."""
    shapes = [s for s in SHAPES if sum(n > 1 for n in s) > 1 or not REARRANGING & set(causes)]
    return [s for s in shapes if "column-major" not in causes or s[0] != s[-1]]


def follow_advice(report, actual):
    for code in re.findall(r": use (.*)", str(report).split("hint:")[0]):
        actual = eval(code, {"np": np, "gw": gw, "actual": actual})
    return actual


def check_advice(report, actual, expected):
    """What it says to do works, and nothing passes without it."""
    assert not report
    if "border" not in report.causes:
        rtol = 1e-5 if "single-precision" in report.causes else None
        assert gw.compare(follow_advice(report, actual), expected, rtol=rtol), report
    if not {"scaled", "border"} & set(report.causes):
        assert gw.compare(actual, expected, allow=report.causes).causes == report.causes
        assert gw.compare(actual, expected, allow=report.causes)


@pytest.mark.parametrize("cause", MISTAKES)
def test_each_cause_is_named(rng, cause):
    for shape in 3 * shapes_for([cause]):
        expected = data_for(rng, shape, [cause])
        actual = MISTAKES[cause](rng, expected)
        report = gw.compare(actual, expected)
        assert report.causes == (cause,), shape
        check_advice(report, actual, expected)


# Each of these pairs can do what something simpler does.
SIMPLER = {
    ("conjugated", "swapped-parts"): [{"scaled"}],
    ("fftshift", "shifted"): [{"shifted"}, {"fftshift"}],
    ("reversed", "shifted"): [{"reversed", "fftshift"}],
    ("half-spectrum", "reversed"): [{"half-spectrum", "conjugated"}],
    ("transposed", "column-major"): [{"column-major"}],
}


@pytest.mark.large
@pytest.mark.parametrize("pair", list(itertools.combinations(MISTAKES, 2)), ids="+".join)
def test_each_pair_is_named_in_either_order(rng, pair):
    for shape, order in itertools.product(shapes_for(pair), [pair, pair[::-1]]):
        if order[1] == "half-spectrum" and order[0] in ("column-major", "shifted", "border"):
            continue  # what is halved is no longer a spectrum, so the other half is lost
        expected = actual = data_for(rng, shape, pair)
        if order == ("fftshift", "half-spectrum") and any(length % 2 for length in shape):
            continue
        for cause in order:
            actual = MISTAKES[cause](rng, actual)
        report = gw.compare(actual, expected)
        assert set(report.causes) in [set(pair), *SIMPLER.get(pair, [])], (shape, order)
        check_advice(report, actual, expected)


@pytest.mark.parametrize("cause", [None, *sorted(set(MISTAKES) - {"half-spectrum"})])
def test_swapped_ephi_and_erho(rng, tmp_path, cause):
    fields = dict(zip(["Ez", "Ephi", "Erho"], complex_noise(rng, 3, 12, 9), strict=True))
    gw.matlab.save(tmp_path / "screen.mat", fields)
    mistake = MISTAKES[cause] if cause else lambda rng, a: a
    ours = {"Ez": fields["Ez"], "Ephi": mistake(rng, fields["Erho"]), "Erho": fields["Ephi"]}
    report = gw.compare(ours, tmp_path / "screen.mat")
    assert set(report.causes) == {"swapped-variables", cause} - {None}
    assert [part.ok for part in report.variables.values()] == [True, False, False]
    assert "actual holds the values expected of Erho" in str(report.variables["Ephi"])
    allowed = gw.compare(ours, tmp_path / "screen.mat", allow="swapped-variables")
    assert allowed.ok == (cause is None)


def test_one_variable_cannot_stand_for_two(rng):
    a, b, c = rng.standard_normal((3, 5))
    expected = {"a": a, "b": b, "c": c, "m": 3.0, "n": 4.0}
    assert gw.compare({"a": c}, expected).causes == ("swapped-variables",)
    for actual in ({"a": a, "b": a}, {"a": c, "b": c}, {"m": 4.0}):
        assert not gw.compare(actual, expected, allow="swapped-variables")


@pytest.mark.large
@pytest.mark.parametrize("shape", [*SHAPES, (), (2,), (3,), (2, 2), (4, 4), (5, 3)], ids=str)
def test_unrelated_data_get_no_cause(rng, shape):
    makers = [rng.standard_normal, rng.random, lambda s: complex_noise(rng, *s)]
    makers.append(lambda s: np.exp(2j * np.pi * rng.random(s)))
    if np.prod(shape) > 15:
        makers.append(lambda s: rng.integers(0, 10, s))
    half = (*shape[:-1], shape[-1] // 2 + 1) if shape else ()
    for make, other in itertools.product(makers, [shape, shape[::-1], half]):
        report = gw.compare(make(other), make(shape), allow=ALLOWABLE)
        assert (report.ok, report.causes) == (False, ())


@pytest.mark.large
@pytest.mark.parametrize("cause", [None, *ALLOWABLE])
def test_no_real_mismatch_passes(rng, cause):
    """One wrong element among many, where a search that only sampled would miss it."""
    expected = data_for(rng, (300, 250), [cause])
    for wrong in (1e-4 * abs(expected).max(), np.nan, np.inf):
        actual = (MISTAKES[cause](rng, expected) if cause else expected).copy()
        actual.flat[rng.integers(actual.size)] += wrong
        report = gw.compare(actual, expected, allow=ALLOWABLE)
        assert (report.ok, report.causes) == (False, ())


def test_every_cause_must_be_allowed(rng):
    expected = complex_noise(rng, 4, 6)
    actual = expected.conj().T
    for allow in ((), "transposed", ["conjugated", "shifted"]):
        report = gw.compare(actual, expected, allow=allow)
        assert (report.ok, report.causes) == (False, ("transposed", "conjugated"))
    actual[5, 2] += 1e-12
    report = gw.compare(actual, expected, allow={"conjugated", "transposed"})
    assert (report.ok, report.index) == (True, (5, 2))
    assert report.error == pytest.approx(1e-12 / abs(expected).max(), rel=1e-3)
    assert "allowed: transposed, conjugated" in str(report)
    gw.assert_matches(expected[:, :4].T, expected[:, :4], allow="column-major")
    for allow in ("scaled", ["border"], "transpose", [3], None):
        with pytest.raises(ValueError, match=r"allow (cannot hold|must be one of)"):
            gw.compare(expected, expected, allow=allow)


def test_a_sine_passes_though_most_bins_are_noise(device):
    sine = np.sin(2 * np.pi * 5 * np.arange(64) / 64)
    exact = np.zeros(64, complex)
    exact[[5, -5]] = -32j, 32j
    gw.assert_matches(gw.matlab.fft(sine, device=device), exact)
    gw.assert_matches(gw.matlab.fft(sine, device=device), np.fft.fft(sine))


def test_an_unscaled_inverse_of_a_conjugated_spectrum(rng, device):
    signal = rng.standard_normal(100)
    back = gw.fft.irfft(np.fft.rfft(signal).conj(), norm="forward", device=device)
    report = gw.compare(back, signal)
    assert report.causes == ("reversed", "scaled")
    assert "actual is expected times N (N = 100): use actual / 100" in str(report)


def test_half_spectra(rng):
    x = rng.standard_normal((1024, 6))
    report = gw.compare(np.fft.rfft(x[:, 0]), np.fft.fft(x[:, :1], axis=0))
    assert "actual is the first 513 of 1024 bins: use gw.fft.full_spectrum" in str(report)
    half, whole = np.fft.rfft(x, axis=0), np.fft.fft(x, axis=0)
    check_advice(gw.compare(half, whole), half, whole)
    assert gw.compare(abs(half), abs(whole)).causes == ("half-spectrum",)
    assert gw.compare((2 - 1j) * half, whole).causes == ("half-spectrum", "scaled")
    assert "expected is the first 513 of 1024 bins" in str(gw.compare(whole, half))
    whole[800, 3] += 1
    assert not gw.compare(half, whole, allow="half-spectrum")
    assert not gw.compare(whole, half, allow="half-spectrum")


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (-1, "times -1:"),
        (1 / 60, "times 1/N (N = 60):"),
        (-(10**0.5), "times -sqrt(N) (N = 10):"),
        (-1j, "times -i:"),
        (2 * np.pi, "times 2*pi:"),
        (1.0005, "times 1.0005:"),
        (1e-200, "times 1e-200:"),
        (3 * np.exp(0.25j), "times 3 at a phase of 0.25 rad:"),
    ],
)
def test_the_text_gives_the_factor(rng, factor, words):
    expected = rng.standard_normal((6, 10))
    expected[2, 3] = np.nan
    assert words in str(gw.compare(factor * expected, expected))


@pytest.mark.parametrize("cause", sorted(set(MISTAKES) - {"single-precision"}))
def test_causes_are_found_through_five_printed_digits(rng, tmp_path, cause):
    expected = data_for(rng, (30, 44), [cause])
    paths = tmp_path / "re.csv", tmp_path / "im.csv"
    for path, part in zip(paths, (expected.real, expected.imag), strict=True):
        np.savetxt(path, part, "%.5g", ",")
    for _ in range(4):
        assert gw.compare(MISTAKES[cause](rng, expected), paths).causes == (cause,)


def test_shifts_of_data_without_a_single_peak(rng):
    y, x = np.ogrid[-150:150, -100:100]
    impulse, disc = (x == 3) & (y == 7), x**2 + y**2 < 60**2
    for expected in (
        impulse,
        disc,
        np.exp(-(x**2 + y**2) / 9e3),
        np.exp(6j * rng.random((300, 200))),
    ):
        report = gw.compare(np.roll(expected, (31, -1), (0, 1)), expected)
        assert report.causes == ("shifted",)
        assert "np.roll(actual, (-31, 1), (0, 1))" in str(report)


def test_flat_buffers(rng):
    expected = rng.integers(0, 1000, (5, 7))
    for pair in ((expected.ravel("F"), expected), (expected, expected.reshape(-1, 1, order="F"))):
        assert gw.compare(*pair).causes == ("column-major",)
        check_advice(gw.compare(*pair), *pair)
    report = gw.compare(expected.ravel(), expected)
    assert (report.causes, "use actual.reshape((5, 7))" in str(report)) == ((), True)


@pytest.mark.parametrize("shape", [(5, 7), (8, 8), (2, 30), (64, 48)])
def test_both_sides_reshaped_from_one_matrix(rng, shape):
    matrix = rng.random(shape)
    for new in [(-1,), (-1, 1), (shape[1], shape[0], 1), (4, -1)][: 3 + (matrix.size % 4 == 0)]:
        pair = matrix.reshape(new), matrix.reshape(new, order="F")
        if not np.array_equal(*pair):
            assert gw.compare(*pair).causes == ("column-major",)
            check_advice(gw.compare(*pair), *pair)


def test_a_moved_impulse_is_shifted_though_a_reshape_would_move_it_too():
    impulse = np.eye(1, 35, 7)[0]
    assert gw.compare(impulse, impulse.reshape(5, 7).ravel("F")).causes == ("shifted",)


def test_borders():
    expected = np.ones((20, 30))
    actual = np.pad(expected[2:, :-3], [(2, 0), (0, 3)])
    assert "border: [2:20, 0:27] matches" in str(gw.compare(actual, expected))
    for place in [(0, 5), (1, slice(None)), (slice(10), slice(None))]:
        actual = expected.copy()
        actual[place] = 7
        assert gw.compare(actual, expected).causes == ()


def test_small_errors_get_a_hint_and_no_cause(rng):
    expected = complex_noise(rng, 8, 9)
    report = gw.compare(expected * np.exp(5e-9j * rng.standard_normal((8, 9))), expected)
    assert report.causes == ()
    assert re.search(r"hint: .* long phase .* rtol=1e-0[78]", str(report))
    assert "hint" not in str(gw.compare(expected + 0.1, expected))
    assert "hint: actual is all zeros" in str(gw.compare(0 * expected, expected))
    assert gw.compare([1.000001, 2, 100003], [1.0, 2, 100003.001]).causes == ()
    single = expected.astype("c8").astype("c16")
    assert gw.compare(single, expected).causes == ("single-precision",)
    assert gw.compare(expected, single).causes == ("single-precision",)


@pytest.mark.parametrize("levels", [2, 5])
def test_shifts_of_labels(rng, levels):
    expected = rng.integers(0, levels, (200, 230))
    for shift in [(-1, 0), (0, -1), (77, 5), (-60, 101)]:
        assert gw.compare(np.roll(expected, shift, (0, 1)), expected).causes == ("shifted",)


def test_the_likelier_of_two_explanations(rng):
    x = np.linspace(-1, 1, 64)
    beam, a = np.exp(-9 * (x[:, None] ** 2 + x**2)), rng.standard_normal((12, 17))
    assert gw.compare(np.roll(beam, 1, 0), beam).causes == ("shifted",)
    assert gw.compare({"a": a.T}, {"a": a, "aT": a.T}).causes == ("transposed",)
    assert "use np.flip(actual, (0,))" in str(gw.compare(a[::-1], a))
    assert "a flip" not in str(gw.compare(np.roll(a[::-1], 3, 1), a))
    for actual in (a[None], a[..., None]):
        report = gw.compare(actual, a)
        assert (report.causes, "use actual.reshape((12, 17))" in str(report)) == ((), True)


def test_single_precision_is_not_taken_for_a_factor(rng):
    spectrum = np.fft.fft2(rng.standard_normal((48, 48)) + 5)
    assert gw.compare(spectrum.astype("c8"), spectrum).causes == ("single-precision",)
    report = gw.compare((spectrum * 48**2).astype("c8"), spectrum)
    assert (report.causes, "N = 2304" in str(report)) == (("scaled", "single-precision"), True)


def test_a_factor_against_printed_digits(rng, tmp_path):
    expected, path = rng.standard_normal((12, 17)), tmp_path / "a.csv"
    np.savetxt(path, expected, "%.5g", ",")
    check_advice(gw.compare(0.37 * expected, path), 0.37 * expected, path)
    assert "times about 2.7182" in str(gw.compare(np.e * expected, path))
