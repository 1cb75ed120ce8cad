"""What a release promises, kept in a folder of its own under tests/released.

`python -m tests.releases tests/released/N`, run on the release, writes one. No folder is ever
written again, and no sample here is changed or removed: the folders are checked against them.
"""

import inspect
import json
import pickle
import sys
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numpy as np

import gridwave as gw
from gridwave._cli import main

from .mat_builders import every_class

MODULES = (gw, gw.fft, gw.jump, gw.matlab, gw.particles, gw.plot)
GRID = np.cos(np.arange(30.0)).reshape(5, 6) / 7
WAVES = GRID + 1j * GRID[::-1] * 1e-20
ODD_VALUES = np.array([[np.nan, np.inf, -np.inf, -0.0, 5e-324]])

# The arguments of writematrix, by the file's name.
TEXTS = {
    "plain.csv": {"a": GRID},
    "complex.csv": {"a": WAVES, "header": "Ez, 800 nm\n3"},
    "real.csv": {"a": WAVES, "imag": "imag.csv"},
    "odd.csv": {"a": ODD_VALUES, "header": ["x", "y, in µm", "=1+1", "@z", '"w"']},
    "numbered.csv": {"a": GRID[:, :2], "header": ["gain, dB", "800"]},
    "column.csv": {"a": np.arange(3)[:, None], "header": ["-n"]},
    "unnamed.csv": {"a": GRID[:, :3], "header": ["", "x", ""]},
    "titled.csv": {"a": GRID[:, :2], "header": "Run A, lens in, filter out"},
}


def mat_variables():
    return every_class() | {"greek": "5 µm α 🌊", "bare": {}}


def operators():
    """Each takes GRID."""
    x, prices = np.arange(6) * 1e-5, gw.jump.sinh_grid(100, 6)
    source = gw.Plane(x, x[:5], origin=(1e-5, 0, 0), tilt_x=0.1, tilt_y=0.2)
    screen, path = gw.Plane(x, x[:2], origin=(0, 0, 0.1)), gw.lens_path(source, 0.1)
    return {
        "spherical": gw.ScreenPlan(source, screen.points(), 1e-6, kernel="spherical", path=path),
        "rayleigh": gw.ScreenPlan(
            source, screen, 1e-6, kernel="rayleigh-sommerfeld", method="direct", device="cpu"
        ),
        "convolver": gw.Convolver(WAVES[:2, :3], GRID.shape, "same", method="fft"),
        "jump": gw.jump.MertonJump(prices, prices[:5], 0.6, (0, 0.1), (0.2, 0.1), -0.2),
    }


def descriptions():
    return {
        "plane": gw.Plane(GRID[0], GRID[1], origin=(1, 2, 3), tilt_x=0.1, tilt_y=-0.2),
        "mesh": gw.particles.Mesh((3, 7), (0.1, -1), (0.7, 2), "node", (True, False)),
    }


def reports():
    return {
        "one": gw.compare(GRID.T, GRID),
        "named": gw.compare({"a": GRID, "s": {"b": -GRID}}, {"a": GRID, "s.b": GRID, "t": "text"}),
    }


def report_facts(report):
    facts = {
        name: getattr(report, name) for name in ("ok", "error", "index", "causes", "unchecked")
    }
    parts = {name: report_facts(part) for name, part in report.variables.items()}
    return json.loads(json.dumps(facts | {"variables": parts, "text": str(report)}))


def errors():
    try:
        gw.scatter_add(np.zeros(2), [5], 1, device="cpu")
    except IndexError as error:
        return [error, gw.DeviceError("no driver"), gw.SamplingWarning("a false image")]


def _parameters(function):
    """Such as `axes=(-2, -1)`, with `*` before those that take only a keyword."""
    described = []
    for parameter in inspect.signature(function).parameters.values():
        bare = parameter.replace(annotation=parameter.empty)
        described.append("*" * (parameter.kind == parameter.KEYWORD_ONLY) + str(bare))
    return [text for text in described if not text.startswith("*_")]


def _members(name, thing):
    yield name, [] if issubclass(thing, BaseException) else _parameters(thing)
    yield from ((f"{name} < {base.__name__}", []) for base in thing.__mro__[1:] if _is_error(base))
    protocols = ("call", "len", "getitem", "setitem", "array", "dlpack", "dlpack_device")
    shown = {"_repr_html_", "__cuda_array_interface__", *(f"__{word}__" for word in protocols)}
    for owner in (base for base in thing.__mro__ if base.__module__.startswith("gridwave")):
        for member in vars(owner).keys() | inspect.get_annotations(owner).keys():
            if not member.startswith("_") or member in shown:
                found = getattr(thing, member, None)
                yield f"{name}.{member}", _parameters(found) if inspect.isfunction(found) else []


def _is_error(base):
    return base.__module__ == "builtins" and issubclass(base, BaseException)


def _commands(name, parser):
    yield name, [action.dest for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        yield from ((f"{name} {flag}", []) for flag in action.option_strings)
        if isinstance(action.choices, dict):
            for command, its_parser in action.choices.items():
                yield from _commands(f"{name} {command}", its_parser)


def interface():
    """Every public name, command and flag, with its parameters."""
    found = {}
    for module in MODULES:
        for short in module.__all__:
            name, thing = f"{module.__name__}.{short}", getattr(module, short)
            if inspect.isclass(thing):
                found |= _members(name, thing)
            else:
                found[name] = _parameters(thing) if callable(thing) else []
    parsing = {"autospec": True, "side_effect": SystemExit}
    with mock.patch.object(ArgumentParser, "parse_args", **parsing) as parse, suppress(SystemExit):
        main([])
    found |= _commands("gridwave", parse.call_args.args[0])
    return dict(sorted(found.items()))


def record(folder):
    folder.mkdir(parents=True)
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in interface().items())
    (folder / "interface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

    for group in (operators, descriptions, reports, errors):
        (folder / f"{group.__name__}.pickle").write_bytes(pickle.dumps(group()))
    results = {name: operator(GRID) for name, operator in operators().items()}
    results |= {name: description.points() for name, description in descriptions().items()}
    np.savez(folder / "results.npz", **results)
    facts = {name: report_facts(report) for name, report in reports().items()}
    (folder / "reports.json").write_text(json.dumps(facts, indent=1) + "\n")

    gw.matlab.save(folder / "variables.mat", mat_variables())
    (folder / "variables.json").write_text(json.dumps(list(mat_variables())) + "\n")
    for name, arguments in TEXTS.items():
        imag = {"imag": folder / arguments["imag"]} if "imag" in arguments else {}
        gw.matlab.writematrix(folder / name, **arguments | imag)


if __name__ == "__main__":
    record(Path(sys.argv[1]))
