"""The `taems` command: finds the subcommands, and turns failures into exit statuses."""

import gc
import importlib
import inspect
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from taems.errors import TaemsError
from taems_cli import console

# Each is the function of that name in the module of that name in `taems_cli.commands`.
COMMANDS = (
    "demo",
    "generate",
    "simulate",
    "learn",
    "check",
    "compare",
    "suggest",
    "schedule",
    "view",
    "convert",
    "show",
    "schema",
)

HELP = """Learn TAEMS task structures from traces, and plan with them.

Exit status: 0 done; 1 the answer is no; 2 bad input or usage; 130 interrupted.

Examples:
  taems demo
  taems simulate p6 -n 2000 -o traces.csv
  taems learn traces.csv -o model.yaml
  taems show model.yaml -o model.svg
"""


def main() -> None:
    """Run the command line as a process of its own."""
    # Importing and compiling make many objects and little garbage. Looking for it less often, and
    # not at all on exit, saves a quarter of a short run.
    gc.set_threshold(100_000)
    # Unwinding lets a half-written file be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        run(sys.argv[1:])
    finally:
        _drop_unwritable_output()
        gc.freeze()


def run(arguments: Sequence[str]) -> NoReturn:
    """Run one command, and raise SystemExit with its status."""
    chosen = [name for name in COMMANDS if name in arguments[:1]]
    try:
        # A command starts sooner when the others are not imported.
        group = typer.main.get_command(_application(chosen or COMMANDS))
        sys.exit(group.main(arguments or ["--help"], prog_name="taems", standalone_mode=False) or 0)
    except typer.TyperException as error:
        hint = f"Try '{' '.join(['taems', *chosen])} --help'."
        console.fail(f"{error.format_message()}\n{hint}")
    except TaemsError as error:
        console.fail(str(error))
    except MemoryError:
        console.fail("there is not enough memory for this input")
    except OSError as error:  # a traceback's status of 1 would say that the answer is no
        console.fail(str(error))
    except KeyboardInterrupt:
        sys.exit(console.INTERRUPTED)
    except SystemExit as stop:
        # typer gives a closed pipe the status 1, which here would say that the answer is no.
        if isinstance(stop.__context__, BrokenPipeError):
            sys.exit(console.PIPE_CLOSED)
        raise


def _application(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(help=_keep_examples(HELP))(_general_options)
    for name in names:
        command = getattr(importlib.import_module(f"taems_cli.commands.{name}"), name)
        text = _keep_examples(command.__doc__)
        app.command(name, help=text, short_help=text.partition("\n\n")[0])(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        console.write(f"taems {version('taems')}")
        raise typer.Exit


def _general_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Declare the options that stand before a command."""


def _keep_examples(text: str | None) -> str:
    """Mark the paragraph of examples, so that the help does not rewrap it."""
    return inspect.cleandoc(text or "").replace("\nExamples:", "\n\b\nExamples:")


def _drop_unwritable_output() -> None:
    """Keep Python from failing a second time when it flushes a broken stream on exit."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
