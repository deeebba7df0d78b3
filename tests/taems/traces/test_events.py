import random

import pytest

from taems.errors import TaemsError
from taems.traces import spreading, threads
from taems.traces.reading import read_traces
from tests.support.logs import ANSWER, EVENTS, TABLE, episodes, read_text

HEADER = "episode,method,quality,episode_quality\n"


def test_every_array(tmp_path):
    traces = read_text(tmp_path, EVENTS)
    assert (traces.layout, traces.target, traces.notes) == ("events", "episode_quality", ())
    assert (traces.agents, traces.labels.tolist()) == (("José", "scout"), [1, 2, 3])
    assert traces.agent.tolist() == [[0, -1, 0], [1, 1, -1]]
    assert episodes(traces, "start")[0][0] == {"Größe": 0, "see b": 2.5}
    assert episodes(traces, "finish")[0][0] == {"Größe": 2.5, "see b": 4}
    assert str(traces.cost.tolist()) == "[[3.0, nan, 1500.0], [1.0, 2.0, nan]]"


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("prefix", ["", "run-"])
def test_random_logs_against_a_dictionary(tmp_path, monkeypatch, shuffled, prefix):
    monkeypatch.setattr(spreading, "_CELLS_PER_BLOCK", 1)
    monkeypatch.setattr(threads, "_CELLS_WORTH_THREADS", 1)
    chance, truth, rows = random.Random(2), {}, []
    for number in chance.sample(range(9999), 300):
        runs = {m: chance.random() for m in chance.sample("abcdefg", chance.randint(0, 7))}
        truth[f"{prefix}{number}"] = runs, (total := chance.random())
        events = list(runs.items()) or [("", "")]
        bearer = chance.choice(events)
        rows += [
            f"{prefix}{number},{m},{q},{total if (m, q) == bearer else ''}\n" for m, q in events
        ]
    if shuffled:
        chance.shuffle(rows)
    traces = read_text(tmp_path, HEADER + "".join(rows))
    assert dict(zip(map(str, traces.labels), episodes(traces), strict=True)) == truth


def test_names_and_ids_that_look_like_something_else(tmp_path):
    names = ["007", "1.1", "1.10", "7", "NA", "null"]
    rows = "".join(f"{name},{name},{name},1,2\n" for name in names)
    traces = read_text(tmp_path, "agent," + HEADER + rows)
    assert list(traces.methods) == list(traces.agents) == traces.labels.tolist() == names


def test_late_ids_with_leading_zeros_stay_apart(tmp_path):
    rows = "".join(f"{episode},a,1,1\n" for episode in range(200))
    assert len(read_text(tmp_path, HEADER + rows + "007,b,1,1\n")) == 201


def test_a_method_that_appears_late(tmp_path):
    rows = "".join(f"{episode},a,1,1\n" for episode in range(21_000))
    assert episodes(read_text(tmp_path, HEADER + rows + "0, b ,2,1\n"))[0] == ({"a": 1, "b": 2}, 1)


def test_unusable_cells_and_notes(tmp_path):
    log = "1,a,DNF,1,x,1\n2,a,,2,x,free\n3,A,1,lost,x,2\n,,,9,x,\n"
    traces = read_text(tmp_path, HEADER.strip() + ",end,cost\n" + log)
    assert episodes(traces) == [({"a": None}, 1), ({"a": None}, 2), ({"A": 1}, None)]
    assert [traces.why_set_aside(episode) for episode in range(3)] == [
        "'a' is 'DNF'",
        "'a' has no number",
        "'episode_quality' is 'lost'",
    ]
    notes = "\n".join(traces.notes)
    for part in ("'end'", "without an episode id (line 5)", "'A' and 'a'", "'free' on line 3"):
        assert part in notes


def test_other_column_names(tmp_path):
    log = "Case,Step,method,Score,Sum\n1,007,manual,2,3\n1,1.10,auto,1,3\n"
    columns = {"episode": "case", "method": "Step", "quality": "Score"}
    traces = read_text(tmp_path, log, columns=columns, target="Sum")
    assert episodes(traces) == [({"007": 2, "1.10": 1}, 3)]
    assert read_text(tmp_path, EVENTS, columns={"start": ""}).start is None


def test_a_table_may_have_a_column_named_method(tmp_path):
    assert read_text(tmp_path, "episode,method,a,quality\n1,x,2,3\n2,x,2,3\n").layout == "table"
    log = "episode,method,a,quality\n1,x,2,3\n1,y,2,3\n"
    assert read_text(tmp_path, log, layout="table").labels.tolist() == [2, 3]


@pytest.mark.parametrize(("rule", "quality"), [("first", 2), ("last", 1), ("best", 3)])
def test_repeats_go_by_time(tmp_path, rule, quality):
    log = "start," + HEADER + "9,7,a,1,5\n0,7,a,2,5\n4,7,a,3,5\n6,7,a,DNF,5\n0,8,a,4,4\n"
    traces = read_text(tmp_path, log, repeats=rule)
    assert episodes(traces) == [({"a": quality}, 5), ({"a": 4}, 4)]
    assert "skipped 3 repeated runs" in traces.notes[0]


@pytest.mark.parametrize(("which", "total"), [("first", 5), ("last", 6)])
def test_two_totals_can_be_settled(tmp_path, which, total):
    log = HEADER + "1,a,1,5\n1,b,1,6\n1,c,1,\n2,a,1,\n"
    assert [t for _, t in episodes(read_text(tmp_path, log, which_total=which))] == [total, None]


def test_totals_in_a_second_file(tmp_path):
    totals = tmp_path / "totals.csv"
    totals.write_text("Case;Score\n2;0,5\n1;DNF\nother;3\n;4\n")
    log = "Case,method,quality\n1,a,1\n2,a,2\n3,a,3\n"
    traces = read_text(tmp_path, log, totals=totals, columns={"episode": "Case"})
    assert [total for _, total in episodes(traces)] == [None, 0.5, None]
    assert traces.why_set_aside(0) == "'Score' is 'DNF'"
    assert "1 episode that the log does not have (other)" in traces.notes[-1]


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (HEADER + "7,a,1,5\n8,a,1,5\n7,a,2,5\n", {}, "line 4: 'a' ran twice in episode 7.*line 2"),
        (HEADER + "x,a,1,5\nx,b,1,6\n", {}, "line 3: episode 'x' has two totals.*--which-total"),
        (HEADER + "1,a,1,5\n,b,1,5\n", {}, "line 3: this event has no episode id"),
        (HEADER + ",,1,5\n", {}, "no row has an episode id"),
        (HEADER + "1,a,1,5\n1,,2,5\n", {}, "line 3: .*quality but no method"),
        (HEADER + "1,,,5\n", {}, "no row names a method"),
        (HEADER + "1,a,good,5\n", {}, "line 2: .*no numbers.*'good'"),
        ((HEADER + "1,a,1,5\n") * 2, {}, "line 3: the header is here again"),
        (HEADER + "1,a,1,5\n", {"target": "quality"}, "cannot be the column 'quality'"),
        ("episode,method,quality\n1,a,1\n1,b,2\n", {}, "'episode_quality'.*--totals"),
        (EVENTS.replace("method", "step"), {}, "--column method=NAME"),
        (EVENTS.replace("episode,", "run,"), {}, "--column episode=NAME"),
        (EVENTS, {"totals": {"episode": [9], "x": [1]}}, "none of its episodes"),
        (EVENTS, {"totals": {"episode": [1, 1], "x": [1, 2]}}, "two totals"),
        (EVENTS, {"totals": {"episode": [1], "x": [1], "y": [1]}}, "--target"),
        (EVENTS, {"totals": {"episode": [None], "x": [1]}}, "no row has an episode id"),
        (EVENTS, {"totals": ["a.csv", "b.csv"]}, "once for each log"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_logs(tmp_path, log, options, message):
    with pytest.raises(TaemsError, match=message):
        read_text(tmp_path, log, **options)


def test_episode_ids_belong_to_their_file(tmp_path):
    first = read_text(tmp_path, EVENTS, "a.csv")
    second = tmp_path / "b.csv"
    second.write_text("agent," + HEADER + "Ann,1,new,DNF,2\nscout,1,see b,2,2\n")
    both = read_traces([first, second])
    assert episodes(both) == [*ANSWER, ({"new": None, "see b": 2}, 2)]
    assert [both.agents[agent] for agent in both.agent[1:, 3]] == ["scout", "Ann"]
    assert episodes(both, "start")[3][0] == {"new": None, "see b": None}
    assert both.labels[3] == f"1 of {second}"
    assert both.why_set_aside(3) == "'new' is 'DNF'"
    with pytest.raises(TaemsError, match=r"events layout, but .* table layout"):
        read_traces([first, read_text(tmp_path, TABLE)])


def test_tables_with_different_columns():
    both = read_traces(
        [{"a": [1], "b": [2], "c": [3], "quality": [4]}, {"quality": [5], "b": ["DNF"], "a": [6]}]
    )
    assert episodes(both)[1] == ({"a": 6, "b": None}, 5)
    assert both.labels.tolist() == ["0 of input 1", "0 of input 2"]
    assert "no column for 'c'" in both.notes[-1]
