"""Seeded damage to our own files: each loads, or gets an error that names it."""

import re
import warnings

import h5py
import numpy as np
import pytest
import scipy.io

import gridwave as gw

from .. import mat_builders as build

TEXTS = [
    "Ez, real part\n1.5,\t-2e-3,\t3\n4,\tNaN,\t6.25\n7,\t8,\t-Inf\n",
    "x;y\r\n1,5;2\r\n-3,25;4e2\r\n5;6,75\r\n",
    "1 + 2i  3 - 4.5i\n(5,6)  7e-3-8j\n9  10i\n",
    "0.25\n-1.5\n3.125\n12\n",
]


def outcome(read, path):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", f"{re.escape(str(path))}", UserWarning)
        try:
            return read(path)
        except (ValueError, MemoryError) as error:
            message = str(error)
    assert message.startswith(str(path))
    return message


def fuzz(read, path, contents):
    """Makes sure that the damage was neither always fatal nor always harmless."""
    refused = set()
    for content in contents:
        path.write_bytes(content)
        result = outcome(read, path)
        refused.add(isinstance(result, str))
        yield content, result
    assert refused == {True, False}


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_text_loses_no_row(tmp_path, rng, text):
    alphabet = b'0123456789.,;+-eij \t\n()"%#xN\xb5'
    contents = (build.mutated(rng, text.encode(), alphabet) for _ in range(1500))
    for content, result in fuzz(gw.matlab.readmatrix, tmp_path / "a.txt", contents):
        if isinstance(result, str):
            assert re.search(r", line \d+|holds no numbers", result), content
            continue
        # Only lines at the top may be missing, and none that is only digits and punctuation.
        lines = [line for line in content.splitlines() if line.strip(b" \t,;")]
        assert len(result) <= len(lines), content
        for line in lines[: len(lines) - len(result)]:
            assert not re.fullmatch(rb"[-+.,;\s()]*\d[-+.,;\s()\d]*", line), content


@pytest.mark.parametrize("options", [{"format": "4"}, {}, {"do_compression": True}])
def test_versions_4_to_7(tmp_path, rng, options):
    variables = build.every_class()
    if options.get("format"):
        variables = {name: variables[name] for name in ("a_f4", "word", "sp", "z_single")}
    scipy.io.savemat(tmp_path / "a.mat", variables, **options)
    whole = (tmp_path / "a.mat").read_bytes()
    contents = (build.mutated(rng, whole) for _ in range(500))
    for _, result in fuzz(gw.matlab.load, tmp_path / "a.mat", contents):
        if options.get("do_compression") and not isinstance(result, str):  # it has checksums
            build.assert_same_value(result.get("cube", variables["cube"]), variables["cube"])


def damage_structure(rng, file):
    """Leaves sound HDF5 that is not what MATLAB writes."""
    names = []
    file.visit(names.append)
    name, other = rng.choice(names, 2)
    node, kept = file[name], dict(file[name].attrs)
    junk = [
        np.uint64(rng.integers(0, 5, rng.integers(0, 4, rng.integers(0, 4)))),
        np.uint64([2**63, 2**40]),
        np.array([-1.5, np.nan]),
        np.bytes_(rng.choice(["cell", "struct", "char", "double", "int8", "logical", "table"])),
        np.zeros(2, [("real", "f8")]),
        np.array([[file[other].ref, h5py.Reference()]], h5py.ref_dtype)[:, : rng.integers(1, 3)],
        h5py.Empty("f8"),
    ]
    value, action = junk[rng.integers(len(junk))], rng.integers(4)
    if action == 0:
        node.attrs["MATLAB_class"] = junk[3]
    elif action == 1:
        node.attrs["MATLAB_" + rng.choice(["class", "empty", "sparse", "fields"])] = value
    else:
        del file[name]
        if action == 2:
            file.create_dataset(name, data=value).attrs.update(kept)


@pytest.mark.large
def test_version_73(tmp_path, rng):
    path = tmp_path / "a.mat"
    with build.v73(path, build.every_class()):
        pass
    whole = path.read_bytes()

    def with_damaged_structure():
        path.write_bytes(whole)
        with h5py.File(path, "r+") as file:
            damage_structure(rng, file)
        return path.read_bytes()

    for damaged in (with_damaged_structure, lambda: build.mutated(rng, whole)):
        for _, result in fuzz(gw.matlab.load, path, (damaged() for _ in range(200))):
            assert isinstance(result, str | dict)
