"""The command in awkward surroundings."""

import json
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NOTICE = "Compiling for this machine; later runs reuse the result.\n"


@pytest.fixture
def check(tmp_path):
    """A command that needs kernels, and few of them."""
    (tmp_path / "m.yaml").write_text(
        "root: t\ntasks: {t: {qaf: sum, subtasks: [a, b]}}\nmethods: {a: {}, b: {}}"
    )
    (tmp_path / "t.csv").write_text("a,b,quality\n1,2,3\n4,5,9\n")
    return "check", "m.yaml", "t.csv"


def test_two_first_runs_at_once_then_a_warm_one(check, start_cli, cli_process, tmp_path):
    cache = {"NUMBA_CACHE_DIR": tmp_path / "cache"}
    children = [start_cli(*check, env=cache) for _ in range(2)]
    outputs, messages = zip(*(child.communicate() for child in children), strict=True)
    assert [child.returncode for child in children] == [0, 0]
    assert NOTICE in messages
    assert set(messages) <= {NOTICE, ""}

    warm = cli_process(*check, env=cache)
    assert (warm.status, warm.err) == (0, "")
    assert set(outputs) == {warm.out}


def test_a_cache_that_cannot_be_saved(check, cli_process, tmp_path):
    ran = cli_process(
        *check,
        env={"NUMBA_CACHE_DIR": tmp_path / "cache", "PYTHONDONTWRITEBYTECODE": 1},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert (ran.status, ran.err) == (0, NOTICE)


def test_an_install_with_nowhere_to_cache(check, cli_process, tmp_path):
    # Files stand where cache folders would go: unlike permissions, that stops root too.
    site, home = tmp_path / "site", tmp_path / "home"
    for package in ("taems", "taems_cli", "simulator", "learners", "configs"):
        shutil.copytree(
            ROOT / package, site / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for module in list(site.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    home.touch()
    before = set(tmp_path.rglob("*"))

    places = {"PYTHONPATH": site, "HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    ran = cli_process(*check, env=places)
    assert (ran.status, ran.err) == (0, NOTICE)
    assert "explains 2 of 2" in ran.out
    assert set(tmp_path.rglob("*")) == before


WATCH_OWN_SOCKETS = """
import atexit, json, sys, psutil, taems_cli.main
events, watched = [], ("socket.bind", "socket.connect")
sys.addaudithook(lambda event, _: event in watched and events.append(event))
atexit.register(lambda: print(json.dumps(events + psutil.Process().net_connections("inet"))))
taems_cli.main.main()
"""


def test_nothing_listens_or_connects(tmp_path):
    command = [sys.executable, "-c", WATCH_OWN_SOCKETS, "demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
    assert json.loads(done.stdout.splitlines()[-1]) == []
