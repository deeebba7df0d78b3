"""Turning what an agent knows into its `Mind`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from coordination.gpgp.knowledge import RIVALRIES, Knowledge
from coordination.gpgp.mechanisms import BY_RESULTS, FOR_RELATION, SILENT
from coordination.gpgp.mind import (
    EFFECT,
    FINISH,
    FOLLOWS,
    GAINED,
    NODE,
    NONE,
    REQUEST,
    SELF,
    START,
    Mind,
)
from coordination.gpgp.scenarios import SCENARIOS, quantiles
from coordination.views import agents_below
from simulator.chance import Records
from simulator.world import flatten
from taems.arrays import Floats, Ints
from taems.distributions import mean
from taems.qafs import PLAIN_QAFS, QAFS
from taems.relations import RELATION_KINDS, Relation
from taems.rules import FACILITATES, NEVER, relation_factors

# Quality in any task counts for a little, so that an agent still has a direction while the root
# is at 0 in every scenario.
_PROGRESS = 0.003
_HELPS = ("enables", "facilitates")


class Directory(NamedTuple):
    """The numbers by which all agents refer to things, and the windows of methods."""

    nodes: Mapping[str, int]
    agents: Mapping[str, int]
    relations: Mapping[Relation, int]
    windows: Records


def brief(knowledge: Knowledge, directory: Directory, mechanisms: frozenset[int]) -> Mind:
    """Return the mind of an agent that means to run all of its methods."""
    index, own = directory.nodes, [directory.nodes[name] for name in knowledge.luck]
    luck = np.array(list(knowledge.luck.values()))
    nodes = _nodes(knowledge, directory, luck)
    effects = _effects(knowledge, directory, nodes)
    requests = _requests(knowledge, directory, mechanisms)
    sources = sorted({*effects["source"].tolist(), *requests["source"].tolist()})
    tree, parents, parts = _structure(knowledge, index, sources)
    nodes["watched"][[part for source in sources for part in parts[source]]] = True
    nodes["simple"] = (nodes["end_effect"] == nodes["first_effect"]) & ~nodes["timed"]
    nodes["simple"] &= ~nodes["watched"]
    awaited = [index[name] for name in knowledge.channels if nodes["watched"][index[name]]]
    first, lists = flatten([own, awaited, *parents, *parts])
    for field, edges in (("parent", first[2 : len(index) + 3]), ("part", first[len(index) + 2 :])):
        nodes[f"first_{field}"], nodes[f"end_{field}"] = edges[:-1], edges[1:]

    order = [index[name] for name in _first_schedule(knowledge)]
    steps = np.zeros((3, len(own)), np.int64)
    steps[0, : len(order)] = order
    me = _self(nodes[own], luck)
    me["steps"], me["methods"], me["sources"] = len(order), len(directory.windows), len(awaited)
    me["requests"], me["hears_results"] = len(requests), BY_RESULTS in mechanisms
    beliefs = np.zeros((4, len(index), SCENARIOS))
    beliefs[START], beliefs[FINISH], beliefs[GAINED] = NEVER, -NEVER, NEVER
    stale, scratch = np.zeros(len(index), np.bool_), np.zeros((5, SCENARIOS))
    return Mind(me, nodes, stale, beliefs, steps, requests, scratch, luck, effects, tree, lists)


def gather(minds: Sequence[Mind]) -> Mind:
    """Return the arrays of a team, padded to one size."""

    def stack(arrays: Sequence[np.ndarray[Any, Any]]) -> np.ndarray[Any, Any]:
        shape = np.max([array.shape for array in arrays], axis=0)
        stacked = np.zeros((len(arrays), *shape), arrays[0].dtype)
        for row, array in zip(stacked, arrays, strict=True):
            row[tuple(map(slice, array.shape))] = array
        return stacked

    return Mind(*map(stack, zip(*minds, strict=True)))


def _below(knowledge: Knowledge, names: Iterable[str]) -> set[str]:
    found = set(names)
    waiting = list(found)
    while waiting:
        if task := knowledge.tasks.get(waiting.pop()):
            waiting += [child for child in task.subtasks if child not in found]
            found.update(task.subtasks)
    return found


def _nodes(knowledge: Knowledge, directory: Directory, luck: Floats) -> Records:
    def numbers(names: Iterable[str]) -> list[int]:
        return [directory.nodes[name] for name in names]

    nodes, own = np.zeros(len(directory.nodes), NODE), numbers(knowledge.luck)
    nodes["own_place"], nodes["channel"], nodes["speaker"] = NONE, SILENT, NONE
    nodes["own_place"][own] = range(len(own))
    nodes["channel"][numbers(knowledge.channels)] = list(knowledge.channels.values())
    nodes["known"][own + numbers(knowledge.channels)] = True
    for flag in ("free", "planned"):
        nodes[flag][numbers(knowledge.luck.keys() - knowledge.ceded)] = True
    for end in ("opens", "closes"):
        nodes[end][own] = directory.windows[end][own]
    for field, measure in (("duration", np.mean), ("shortest", np.min), ("longest", np.max)):
        nodes[field][own] = measure(luck[:, 1], axis=1)
    nodes["weight"][numbers(knowledge.tasks)] = _PROGRESS
    for task in knowledge.tasks.values():
        if task.qaf not in RIVALRIES:
            nodes["weight"][numbers(task.subtasks)] = _PROGRESS
    nodes["weight"][numbers(knowledge.view.model.roots)] = 1.0
    timed = (name for name, task in knowledge.tasks.items() if task.qaf not in PLAIN_QAFS)
    nodes["timed"][numbers(_below(knowledge, timed))] = True
    return nodes


def _effects(knowledge: Knowledge, directory: Directory, nodes: Records) -> Records:
    """List what acts on each of the agent's methods, and note each one's span in `nodes`."""
    found: defaultdict[str, list[tuple[float, ...]]] = defaultdict(list)
    model, index = knowledge.view.model, directory.nodes
    for relation in model.relations:
        if relation.kind in FOR_RELATION and _can_follow(knowledge, relation.source):
            delays = quantiles(relation.delay, SCENARIOS)
            effect = (
                delays[-1] if relation.kind in _HELPS else delays[0],
                *_factors(relation),
                RELATION_KINDS.index(relation.kind),
                index[relation.source],
                directory.relations[relation],
            )
            for name in model.methods_below(relation.target):
                found[name].append(effect)
    for task in (knowledge.tasks[name] for name in model.tasks):
        for earlier, later in pairwise(task.subtasks) if task.qaf.startswith("seq") else ():
            for name in model.methods_below(later):
                found[name].append((0.0, 1.0, 1.0, 1.0, FOLLOWS, index[earlier], NONE))
    effects: list[tuple[float, ...]] = []
    for name in knowledge.luck:
        node, kinds = nodes[index[name]], {effect[-3] for effect in found[name]}
        node["first_effect"], node["end_effect"] = len(effects), len(effects) + len(found[name])
        node["may_wait"], node["patient"] = bool(kinds & {FACILITATES, FOLLOWS}), FOLLOWS in kinds
        effects += found[name]
    return np.array(effects, EFFECT)


def _factors(relation: Relation) -> tuple[float, float, float]:
    """Return the factors on quality with and without the source, and on duration with it."""
    rule = getattr(relation_factors, "py_func", relation_factors)  # not worth loading a kernel
    kind = RELATION_KINDS.index(relation.kind)
    powers = mean(relation.quality_power), mean(relation.duration_power), 0.0
    gain, pace, _ = rule(kind, True, *powers)
    return gain, rule(kind, False, *powers)[0], pace


def _can_follow(knowledge: Knowledge, source: str) -> bool:
    """Say whether the agent will hear enough to tell when this node has quality."""
    known = (knowledge.tasks, knowledge.luck, knowledge.channels)
    return all(any(name in names for names in known) for name in knowledge.view.model.below(source))


def _requests(knowledge: Knowledge, directory: Directory, mechanisms: frozenset[int]) -> Records:
    """Make room for what others may ask about the sources that the agent works on."""
    model, agent = knowledge.view.model, knowledge.view.agent
    workers = agents_below(model)
    slots = dict.fromkeys(
        (
            directory.nodes[r.source],
            directory.relations[r],
            directory.agents[asker],
            FOR_RELATION[r.kind],
        )
        for r in model.relations
        if FOR_RELATION.get(r.kind) in mechanisms and agent in workers[r.source]
        for asker in sorted(workers[r.target] - {agent})
    )
    return np.array([(0.0, 1.0, *slot) for slot in slots], REQUEST)


def _structure(
    knowledge: Knowledge, index: Mapping[str, int], sources: list[int]
) -> tuple[Ints, list[list[int]], list[list[int]]]:
    """Return the known tree, each node's parents, and the nodes at or under each source."""
    names = list(index)
    children: list[list[int]] = [[] for _ in names]
    parents: list[list[int]] = [[] for _ in names]
    parts: list[list[int]] = [[] for _ in names]
    for name, task in knowledge.tasks.items():
        children[index[name]] = [index[child] for child in task.subtasks]
        for child in task.subtasks:
            parents[index[child]].append(index[name])
    for source in sources:
        parts[source] = sorted(index[name] for name in _below(knowledge, [names[source]]))
    first, flat = flatten(children)
    tree = np.zeros((3, max(len(first), len(flat))), np.int64)
    tree[1, : len(first)], tree[2, : len(flat)] = first, flat
    for name, task in knowledge.tasks.items():
        tree[0, index[name]] = QAFS.index(task.qaf)
    return tree, parents, parts


def _first_schedule(knowledge: Knowledge) -> list[str]:
    """Put early what helps or can be harmed, and late what harms or can be helped."""
    model, lateness = knowledge.view.model, Counter[str]()
    for relation in (r for r in model.relations if r.kind in FOR_RELATION):
        push = 2 if FOR_RELATION[relation.kind] == FOR_RELATION["enables"] else 1
        push *= 1 if relation.kind in _HELPS else -1
        lateness.update(dict.fromkeys(model.methods_below(relation.target), push))
        lateness.update(dict.fromkeys(model.methods_below(relation.source), -push))
    for task in model.tasks.values():
        for place, child in enumerate(task.subtasks) if task.qaf.startswith("seq") else ():
            lateness.update(dict.fromkeys(model.methods_below(child), place))
    names = [name for name in knowledge.luck if name not in knowledge.ceded]
    return sorted(names, key=lambda name: (model.windows[name], lateness[name]))


def _self(own: Records, luck: Floats) -> Records:
    me, sizes = np.zeros(1, SELF), np.abs(luck[:, 0]).mean(axis=1)
    me["own"], me["supposed_relation"] = len(own), NONE
    me["load"], me["horizon"] = own["duration"].sum() or 1.0, own["closes"].max()
    # Ending sooner breaks ties, and is never worth as much as the least of its methods.
    me["haste"] = _PROGRESS / 4 * min(sizes[sizes > 0], default=1.0) / me["load"]
    return me
