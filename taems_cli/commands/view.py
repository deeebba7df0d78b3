"""`taems view`."""

from typing import Annotated

import typer

from taems_cli import console, options


def view(
    model: options.ModelArgument,
    agent: Annotated[str, typer.Option("--agent", metavar="NAME", help="Whose view to export.")],
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The model file to write. Without it, the YAML goes to standard output.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Export one agent's part of a model.

    The view holds the agent's methods, the tasks above them, and the relations that touch
    either. The work of others appears as methods with only a name and the agents to ask.

    Examples:
      taems view moving --agent scout -o scout.yaml
    """
    from coordination import views
    from taems.formats.yaml_files import to_yaml

    result = views.view(model, agent, output=output)
    if output is None and not as_json:
        console.write(to_yaml(result.model).rstrip("\n"))
    else:
        console.finish(result, as_json=as_json)
