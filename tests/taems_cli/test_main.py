"""What all commands share."""

import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest

from taems_cli.main import COMMANDS

HEAVY = {"numba", "ortools", "numpy", "polars", "pydantic", "networkx", "scipy", "distributed"}


def test_help_lists_the_commands_in_order_with_whole_summaries(cli):
    listing = cli("--help").out.partition("Commands:")[2]
    assert re.findall(r"^  (\w+)", listing, re.MULTILINE) == list(COMMANDS)
    assert "..." not in listing


def test_help_loads_nothing_heavy(cli_process):
    ran = cli_process("--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    loaded = set(re.findall(r"\| +(\w+)", ran.err))
    assert "typer" in loaded
    assert not HEAVY & loaded


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_use_real_options(cli, command):
    usage, _, options = cli(command, "--help").out.partition("Options:")
    examples = re.findall(rf"^    taems {command}\b.*", usage, re.MULTILINE)
    assert examples
    used = {word for line in examples for word in shlex.split(line) if re.match(r"--?\w", word)}
    assert used <= set(re.findall(r"--?[\w-]+", options))


def test_version(cli):
    assert cli("--version").out == f"taems {version('taems')}\n"


def test_no_arguments_gives_the_help(cli):
    assert cli() == cli("--help")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("shwo p5", "'show'"), ("show p5 --outptu x.svg", "--output"), ("show movng", "'moving'")],
)
def test_near_matches(cli, typed, meant):
    ran = cli(*typed.split())
    assert (ran.status, ran.out) == (2, "")
    assert meant in ran.err


@pytest.mark.parametrize(
    ("typed", "offered"), [("taems sho", "show"), ("taems show --j", "--json")]
)
def test_completion(cli_process, typed, offered):
    shell = {
        "COMP_WORDS": typed,
        "COMP_CWORD": typed.count(" "),
        "_TAEMS_COMPLETE": "complete_bash",
    }
    assert cli_process(env=shell).out.split() == [offered]


@pytest.mark.parametrize("before", ["", "show", "show p5", "show p5 -o", "show p5 --"])
def test_errors_never_echo_control_codes(cli, before):
    ran = cli(*(before + ("" if before.endswith("--") else " ") + "\x1b]0;title\x07").split())
    assert ran.status == 2
    assert "title" in ran.err
    assert "\x1b" not in ran.err


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (MemoryError, 2, "not enough memory"),
        (OSError(28, "No space left on device"), 2, "No space left"),
        (KeyboardInterrupt, 130, ""),
    ],
)
def test_failures_get_their_status(cli, monkeypatch, failure, status, message):
    def load(_):
        raise failure

    monkeypatch.setattr("taems.drawing.pictures.load", load)
    ran = cli("show", "p5")
    assert ran.status == status
    assert message in ran.err


@pytest.mark.parametrize("arguments", [["show", "p5"], ["--help"]])
def test_a_closed_pipe_is_quiet(cli_process, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    ran = cli_process(*arguments, stdout=writer)
    os.close(writer)
    assert (ran.status, ran.err) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_message(cli_process):
    with open("/dev/full", "w") as full:
        ran = cli_process("show", "p5", stdout=full)
    assert ran.status == 2
    assert ran.err == "Error: standard output: cannot write it: No space left on device\n"


def test_a_stream_that_cannot_encode_the_tree(cli_process):
    ran = cli_process("show", "p5", env={"PYTHONIOENCODING": "ascii"})
    assert (ran.status, ran.err) == (0, "")
    assert "+- all_three: min" in ran.out


TERMINATED_WHILE_WRITING = """
import os, signal, taems_cli.main
os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)
taems_cli.main.main()
"""


def test_termination_leaves_no_partial_file(tmp_path):
    command = [sys.executable, "-c", TERMINATED_WHILE_WRITING, "show", "p5", "-o", "p5.dot"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 143
    assert not list(tmp_path.iterdir())
