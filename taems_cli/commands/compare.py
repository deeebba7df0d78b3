"""`taems compare`."""

from typing import Annotated

import typer

from taems_cli import console
from taems_cli.options import Json, ModelArgument


def compare(
    first: ModelArgument,
    second: ModelArgument,
    tolerance: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Numbers within this share of each other count as equal.  "
            "[default: 0, or sampling error if a model was learned]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """List how two models differ: structure, relations, windows, resources, agents, distributions.

    Task names do not matter. The exit status is 1 if the models differ.

    Examples:
      taems compare p5 p6
      taems compare learned.yaml true.yaml --json
    """
    from taems import comparison

    result = comparison.compare(first, second, tolerance=tolerance)
    console.finish(result, as_json=as_json, ok=result.same)
