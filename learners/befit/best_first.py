"""The best-first search of section 4, on one set of examples."""

import math
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from learners.befit.interpretations import REFUTED, Interpretations, Join
from learners.befit.limits import Limits
from learners.befit.nodes import Node

Trace = Callable[[str], None]

_SET_ENTRY = 130  # bytes, at the moment when a set has just grown


class _Expanded(NamedTuple):
    """A node on the current path, with its share of the open list: the best child is last."""

    node: Node
    unrefuted: list[Join]
    open: list[tuple[int, Join]]


class Closed:
    """States that were searched to the end. Once full, it lets new ones be searched twice."""

    def __init__(self, memory: int) -> None:
        self.states: set[str] = set()
        self._room = memory

    def add(self, state: str) -> None:
        """Remember a state, if there is room."""
        self._room -= sys.getsizeof(state) + _SET_ENTRY
        if self._room >= 0:
            self.states.add(state)


def visit(
    root: Node,
    interpretations: Interpretations,
    closed: Closed,
    limits: Limits,
    trace: Trace | None,
) -> Iterator[Node]:
    """Yield each node as it is taken from the open list. One with a single expression is a goal.

    The open list is ordered by fewest expressions, then by greatest support. So the next node is
    always the best child of the deepest node that has any left, and the list is kept as a stack.
    """
    path: list[_Expanded] = []
    node, support, waiting = root, 0, 1
    while True:
        limits.take_step()
        size = len(node.expressions)
        if trace:
            title = "Solution:" if size == 1 else f"Support: {support}" if path else "Root:"
            for line in (f"{title} Open: {waiting} Expressions: {size}", *node.lines()):
                trace(line)
        yield node
        if size == 1:
            path.append(_Expanded(node, [], []))
        else:
            path.append(_expand(node, interpretations.support(len(path), node.candidates), closed))
            if trace:
                possible = 3 * math.comb(size, 2)
                trace(f"Generated {len(path[-1].open)} of {possible} possible successors")
        waiting += len(path[-1].open) - 1

        while not path[-1].open:
            closed.add(path.pop().node.state())
            if not path:
                return
        parent = path[-1]
        support, join = parent.open.pop()
        node = parent.node.child(
            join, interpretations.descend(len(path) - 1, join), parent.unrefuted
        )


def _expand(node: Node, supports: list[int], closed: Closed) -> _Expanded:
    children = [
        child for child in zip(supports, node.candidates, strict=True) if child[0] != REFUTED
    ]
    unrefuted = [join for _, join in children]
    if closed.states:
        children = [child for child in children if node.state(after=child[1]) not in closed.states]
    return _Expanded(node, unrefuted, sorted(children))
