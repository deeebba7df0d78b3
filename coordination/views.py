"""What one agent knows of a model before anyone has told it anything."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from taems.errors import TaemsError, count_of, did_you_mean, some_of
from taems.files import FilePath, check_output
from taems.formats.loading import ModelSource, load_model, save, source_name
from taems.model import Method, Model
from taems.relations import NODE_RELATIONS, Relation
from taems.text import printable


@dataclass(frozen=True, kw_only=True, repr=False)
class View:
    """One agent's part of a model.

    Attributes
    ----------
    model
        The agent's methods, the tasks above them, and the relations that touch either.
    non_local
        The methods of `model` that stand for a method or a whole task of other agents. They have
        a name and the agents to ask, and nothing else.
    """

    agent: str
    model: Model
    non_local: tuple[str, ...]
    output: str | None = None

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods that the agent can run."""
        return tuple(name for name, m in self.model.methods.items() if self.agent in m.agents)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "agent": self.agent,
            "methods": list(self.methods),
            "non_local": list(self.non_local),
            "tasks": list(self.model.tasks),
            "relations": [str(relation) for relation in self.model.relations],
            "output": self.output,
        }

    def __repr__(self) -> str:
        counts = (
            count_of(len(self.methods), "method"),
            count_of(len(self.model.tasks), "task"),
            count_of(len(self.model.relations), "relation"),
        )
        lines = [f"The view of {self.agent}: {', '.join(counts)}."]
        if self.non_local:
            lines.append(f"Known by name only: {some_of(self.non_local)}.")
        if self.output:
            lines.append(f"Wrote {self.output}.")
        return "\n".join(map(printable, lines))


def view(model: ModelSource, agent: str, *, output: FilePath | None = None) -> View:
    """Return one agent's part of a model, and save it as a model file if there is an `output`."""
    if output is not None:
        check_output(output, model)
    whole = load_model(model)
    if agent not in whole.agents:
        hint = did_you_mean(str(agent), whole.agents) or f"; the agents are {some_of(whole.agents)}"
        raise TaemsError(f"{source_name(model)}: there is no agent {agent!r}{hint}")
    part = _cut(whole, agent, agents_below(whole))
    if output is None:
        return part
    save(part.model, output)
    return View(agent=agent, model=part.model, non_local=part.non_local, output=os.fspath(output))


def all_views(model: Model) -> dict[str, View]:
    """Return the view of each agent."""
    workers = agents_below(model)
    return {agent: _cut(model, agent, workers) for agent in model.agents}


def agents_below(model: Model) -> dict[str, frozenset[str]]:
    """Return, for each node, the agents that can run a method at or under it."""
    workers = {name: frozenset(method.agents) for name, method in model.methods.items()}
    for name in model.task_order:
        workers[name] = frozenset().union(*map(workers.__getitem__, model.tasks[name].subtasks))
    return workers


def _cut(model: Model, agent: str, workers: dict[str, frozenset[str]]) -> View:
    local = {name for name, agents in workers.items() if agent in agents}
    tasks = {name: task for name, task in model.tasks.items() if name in local}
    relations = [r for r in model.relations if r.source in local or r.target in local]
    named = {*model.roots, *(child for task in tasks.values() for child in task.subtasks)}
    named.update(_ends(r for r in relations if r.kind in NODE_RELATIONS))
    non_local = tuple(sorted(named - local, key=model.index.__getitem__))
    methods = {name: method for name, method in model.methods.items() if name in local}
    for name in non_local:
        others = tuple(sorted(workers[name]))
        methods[name] = Method(agent=others if others[1:] else others[0])
    used = _ends(relations)
    part = Model(
        root=model.root,
        tasks=tasks,
        methods=methods,
        resources={name: item for name, item in model.resources.items() if name in used},
        relations=tuple(relations),
    )
    return View(agent=agent, model=part, non_local=non_local)


def _ends(relations: Iterable[Relation]) -> set[str]:
    return {end for relation in relations for end in (relation.source, relation.target)}
