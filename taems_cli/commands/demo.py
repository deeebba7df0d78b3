"""`taems demo`."""

from pathlib import Path
from typing import Annotated

import typer

from taems_cli import console, options


def demo(
    folder: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="Where to leave the files. If it holds anything, a number is added to the name.",
        ),
    ] = Path("taems-demo"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Simulate the BEFIT paper's problems and learn them back.

    Simulates p5, p6 and p7 of Utgoff, Jensen and Lesser (2000), learns each with BEFIT and with
    the default learner, and leaves the traces and the models in a new folder. With the extra
    'schedule', it ends by planning with a learned model and running that plan on the true one.

    Examples:
      taems demo
      taems demo --seed 3 -o my-demo
    """
    with console.working("Starting") as progress:
        from taems_cli.demonstration import demonstrate

        result = demonstrate(folder, seed=seed, jobs=jobs, progress=progress)
    console.finish(result, as_json=as_json, ok=result.ok)
