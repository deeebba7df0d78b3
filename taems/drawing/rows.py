"""A model as an indented list of its nodes, which the text and the large picture both follow."""

from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from taems.model import Model

MAX_INDENT = 16  # deeper tasks start a list of their own, so that the width stays bounded


class Row(NamedTuple):
    """One mention of a node.

    Attributes
    ----------
    is_last
        For each level down to this one, whether the node there is its parent's last subtask.
    elsewhere
        Where the node is given in full, if not here.
    """

    name: str
    is_last: tuple[bool, ...] = ()
    elsewhere: Literal["above", "below"] | None = None


def rows(model: Model) -> Iterator[Row]:
    """Yield the roots and then the nodes outside them, each followed by what is below it."""
    children = {child for task in model.tasks.values() for child in task.subtasks}
    outside = [name for name in (*model.tasks, *model.methods) if name not in children]
    tops, given = deque([*model.roots, *outside]), set()
    while tops:
        top = tops.popleft()
        waiting, postponed = [] if top in given else [Row(top)], []
        while waiting:
            row = waiting.pop()
            subtasks = model.tasks[row.name].subtasks if row.name in model.tasks else ()
            if row.name in given:
                yield row._replace(elsewhere="above")
            elif subtasks and len(row.is_last) == MAX_INDENT:
                postponed.append(row.name)
                yield row._replace(elsewhere="below")
            else:
                given.add(row.name)
                yield row
                waiting += [Row(s, (*row.is_last, s == subtasks[-1])) for s in reversed(subtasks)]
        tops.extendleft(reversed(postponed))
