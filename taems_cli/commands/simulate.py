"""taems simulate"""

from typing import Annotated, Literal

import typer

from taems_cli import console, options


def simulate(
    model: options.ModelArgument,
    episodes: Annotated[
        int, typer.Option("--episodes", "-n", metavar="EPISODES", help="How many episodes to run.")
    ] = 1000,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="TRACES",
            help="A .csv, .tsv, .jsonl (each also as .gz) or .parquet file; - streams CSV. "
            "Without it, only the summary is printed.",
        ),
    ] = None,
    layout: Annotated[
        Literal["events", "table"],
        typer.Option(help="A row per executed method, or a row per episode."),
    ] = "events",
    policy: Annotated[
        str | None,
        typer.Option(
            "--policy",
            metavar="NAME",
            help="What decides which methods run: random, greedy or gpgp.  [default: random]",
        ),
    ] = None,
    mechanisms: Annotated[
        list[str] | None,
        typer.Option(
            "--mechanisms",
            metavar="A,B,...",
            help="For gpgp, the mechanisms to use, of views, results, redundancy, enables and "
            "facilitates; or none.  [default: all]",
        ),
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option("--without", metavar="A,B,...", help="For gpgp, mechanisms to switch off."),
    ] = None,
    plan: Annotated[
        str | None,
        typer.Option("--plan", metavar="PLAN", help="Execute this plan, under its deadline."),
    ] = None,
    deadline: options.Deadline = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Run a model for many episodes, and write their traces.

    Examples:
      taems simulate p6 -n 2000 -o traces.csv
      taems simulate p5 -n 1185 --layout table -o table.csv
      taems simulate moving -n 100000 --plan plan.yaml
      taems simulate moving --deadline 18 --policy gpgp --without facilitates
    """
    if as_json and output == "-":
        console.fail("--json and -o - both need standard output; write the traces to a file")
    if (mechanisms or without) and policy != "gpgp":
        console.fail("--mechanisms and --without need --policy gpgp")
    with console.working("Simulating") as progress:
        from simulator import simulation

        switched = None
        if mechanisms or without:
            from coordination.gpgp.policy import GpgpPolicy

            switched = GpgpPolicy(mechanisms or "all", without=without or ())

        result = simulation.simulate(
            model,
            episodes,
            seed=seed,
            layout=layout,
            policy=switched or policy,
            plan=plan,
            deadline=deadline,
            output=output,
            keep_traces=False,
            jobs=jobs,
            cluster=cluster,
            progress=progress,
        )
    if output == "-":
        console.note(str(result))
    else:
        console.finish(result, as_json=as_json)
