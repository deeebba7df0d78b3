"""A TAEMS task structure."""

import graphlib
import math
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from taems.distributions import Distribution, NonNegativeDistribution, check_probabilities
from taems.errors import count_of, did_you_mean, some_of
from taems.frozen import (
    ByName,
    Carried,
    Document,
    Frozen,
    FrozenDict,
    Many,
    Name,
    NonNegative,
    Probability,
    invalid,
)
from taems.qafs import Qaf
from taems.relations import NODE_RELATIONS, Relation, Resource
from taems.verdict import Verdict

DEFAULT_AGENT = "agent"
MEASURES = ("quality", "duration", "cost")
Names = Annotated[Many[Name], Field(min_length=1)]
NameOrNames = Annotated[
    Annotated[Name, Tag("<name>")] | Annotated[Names, Tag("<names>")],
    Discriminator(lambda value: "<names>" if isinstance(value, list | tuple) else "<name>"),
]


def _as_tuple(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


def _check_no_repeats(names: tuple[str, ...], key: str) -> None:
    seen: set[str] = set()
    for place, name in enumerate(names):
        if name in seen:
            raise invalid(f"{name!r} is listed twice", key, place)
        seen.add(name)


class Outcome(Frozen):
    """One way in which a method can turn out. What it leaves out comes from the method."""

    name: Name | None = None
    probability: Probability
    quality: Distribution | None = None
    duration: NonNegativeDistribution | None = None
    cost: Distribution | None = None


class Task(Frozen):
    """A node that combines the qualities of its subtasks."""

    qaf: Qaf
    subtasks: Names
    earliest_start: NonNegative | None = None
    deadline: NonNegative | None = None
    ttaems: Carried = ""

    @model_validator(mode="after")
    def _check_subtasks(self) -> Self:
        _check_no_repeats(self.subtasks, "subtasks")
        return self


class Method(Frozen):
    """A leaf: something that an agent can run."""

    agent: NameOrNames | None = None
    quality: Distribution | None = None
    duration: NonNegativeDistribution | None = None
    cost: Distribution | None = None
    outcomes: Many[Outcome] = ()
    earliest_start: NonNegative | None = None
    deadline: NonNegative | None = None
    ttaems: Carried = ""

    @model_validator(mode="after")
    def _check_outcomes(self) -> Self:
        _check_no_repeats(self.agents, "agent")
        if self.outcomes:
            check_probabilities(outcome.probability for outcome in self.outcomes)
        return self

    @property
    def agents(self) -> tuple[str, ...]:
        """The agents that may run it."""
        return _as_tuple(self.agent or DEFAULT_AGENT)

    @cached_property
    def all_outcomes(self) -> tuple[Outcome, ...]:
        """Its outcomes, at least one, each completed from the method's own distributions."""
        return tuple(
            outcome.model_copy(
                update={m: getattr(self, m) for m in MEASURES if getattr(outcome, m) is None}
            )
            for outcome in self.outcomes or (Outcome(probability=1),)
        )


class Model(Document):
    """Tasks over methods, with the relations across them."""

    taems: Literal[1] = 1
    root: NameOrNames
    tasks: ByName[Task] = FrozenDict()
    methods: ByName[Method]
    resources: ByName[Resource] = FrozenDict()
    relations: Many[Relation] = ()
    learned: Verdict | None = None
    ttaems: Many[Carried] = ()

    def __repr__(self) -> str:
        return f"<Model: {self.size}>"

    @model_validator(mode="after")
    def _check_structure(self) -> Self:
        for name in self.tasks.keys() & self.methods.keys():
            raise invalid(f"{name!r} is both a task and a method", "tasks", name)
        for name in self.resources.keys() & (self.tasks.keys() | self.methods.keys()):
            raise invalid(f"{name!r} is both a resource and a node", "resources", name)
        _check_no_repeats(self.roots, "root")
        for root in self.roots:
            self._check_node(root, "root")
        for name, task in self.tasks.items():
            for place, child in enumerate(task.subtasks):
                self._check_node(child, "tasks", name, "subtasks", place)
        _ = self.task_order  # finds cycles
        for place, relation in enumerate(self.relations):
            self._check_relation(relation, place)
        return self

    def _check_node(self, name: str, *place: str | int) -> None:
        if name not in self.tasks and name not in self.methods:
            hint = did_you_mean(name, [*self.tasks, *self.methods])
            raise invalid(f"{name!r} is neither a task nor a method{hint}", *place)

    def _check_relation(self, relation: Relation, place: int) -> None:
        resource_end = "from" if relation.kind == "limits" else "to"
        for end, name in (("from", relation.source), ("to", relation.target)):
            if relation.kind in NODE_RELATIONS or end != resource_end:
                self._check_node(name, "relations", place, end)
            elif name not in self.resources:
                hint = did_you_mean(name, self.resources)
                raise invalid(f"{name!r} is not a resource{hint}", "relations", place, end)
        if relation.source == relation.target:
            raise invalid(f"{relation}: a relation needs two different ends", "relations", place)

    @property
    def size(self) -> str:
        """Its counts in words: `7 tasks, 15 methods, 2 relations`."""
        parts = {"task": self.tasks, "method": self.methods, "relation": self.relations}
        if self.resources:
            parts["resource"] = self.resources
        return ", ".join(count_of(len(part), noun) for noun, part in parts.items())

    @property
    def roots(self) -> tuple[str, ...]:
        """The task groups, whose qualities add up."""
        return _as_tuple(self.root)

    @cached_property
    def task_order(self) -> tuple[str, ...]:
        """The tasks, each after all of its subtasks."""
        graph = {
            name: [child for child in task.subtasks if child in self.tasks]
            for name, task in self.tasks.items()
        }
        try:  # not with networkx, whose import takes longer than reading most models
            return tuple(graphlib.TopologicalSorter(graph).static_order())
        except graphlib.CycleError as error:
            cycle = error.args[1][:0:-1]
            message = f"a cycle: {cycle[0]!r} is below itself"
            message += f", through {some_of(cycle[1:])}" if cycle[1:] else ""
            raise invalid(message, "tasks", cycle[0]) from None

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        """The methods as listed, then the tasks in `task_order`."""
        return (*self.methods, *self.task_order)

    @cached_property
    def index(self) -> FrozenDict[int]:
        """Each node's place in `nodes`."""
        return FrozenDict((name, place) for place, name in enumerate(self.nodes))

    @cached_property
    def agents(self) -> tuple[str, ...]:
        """Every agent, in order of first mention."""
        return tuple(dict.fromkeys(a for method in self.methods.values() for a in method.agents))

    @cached_property
    def windows(self) -> FrozenDict[tuple[float, float]]:
        """Each node's earliest start and deadline, with those of the tasks above it applied."""
        own: dict[str, Task | Method] = {**self.tasks, **self.methods}
        windows = {
            name: (node.earliest_start or 0.0, math.inf if node.deadline is None else node.deadline)
            for name, node in own.items()
        }
        for name in reversed(self.task_order):
            opens, closes = windows[name]
            for child in self.tasks[name].subtasks:
                windows[child] = max(opens, windows[child][0]), min(closes, windows[child][1])
        return FrozenDict(windows)

    def below(self, *nodes: str) -> list[str]:
        """Return these nodes and all that are under them, in the order of `nodes`."""
        found, waiting = set(nodes), list(nodes)
        while waiting:
            if task := self.tasks.get(waiting.pop()):
                waiting += [child for child in task.subtasks if child not in found]
                found.update(task.subtasks)
        return sorted(found, key=self.index.__getitem__)

    def methods_below(self, *nodes: str) -> list[str]:
        """Return the methods at or under these nodes."""
        return [name for name in self.below(*nodes) if name in self.methods]
