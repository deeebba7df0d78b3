"""Structures one edit away from a model with any QAFs, by trying each edit in turn."""

import itertools
from collections.abc import Iterator
from typing import Literal, NamedTuple

from taems.expression import quote, to_expression
from taems.model import Method, Model, Task
from taems.qafs import QAFS, TIMED_QAFS
from taems.traces.data import Traces

_MOST_EDITS = 2_000


class Neighbour(NamedTuple):
    """An edit, in expressions, and the structure that it gives. An empty site is the whole rest."""

    edit: Literal["join", "drop", "replace", "change"]
    piece: str
    qaf: str
    site: str
    model: Model


def edited_neighbours(model: Model, traces: Traces) -> Iterator[Neighbour]:
    """Change each unusual QAF; then drop each method, or move it to each other task."""
    names = [name for name in model.below(*model.roots) if name in model.tasks]
    tasks = {
        name: Task(qaf=model.tasks[name].qaf, subtasks=model.tasks[name].subtasks) for name in names
    }
    methods = [name for name in traces.methods if name not in tasks]
    leaves = dict.fromkeys([*model.methods, *methods], Method())
    texts = {name: to_expression(model, name) for name in tasks}
    timed = traces.start is not None and traces.finish is not None

    def edited(changes: dict[str, Task]) -> Model:
        return Model(root=model.root, tasks=tasks | changes, methods=leaves)

    def changes() -> Iterator[Neighbour]:
        for (name, task), qaf in itertools.product(tasks.items(), QAFS):
            unusual = task.qaf not in QAFS[:3]  # min, max and sum win their ties
            if unusual and qaf != task.qaf and (timed or qaf not in TIMED_QAFS):
                yield Neighbour(
                    "change", texts[name], qaf, "", edited({name: task.replace(qaf=qaf)})
                )

    def moves(method: str) -> Iterator[Neighbour]:
        without = {
            name: task.replace(subtasks=[child for child in task.subtasks if child != method])
            for name, task in tasks.items()
            if method in task.subtasks and len(task.subtasks) > 1
        }
        if without:
            yield Neighbour("drop", quote(method), "", "", edited(without))
        for name, task in tasks.items():
            if method not in task.subtasks:
                joined = without | {name: task.replace(subtasks=[*task.subtasks, method])}
                yield Neighbour("join", quote(method), task.qaf, texts[name], edited(joined))

    return itertools.islice(itertools.chain(changes(), *map(moves, methods)), _MOST_EDITS)
