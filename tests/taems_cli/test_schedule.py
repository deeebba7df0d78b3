"""taems schedule"""

import json
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

from simulator.generation import generate
from taems.formats.loading import load_plan

CERTAIN = """
taems: 1
root: goal
tasks: {goal: {qaf: sum, subtasks: [a, b]}}
methods:
  a: {quality: 3, duration: 2, cost: 1}
  b: {quality: 4, duration: 2, cost: 5}
"""
# A hook that says when a stage first looks at the watch, so that the signal comes during it.
ANNOUNCE = """
import sys, coordination.watch as watch, taems_cli.main
past = watch.Watch.past
def announce(self, until):
    if sys._getframe(1).f_code.co_name == sys.argv[1]:
        watch.Watch.past = past
        print("searching", file=sys.stderr, flush=True)
    return past(self, until)
watch.Watch.past = announce
taems_cli.main.run(sys.argv[2:])
"""


def test_a_plan_is_written_and_the_simulator_earns_its_promise(cli, tmp_path):
    (tmp_path / "model.yaml").write_text(CERTAIN)
    ran = cli("schedule", "model.yaml", "--deadline", 3, "-j", 1, "-o", "plan.yaml", "--json")
    found = ran.json
    assert (ran.status, found["status"], found["expected_quality"]) == (0, "optimal", 4)
    assert (found["bound"], list(found["left_out"])) == (4, ["a"])
    assert found["seconds"] > 0
    assert cli("simulate", "model.yaml", "--plan", "plan.yaml", "--json").json["mean_quality"] == 4


def test_the_summary(cli, tmp_path):
    (tmp_path / "model.yaml").write_text(CERTAIN)
    ran = cli("schedule", "model.yaml", "--budget", 2, "-j", 1)
    assert "Found an optimal plan of 1 step" in ran.out
    assert "b: it costs 5, and 1 of the budget is left" in ran.out


def test_the_model_is_not_overwritten(cli, tmp_path):
    (tmp_path / "model.yaml").write_text(CERTAIN)
    ran = cli("schedule", "model.yaml", "-o", "model.yaml")
    assert (ran.status, (tmp_path / "model.yaml").read_text()) == (2, CERTAIN)


@pytest.mark.parametrize("stage", ["_search", "_walk"], ids=["solver", "annealing"])
def test_ctrl_c_keeps_the_best_plan(tmp_path, stage):
    generate(120, agents=8, relations=30, output=tmp_path / "model.yaml")
    arguments = "schedule model.yaml --deadline 40 --time-limit 100 -j 1 -o plan.yaml --json"
    command = [sys.executable, "-c", ANNOUNCE, stage, *arguments.split()]
    with subprocess.Popen(command, cwd=tmp_path, stdout=PIPE, stderr=PIPE, text=True) as child:
        try:
            next(line for line in child.stderr if line == "searching\n")
            child.send_signal(signal.SIGINT)
            found = json.loads(child.communicate(timeout=120)[0])
        finally:
            child.kill()
    assert (child.returncode, found["stopped"]) == (130, "interrupted")
    assert load_plan(tmp_path / "plan.yaml").expected_quality == found["expected_quality"] > 0
