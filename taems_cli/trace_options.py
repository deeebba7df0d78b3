"""The options for reading traces, declared once for every command that reads them."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from taems.errors import TaemsError


def _option(name: str, kind: Any, help_: str, *flags: str, **settings: Any) -> inspect.Parameter:
    option = typer.Option(*flags, help=help_, rich_help_panel="Reading traces", **settings)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


# The choices are spelt out, because taems.traces would load numpy for `--help`.
_OPTIONS = (
    _option(
        "totals",
        list[str] | None,
        "A file with each episode's total; give one for each log.",
        metavar="FILE",
    ),
    _option(
        "columns",
        list[str] | None,
        "Give a column our name for it, as in method=Activity. May be repeated.",
        "--column",
        metavar="NAME=COLUMN",
    ),
    _option("layout", Literal["events", "table"] | None, "Default: as the columns suggest."),
    _option(
        "repeats",
        Literal["first", "last", "best"] | None,
        "Which run counts when a method ran twice in an episode.",
    ),
    _option(
        "which_total",
        Literal["first", "last"] | None,
        "Which total counts when an episode has two different ones.",
    ),
    _option("decimal", Literal["point", "comma"] | None, "The decimal mark in 1.234 or 1,234."),
    _option(
        "dates",
        Literal["day-first", "month-first", "serial", "numbers"] | None,
        "The order in 01/02/2024, or whether 45322.57 is a spreadsheet's serial date.",
    ),
    _option("separator", str | None, "One character, or 'tab'. Default: detected.", metavar="CHAR"),
    _option("encoding", str | None, "Such as cp1252. Default: detected.", metavar="NAME"),
)


def with_trace_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets those that were given in its `**options`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = {o.name: value for o in _OPTIONS if (value := arguments.pop(o.name, None))}
        if "columns" in options:
            options["columns"] = _column_map(options["columns"])
        command(**arguments, **options)

    signature = inspect.signature(command, eval_str=True)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    parameters = [*own, *_OPTIONS]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _column_map(pairs: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        name, equals, column = pair.partition("=")
        if not equals or not name:
            raise TaemsError(f"--column {pair}: write NAME=COLUMN, as in --column method=Activity")
        if columns.setdefault(name, column) != column:
            raise TaemsError(f"--column {name}=... is given twice")
    return columns
