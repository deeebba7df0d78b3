"""Arguments and options that several commands share. Each command gives its own default."""

from typing import Annotated

import typer

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A model file, or the name of an example: p5, p6, p7 or moving.",
        show_default=False,
    ),
]
LearnedTarget = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="The column of totals.  [default: the one it was learned from]"
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Seed = Annotated[
    int, typer.Option("--seed", metavar="S", min=0, help="The same seed gives the same result.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", min=1, help="Threads to use.  [default: all cores]"),
]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address."),
]
TimeLimit = Annotated[
    float,
    typer.Option(
        "--time-limit", metavar="SECONDS", help="Stop then, and give the best answer so far."
    ),
]
Deadline = Annotated[
    float | None,
    typer.Option("--deadline", metavar="T", help="Work that ends after this time earns nothing."),
]
