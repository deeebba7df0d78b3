"""Fixtures that run the command, and that find other people's files."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from taems_cli.main import run


@dataclass(frozen=True)
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run `cli("check", "p5")` in this process, with `tmp_path` as the working folder."""
    monkeypatch.chdir(tmp_path)

    def run_here(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        return Ran(stop.value.code, *capfd.readouterr())

    return run_here


@pytest.fixture
def start_cli(tmp_path):
    """Start the command as a child in `tmp_path`; `env` adds variables, the rest go to Popen."""
    children = []

    def start(*arguments, env=None, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        child = subprocess.Popen(
            [sys.executable, "-m", "taems_cli", *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            **{"cwd": tmp_path, "stdin": subprocess.DEVNULL} | pipes | options,
        )
        children.append(child)
        return child

    yield start
    for child in children:
        child.kill()
        child.wait()


@pytest.fixture
def cli_process(start_cli):
    """Like `start_cli`, but wait for the child to end. `input` is text for its standard input."""

    def run_child(*arguments, input=None, **options):
        child = start_cli(*arguments, **{"stdin": subprocess.PIPE} | options)
        out, err = child.communicate(input, timeout=600)
        return Ran(child.returncode, out, err)

    return run_child


@pytest.fixture(scope="session")
def corpus():
    """The folder of other people's task structures and tables."""
    if not os.environ.get("TAEMS_CORPUS"):
        pytest.skip("TAEMS_CORPUS is not set")
    return Path(os.environ["TAEMS_CORPUS"])


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the tests and commands that expect it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Tests change the working folder.
    if folder := os.environ.get("TAEMS_CORPUS"):
        os.environ["TAEMS_CORPUS"] = os.path.abspath(folder)
