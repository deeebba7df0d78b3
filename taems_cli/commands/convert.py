"""`taems convert`."""

from typing import Annotated

import typer

from taems_cli import console
from taems_cli.options import Json


def convert(
    source: Annotated[
        str,
        typer.Argument(metavar="IN", help="YAML, TTAEMS, C_TAEMS or LARICS, or an example's name."),
    ],
    output: Annotated[str, typer.Argument(metavar="OUT", help="A .yaml or .ttaems file.")],
    approximate: Annotated[
        bool,
        typer.Option(
            "--approximate",
            help="Write the nearest thing to what TTAEMS cannot say, and keep the original in "
            "spec_attributes.",
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Convert a model between YAML and textual TAEMS.

    Examples:
      taems convert coffee.ttaems coffee.yaml
      taems convert learned.yaml learned.ttaems --approximate
    """
    from taems.formats import conversion

    console.finish(conversion.convert(source, output, approximate=approximate), as_json=as_json)
