import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from taems.errors import TaemsError
from taems.traces.reading import read_traces
from tests.support.logs import ANSWER, EVENTS, TABLE, episodes, read_text

FRAMES = {
    "polars": lambda text: pl.read_csv(text.encode()),
    "lazy": lambda text: pl.scan_csv(text.encode()),
    "single": lambda text: pl.read_csv(text.encode()).cast({pl.Float64: pl.Float32}),
    "categories": lambda text: pl.read_csv(text.encode()).cast({pl.String: pl.Categorical}),
    "own categories": lambda text: pl.read_csv(text.encode()).cast(
        {pl.String: pl.Categorical(pl.Categories.random())}
    ),
    "categories of numbers": lambda text: pl.read_csv(text.encode(), infer_schema=False).cast(
        pl.Categorical(pl.Categories.random())
    ),
    "pandas": lambda text: pd.read_csv(io.StringIO(text)),
    "nullable": lambda text: pd.read_csv(io.StringIO(text)).convert_dtypes(),
    "objects": lambda text: pd.read_csv(io.StringIO(text)).astype(object),
    "pandas categories": lambda text: pd.read_csv(io.StringIO(text), dtype="category"),
    "indexed": lambda text: pd.read_csv(io.StringIO(text), index_col=0),
    "records": lambda text: pd.read_csv(io.StringIO(text)).to_records(index=False),
    "dictionary": lambda text: pl.read_csv(text.encode()).to_dict(as_series=False),
}


@pytest.mark.parametrize("log", [EVENTS, TABLE], ids=["events", "table"])
@pytest.mark.parametrize("kind", FRAMES)
def test_frames_read_like_files(log, kind):
    assert episodes(read_traces(FRAMES[kind](log))) == ANSWER


def test_names_in_parquet_are_tidied_and_blank_rows_skipped(tmp_path):
    names = [f"m{number:03}" for number in range(200)]
    log = {
        "episode": ["a"] * 200 + ["", "b"],
        " Method": [*reversed(names), " ", " m007 "],
        "quality": [*range(200), None, 5],
        "episode_quality": [1] * 200 + [None, 2],
    }
    pl.DataFrame(log).write_parquet(tmp_path / "log.parquet", row_group_size=50)
    traces = read_traces(tmp_path / "log.parquet")
    first = dict(zip(reversed(names), range(200), strict=True))
    assert episodes(traces) == [(first, 1), ({"m007": 5}, 2)]
    assert "skipped 1 row without any value" in traces.notes[0]


def test_a_table_in_parquet_may_have_a_column_named_agent(tmp_path):
    table = {"agent": ["1", "DNF", "3"], "method": list("xyz"), "quality": [1, 2, 3]}
    pl.DataFrame(table).write_parquet(tmp_path / "log.parquet")
    traces = read_traces(tmp_path / "log.parquet")
    assert episodes(traces) == [({"agent": 1}, 1), ({"agent": None}, 2), ({"agent": 3}, 3)]
    assert traces.text_columns == {"method": "x"}


def test_short_floats_become_the_decimals_that_they_stand_for(tmp_path):
    singles = np.array([[0.1, 70.292], [1e-30, 3e38]], np.float32)
    pl.DataFrame(singles, ["a", "quality"], orient="row").write_parquet(tmp_path / "log.parquet")
    nullable = pd.DataFrame(singles, columns=["a", "quality"]).astype("Float32")
    for source in (singles, nullable, tmp_path / "log.parquet"):
        traces = read_traces(source)
        assert (traces.quality.tolist(), traces.total.tolist()) == ([[0.1, 1e-30]], [70.292, 3e38])
    assert read_traces(pl.DataFrame({"a": [Decimal("1.10")], "quality": [1]})).quality == 1.1


def test_arrays():
    array = np.array([[1, np.nan, 1], [2, 3, 5]], order="F")
    traces = read_traces(array)
    named = read_traces(array, names=["t", "a", "b"], target="t")
    masked = read_traces(np.ma.masked_equal([[1, -1, 1], [2, 3, 5]], -1))
    array[:] = 0
    assert episodes(traces) == episodes(masked) == [({"x0": 1}, 1), ({"x0": 2, "x1": 3}, 5)]
    assert episodes(named)[1] == ({"a": 3, "b": 5}, 2)


def test_pandas_labels_times_and_odd_columns():
    days = pd.to_datetime(["2024-01-01", None], utc=True)
    frame = pd.DataFrame({0: [1, 2], "day": days, "list": [[1], [2]], "quality": [1, 2]}, [7, 3])
    traces = read_traces(frame)
    assert (traces.methods, traces.label_kind, traces.labels.tolist()) == (("0",), "row", [7, 3])


def test_traces_pass_through(tmp_path):
    traces = read_text(tmp_path, TABLE)
    assert read_traces(traces) is traces
    assert read_traces(traces, target="quality") is traces
    with pytest.raises(TaemsError, match="were read with the target 'quality'"):
        read_traces(traces, target="see b")


@pytest.mark.parametrize("layout", ["events", "table"])
@pytest.mark.parametrize("log", [EVENTS, TABLE, "episode,*,quality\nx,DNF,1\ny,,\nz,2,0\n"])
def test_to_frame_reads_back(tmp_path, log, layout):
    traces = read_text(tmp_path, log)
    again = read_traces(traces.to_frame(layout))
    assert (again.layout, again.labels.tolist()) == (layout, traces.labels.tolist())
    assert episodes(again) == episodes(traces)


def test_to_frame_gives_the_rows_of_the_log(tmp_path):
    assert read_text(tmp_path, EVENTS).to_frame().rows() == pl.read_csv(EVENTS.encode()).rows()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (3, {}, "not int"),
        ([], {}, "no traces"),
        ({}, {}, "no rows"),
        (np.ones(3), {}, r"shape is \(3,\)"),
        (np.ones((2, 3)), {"names": ["a"]}, "3 columns, but 1 name"),
        ({"a": [1], "quality": [1, 2]}, {}, "differ in length"),
        ({"a": 1, "quality": 2}, {}, "one value for each row"),
        (pd.DataFrame([[1, 2]], columns=["quality"] * 2), {}, "both named 'quality'"),
    ],
)
def test_bad_objects(source, options, message):
    with pytest.raises(TaemsError, match=message):
        read_traces(source, **options)
