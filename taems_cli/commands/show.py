"""`taems show`."""

from typing import Annotated

import typer

from taems_cli import console, options


def show(
    source: Annotated[
        str,
        typer.Argument(metavar="MODEL_OR_PLAN", help="A file, or the name of an example model."),
    ],
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Draw it in a .svg, .png or .dot file."
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print or draw a model or a plan.

    A model is a tree with its relations; ~ marks the mean of a distribution. A plan is a
    timetable, and its picture is a Gantt chart with the commitments.

    Examples:
      taems show moving
      taems show model.yaml -o model.svg
      taems show plan.yaml -o plan.png
    """
    from taems.drawing.pictures import show

    console.finish(show(source, output), as_json=as_json)
