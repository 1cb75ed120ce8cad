"""Tables, maps and times on either side of a comparison."""

import datetime

import numpy as np
import pytest

import gridwave as gw

from ..mat_builders import save_objects, stored_map, stored_object

pd = pytest.importorskip("pandas")

X = np.array([1.5, 2.5, 4.0])
DAYS = np.array(["2026-03-01", "2026-03-02", "2026-03-04"], "datetime64[D]")


@pytest.fixture
def saved(tmp_path):
    def save(**variables):
        save_objects(tmp_path / "a.mat", variables)
        return tmp_path / "a.mat"

    return save


def frame():
    return pd.DataFrame({"x": X, "n": [1, 2, 3]})


def test_a_table_against_a_dict_of_columns(saved):
    path = saved(t=frame().assign(note=["a", "b", "c"]))
    report = gw.compare({"t": {"x": X, "n": [1, 2, 3]}}, path)
    assert (report.ok, list(report.variables)) == (True, ["t.x", "t.n"])
    assert not gw.compare({"t": {"x": X, "n": [1, 2, 4]}}, path)
    assert gw.compare(gw.matlab.load(path), path)
    with pytest.raises(ValueError, match=r"no numeric variable 't\.n'"):
        gw.compare(path, {"t": {"x": X}})


@pytest.mark.parametrize("text", [{}, {"note": ["a", None, "c"]}])
@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("turn", [1, -1])
def test_a_table_against_a_dataframe(saved, text, named, turn):
    path = saved(t=frame())
    for ours, ok in [(frame()[["n", "x"]], True), (frame().assign(n=[1, 2, 4]), False)]:
        ours = ours.assign(**text)
        for theirs in (path, gw.matlab.load(path)):
            report = gw.compare(*[{"t": ours} if named else ours, theirs][::turn])
            assert (report.ok, sorted(report.variables)) == (ok, ["t.n", "t.x"])


def test_no_column_of_a_dataframe_is_passed_over(saved):
    path = saved(t=frame())
    for ours in (frame().assign(y=X), frame().rename_axis("y"), frame().assign(y=[1, "a", None])):
        with pytest.raises(ValueError, match=r"no numeric variable 't\.y"):
            gw.compare(ours, path)
    with pytest.raises(ValueError, match=r"two variables named 't\.x'"):
        gw.compare({"t": frame().set_axis(["x", "x"], axis=1)}, path)
    with pytest.raises(ValueError, match="several tables"):
        gw.compare(frame(), saved(t=frame(), u=frame()))


def test_a_dataframe_of_numbers_is_still_a_matrix(saved):
    matrix = frame().to_numpy()
    for ours, theirs in [(frame(), matrix), ({"m": frame()}, {"m": matrix}), (frame(), frame())]:
        assert gw.compare(ours, theirs)
        assert gw.compare(theirs, ours)
    assert gw.compare(frame(), saved(m=matrix, t=-frame()))


def test_a_bare_array_is_matched_with_the_only_plain_one(saved):
    path = saved(a=X, t=frame(), m=stored_map(["k"], [X]), d=np.timedelta64(3, "s"), days=DAYS)
    assert gw.compare(X, path)
    assert gw.compare(X + 1j * X, (path, path))
    assert gw.compare(X, {"a": X, "d": datetime.timedelta(1)})
    with pytest.raises(ValueError, match="several variables"):
        gw.compare(path, X)
    with pytest.raises(TypeError, match="whose numbers cannot be compared"):
        gw.compare((path, path), X + 1j * X)


def test_a_maps_keys_are_matched_by_value(saved):
    path = saved(m=stored_map([np.ones((1, 1)), np.full((1, 1), 2.5)], [X, -X]))
    for ours in ({1: X, 2.5: -X}, {1.0: X, 2.5: -X}):
        assert gw.compare({"m": ours}, path)
        assert gw.compare(path, {"m": ours})
    assert not gw.compare({"m": {1: X, 2.5: X}}, path)


def test_a_duration_counts_as_seconds(saved):
    times = np.arange(1, 9) / 44100
    stored = {"d": 1000 * times[None], "one": np.full((1, 1), 90e3)}
    path = saved(**{name: stored_object("duration", millis=ms) for name, ms in stored.items()})
    for one in (90, np.timedelta64(90, "s"), datetime.timedelta(minutes=1.5), pd.Timedelta("90s")):
        assert gw.compare({"d": times, "one": one}, path)
    assert not gw.compare({"d": times + 2e-9}, path)
    assert not gw.compare({"one": np.timedelta64(90, "ms")}, path)
    assert gw.compare(np.timedelta64(30, "fs"), 30e-15)


@pytest.mark.parametrize("times", [DAYS, DAYS - DAYS[0]])
def test_row_times_are_compared(saved, times):
    index = pd.Index(times)
    path = saved(t=frame().set_axis(index.rename("Time")))
    assert "t.Time" in gw.compare({"t": frame().set_axis(index)}, path).variables
    assert gw.compare({"t": {"Time": times, "x": X}}, path)
    late = times + np.array([0, 1, 0], "timedelta64[ms]")
    assert not gw.compare({"t": {"Time": late, "x": X}}, path)


def test_dates_are_compared_where_a_file_has_several(saved):
    path = saved(d=stored_object("datetime", data=DAYS.astype("M8[ms]").astype(float)[None]))
    zoned = pd.Series(DAYS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    assert gw.compare({"d": zoned}, path)
    assert not gw.compare({"d": DAYS + np.timedelta64(1, "D")}, path)
    assert gw.compare(
        {"a": 1, "d": DAYS + np.timedelta64(1, "D")}, {"a": 1, "d": DAYS}
    ).unchecked == ("d",)
    report = gw.compare({"a": 1, "stamp": DAYS[0], "d": DAYS}, {"a": 1, "stamp": DAYS[1]})
    assert (report.ok, report.unchecked) == (True, ("stamp", "d"))


@pytest.mark.parametrize(
    "elapsed",
    [
        datetime.timedelta(seconds=3),
        np.timedelta64(3, "s"),
        np.array([1, 2], "m8[M]"),
        [datetime.timedelta(1), datetime.timedelta(2)],
    ],
    ids=range(4),
)
def test_durations_are_labels_unless_a_file_has_an_object_there(saved, elapsed):
    ours = {"x": X, "elapsed": elapsed}
    for theirs in ({"x": X}, {"x": X, "elapsed": elapsed * 2}, saved(x=X, t=frame())):
        report = gw.compare(ours, theirs)
        assert (report.ok, "elapsed" in report.unchecked) == (True, True)
    assert gw.compare(ours, X)
    with pytest.raises(TypeError, match="no numeric variable 'elapsed'"):
        gw.compare(ours, {"x": X, "elapsed": 3})


def test_no_duration_of_a_file_is_passed_over(saved):
    spans = DAYS - DAYS[0]
    path = saved(d=spans, t=frame().assign(lap=spans))
    assert set(gw.compare(gw.matlab.load(path), path).variables) == {"d", "t.x", "t.n", "t.lap"}
    assert set(gw.compare(path, gw.matlab.load(path)).variables) == {"d", "t.x", "t.n", "t.lap"}
    with pytest.raises(ValueError, match="no numeric variable 'd'"):
        gw.compare(path, {"t": frame().assign(lap=spans)})
    with pytest.raises(ValueError, match=r"no numeric variable 't\.other'"):
        gw.compare({"t": {"x": X, "other": spans}}, path)
    with pytest.raises(TypeError, match="no numeric variable 'd'"):
        gw.compare({"t": {"x": X}, "d": np.array([0, 1, 3], "m8[M]")}, path)


@pytest.mark.parametrize("times", [DAYS.astype("M8[us]"), (DAYS - DAYS[0]).astype("m8[us]")])
@pytest.mark.parametrize("listed", [list, np.ndarray.tolist, lambda a: list(pd.Series(a))])
@pytest.mark.parametrize("turn", [1, -1])
def test_a_list_of_times_is_an_array(saved, times, listed, turn):
    path = saved(t=pd.DataFrame({"d": times}))
    for ours, ok in [(times, True), (times + np.array([0, 1, 0], "m8[s]"), False)]:
        for table in ({"d": listed(ours)}, pd.DataFrame({"d": listed(ours)})):
            report = gw.compare(*[{"t": table}, path][::turn])
            assert (report.ok, list(report.variables)) == (ok, ["t.d"])


def test_dates_centuries_apart_do_not_wrap_round(saved):
    steps = np.arange(3).astype("m8[D]")
    path = saved(t=pd.DataFrame({"d": np.datetime64("2023-01-01", "ns") + steps}))
    late = np.datetime64("2607-07-22T23:34:33.709551") + steps
    for ours in (late, pd.Series(late).dt.tz_localize("UTC")):
        assert not gw.compare({"t": {"d": ours}}, path)
        assert not gw.compare(path, {"t": {"d": ours}})


def test_a_dataframe_of_pandas_own_numbers_is_a_matrix():
    for ours in (frame()[["x"]], frame()):
        assert gw.compare({"m": ours.convert_dtypes()}, {"m": ours.to_numpy()})
        assert gw.compare(ours.to_numpy(), ours.convert_dtypes())
        assert not gw.compare({"m": ours.convert_dtypes()}, {"m": ours.to_numpy() + 1})


def test_a_dataframe_of_text_is_unchecked():
    numbered = pd.DataFrame({"a": ["p", "q"]}).rename_axis("id")
    for text in (numbered, pd.DataFrame([["p", "q"]], columns=["a", "a"])):
        both = {"x": X, "t": text}
        for sides in [(both, {"x": X}), ({"x": X}, both), (both, both)]:
            report = gw.compare(*sides)
            assert (report.ok, report.unchecked) == (True, ("t",))


def test_numbers_under_a_repeated_name_are_not_passed_over(saved):
    repeated = frame().assign(note="a").set_axis(["x", "x", "note"], axis=1)
    assert gw.compare({"x": X}, {"x": X, "t": repeated}).unchecked == ("t",)
    with pytest.raises(TypeError, match="distinct names"):
        gw.compare({"x": X, "t": repeated}, {"x": X})
    with pytest.raises(ValueError, match=r"two variables named 't\.x'"):
        gw.compare(saved(t=frame()[["x"]]), {"t": repeated})
