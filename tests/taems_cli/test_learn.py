"""`taems learn` and the files that it writes."""

import errno
import inspect
import os
import signal
from pathlib import Path

import pytest

import taems
from learners import concluding, learning
from taems_cli.learning import learn
from taems_cli.report import page

LOG = "a,b,quality\n" + "".join(f"{n},{n * 7 % 11},{n + n * 7 % 11}\n" for n in range(1, 30))


@pytest.fixture(autouse=True)
def log(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)


def test_the_public_function_passes_on_every_setting(monkeypatch):
    inner, outer = (dict(inspect.signature(f).parameters) for f in (learning.learn, learn))
    assert outer.pop("report").default is None
    assert outer == inner
    given = {name: object() for name in inner.keys() - {"options"}}
    monkeypatch.setattr(learning, "learn", lambda traces, **rest: {"traces": traces, **rest})
    assert learn(**given, decimal="comma") == given | {"decimal": "comma"}


def test_the_model_and_the_report(cli):
    ran = cli("learn", "log.csv", "-o", "m.yaml", "--report", "r.html", "--json")
    assert (ran.status, ran.json["written"], ran.json["report"]) == (0, "m.yaml", "r.html")
    assert "reproduces all 29 rows" in Path("r.html").read_text("utf-8")
    assert cli("learn", "log.csv", "--start", "m.yaml", "-o", "m.yaml").status == 0


def test_no_fit_writes_the_report_and_keeps_the_earlier_model(cli):
    Path("log.csv").write_text(LOG + "1,2,50\n")
    Path("m.yaml").write_text("earlier")
    ran = cli("learn", "log.csv", "--algorithm", "befit", "-o", "m.yaml", "--report", "r.html")
    assert (ran.status, Path("m.yaml").read_text()) == (1, "earlier")
    assert "No tree exists" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--report log.csv", "also an input"),
        ("--report link.html", "also an input"),
        ("--report m.yaml --start m.yaml", "also an input"),
        ("-o m.yaml --pin m.yaml", "also an input"),
        ("--report r.html -o r.html", "the model goes to this file"),
        ("--report r.pdf", "must end in .html"),
        ("--report nowhere/r.html", "there is no folder"),
    ],
)
def test_a_bad_output_is_refused_before_the_log_is_read(cli, monkeypatch, options, cause):
    monkeypatch.delattr(learning, "read_traces")
    Path("link.html").symlink_to("log.csv")
    Path("m.yaml").write_text("earlier")
    ran = cli("learn", "log.csv", *options.split())
    assert (ran.status, cause in ran.err) == (2, True)
    assert (Path("log.csv").read_text(), Path("m.yaml").read_text()) == (LOG, "earlier")


@pytest.mark.parametrize(("option", "name"), [("-o", "m.yaml"), ("--report", "r.html")])
def test_a_full_disk_costs_neither_the_result_nor_the_earlier_file(cli, monkeypatch, option, name):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    Path(name).write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    ran = cli("learn", "log.csv", option, name, "--json")
    assert (ran.status, ran.json["expression"]) == (2, "sum(a,b)")
    assert ran.err.endswith(f"Error: {name}: cannot write it: No space left on device\n")
    assert (Path(name).read_text(), set(os.listdir())) == ("earlier", {name, "log.csv"})


@pytest.mark.parametrize("algorithm", ["befit", "auto"])
def test_a_powerlifting_total_is_the_sum_of_three_maxima(cli, corpus, algorithm):
    table = corpus / "tables" / "powerlifting_usapl.csv"
    lifts = [",".join(f"{lift}{n}Kg" for n in "123") for lift in ("Bench", "Deadlift", "Squat")]
    options = "--target", "TotalKg", "--algorithm", algorithm, "--methods", ",".join(lifts)
    learned = cli("learn", table, *options, "-o", "m.yaml")
    assert learned.status == 0
    assert "TotalKg = sum(max({}),max({}),max({}))".format(*lifts) in learned.out
    assert "Set aside: 58 rows" in learned.out
    assert cli("check", "m.yaml").status == 0
    checked = cli("check", "m.yaml", table, "--json")
    assert (checked.status, checked.json["fit_share"]) == (0, 1)


def ctrl_c_before(monkeypatch, module, name, times=1):
    function = getattr(module, name)

    def interrupted(*arguments):
        for _ in range(times):
            signal.raise_signal(signal.SIGINT)
        return function(*arguments)

    monkeypatch.setattr(module, name, interrupted)


def test_ctrl_c_while_the_model_is_completed_loses_nothing(cli, monkeypatch):
    cli("learn", "log.csv", "-o", "whole.yaml")
    ctrl_c_before(monkeypatch, concluding, "complete_model")
    ran = cli("learn", "log.csv", "-o", "m.yaml")
    assert ran.status == 130
    assert "quality = sum(a,b)" in ran.out
    assert Path("m.yaml").read_text() == Path("whole.yaml").read_text()


def test_a_second_ctrl_c_quits_at_once(cli, monkeypatch):
    ctrl_c_before(monkeypatch, concluding, "complete_model", times=2)
    assert cli("learn", "log.csv", "-o", "m.yaml").status == 130
    assert not Path("m.yaml").exists()


def test_ctrl_c_during_the_report_keeps_the_result(cli, monkeypatch):
    ctrl_c_before(monkeypatch, page, "write_report")
    ran = cli("learn", "log.csv", "-o", "m.yaml", "--report", "r.html")
    assert ran.status == 130
    assert "The report was interrupted." in ran.out
    assert taems.to_expression(taems.load_model("m.yaml")) == "sum(a,b)"
    assert not Path("r.html").exists()


def test_a_method_that_only_enables_another_is_not_called_unused():
    model = taems.from_yaml("""
        root: job
        tasks:
          job: {qaf: sum, subtasks: [a, b]}
        methods:
          a: {quality: [[3, 0.5], [7, 0.5]], duration: 1}
          b: {quality: [[11, 0.5], [20, 0.5]], duration: 1}
          prepare: {quality: 1, duration: 1}
          idle: {quality: 2, duration: 1}
        relations:
          - {kind: enables, from: prepare, to: a}
    """)
    lines = str(learn(taems.simulate(model, 1000).traces)).splitlines()
    assert {"Unused: idle", "Acts only through relations: prepare"} <= set(lines)
