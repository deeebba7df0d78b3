"""`taems check`."""

from contextlib import nullcontext
from typing import Annotated, Any

import typer

from taems_cli import console
from taems_cli.options import Json, LearnedTarget, ModelArgument
from taems_cli.trace_options import with_trace_options


@with_trace_options
def check(
    model: ModelArgument,
    traces: Annotated[
        list[str] | None,
        typer.Argument(metavar="TRACES", help="Logs to hold it against; - is standard input."),
    ] = None,
    target: LearnedTarget = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Validate a model or plan, and list the logged episodes that a model does not explain.

    The exit status is 1 if there is such an episode.

    Examples:
      taems check model.yaml
      taems check model.yaml this-week.csv
    """
    from taems import checking

    with console.working("Checking") if traces else nullcontext():
        result = checking.check(model, traces or None, target=target, **options)
    console.finish(result, as_json=as_json, ok=result.ok)
