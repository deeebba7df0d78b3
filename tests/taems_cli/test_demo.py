import dataclasses
import sys

import pytest

from taems_cli import demonstration

TREE = "max(min(D,Q,Z),sum(F,L,W),sum(G,S,U,max(K,R,V),min(A,M,T)))"


@pytest.fixture
def without_scheduler(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools", None)


def test_a_plan_from_the_learned_model_earns_what_one_from_the_truth_does(cli):
    loop = cli("demo", "--json").json["closed_loop"]
    assert loop["learned_plan"] >= 0.95 * loop["true_plan"] > 2 * loop["at_random"]
    assert cli("simulate", "moving", "--plan", "taems-demo/moving-plan.yaml").status == 0


def test_both_learners_find_the_tree_and_the_suggested_commands_work(cli, without_scheduler):
    ran = cli("demo")
    assert ran.status == 0
    rows = [line for line in ran.out.splitlines() if line[:3] in ("p5 ", "p6 ", "p7 ")]
    assert [row.count("  found") for row in rows] == [3, 3, 3]
    assert 'pip install ".[schedule]"' in ran.out
    assert "1,185" in rows[0]
    assert "27 steps, 75.12 s" in rows[0]
    suggested = [line.split()[1:] for line in ran.out.splitlines() if line.startswith("  taems ")]
    assert {cli(*command).status for command in suggested} == {0}


def test_it_leaves_earlier_files_alone(cli, tmp_path, without_scheduler):
    (tmp_path / "taems-demo").mkdir()
    (tmp_path / "taems-demo" / "p5.csv").write_text("mine")
    (tmp_path / "taems-demo-2").write_text("mine too")
    report = cli("demo", "--json").json
    assert report["folder"] == "taems-demo-3"
    assert [trial["expression"] for trial in report["trials"]] == [TREE] * 6
    assert [path.read_text() for path in (tmp_path / "taems-demo").iterdir()] == ["mine"]
    assert cli("check", "taems-demo-3/p7-befit.yaml", "taems-demo-3/p7.csv").status == 0


def test_only_an_empty_folder_that_was_asked_for_is_taken(tmp_path):
    for name, taken in [("mine", "mine"), ("taems-demo", "taems-demo-2")]:
        (tmp_path / name).mkdir()
        assert demonstration._unused_folder(tmp_path / name) == tmp_path / taken


def test_it_says_when_the_tree_is_not_found(cli, monkeypatch, without_scheduler):
    monkeypatch.setattr(demonstration, "PAPER", {"p5": demonstration.PAPER["p5"]})
    monkeypatch.setattr(demonstration, "PAPER_TREE", "sum(A,D)")
    ran = cli("demo")
    assert ran.status == 1
    assert ran.out.count("not found") == 2
    assert f"p5, befit: {TREE}" in ran.out


def test_ctrl_c_in_a_search_ends_the_demo(cli, monkeypatch):
    def interrupted(*arguments, learn=demonstration.learn, **options):
        return dataclasses.replace(learn(*arguments, **options), interrupted=True)

    monkeypatch.setattr(demonstration, "learn", interrupted)
    assert cli("demo").status == 130


def test_a_folder_that_cannot_be_made(cli, tmp_path):
    (tmp_path / "file").touch()
    ran = cli("demo", "-o", "file/demo")
    assert ran.status == 2
    assert "file/demo: cannot create it: Not a directory" in ran.err
