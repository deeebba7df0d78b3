import csv
import dataclasses
import gzip
import os
import pickle
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taems.errors import TaemsError
from taems.traces.batches import Batch, gather
from taems.traces.names import cell_for, name_in
from taems.traces.reading import read_traces
from taems.traces.writing import Encoder, write_pieces
from tests.support.logs import episodes

FILES = ["t.csv", "t.tsv", "t.jsonl", "t.parquet", "t.CSV.gz", "t.jsonl.gz"]
AWKWARD = [
    *("quality", "episode", "Episode Quality", "method", "agent", "start", "finish", "'quality"),
    *("007", "1.10", "NA", "true", "1/2", "SEPT2", "=1+1", "-x", "@a", "'=a", "'tis", "#a", "*"),
    *(" a", "a ", "a", 'say "x"', "a,b", "a;b", "a\tb", "a\nb", "a\rb", ', "b', "e\u0301", "é"),
    *("^a$", '{"a"', "Unnamed: 0"),
]


def batch_of(first, runs, totals):
    """Make a batch from each episode's qualities by method number."""
    method = np.array([m for episode in runs for m in episode], np.int32)
    quality = np.array([q for episode in runs for q in episode.values()], float)
    return Batch(
        first=first,
        total=np.array(totals, float),
        counts=np.array([len(episode) for episode in runs]),
        method=method,
        agent=method,
        quality=quality,
        start=quality / 3,
        finish=quality / 3 + 1,
        cost=-quality,
    )


def write(path, batches, methods, layout="events"):
    encoder = Encoder.for_output(path, methods=methods, agents=methods, layout=layout)
    encoder = pickle.loads(pickle.dumps(encoder))
    write_pieces(path, encoder, (pickle.loads(pickle.dumps(encoder.encode(b))) for b in batches))


@pytest.mark.parametrize("layout", ["events", "table"])
@pytest.mark.parametrize("name", FILES)
def test_what_is_written_reads_back(tmp_path, name, layout):
    runs = [{}, {n: n / 7 for n in range(len(AWKWARD))}, {}, {1: 0.0, 0: 1e-300}, {}, {}]
    totals = [0, 1 / 3, -2, 1e300, 0, 5]
    batches = [batch_of(a, runs[a:b], totals[a:b]) for a, b in ((0, 1), (1, 5), (5, 6))]
    write(tmp_path / name, batches, AWKWARD, layout)
    named = [{AWKWARD[n]: quality for n, quality in episode.items()} for episode in runs]
    direct = gather(batches, methods=AWKWARD, agents=AWKWARD, layout=layout)
    read = read_traces(tmp_path / name)
    assert episodes(read) == episodes(direct) == list(zip(named, totals, strict=True))
    assert (read.layout, read.target) == (layout, direct.target)
    assert read.labels.tolist() == direct.labels.tolist() == list(range(6))
    if layout == "events":
        assert [read.agents[agent] for agent in read.agent[:, 1]] == list(read.methods)
        for array in ("start", "finish", "cost"):
            assert episodes(read, array) == episodes(direct, array)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("'= 1.aé\u0301\n\0", min_size=1) | st.text(min_size=1), st.booleans(), st.booleans())
def test_any_name_comes_back(name, spreadsheet, header):
    assert name_in(cell_for(name, spreadsheet=spreadsheet, header=header)) == name


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    names = ["=SUM(A1)", "+1", "-a", "@x", "\t=1", "007", "1e5", "MARCH1", "TRUE", "plain", "m12"]
    write(tmp_path / "t.csv", [batch_of(0, [dict.fromkeys(range(11), 1)], [1])], names)
    with (tmp_path / "t.csv").open() as file:
        cells = [row["method"] for row in csv.DictReader(file)]
    assert cells == ["'" + name for name in names[:-2]] + ["plain", "m12"]


def test_standard_output_and_gzip_hold_the_same_text(tmp_path, capfdbinary):
    plain = dict.fromkeys(("agent", "start", "finish", "cost"))
    batches = [batch_of(0, [{1: 2.5}], [2.5]), batch_of(1, [{}], [0])]
    batches = [dataclasses.replace(batch, **plain) for batch in batches]
    for output in ("-", tmp_path / "t.csv.gz"):
        write(output, batches, "ab")
    packed = (tmp_path / "t.csv.gz").read_bytes()
    text = b"episode,method,quality,episode_quality\n0,b,2.5,2.5\n1,,,0.0\n"
    assert capfdbinary.readouterr().out == gzip.decompress(packed) == text
    assert packed[4:8] == bytes(4)  # no time of day, so that one seed gives one file


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("failure", [TaemsError("stop"), KeyboardInterrupt()], ids=repr)
def test_a_failure_leaves_the_old_file(tmp_path, name, failure):
    def batches():
        yield batch_of(0, [{0: 1}], [1])
        raise failure

    (tmp_path / name).write_text("old")
    with pytest.raises(type(failure)):
        write(tmp_path / name, batches(), "a")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_full_disk(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(TaemsError, match=r"cannot write it.*No space"):
        write(tmp_path / name, [batch_of(0, [{0: n} for n in range(9999)], range(9999))], "a")


def test_parquet_does_not_depend_on_the_pace(tmp_path):
    def batches(pause):
        for first in range(0, 400_000, 50_000):
            time.sleep(pause)
            yield dataclasses.replace(one, first=first)

    one = batch_of(0, [{0: n / 7} for n in range(50_000)], range(50_000))
    write(tmp_path / "a.parquet", batches(0), "a")
    write(tmp_path / "b.parquet", batches(0.02), "a")
    assert (tmp_path / "a.parquet").read_bytes() == (tmp_path / "b.parquet").read_bytes()


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet.gz", "t.yaml"])
def test_an_unknown_extension(name):
    with pytest.raises(TaemsError, match="cannot tell the format"):
        Encoder.for_output(name, methods="a")
