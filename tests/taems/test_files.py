"""Whatever goes wrong in a write, earlier files stay whole and no partial one looks complete."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from taems.errors import TaemsError
from taems.files import atomic_writer, check_output, write_text

KILLED_WHILE_WRITING = """
import os, signal, sys
from taems.files import atomic_writer
with atomic_writer(sys.argv[1]) as file:
    file.write(b"half" * 10000)
    file.flush()
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "model.yaml"
    path.write_text("earlier")
    return path


def untouched(earlier):
    return earlier.read_text() == "earlier" and list(earlier.parent.iterdir()) == [earlier]


def test_a_write_keeps_the_mode_and_goes_through_a_link(earlier):
    earlier.chmod(0o600)
    link = earlier.with_name("link.yaml")
    link.symlink_to(earlier)
    write_text(link, "new")
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777) == ("new", 0o600)
    assert link.is_symlink()


def test_ctrl_c_during_a_write(earlier):
    def write():
        with atomic_writer(earlier) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert untouched(earlier)


def test_a_kill_during_a_write_leaves_only_a_hidden_partial_file(earlier):
    child = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, earlier])
    assert (child.returncode, earlier.read_text()) == (-signal.SIGKILL, "earlier")
    (left,) = (path.name for path in earlier.parent.iterdir() if path != earlier)
    assert (left[0], left.endswith(".partial")) == (".", True)


def test_a_disk_that_fills_up(cli_process, earlier):
    ran = cli_process(
        *("convert", "p5", earlier.name),
        env={"PYTHONDONTWRITEBYTECODE": 1},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (ran.status, "model.yaml: cannot write it: File too large" in ran.err) == (2, True)
    assert untouched(earlier)


def test_an_unwritable_folder_is_found_before_the_work(earlier, monkeypatch):
    # The superuser may write anywhere, so the system's answer is stood in for.
    monkeypatch.setattr(os, "access", lambda path, _: not os.path.isdir(path))
    for path in (earlier, earlier.with_name("new.yaml")):
        with pytest.raises(TaemsError, match="permission denied"):
            check_output(path)


def test_a_protected_file_is_not_replaced(earlier, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: os.path.isdir(path))
    with pytest.raises(TaemsError, match="permission denied"):
        write_text(earlier, "new")
    assert untouched(earlier)


def test_a_missing_folder_or_a_folder_as_output(cli):
    assert "there is no folder" in cli("convert", "p5", "nowhere/m.yaml").err
    assert "it is a folder" in cli("convert", "p5", ".").err
    assert "cannot write it" in cli("convert", "p5", "x" * 300 + ".yaml").err


def test_an_output_that_is_also_the_input(cli, earlier):
    ran = cli("convert", earlier.name, earlier)
    assert (ran.status, "this is also an input" in ran.err) == (2, True)
    assert untouched(earlier)


def test_a_pipe_is_written_in_place_and_may_be_closed():
    reader, writer = os.pipe()
    check_output(f"/dev/fd/{writer}")
    write_text(f"/dev/fd/{writer}", "text")
    assert os.read(reader, 10) == b"text"

    def write_after_the_reader_left():
        with atomic_writer(f"/dev/fd/{writer}") as file:
            os.close(reader)
            file.write(b"more")

    with pytest.raises(BrokenPipeError):
        write_after_the_reader_left()
    os.close(writer)
