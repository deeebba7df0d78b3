"""A model as flat arrays: all that the kernels know about it."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from simulator.chance import LawBook, Laws, Records
from simulator.rounding import tidy_once
from taems.arrays import Ints
from taems.distributions import Distribution, bounds
from taems.errors import TaemsError, count_of
from taems.model import Method, Model
from taems.relations import NODE_RELATIONS, POWERS, RELATION_KINDS, Relation
from taems.rules import Tree, compile_tree

# Fields that name a distribution hold its number in `World.laws`.
METHOD = np.dtype(
    [
        ("opens", "f8"),
        ("closes", "f8"),
        ("rank", "u4"),  # of methods that are ready at one instant, the lowest begins first
        ("first_outcome", "u4"),
        ("which_outcome", "i4"),  # a distribution over its outcomes, or -1 if it has just one
        ("first_effect", "u4"),
        ("end_effect", "u4"),
        ("first_agent", "u4"),
        ("end_agent", "u4"),
        ("uses_resources", "?"),
    ],
    align=True,
)
OUTCOME = np.dtype([("quality", "u4"), ("duration", "u4"), ("cost", "u4")], align=True)
RELATION = np.dtype(
    [
        ("kind", "i8"),
        ("other", "i8"),  # the source node; for a use or a limit, the resource
        ("full_quality", "f8"),  # what a proportional power is measured against, or 0
        ("delay", "i4"),  # -1 for none
        *((field, "u4") for field in (*POWERS, "amount")),
        ("per_time_unit", "?"),
    ],
    align=True,
)
RESOURCE = np.dtype(
    [("state", "f8"), ("depleted_at", "f8"), ("overloaded_at", "f8"), ("consumable", "?")],
    align=True,
)


class World(NamedTuple):
    """A compiled model. Nodes, agents, relations and resources are numbered in its order."""

    tree: Tree
    laws: Laws
    methods: Records
    outcomes: Records
    relations: Records
    resources: Records
    effects: Ints  # the relations that concern each method; its uses of resources come first
    able: Ints  # the agents that may run each method
    first_watcher: Ints
    watchers: Ints  # each node's parents, as far as they are at or below a relation's source
    agents: int


def compile_world(model: Model, deadline: float | None = None) -> World:
    """Return the model in the form that kernels read, with `deadline` on every method."""
    _check_complete(model)
    book, effects = LawBook(), _effects(model)
    outcomes = [
        (
            book.add(outcome.quality or 0),
            book.add(outcome.duration or 0),
            book.add(outcome.cost or 0),
        )
        for method in model.methods.values()
        for outcome in method.all_outcomes
    ]
    methods = _method_records(model, effects, book, math.inf if deadline is None else deadline)
    relations = _relation_records(model, book)
    agents = {name: number for number, name in enumerate(model.agents)}
    return World(
        compile_tree(model),
        book.laws(),
        methods,
        np.array(outcomes, OUTCOME),
        relations,
        _resource_records(model),
        np.fromiter(chain.from_iterable(effects), np.int64),
        np.array([agents[a] for method in model.methods.values() for a in method.agents], np.int64),
        *flatten(_watchers(model)),
        len(agents),
    )


def flatten(lists: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Return `first` and `items`, such that list i is `items[first[i]:first[i + 1]]`."""
    first = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return first, np.fromiter(chain.from_iterable(lists), np.int64)


def greatest_qualities(model: Model) -> dict[str, float]:
    """Return the most that each node can earn from its distributions, before relations act."""
    greatest = {
        name: max(bounds(o.quality or 0)[1] for o in method.all_outcomes if o.probability > 0)
        for name, method in model.methods.items()
    }
    for name in model.task_order:
        task = model.tasks[name]
        children = [max(0.0, greatest[child]) for child in task.subtasks]
        if task.qaf == "seq_last":
            greatest[name] = children[-1]
        elif "sum" in task.qaf:
            greatest[name] = math.fsum(children)
        else:
            greatest[name] = min(children) if task.qaf.endswith("min") else max(children)
    return greatest


def _check_complete(model: Model) -> None:
    problems = []
    for field in ("quality", "duration"):
        lacking = [
            name
            for name, method in model.methods.items()
            if any(getattr(outcome, field) is None for outcome in method.all_outcomes)
        ]
        if lacking:
            others = f" (nor for {count_of(len(lacking) - 1, 'other method')})" * (len(lacking) > 1)
            problems.append(f"no {field} for method {lacking[0]!r}{others}")
    if problems:
        raise TaemsError(
            f"the model gives {' and '.join(problems)}; add what is missing, "
            "or learn the model from an event log with start and finish times"
        )


def _effects(model: Model) -> list[list[int]]:
    uses: list[list[int]] = [[] for _ in model.methods]
    others: list[list[int]] = [[] for _ in model.methods]
    for number, relation in enumerate(model.relations):
        is_use = relation.kind in ("consumes", "produces")
        for name in model.methods_below(relation.source if is_use else relation.target):
            (uses if is_use else others)[model.index[name]].append(number)
    return [first + second for first, second in zip(uses, others, strict=True)]


def _method_records(
    model: Model, effects: list[list[int]], book: LawBook, deadline: float
) -> Records:
    methods, records = model.methods.values(), np.zeros(len(model.methods), METHOD)

    def span(field: str, sizes: Iterable[int]) -> None:
        edges = np.cumsum([0, *sizes])
        records[f"first_{field}"], records[f"end_{field}"] = edges[:-1], edges[1:]

    def which_outcome(method: Method) -> int:
        chances: Distribution = tuple(enumerate(o.probability for o in method.outcomes))
        return book.add(chances) if len(method.outcomes) > 1 else -1

    span("effect", map(len, effects))
    span("agent", (len(method.agents) for method in methods))
    records["first_outcome"] = np.cumsum([0, *(len(m.all_outcomes) for m in methods)])[:-1]
    records["which_outcome"] = [which_outcome(method) for method in methods]
    windows = [model.windows[name] for name in model.methods]
    times = {time: tidy_once(time) + 0.0 for time in {deadline, *chain.from_iterable(windows)}}
    records["opens"] = [times[opens] for opens, _ in windows]
    records["closes"] = [times[min(closes, deadline)] for _, closes in windows]
    records["rank"] = _ranks(model, effects)
    on_resource = [relation.kind not in NODE_RELATIONS for relation in model.relations]
    records["uses_resources"] = [any(on_resource[n] for n in numbers) for numbers in effects]
    return records


def _ranks(model: Model, effects: list[list[int]]) -> Ints:
    """Put methods that can take no time first, sources before targets; then the rest as listed.

    What ends at an instant then counts for what starts at that instant.
    """
    instant = [
        model.index[name]
        for name, method in model.methods.items()
        if any(bounds(outcome.duration or 0)[0] == 0 for outcome in method.all_outcomes)
    ]
    depths = np.full(len(model.methods), np.inf)
    depths[instant] = 0
    if any(effects[method] for method in instant):
        depths[instant] = _depths_of_influence(model, instant)
    return np.argsort(np.argsort(depths, kind="stable"))


def _depths_of_influence(model: Model, methods: list[int]) -> list[int]:
    import networkx as nx

    # Influence rises from a method to the tasks above it, crosses a relation, and falls to methods.
    chosen = {model.nodes[method] for method in methods}
    graph: nx.DiGraph[tuple[str, str]] = nx.DiGraph()
    graph.add_edges_from((("down", name), ("up", name)) for name in chosen)
    for name, task in model.tasks.items():
        graph.add_edges_from((("up", child), ("up", name)) for child in task.subtasks)
        graph.add_edges_from((("down", name), ("down", child)) for child in task.subtasks)
    for relation in model.relations:
        if relation.kind in NODE_RELATIONS:
            graph.add_edge(("up", relation.source), ("down", relation.target))
    groups = nx.condensation(graph)
    depths: dict[int, int] = {}
    counted = {groups.graph["mapping"]["up", name] for name in chosen}
    for group in nx.topological_sort(groups):
        above = (depths[other] + (other in counted) for other in groups.predecessors(group))
        depths[group] = max(above, default=0)
    return [depths[groups.graph["mapping"]["up", model.nodes[method]]] for method in methods]


def _relation_records(model: Model, book: LawBook) -> Records:
    resources = {name: number for number, name in enumerate(model.resources)}
    greatest = greatest_qualities(model) if any(r.proportional for r in model.relations) else {}

    def record(relation: Relation) -> tuple[float, ...]:
        other = relation.target if relation.target in resources else relation.source
        full_quality = greatest[other] if relation.proportional else 0.0
        if full_quality == math.inf:
            raise TaemsError(
                f"{relation}: a proportional power needs the greatest quality of {other!r}, "
                "and a gamma or lognormal quality has none"
            )
        return (
            RELATION_KINDS.index(relation.kind),
            resources[other] if other in resources else model.index[other],
            full_quality,
            book.add(relation.delay) if relation.delay else -1,
            *(book.add(getattr(relation, field)) for field in (*POWERS, "amount")),
            relation.per_time_unit,
        )

    return np.array([record(relation) for relation in model.relations], RELATION)


def _resource_records(model: Model) -> Records:
    records = [
        (
            tidy_once(resource.state),
            tidy_once(resource.depleted_at),
            math.inf if resource.overloaded_at is None else tidy_once(resource.overloaded_at),
            resource.kind == "consumable",
        )
        for resource in model.resources.values()
    ]
    return np.array(records, RESOURCE)


def _watchers(model: Model) -> list[list[int]]:
    parents: list[list[int]] = [[] for _ in model.nodes]
    sources = {relation.source for relation in model.relations if relation.kind in NODE_RELATIONS}
    for name in model.below(*sources):
        for child in model.tasks[name].subtasks if name in model.tasks else ():
            parents[model.index[child]].append(model.index[name])
    return parents
