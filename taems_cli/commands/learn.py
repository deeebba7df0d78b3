"""`taems learn`."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from taems_cli import console
from taems_cli.options import Cluster, Jobs, Json, Seed, TimeLimit
from taems_cli.trace_options import with_trace_options

if TYPE_CHECKING:
    from learners.search.structure import Progress


@with_trace_options
def learn(
    traces: Annotated[
        list[str],
        typer.Argument(metavar="TRACES", help="Event logs or tables; - is standard input."),
    ],
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="MODEL", help="Write the model here.")
    ] = None,
    report: Annotated[
        str | None,
        typer.Option(metavar="FILE.html", help="Write a page on the result, to read in a browser."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The column of totals.  [default: quality, or episode_quality]"
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave it out. May be repeated.")
    ] = None,
    methods: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,...", help='Use only these; write "a,b" for a name with a comma.'
        ),
    ] = None,
    algorithm: Annotated[
        Literal["auto", "befit"], typer.Option(help="befit is the paper's, for small clean tables.")
    ] = "auto",
    start: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Resume from this model's structure.")
    ] = None,
    pin: Annotated[
        list[str] | None,
        typer.Option(metavar="SUBTREE", help="Keep it whole, as in 'max(a,b)'. May be repeated."),
    ] = None,
    time_limit: TimeLimit = 120,
    trace: Annotated[
        bool, typer.Option("--trace", help="Print BEFIT's search as the paper does.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    cluster: Cluster = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn a model from traces, and say how far it can be trusted.

    The exit status is 1 if no structure fits. Ctrl-C keeps the best tree so far.

    Examples:
      taems learn log.csv -o model.yaml --report report.html
      taems learn results.csv --target Total --ignore Rank
      taems learn log.csv --algorithm befit --trace
    """
    from taems_cli import learning

    with _result_before_error(as_json), console.working("Learning") as display:

        def show(progress: "Progress") -> None:
            display(text=str(progress))

        result = learning.learn(
            traces,
            output=output,
            report=report,
            target=target,
            ignore=ignore or (),
            methods=None if methods is None else _split(methods),
            algorithm=algorithm,
            start=start,
            pin=pin or (),
            time_limit=time_limit,
            seed=seed,
            jobs=jobs,
            cluster=cluster,
            progress=show,
            trace=(console.note if as_json else console.write) if trace else None,
            **options,
        )
    fits = result.status != "no_fit"
    console.finish(result, as_json=as_json, ok=fits, interrupted=result.interrupted)


@contextmanager
def _result_before_error(as_json: bool) -> Iterator[None]:
    """Print what the search found even if its files cannot be written."""
    from learners.result import NotWrittenError

    try:
        yield
    except NotWrittenError as error:
        console.write(console.to_json(error.result.to_dict()) if as_json else str(error.result))
        raise


def _split(names: str) -> list[str]:
    rows = csv.reader(names.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]
