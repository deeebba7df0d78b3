"""taems schedule"""

from typing import Annotated

import typer

from taems_cli import console, options


def schedule(
    model: options.ModelArgument,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PLAN",
            help="A YAML file for the plan. Without it, the plan is only printed.",
        ),
    ] = None,
    deadline: options.Deadline = None,
    budget: Annotated[
        float | None,
        typer.Option(
            "--budget", metavar="COST", help="The most that the plan is expected to cost."
        ),
    ] = None,
    time_limit: options.TimeLimit = 10,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Choose which methods each agent runs, and when.

    The plan has the most expected quality that could be found; ties go to the earlier finish, then
    the lower cost. Ctrl-C keeps the best plan so far. It needs the extra `schedule`.

    Examples:
      taems schedule moving -o plan.yaml
      taems schedule moving --deadline 16 --budget 200 -o plan.yaml
    """
    with console.working("Scheduling") as progress:
        from coordination import scheduling

        result = scheduling.schedule(
            model,
            deadline=deadline,
            budget=budget,
            time_limit=time_limit,
            seed=seed,
            jobs=jobs,
            output=output,
            progress=progress,
        )
    console.finish(result, as_json=as_json, interrupted=result.stopped == "interrupted")
