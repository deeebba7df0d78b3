import contextlib
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from taems_cli import console

WORK = """
from taems_cli import console
with console.working("[bold]x :smile:") as progress:
    progress(1, 2, text="[red]half\\x1b]0;title :smile:")
"""


def at_a_terminal(**environment):
    """What `WORK` writes to standard error when that is a terminal."""
    reader, writer = pytest.importorskip("pty").openpty()
    settings = {k: v for k, v in os.environ.items() if "COLOR" not in k} | {"TERM": "xterm"}
    child = subprocess.Popen(
        [sys.executable, "-c", WORK], stderr=writer, env=settings | environment
    )
    os.close(writer)
    seen = b""
    with contextlib.suppress(OSError):  # how Linux reports the end
        while chunk := os.read(reader, 4096):
            seen += chunk
    os.close(reader)
    assert child.wait() == 0
    return seen.decode()


def has_colour(text):
    return bool(re.search(r"\x1b\[(\d+;)*[39]\d[;m]", text))


def test_progress_at_a_terminal_shows_names_as_they_are():
    seen = at_a_terminal()
    assert r"[red]half\x1b]0;title :smile:" in seen
    assert "50%" in seen
    assert has_colour(seen)


def test_no_color():
    seen = at_a_terminal(NO_COLOR="1")
    assert "50%" in seen
    assert not has_colour(seen)


def test_no_progress_in_a_pipe(capfd):
    with console.working("Working") as progress:
        progress(1, 2)
    assert capfd.readouterr() == ("", "")


def test_json_is_strict_and_plain():
    data = {"a": np.float64("nan"), "b": np.arange(2), "c": (np.True_, np.inf), "é": "\x9b"}
    text = console.to_json(data)
    assert text.isascii()
    assert json.loads(text) == {"a": None, "b": [0, 1], "c": [True, None], "é": "\x9b"}
