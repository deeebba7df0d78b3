"""taems generate"""

from typing import Annotated

import typer

from taems.errors import count_of
from taems_cli import console, options


def generate(
    methods: Annotated[
        int, typer.Option("--methods", metavar="N", help="How many methods, up to 10,000.")
    ],
    agents: Annotated[
        int | None, typer.Option("--agents", metavar="K", help="How many agents.  [default: 3]")
    ] = None,
    relations: Annotated[
        int, typer.Option("--relations", metavar="R", help="How many relations.")
    ] = 0,
    seed: options.Seed = 0,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="MODEL", help="The model file; - prints YAML."),
    ] = "-",
    as_json: options.Json = False,
) -> None:
    """Make a random model in which every method can matter.

    Examples:
      taems generate --methods 30 --relations 8 --seed 1 -o model.yaml
    """
    from simulator import generation
    from taems.formats.yaml_files import to_yaml

    if as_json and output == "-":
        console.fail("--json needs -o, because the model would go to standard output too")
    file = None if output == "-" else output
    model = generation.generate(methods, agents=agents, relations=relations, seed=seed, output=file)
    parts = {
        name: len(getattr(model, name)) for name in ("tasks", "methods", "agents", "relations")
    }
    if file is None:
        console.write(to_yaml(model).rstrip("\n"))
    elif as_json:
        console.write(console.to_json(parts | {"output": file}))
    else:
        counts = ", ".join(count_of(count, name[:-1]) for name, count in parts.items())
        console.write(f"Wrote {file}: {counts}.")
