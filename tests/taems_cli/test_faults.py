"""Every command that writes a file, when writing goes wrong; and every reader of a bad model."""

import errno
import os
from pathlib import Path

import pytest

MODEL = """root: t
tasks:
  t: {qaf: sum, subtasks: [a, b]}
methods:
  a: {agent: x, quality: 1, duration: 1}
  b: {agent: y, quality: 2, duration: 1}
"""
LOG = "a,b,quality\n1,2,3\n4,5,9\n7,1,8\n"
WRITERS = [
    "generate --methods 4 -o out.yaml",
    "simulate m.yaml -n 10 -o out.csv",
    "learn log.csv -o out.yaml",
    "learn log.csv --report out.html",
    "schedule m.yaml --time-limit 1 -o out.yaml",
    "view m.yaml --agent x -o out.yaml",
    "convert m.yaml out.ttaems",
    "show m.yaml -o out.dot",
]


@pytest.fixture
def refused(cli):
    """Run a command that must end with one message, and change no file."""
    Path("m.yaml").write_text(MODEL)
    Path("log.csv").write_text(LOG)

    def run(command, status=2):
        before = {path: path.read_text() for path in Path().iterdir()}
        ran = cli(*command.split())
        assert (ran.status, ran.err.count("Error: ")) == (status, status == 2), ran.err
        assert {path: path.read_text() for path in Path().iterdir()} == before
        return ran.err

    return run


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_ctrl_c_and_an_unwritable_folder(refused, monkeypatch, command):
    def fail(_):
        raise fault

    output = command.split()[-1]
    Path(output).write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail)
    fault = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert f"{output}: cannot write it: No space left" in refused(command)
    fault = KeyboardInterrupt()
    refused(command, 130)
    # The superuser may write anywhere, so the system's answer is stood in for.
    monkeypatch.setattr(os, "access", lambda path, _: not os.path.isdir(path))
    assert f"{output}: cannot write it: permission denied" in refused(command)


@pytest.mark.parametrize("command", WRITERS[1:])
def test_an_output_that_is_the_input_by_another_name(refused, command):
    _, source, *_, output = command.split()
    Path(output).symlink_to(source)
    assert f"{output}: this is also an input" in refused(command)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        (MODEL, "", ["empty"]),
        ("[a, b]", "[a, b, t]", ["line 3", "cycle"]),
        ("  b: {", "  a: {", ["line 6", "'a'"]),
        ("qaf: sum", "qaf: summ", ["line 3", "did you mean 'sum'"]),
    ],
    ids=["empty", "cycle", "repeated key", "misspelt QAF"],
)
def test_a_bad_model_gets_its_place_and_cause(refused, right, wrong, words):
    Path("m.yaml").write_text(MODEL.replace(right, wrong))
    readers = [command for command in WRITERS if "m.yaml" in command]
    readers += ["check m.yaml", "compare p5 m.yaml", "suggest m.yaml log.csv"]
    for command in [*readers, "learn log.csv --start m.yaml -o out.yaml"]:
        message = refused(command)
        assert [word for word in ["m.yaml", *words] if word not in message] == [], message


def test_an_unknown_target_gets_a_near_match(refused):
    for command in ("learn log.csv", "check m.yaml log.csv", "suggest m.yaml log.csv"):
        assert "did you mean 'quality'" in refused(f"{command} --target qualty")
