import numpy as np
import pytest

from taems.checking import check
from taems.errors import TaemsError
from taems.expression import from_expression
from taems.formats.loading import save
from taems.verdict import Verdict

MODEL = from_expression("sum(max(a,b),c)")
TABLE = """\
episode,a,b,c,other,quality
e1,1,2,3,x,5
e2,4,,1,1,5
e3,1,2,3,1,9
e4,DNF,2,3,1,5
e5,1,1,1,1,
"""
EVENTS = "episode,method,quality,episode_quality\n1,a,2,5\n1,c,3,5\n2,a,4,4\n2,new,1,4\n"


def learned(**fields):
    usual = {"status": "exact", "stopped": "finished", "algorithm": "auto", "target": "quality"}
    return MODEL.replace(learned=Verdict(**usual | fields, rows=9, fit_share=1, determined=True))


@pytest.fixture
def folder(tmp_path):
    save(MODEL, tmp_path / "m.yaml")
    (tmp_path / "table.csv").write_text(TABLE)
    (tmp_path / "events.csv").write_text(EVENTS)
    return tmp_path


def test_a_model_alone(cli, folder):
    assert (
        cli("check", "m.yaml").out
        == "m.yaml: a valid model with 2 tasks, 3 methods, 0 relations.\n"
    )
    expected = {"valid": True, "tasks": 2, "methods": 3, "relations": 0}
    assert cli("check", "m.yaml", "--json").json.items() >= expected.items()


def test_a_plan(cli, folder):
    (folder / "plan.yaml").write_text("taems_plan: 1\nagents: {x: [{method: a}, {method: b}]}")
    assert cli("check", "plan.yaml", "--json").json["steps"] == 2
    assert "this is a plan, but a model is needed" in cli("check", "plan.yaml", "table.csv").err


def test_misfits_and_rows_set_aside_are_listed(cli, folder):
    ran = cli("check", "m.yaml", "table.csv")
    assert ran.status == 1
    assert "It explains 2 of 3 episodes (66.6%)." in ran.out
    assert "e3: logged 9, the model gives 5" in ran.out
    assert "e4: 'a' is 'DNF'" in ran.out
    found = cli("check", "m.yaml", "table.csv", "--json").json
    assert found["misfits"] == [{"episode": "e3", "logged": 9, "predicted": 5}]
    assert (found["rows"], found["fit_share"], found["set_aside"]) == (3, 2 / 3, ["e4", "e5"])


def test_methods_that_only_one_side_has_are_named(cli, folder):
    ran = cli("check", "m.yaml", "events.csv")
    assert ran.status == 0
    assert "In the log but not in the model: new\nIn the model but never in the log: b" in ran.out


def test_the_target_of_a_table_is_the_one_learned_from(folder):
    table = {"a": [1, 2], "b": [3, 0], "c": [1, 1], "score": [4, 3], "quality": [0, 1]}
    assert check(learned(target="score"), table).ok
    assert not check(learned(target="score"), table, target="quality").ok
    assert check(learned(target="quality"), folder / "events.csv").ok
    assert check(learned(target="episode_quality"), folder / "table.csv").rows == 3


def test_an_approximate_model_is_judged_by_its_noise():
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(0, 10, (3, 5000))
    table = {"a": a, "b": b, "c": c, "quality": np.maximum(a, b) + c + rng.normal(0, 0.2, 5000)}
    noisy = learned(status="approximate", noise=0.2)
    assert check(noisy, table).fit_share == 1
    assert check(MODEL, table).fit_share < 0.01
    table["quality"][:12] += 3
    result = check(noisy, table)
    assert len(result.misfits) == 12
    assert "within its noise" in str(result)
    assert "and 2 more" in str(result)


@pytest.mark.parametrize(
    ("traces", "options", "message"),
    [
        (None, {"target": "x"}, "but no traces"),
        ({"a": [1, 2], "b": [1, 2], "quality": [1, 2]}, {}, "no column of numbers named 'c'"),
        (
            {"a": [1, np.inf], "b": [1, 1], "c": [1, 1], "quality": [np.nan, 2]},
            {},
            "no episode can be checked",
        ),
    ],
)
def test_refusals(traces, options, message):
    with pytest.raises(TaemsError, match=message):
        check(MODEL, traces, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "m.yaml: it is empty"),
        (
            "root: t\ntasks: {t: {qaf: min, subtasks: [t]}}\nmethods: {}",
            "line 2, task 't': a cycle",
        ),
        ("root: a\nroot: b", "line 2: the key 'root' is repeated"),
        (
            "root: t\ntasks: {t: {qaf: mni, subtasks: [a]}}",
            "line 2, task 't', qaf: unknown QAF 'mni'",
        ),
    ],
)
@pytest.mark.parametrize("command", [["check"], ["compare", "p5"], ["convert"]])
def test_bad_input_gets_status_2_and_leaves_the_output_whole(cli, folder, command, text, message):
    (folder / "m.yaml").write_text(text)
    (folder / "out.yaml").write_text("earlier")
    ran = cli(*command, "m.yaml", *(["out.yaml"] if command == ["convert"] else []))
    assert (ran.status, ran.out, message in ran.err) == (2, "", True)
    assert (folder / "out.yaml").read_text() == "earlier"
