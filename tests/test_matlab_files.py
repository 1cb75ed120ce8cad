import json

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import gridwave as gw

from .arrays import assert_same

MATRIX = np.array([[1.5, -2, 3e-7], [4, 5.25, 6]])


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (tmp_path / "a.txt").write_bytes(text.encode(encoding))
        return gw.matlab.readmatrix(tmp_path / "a.txt")

    return write_and_read


@pytest.mark.parametrize("separator", [",", ";", "\t", " ", "   ", ",\t", ", "])
@pytest.mark.parametrize(
    "form",
    [
        "{0}\n{1}",
        "\ufeff{0}\r\n{1}\r\n",
        "{0}\r{1}\r",
        "\n{0}\n\n{1}\n \n",
        "{0}{sep}\n{1}{sep}\n",
        "Ez, real part\n{0}\n{1}\n",
        "% Run 3 of 5, in µm\n\nx{sep}y{sep}z\n{0}\n{1}\n",
        "Screen{sep}{sep}\n{sep}{sep}\n{0}\n{1}\n{sep}{sep}\n",
        "# rows: 2\n{0}\n{1}\n",
        "512x512 screen\n{0}\n{1}\n",
    ],
)
def test_text_as_people_save_it(read, form, separator):
    rows = [separator.join(map(str, row)) for row in MATRIX.tolist()]
    assert_same(read(form.format(*rows, sep=separator)), MATRIX)


def test_text_is_exact_and_always_two_dimensional(read, rng):
    values = rng.standard_normal(50) * 10.0 ** rng.integers(-300, 300, 50)
    assert_same(read("\n".join(map(repr, values.tolist()))), values[:, None])
    assert_same(read("7"), [[7.0]])


def test_quoted_complex_and_special_values(read):
    assert_same(read('"x","y z"\n"1.5","-2"'), [[1.5, -2]])
    assert_same(read("1+2i,3\n-1e-3-4j,5i"), [[1 + 2j, 3], [-1e-3 - 4j, 5j]])
    assert_same(read("NaN,inf\n-Inf,1"), [[np.nan, np.inf], [-np.inf, 1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3\n4,5", "line 2: 1 values, but line 1 has 2"),
        ("Title\n1,2\n\n3,x", "line 4, column 2: 'x' is not a number"),
        ("1,,3\n4,5,6", "line 1, column 2: no value"),
        ("1\t\t3\n4\t\t6", "line 1, column 2: no value"),
        ("abc,2,3\n4,5,6", "line 1, column 1"),
        ("1.O5\n2", "line 1, column 1"),
        ("-1.#IND\n2", "line 1, column 1"),
        ("nan(ind)\n2", "line 1, column 1"),
        ("<missing>\n2", "line 1, column 1"),
        ("O.5\n2", "line 1, column 1"),
        ("NaN NaN\n1,2", "line 1, column 1"),
        ("1,2\n3,4\n% end", "line 3"),
        ("#N/A\n2", "line 1, column 1"),
        ("1,2\nEphi\n3,4", "line 2"),
        ("1,5;2\n3;4", "line 1, column 1: '1,5' is not a number; numbers need a decimal point"),
        ('"6,000",1\n"7,000",2', "line 1, column 1"),
        ("Only a title", "'Only' is not a number"),
        ("\n", "holds no numbers"),
    ],
)
def test_damaged_text_is_never_dropped(read, text, message):
    with pytest.raises(ValueError, match=rf"a\.txt.*{message}"):
        read(text)


def test_other_encodings(read):
    assert_same(read("µm\n1,2", "cp1252"), [[1.0, 2.0]])
    with pytest.raises(ValueError, match="UTF-16"):
        read("1,2", "utf-16")


def test_a_pair_of_files(tmp_path):
    real, imag = tmp_path / "re.txt", tmp_path / "im.txt"
    real.write_text("Real\n1,\t2\n")
    imag.write_text("Imaginary\n3,\tInf\n")
    assert_same(gw.matlab.readmatrix(real, imag), [[1 + 3j, complex(2, np.inf)]])
    imag.write_text("3\n4\n")
    with pytest.raises(ValueError, match=r"has shape \(1, 2\), but .* has \(2, 1\)"):
        gw.matlab.readmatrix(real, imag)


def test_load_by_name(tmp_path):
    path, mask = tmp_path / "a.mat", np.array([[True, False]])
    scipy.io.savemat(path, {"a": MATRIX, "z": (1j * MATRIX).astype("c8"), "m": mask, "s": "text"})
    loaded = gw.matlab.load(path, ["z", "m"])
    assert list(loaded) == ["z", "m"]
    assert_same(loaded["z"], (1j * MATRIX).astype("c8"))
    assert_same(loaded["m"], mask)
    assert_same(gw.matlab.load(str(path), "a")["a"], MATRIX)
    with pytest.warns(UserWarning, match=r"leaves out s \(char\)"):
        assert list(gw.matlab.load(path)) == ["a", "z", "m"]
    with pytest.raises(ValueError, match=r"s \(char\)"):
        gw.matlab.load(path, "s")
    with pytest.raises(ValueError, match=r"no variable 'b'; it has \['a', 'z', 'm', 's'\]"):
        gw.matlab.load(path, "b")


def test_a_sparse_logical_does_not_stop_the_rest(tmp_path):
    mask = scipy.sparse.csc_matrix(np.eye(3, dtype=bool))
    scipy.io.savemat(tmp_path / "a.mat", {"m": mask, "a": MATRIX})
    with pytest.warns(UserWarning, match=r"m \(sparse\)"):
        assert_same(gw.matlab.load(tmp_path / "a.mat")["a"], MATRIX)


def test_v73_objects_and_links_are_not_numbers(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        for name, kind, data in [("a", b"double", MATRIX.T), ("t", b"table", np.ones(6, "u4"))]:
            file.create_dataset(name, data=data).attrs["MATLAB_class"] = np.bytes_(kind)
        file["e"] = h5py.ExternalLink("other.mat", "a")
    with pytest.warns(UserWarning, match=r"e \(link\), t \(table\)"):
        loaded = gw.matlab.load(tmp_path / "a.mat")
    assert list(loaded) == ["a"]
    assert_same(loaded["a"], MATRIX)


def test_files_that_are_not_mat_files(tmp_path):
    path = tmp_path / "a.mat"
    with pytest.raises(FileNotFoundError):
        gw.matlab.load(path)
    scipy.io.savemat(path, {"a": np.ones((20, 20))})
    for content in (path.read_bytes()[:500], b"", b"# Created by Octave\n" * 20):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"a\.mat is damaged or is not a MAT-file"):
            gw.matlab.load(path)


def test_numeric_variables_that_matlab_wrote(matlab_files):
    checked = 0
    for file, entry in json.loads((matlab_files / "expected.json").read_text()).items():
        for name, facts in entry["variables"].items():
            nested = not name.isidentifier()
            if nested or facts.get("sparse") or facts["dtype"] in ("char", "cell", "struct"):
                continue
            if entry["format"] == "text":
                values = gw.matlab.readmatrix(matlab_files / file)
            else:
                values = gw.matlab.load(matlab_files / file, name)[name]
            assert (list(values.shape), values.dtype) == (facts["shape"], facts["dtype"]), name
            total = values[np.isfinite(values)].sum(dtype=complex)
            assert total == pytest.approx(complex(*facts["sum"]), rel=1e-12, abs=1e-12), name
            if element := facts.get("element"):
                assert values[tuple(element["index"])] == complex(*element["value"]), name
            checked += 1
    assert checked > 80
