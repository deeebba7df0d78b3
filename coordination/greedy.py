"""The policy without coordination: each free agent runs its best method for the time it takes."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from coordination.views import agents_below
from simulator.chance import Records
from simulator.execution import begin
from simulator.log import Log, record
from simulator.policies import BatchPolicy, Runner
from simulator.rounding import tidy
from simulator.state import State, new_state, reset
from simulator.world import World, flatten
from taems.arrays import Floats, Ints
from taems.distributions import bounds, mean
from taems.kernels import kernel
from taems.model import Method, Model
from taems.relations import NODE_RELATIONS, RELATION_KINDS, Relation
from taems.rules import DISABLES, ENABLES, NEVER, Tree, accumulate, relation_factors

_NONE = -1
_OPTION = np.dtype(
    [
        *((name, "i8") for name in ("method", "first_clause", "end_clause")),
        *((name, "f8") for name in ("quality", "duration", "shortest", "opens", "closes")),
    ]
)
# A relation, as far as the agent's own work decides it. Its source is the last of its parts.
_CLAUSE = np.dtype(
    [
        *((name, "i8") for name in ("kind", "first_part", "end_part")),
        *((name, "f8") for name in ("delay", "quality_power", "duration_power")),
    ]
)
_OWN, _OPEN_QUESTION = range(2)


class _Menus(NamedTuple):
    """The methods of each agent, the best on their own first."""

    first_option: Ints
    options: Records
    clauses: Records
    parts: Ints  # rows of a node, and whether the agent's own work says anything about it


class _Team(NamedTuple):
    """What the agents remember in one episode."""

    due: Floats  # per agent, when it next chooses
    first_untried: Ints  # per agent
    tried: Ints  # per option
    ran_by: Ints  # per method; an agent reads the outcome only where it finds its own number
    recalled: Floats  # quality, start and finish of each node, for the agent that is choosing


class GreedyPolicy(BatchPolicy):
    """Runs the method with the highest expected quality per unit of time, and sends no messages.

    An agent passes over methods that cannot finish by their deadline, and those that its own
    past work rules out. It learns that another has begun a shared method only by trying it.
    """

    counters = ("messages",)

    def prepare(self, model: Model, world: World) -> Runner:
        return partial(_run, _menus(model, world))


def _menus(model: Model, world: World) -> _Menus:
    workers, relations = agents_below(model), _relations_by_method(model)
    options: dict[str, list[tuple[float, ...]]] = {agent: [] for agent in model.agents}
    clauses: list[tuple[float, ...]] = []
    parts: list[tuple[int, int]] = []
    spans: dict[tuple[str, str, bool], tuple[int, int]] = {}

    def clause(agent: str, relation: Relation) -> tuple[float, ...]:
        key = agent, relation.source, relation.kind == "enables"
        if key not in spans:
            first = len(parts)
            parts.extend(_parts(model, workers, *key))
            spans[key] = first, len(parts)
        # Only what is certain rules a method out: the least delay of enables, the most of disables.
        least, most = bounds(relation.delay)
        delay = {"enables": least, "disables": most}.get(relation.kind, mean(relation.delay))
        powers = mean(relation.quality_power), mean(relation.duration_power)
        return RELATION_KINDS.index(relation.kind), *spans[key], delay, *powers

    for number, (name, method) in enumerate(model.methods.items()):
        window = world.methods[number]["opens"], world.methods[number]["closes"]
        for agent in method.agents:
            first = len(clauses)
            clauses += [clause(agent, r) for r in relations[name] if agent in workers[r.source]]
            options[agent].append((number, first, len(clauses), *_expected(method), *window))
    for menu in options.values():  # those with clauses first, since their rate can change
        menu.sort(key=lambda o: (o[1] == o[2], -_rate(o[3], o[4])))
    return _Menus(
        flatten([range(len(menu)) for menu in options.values()])[0],
        np.array([option for menu in options.values() for option in menu], _OPTION),
        np.array(clauses, _CLAUSE),
        np.array(parts, np.int64).reshape(-1, 2),
    )


def _relations_by_method(model: Model) -> dict[str, list[Relation]]:
    relations: dict[str, list[Relation]] = {name: [] for name in model.methods}
    for relation in model.relations:
        for name in model.methods_below(relation.target) if relation.kind in NODE_RELATIONS else ():
            relations[name].append(relation)
    for name, task in model.tasks.items():  # a second result would spoil the first
        for method in model.methods_below(name) if task.qaf == "exactly_one" else ():
            relations[method].append(Relation(kind="disables", source=name, target=method))
    return relations


def _parts(
    model: Model, workers: dict[str, frozenset[str]], agent: str, source: str, hopeful: bool
) -> list[tuple[int, int]]:
    def is_open(name: str) -> bool:
        if agent not in workers[name]:
            return True
        plain = name in model.tasks and model.tasks[name].qaf in ("min", "max", "sum")
        return hopeful and len(workers[name]) > 1 and not plain

    return [(model.index[n], _OPEN_QUESTION if is_open(n) else _OWN) for n in model.below(source)]


def _expected(method: Method) -> tuple[float, float, float]:
    """Return the mean quality, the mean duration and the shortest duration."""
    outcomes = [outcome for outcome in method.all_outcomes if outcome.probability > 0]
    return (
        math.fsum(o.probability * mean(o.quality or 0) for o in outcomes),
        math.fsum(o.probability * mean(o.duration or 0) for o in outcomes),
        min(bounds(o.duration or 0)[0] for o in outcomes),
    )


def _rate(quality: float, duration: float) -> float:
    return quality / max(duration, 1e-100)


_compiled_rate = kernel(inline=True)(_rate)


def _run(menus: _Menus, world: World, seed: int, first: int, log: Log) -> None:
    team = _Team(
        np.zeros(world.agents),
        np.zeros(world.agents, np.int64),
        np.zeros(len(menus.options), np.int64),
        np.zeros(len(world.methods), np.int64),
        np.zeros((3, len(world.tree.qaf))),
    )
    _run_greedily(world, new_state(world), menus, team, seed, first, log)


@kernel()
def _run_greedily(
    world: World, state: State, menus: _Menus, team: _Team, seed: int, first: int, log: Log
) -> None:
    for row in range(len(log.quality)):
        reset(world, state, seed, first + row)
        _forget(menus, team)
        agent = _next_due(team.due)
        while agent != _NONE:
            time = team.due[agent]
            choice, team.due[agent] = _choose(world.tree, state, menus, team, agent, time)
            if choice != _NONE:
                method, team.tried[choice] = menus.options[choice]["method"], True
                if state.start[method] == NEVER:
                    team.ran_by[method] = agent
                    team.due[agent] = begin(world, state, method, agent, time)
            agent = _next_due(team.due)
        record(world, state, log, row)


@kernel(inline=True)
def _next_due(times: Floats) -> int:
    """Return the place of the earliest time, or -1 if all are `NEVER`."""
    first, earliest = _NONE, NEVER
    for place in range(len(times)):
        if times[place] < earliest:
            first, earliest = place, times[place]
    return first


@kernel(inline=True)
def _forget(menus: _Menus, team: _Team) -> None:
    for agent in range(len(team.due)):
        team.due[agent], team.first_untried[agent] = 0.0, menus.first_option[agent]
    for place in range(len(team.tried)):
        team.tried[place] = False
    for method in range(len(team.ran_by)):
        team.ran_by[method] = _NONE


@kernel(inline=True)
def _choose(
    tree: Tree, state: State, menus: _Menus, team: _Team, agent: int, time: float
) -> tuple[int, float]:
    """Return the best option and the time now, or else none and when to look again."""
    best, best_rate, again = _NONE, -NEVER, NEVER
    for place in range(team.first_untried[agent], menus.first_option[agent + 1]):
        option = menus.options[place]
        if team.tried[place]:
            team.first_untried[agent] += place == team.first_untried[agent]
            continue
        if option["opens"] > time:
            again = min(again, option["opens"])
            continue
        quality, pace, allowed = option["quality"], 1.0, True
        for number in range(option["first_clause"], option["end_clause"]):
            clause = menus.clauses[number]
            active, changes = _recall(tree, state, menus.parts, team, clause, agent, time)
            powers = clause["quality_power"], clause["duration_power"], 0.0
            factors = relation_factors(clause["kind"], active, *powers)
            quality, pace, again = quality * factors[0], pace * factors[1], min(again, changes)
            allowed &= clause["kind"] > DISABLES or factors[0] > 0
        if not allowed or tidy(time + option["shortest"] * pace) > option["closes"]:
            continue
        rate = _compiled_rate(quality, option["duration"] * pace)
        if best == _NONE or rate > best_rate:
            best, best_rate = place, rate
        if option["first_clause"] == option["end_clause"]:
            break  # the rest are no better
    return best, again if best == _NONE else time


@kernel(inline=True)
def _recall(
    tree: Tree, state: State, parts: Ints, team: _Team, clause: Records, agent: int, time: float
) -> tuple[bool, float]:
    """Say whether the agent's own past makes a relation active, and when that may next change.

    The work of others is taken to enable all that it could, and to do nothing else.
    """
    quality, start, finish = team.recalled[0], team.recalled[1], team.recalled[2]
    node, changes = 0, NEVER
    for place in range(clause["first_part"], clause["end_part"]):
        node = parts[place, 0]
        quality[node], start[node], finish[node] = 0.0, NEVER, -NEVER
        if parts[place, 1] == _OPEN_QUESTION:
            quality[node] = NEVER if clause["kind"] == ENABLES else 0.0
        elif node >= tree.methods:
            accumulate(tree, node, quality, start, finish)
        elif team.ran_by[node] == agent:  # it has ended, for the agent is free
            felt = tidy(state.finish[node] + clause["delay"])
            if felt > time:
                changes = min(changes, felt)
            else:
                quality[node], start[node] = state.quality[node], state.start[node]
                finish[node] = state.finish[node]
    return quality[node] > 0, changes
