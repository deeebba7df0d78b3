"""Logs that have troubled users of similar tools, through learn, save, load and check."""

import csv

import numpy as np
import pytest

from taems.formats.loading import load_model


def save_table(path, names, scale=1.0, target="quality"):
    """Write max(first, second) + third, with a fifth of the cells blank."""
    random = np.random.default_rng(0)
    cells = random.integers(1, 1000, (200, 3)) * (random.random((200, 3)) > 0.2) * scale
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [[*(x or "" for x in row), max(row[:2]) + row[2]] for row in cells.tolist()]
        csv.writer(file).writerows([[*names, target], *rows])


def learn_and_check(cli, path, names, *options):
    learned = cli("learn", path, "-o", "model.yaml", "--json", *options)
    assert learned.status == 0, learned.err
    model = load_model("model.yaml")
    tasks = {task.qaf: set(task.subtasks) for task in model.tasks.values()}
    assert (set(model.methods), tasks["max"]) == (set(names), set(names[:2]))
    assert names[2] in tasks["sum"]
    checked = cli("check", "model.yaml", path, "--json")
    assert (checked.status, checked.json["fit_share"]) == (0, 1)
    return learned.json


@pytest.mark.parametrize(
    "names",
    [
        ["min", "max", "quality"],
        ["no", "null", "~"],
        ["007", "1.10", "1e3"],
        ["# of runs", "c&j, (kg): 'x'", "质量"],
    ],
)
def test_awkward_names(cli, tmp_path, names):
    path = tmp_path / "runs [1] (copy).csv"
    save_table(path, names, target="total")
    learn_and_check(cli, path, names, "--target", "total")


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_blanks_and_extreme_values(cli, tmp_path, scale):
    save_table(tmp_path / "log.csv", "abc", scale)
    assert learn_and_check(cli, "log.csv", "abc")["rows_set_aside"] == 0


def test_infinities_are_set_aside(cli, tmp_path):
    save_table(tmp_path / "log.csv", "abc")
    with (tmp_path / "log.csv").open("a") as file:
        file.write("inf,1,1,2\n1,1,1,-inf\n")
    assert learn_and_check(cli, "log.csv", "abc")["rows_set_aside"] == 2


@pytest.mark.parametrize(
    ("log", "message"),
    [("", "empty"), ("a,b\n1,2\n", "--target"), ("a,quality\n1,5\n2,5\n3,5\n", "nothing to learn")],
)
def test_bad_input_leaves_the_output_whole(cli, tmp_path, log, message):
    (tmp_path / "log.csv").write_text(log)
    (tmp_path / "model.yaml").write_text("old")
    refused = cli("learn", "log.csv", "-o", "model.yaml")
    assert (refused.status, (tmp_path / "model.yaml").read_text()) == (2, "old")
    assert "log.csv" in refused.err
    assert message in refused.err
