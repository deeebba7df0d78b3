"""Random models in which every method can matter."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from taems.arrays import Floats
from taems.errors import TaemsError
from taems.files import FilePath, check_output
from taems.formats.loading import save
from taems.model import Model

MAX_METHODS = 10_000
MAX_RELATIONS = 20_000
_KINDS = ("enables", "facilitates", "disables", "hinders")
_JOINS: dict[str, np.ufunc] = {"min": np.minimum, "max": np.maximum, "sum": np.add}
_LARGEST_TASK_END = 6  # in methods; one relation on a larger task would decide too much
_SAMPLES = 256


@dataclass(eq=False)
class _Node:
    """A node over a span of a hidden order of the methods."""

    span: range
    name: str = ""
    parent: "_Node | None" = None
    qaf: str | None = None
    children: list["_Node"] = field(default_factory=list)
    scale: float = 1.0


def generate(
    methods: int,
    *,
    agents: int | None = None,
    relations: int = 0,
    seed: int = 0,
    output: FilePath | None = None,
) -> Model:
    """Return a random tree of min, max and sum, and save it if there is an `output`.

    Qualities are scaled so that rivals under a min or a max take turns to decide it. There is
    always an order in which every method is enabled and none is disabled. There are three agents
    unless `agents` says otherwise.
    """
    _check_range("methods", methods, 1, MAX_METHODS)
    agents = min(3, methods) if agents is None else agents
    _check_range("agents", agents, 1, methods)
    _check_range("relations", relations, 0, min(MAX_RELATIONS, methods * (methods - 1) // 2))
    _check_range("seed", seed, 0, 2**63 - 1)
    if output is not None:
        check_output(output)
    rng = np.random.default_rng(seed)
    nodes = _grow_tree(methods, rng)
    _balance(nodes, rng)
    tasks = [node for node in nodes if node.children]
    leaves = sorted((node for node in nodes if not node.children), key=lambda node: node.name)
    owners = rng.permutation(methods) % agents + 1
    model = Model.model_validate(
        {
            "root": nodes[0].name,
            "tasks": {
                task.name: {"qaf": task.qaf, "subtasks": sorted(c.name for c in task.children)}
                for task in tasks
            },
            "methods": {
                leaf.name: _method(leaf.scale, f"a{owner}", rng)
                for leaf, owner in zip(leaves, owners, strict=True)
            },
            "relations": _relations(leaves, relations, rng),
        }
    )
    if output is not None:
        save(model, output)
    return model


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= value <= most):
        raise TaemsError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")


def _grow_tree(methods: int, rng: np.random.Generator) -> list[_Node]:
    """Return the nodes, each before its children. No task has the QAF of its parent."""
    nodes, numbers = [_Node(range(methods))], rng.permutation(methods) + 1
    width, tasks = len(str(methods)), 0
    for node in nodes:
        size = len(node.span)
        if size == 1:
            node.name = f"m{numbers[node.span.start]:0{width}}"
            continue
        tasks += 1
        node.name = f"t{tasks:0{width}}"
        qafs = [qaf for qaf in _JOINS if not node.parent or qaf != node.parent.qaf]
        node.qaf = qafs[rng.integers(len(qafs))]
        parts = min(size, int(rng.integers(2, 6 if node.qaf == "sum" else 4)))
        sizes = 1 + rng.multinomial(size - parts, np.full(parts, 1 / parts))
        ends = (node.span.start + np.cumsum(sizes)).tolist()
        node.children = [
            _Node(range(end - part, end), parent=node)
            for end, part in zip(ends, sizes, strict=True)
        ]
        nodes += node.children
    return nodes


def _balance(nodes: list[_Node], rng: np.random.Generator) -> None:
    """Scale each node so that, in sample episodes, it earns about as much as its siblings."""
    samples: dict[_Node, Floats] = {}
    for node in reversed(nodes):
        if node.qaf is None:
            values = rng.uniform(0.3, 1.7, _SAMPLES) * (rng.random(_SAMPLES) < 0.8)
        else:
            values = _JOINS[node.qaf].reduce([samples.pop(child) for child in node.children])
        node.scale = np.count_nonzero(values) / values.sum() if values.any() else 1.0
        samples[node] = values * node.scale
    for node in nodes[1:]:
        node.scale *= node.parent.scale if node.parent else 1.0
    least = min(node.scale for node in nodes if node.qaf is None)
    for node in nodes:
        node.scale *= 10 / least


def _method(scale: float, agent: str, rng: np.random.Generator) -> dict[str, Any]:
    low, middle, high = (
        round(scale * float(share), 1) for share in rng.uniform((0.3, 0.8, 1.4), (0.6, 1.2, 1.7))
    )
    form, time = rng.random(), int(rng.integers(2, 9))
    quality: Any = [[low, 0.3], [middle, 0.4], [high, 0.3]]
    if form < 0.15:
        quality = {"uniform": [low, high]}
    elif form < 0.2:
        quality = {"gamma": [5, round(middle / 5, 2)]}
    elif form < 0.25:
        quality = {"lognormal": [round(float(np.log(middle)) - 0.08, 2), 0.4]}
    duration: Any = [[time, 0.7], [time + int(rng.integers(1, 5)), 0.3]]
    if rng.random() < 0.1:
        duration = {"uniform": [time, time + 3]}
    return {
        "agent": agent,
        "quality": quality,
        "duration": duration,
        "cost": int(rng.integers(1, 10)),
    }


def _relations(leaves: list[_Node], count: int, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Point help forwards in the hidden order and harm backwards, so that all can succeed."""
    relations: dict[frozenset[_Node], dict[str, Any]] = {}
    waiting: list[int] = []
    while len(relations) < count:
        if len(waiting) < 2:  # no method is used twice before all have been used
            waiting = rng.permutation(len(leaves)).tolist()
        ends = [_end(leaves[waiting.pop()], rng) for _ in range(2)]
        early, late = sorted(ends, key=lambda node: node.span.start)
        if early.span.stop > late.span.start or frozenset(ends) in relations:
            continue
        kind = _KINDS[len(relations) % len(_KINDS)]
        source, target = (early, late) if kind in ("enables", "facilitates") else (late, early)
        relation: dict[str, Any] = {"kind": kind, "from": source.name, "to": target.name}
        if kind in ("facilitates", "hinders"):
            powers = rng.choice([0.25, 0.5], 2).tolist()
            relation |= {"quality_power": powers[0], "duration_power": powers[1]}
        if rng.random() < 0.25:
            relation["delay"] = int(rng.integers(1, 5))
        relations[frozenset(ends)] = relation
    return list(relations.values())


def _end(leaf: _Node, rng: np.random.Generator) -> _Node:
    parent = leaf.parent
    return (
        parent if rng.random() < 0.25 and parent and len(parent.span) <= _LARGEST_TASK_END else leaf
    )
