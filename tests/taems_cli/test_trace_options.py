from typing import Any, get_args

import pytest
import typer
from typer.testing import CliRunner

from taems.errors import TaemsError
from taems.traces.options import ReadOptions
from taems_cli.trace_options import with_trace_options


def options_from(*arguments):
    app, received = typer.Typer(), {}

    @app.command()
    @with_trace_options
    def command(path: str, **options: Any) -> None:
        received.update(options, path=path)

    result = CliRunner().invoke(app, ["log.csv", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return received


def test_only_what_was_given_is_passed_on():
    assert options_from() == {"path": "log.csv"}
    assert options_from("--column", "method=a=b", "--column", "start=", "--totals", "t") == {
        "path": "log.csv",
        "columns": {"method": "a=b", "start": ""},
        "totals": ["t"],
    }


@pytest.mark.parametrize("name", ["layout", "repeats", "which_total", "decimal", "dates"])
def test_every_choice_of_the_reader_is_offered(name):
    for choice in get_args(get_args(ReadOptions.__annotations__[name])[0]):
        assert options_from(f"--{name.replace('_', '-')}", choice)[name] == choice


@pytest.mark.parametrize(("pairs", "message"), [(["a"], "NAME=COLUMN"), (["a=b", "a=c"], "twice")])
def test_bad_column_maps(pairs, message):
    with pytest.raises(TaemsError, match=message):
        options_from(*(f"--column={pair}" for pair in pairs))
