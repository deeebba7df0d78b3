import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

PLAN = "taems_plan: 1\ndeadline: 6\nagents:\n  scout: [{method: travel}]\n"
ENDLESS = "simulate", "p6", "-n", 10**10, "--jobs", 1


def test_without_an_output_there_is_only_a_summary(cli, tmp_path):
    assert "Simulated 50 episodes" in cli("simulate", "p5", "-n", 50).out
    assert cli("simulate", "p5", "--json").json.keys() >= {"episodes", "mean_quality", "seconds"}
    assert not list(tmp_path.iterdir())


def test_standard_output_gets_the_csv_alone(cli):
    cli("simulate", "moving", "-n", 20, "-o", "log.csv")
    ran = cli("simulate", "moving", "-n", 20, "-o", "-")
    assert ran.out == Path("log.csv").read_text()
    assert ran.out.startswith("episode,agent,method,start,finish,quality,cost,episode_quality\n")
    assert "Mean quality" in ran.err


def test_a_plan_file_runs_under_its_deadline(cli):
    Path("plan.yaml").write_text(PLAN)
    summary = cli("simulate", "moving", "-n", 20_000, "--plan", "plan.yaml", "--json").json
    assert summary["on_time_share"] == pytest.approx(0.75, abs=0.015)
    assert summary["mean_quality"] == pytest.approx(0.75 * 3.5, abs=0.06)


@pytest.mark.parametrize(
    ("plan", "options", "message"),
    [
        (PLAN, ["-o", "plan.yaml"], "also an input"),
        (PLAN, ["-o", "missing/log.csv"], "there is no folder"),
        (PLAN, ["-o", "log.xlsx"], "cannot tell the format"),
        (PLAN, ["-o", "-", "--json"], "both need standard output"),
        (PLAN.replace("travel", "travl"), [], "plan.yaml: step 1 of 'scout'"),
        (
            PLAN.replace("travel}", "travel, after: [examine_a]}, {method: examine_a}"),
            [],
            "wait for each other",
        ),
    ],
)
def test_bad_input_changes_no_file(cli, tmp_path, plan, options, message):
    Path("plan.yaml").write_text(plan)
    ran = cli("simulate", "moving", "--plan", "plan.yaml", *options)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert [file.read_text() for file in tmp_path.iterdir()] == [plan]


def test_a_closed_pipe_ends_the_run_quietly(start_cli):
    child = start_cli(*ENDLESS, "-o", "-")
    assert child.stdout.readline().startswith("episode,")
    child.stdout.close()
    assert child.wait(timeout=120) == 141
    assert "Error" not in child.stderr.read()


@pytest.mark.parametrize(
    ("number", "name", "status"),
    [
        (signal.SIGKILL, "log.csv", -9),
        (signal.SIGTERM, "log.csv", 143),
        (signal.SIGINT, "log.csv", 130),
        (signal.SIGINT, "log.parquet", 130),
        (signal.SIGTERM, "log.parquet", 143),
    ],
)
def test_a_kill_during_the_write_leaves_the_old_file(start_cli, tmp_path, number, name, status):
    (tmp_path / name).write_text("old")
    child = start_cli(
        *ENDLESS, "-o", name, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while child.poll() is None and not any(f.stat().st_size for f in tmp_path.glob(".*.partial")):
        time.sleep(0.01)
    child.send_signal(number)
    assert child.wait(timeout=30) == status
    assert "Traceback" not in child.stderr.read()
    assert (tmp_path / name).read_text() == "old"
    left = [file.name for file in tmp_path.iterdir() if file.name != name]
    assert all(other.startswith(".") and other.endswith(".partial") for other in left)
    assert len(left) == (number == signal.SIGKILL)


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_a_disk_that_fills_up_leaves_the_old_file(cli_process, tmp_path, name):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

    (tmp_path / name).write_text("old")
    ran = cli_process(*ENDLESS, "-o", name, preexec_fn=limit_files)
    assert ran.status == 2
    assert f"Error: {name}: cannot write it" in ran.err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_local_run_opens_no_socket_and_loads_nothing_that_it_does_not_need():
    script = (
        "import sys; used = []; sys.addaudithook(lambda event, _: used.append(event))\n"
        "from simulator.simulation import simulate\n"
        "simulate('p6', 50_000, jobs=2)\n"
        "print([name for name in ('distributed', 'polars', 'networkx') if name in sys.modules],\n"
        "      [event for event in used if event in ('socket.bind', 'socket.connect')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] []\n"
