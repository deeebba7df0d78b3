"""The canonical form of a structure, which expressions spell out and comparisons match by."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from taems.errors import TaemsError
from taems.model import Model
from taems.qafs import ORDERED_QAFS, PLAIN_QAFS

MAX_PARTS = 10_000_000  # sums that share their subtasks can double in length at every level


class Shape(NamedTuple):
    """A QAF over the numbers of other shapes, or else a method."""

    qaf: str = ""
    parts: tuple[int, ...] = ()
    method: str = ""


class Shapes:
    """Numbers for structures, equal when the structures are the same, whichever model has them.

    Task names play no part, nor does the order of subtasks where the QAF ignores it. A min, max or
    sum under its own kind is merged into it, and a task with one subtask gives way to that subtask.
    """

    def __init__(self) -> None:
        self._shapes: list[Shape] = []
        self._numbers: dict[Shape, int] = {}
        self._parts = 0

    def __getitem__(self, number: int) -> Shape:
        return self._shapes[number]

    def of_model(self, model: Model) -> int:
        """Return the number of a model's whole structure."""
        numbers = self.of_nodes(model, model.roots)
        return self._join("sum", [numbers[root] for root in model.roots])

    def of_nodes(self, model: Model, wanted: Iterable[str]) -> dict[str, int]:
        """Return the numbers of these nodes, and of those below them that are not merged away."""
        wanted = list(wanted)
        nodes = model.below(*wanted)
        merged = _merged_tasks(model, nodes, wanted)
        numbers: dict[str, int] = {}
        for name in nodes:
            if name in model.methods:
                numbers[name] = self._number(Shape(method=name))
            elif name not in merged:
                children = list(model.tasks[name].subtasks)
                for child in children:  # grows while it is read
                    if child in merged:
                        children += model.tasks[child].subtasks
                parts = [numbers[child] for child in children if child not in merged]
                numbers[name] = self._join(model.tasks[name].qaf, parts)
        return numbers

    def below(self, top: int) -> list[int]:
        """Return this shape and all that are in it, each after its parts."""
        found, waiting = {top}, [top]
        while waiting:
            new = set(self[waiting.pop()].parts) - found
            found |= new
            waiting += new
        return sorted(found)

    def _join(self, qaf: str, parts: list[int]) -> int:
        if qaf in PLAIN_QAFS:
            nested, parts = parts, []
            for part in nested:
                inner = self[part].parts if self[part].qaf == qaf else (part,)
                self._parts += len(inner)
                if self._parts > MAX_PARTS:
                    raise TaemsError("the structure shares too many subtasks to be flattened")
                parts += inner
        if qaf in ("min", "max"):
            parts = list(set(parts))
        if len(parts) == 1 and qaf != "sum_and":  # which turns a negative quality into 0
            return parts[0]
        return self._number(Shape(qaf, tuple(parts if qaf in ORDERED_QAFS else sorted(parts))))

    def _number(self, shape: Shape) -> int:
        number = self._numbers.setdefault(shape, len(self._shapes))
        if number == len(self._shapes):
            self._shapes.append(shape)
        return number


def _merged_tasks(model: Model, nodes: list[str], wanted: list[str]) -> set[str]:
    """Find the tasks that only feed one of their own kind; a shape each would be quadratic."""
    tasks = {name: model.tasks[name] for name in nodes if name in model.tasks}
    uses = Counter(wanted) + Counter(child for task in tasks.values() for child in task.subtasks)
    return {
        child
        for task in tasks.values()
        if task.qaf in PLAIN_QAFS
        for child in task.subtasks
        if uses[child] == 1 and child in tasks and tasks[child].qaf == task.qaf
    }
