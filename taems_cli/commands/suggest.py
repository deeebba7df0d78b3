"""`taems suggest`."""

from typing import Annotated, Any

import typer

from taems_cli import console
from taems_cli.options import Json, LearnedTarget, ModelArgument, Seed
from taems_cli.trace_options import with_trace_options


@with_trace_options
def suggest(
    model: ModelArgument,
    traces: Annotated[
        list[str],
        typer.Argument(metavar="TRACES", help="The logs so far; - is standard input."),
    ],
    count: Annotated[
        int, typer.Option(metavar="N", help="The most different episodes to list.")
    ] = 5,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="Write each episode's plan here."),
    ] = None,
    target: LearnedTarget = None,
    seed: Seed = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """List the episodes to run next, to settle what the logs leave open.

    Examples:
      taems suggest model.yaml log.csv
      taems suggest model.yaml log.csv -o next
      taems simulate team.yaml --plan next/episode-1.yaml -n 40 -o more.csv
    """
    from learners.suggestion import suggesting

    with console.working("Choosing episodes"):
        result = suggesting.suggest(
            model, traces, count=count, output=output, target=target, seed=seed, **options
        )
    console.finish(result, as_json=as_json)
