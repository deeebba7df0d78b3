import numpy as np
import pytest

from taems.errors import TaemsError
from taems.traces.reading import read_traces
from tests.support.logs import episodes, read_text


def test_blanks_text_and_infinities(tmp_path):
    log = "a,b,quality\n1,NA,1\nDNF,2,2\n,inf,3\n4,4,\n5,n/a,#DIV/0!\n0,NaN,-inf\n"
    traces = read_text(tmp_path, log)
    assert episodes(traces) == [
        ({"a": 1}, 1),
        ({"a": None, "b": 2}, 2),
        ({"b": None}, 3),
        ({"a": 4, "b": 4}, None),
        ({"a": 5}, None),
        ({"a": 0}, None),
    ]
    assert [traces.why_set_aside(episode) for episode in range(6)] == [
        None,
        "'a' is 'DNF'",
        "'b' is 'inf'",
        "'quality' has no number",
        "'quality' is '#DIV/0!'",
        "'quality' is '-inf'",
    ]
    assert traces.why_set_aside(1, ["b"]) is None
    assert traces.take(slice(1, 3)).with_methods(["a"]).why_set_aside(0) == "'a' is 'DNF'"


def test_which_columns_are_methods(tmp_path):
    log = (
        ",Episode,car,day,often_out,never,done,quality\n"
        "0,x,911,2024-01-01,DNF,,TRUE,1\n"
        "1,y,Miata,2024-01-02,DNF,,FALSE,2\n"
        "2,z,Civic,2024-01-03,7,,TRUE,3\n"
    )
    traces = read_text(tmp_path, log)
    assert traces.methods == ("often_out", "never", "done")
    assert (traces.label_kind, traces.labels.tolist()) == ("episode", ["x", "y", "z"])
    assert "'car', 'day'" in traces.notes[-1]
    with pytest.raises(TaemsError, match="'day': that column holds text such as '2024-01-01'"):
        traces.rows_of(["day"])


@pytest.mark.parametrize(
    "names",
    [
        ["min", "max", "sum"],
        ["1", "007", "1.10"],
        ["no", "null", "NA", "~"],
        ["#runs", "c&j (kg)", "质量", "'tis", "a;b", "*", "^a$"],
        ["agent", "start", "finish", "cost"],
        ["method"],
        ["a", "A"],
    ],
)
def test_names_stay_as_they_are(tmp_path, names):
    log = ",".join(names) + ",quality\n" + ("1," * len(names) + "2\n") * 2
    assert read_text(tmp_path, log).methods == tuple(names)


def test_targets(tmp_path):
    log = "quality,Total Kg,a\n1,2,3\n"
    assert episodes(read_text(tmp_path, log, target="total kg")) == [({"quality": 1, "a": 3}, 2)]
    assert read_text(tmp_path, log, table_target="a").target == "a"
    assert read_text(tmp_path, log, table_target="gone").target == "quality"
    assert read_text(tmp_path, "a,episode_quality\n1,1\n").target == "episode_quality"
    assert read_text(tmp_path, "# quality,a\n1,1\n").methods == ("a",)


def test_a_repeated_name_can_be_settled(tmp_path):
    log = "quality,a,Quality \n1,2,3\n"
    with pytest.raises(TaemsError, match=r"columns 1 and 3 are both named 'quality'.*name=#3"):
        read_text(tmp_path, log)
    assert episodes(read_text(tmp_path, log, target="Quality")) == [({"quality": 1, "a": 2}, 3)]
    assert episodes(read_text(tmp_path, log, target="#3")) == [({"quality": 1, "a": 2}, 3)]
    assert episodes(read_text(tmp_path, log, columns={"b": "#3"})) == [({"a": 2, "b": 3}, 1)]


def test_values_are_exact(tmp_path):
    random = np.random.default_rng(0)
    values = (random.standard_normal(300) * 10.0 ** random.integers(-300, 300, 300)).tolist()
    values += [5e-324, 1.7976931348623157e308, 1.7976931348623157e308, 2.0**63]
    rows = "".join(f"{value!r}; {value!r} ;{repr(value).replace('.', ',')}\n" for value in values)
    traces = read_text(tmp_path, "a;b;quality\n" + rows)
    assert traces.quality.tolist() == [values, values]
    assert traces.total.tolist() == values


@pytest.mark.parametrize(("cell", "value"), [("2.5", 2.5), ("DNF", None), ('"1,234.5"', 1234.5)])
def test_the_first_rows_do_not_decide_for_the_rest(tmp_path, cell, value):
    traces = read_text(tmp_path, "a,quality\n" + "1,1\n" * 500 + f"{cell},2\n")
    assert episodes(traces)[-1] == ({"a": value}, 2)


@pytest.mark.parametrize(
    ("log", "value"),
    [
        ("a,quality\n1.234,5\n", 1.234),
        ("a;quality\n1.234;0.5\n", 1.234),
        ("a;quality\n1.234;0,5\n", 1234),
        ("a;quality\n1,234;0,5\n", 1.234),
        ("a;quality\n1.234;5\n1.234.567;5\n", 1234),
        ('a,quality\n"1,234",0.5\n', 1234),
        ('a,quality\n"1,234",5\n"0,125",5\n', 1.234),
        ("a\tquality\n1.234\t0,5\n", 1234),
    ],
)
def test_the_file_shows_its_decimal_mark(tmp_path, log, value):
    assert read_text(tmp_path, log).quality[0, 0] == value


@pytest.mark.parametrize(
    ("log", "point", "comma"),
    [
        ("a;quality\n7;5\n1.234;5\n", 1.234, 1234),
        ("a;quality\n7;5\n1,234;5\n", 1234, 1.234),
        ('a,quality\n7,5\n"1,234",5\n', 1234, 1.234),
    ],
)
def test_an_unclear_decimal_mark_is_not_guessed(tmp_path, log, point, comma):
    with pytest.raises(TaemsError, match=r"line 3: '1.234' in column 'a'.*--decimal"):
        read_text(tmp_path, log)
    assert read_text(tmp_path, log, decimal="point").quality[0, 1] == point
    assert read_text(tmp_path, log, decimal="comma").quality[0, 1] == comma


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        ("a,score\n1,2\n", {}, "no column named 'quality'.*--target.*'a', 'score'"),
        ("a,score\n1,2\n", {"target": "scor"}, "did you mean 'score'"),
        ("a,quality\n1,\n", {}, "'quality' has no numbers"),
        ("a,quality\n1,3 kg\n", {}, "line 2: .*only text such as '3 kg'"),
        ("a,quality\nx,1\n", {}, "no column of numbers"),
        ("a,a,quality\n1,2,3\n", {}, "columns 1 and 2 are both named 'a'"),
        ("a,quality\n1,2\n", {"columns": {"x": "a", "y": "a"}}, "given two names"),
        ("a,quality\n1,2\n", {"columns": {"x": "#9"}}, "no column named '#9'"),
    ],
)
def test_bad_tables(tmp_path, log, options, message):
    with pytest.raises(TaemsError, match=message):
        read_text(tmp_path, log, **options)


def test_totals_from_a_second_table(tmp_path):
    totals = {"episode": [2, 1], "score": [20, 10]}
    traces = read_text(tmp_path, "episode,quality\n1,5\n2,6\n", totals=totals)
    assert episodes(traces) == [({"quality": 5}, 10), ({"quality": 6}, 20)]


def test_real_tables(corpus):
    tables = corpus / "tables"
    lifts = read_traces(tables / "powerlifting_usapl.csv", target="TotalKg")
    assert np.isnan(lifts.total).sum() == 58
    cars = read_traces(tables / "autocross_2018.csv", target="Total Time")
    assert cars.methods[-6:] == tuple(f"Run {run}" for run in range(1, 7))
    assert set(cars.text_columns) == {"Class", "Car Model"}
    assert (cars.labels[0], cars.why_set_aside(0)) == (2, "'Run 4' is '70.866(1)'")
