"""`taems schema`."""

from typing import Annotated

import typer

from taems_cli import console
from taems_cli.options import Json


def schema(
    kind: Annotated[str, typer.Argument(metavar="model|plan", help="Which file.")] = "model",
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write it to this file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print the JSON Schema of a model or plan file, with which editors complete the YAML.

    Examples:
      taems schema -o model.schema.json
      taems schema plan
    """
    from taems.formats import schemas

    result = schemas.schema(kind, output=output)
    if output is None or as_json:
        console.finish(result, as_json=as_json)
    console.note(f"Wrote {output}")
