"""Exhaustive search over plans. It shares no code with the scheduler."""

import math
import random

import numpy as np

from simulator.agenda import new_agenda, new_queues
from simulator.log import new_log
from simulator.plans import run_plan
from simulator.state import new_state
from simulator.world import compile_world
from taems.kernels import kernel
from taems.model import Model
from taems.qafs import QAFS
from tests.support import slow_simulator as slow


def best_outcome(model, deadline=None, budget=None):
    """The greatest (quality, -finish, -cost) of any plan whose starts are on offer.

    A method may start when its window opens, when another starts or ends, or a delay after that.
    No method may take zero time.
    """
    luck = {
        name: tuple(slow.exact(x or 0) for x in (method.quality, method.duration, method.cost))
        for name, method in model.methods.items()
    }
    place = {name: number for number, name in enumerate(model.methods)}
    opens = {name: slow.window(model, name)[0] for name in model.methods}
    delays = {slow.exact(relation.delay) for relation in model.relations} | {0}
    fixed = set(opens.values())
    limit = math.inf if deadline is None else slow.exact(deadline)

    def explore(runs, free, latest):
        cost = sum(run.cost for run in runs.values())
        best = (-math.inf,)
        if budget is None or cost <= slow.exact(budget):
            best = (
                slow.total(model, runs),
                -max((r.finish for r in runs.values()), default=0),
                -cost,
            )
        times = fixed | {run.finish + delay for run in runs.values() for delay in delays}
        for name in (name for name in model.methods if name not in runs):
            for agent in model.methods[name].agents:
                for start in times | {latest[0]}:
                    if (start, place[name]) > latest and start >= max(opens[name], free[agent]):
                        more = dict(runs)
                        slow.begin(model, more, name, start, luck[name], limit)
                        later = free | {agent: more[name].finish}
                        best = max(best, explore(more, later, (start, place[name])))
        return best

    return explore({}, dict.fromkeys(model.agents, 0), (0, -1))


def certain_case(
    seed, methods, *, agents=3, instants=False, proportional=False, durations=(1, 2, 3)
):
    """A model with every construct, a deadline and a budget. The seed's QAF is at a root."""
    rng = random.Random(f"{seed} {methods}")
    agents = [f"a{number}" for number in range(rng.randint(1, agents))]

    def some_window():
        ends = {"earliest_start": [1, 2], "deadline": [2, 3, 5]}
        return {key: rng.choice(times) for key, times in ends.items() if rng.random() < 0.1}

    leaves = {
        f"m{number}": {
            "agent": rng.sample(agents, min(len(agents), rng.choice([1, 1, 1, 2]))),
            "quality": rng.choice([-2, 0, 1, 2, 3, 4.5, 5, 7, 8]),
            "duration": rng.choice([*durations, *[0] * (2 * instants)]),
            "cost": rng.choice([0, 1, 2.5]),
            **some_window(),
        }
        for number in range(methods)
    }
    tasks = {}
    for number in range(count := rng.randint(2, 4)):
        qaf = QAFS[seed % len(QAFS)] if number == count - 1 else rng.choice([*QAFS, "sum", "sum"])
        subtasks = rng.sample([*leaves, *tasks], rng.randint(2, 3))
        tasks[f"t{number}"] = {"qaf": qaf, "subtasks": subtasks, **some_window()}
    resources = {
        "fuel": {"kind": "consumable", "state": 2, "overloaded_at": 3.5},
        "room": {"kind": "non_consumable", "state": 1, "overloaded_at": 2},
    }
    relations = []
    kinds = ["enables", "disables", "facilitates", "hinders", "resource"]
    for kind in rng.choices(kinds, k=rng.randint(1, 5)):
        source, target = rng.sample([*leaves, *leaves, *tasks], 2)
        powers = {
            "quality_power": rng.choice([0, 0.25, 0.5, 1]),
            "duration_power": rng.choice([0, 0, 0.5]),
            "cost_power": rng.choice([0, 0.5]),
        }
        if kind == "resource":
            name = rng.choice(list(resources))
            powers |= {"cost_power": -1} if rng.random() < 0.3 else {}
            relations.append({"kind": "limits", "from": name, "to": target, **powers})
            for user, use in ((target, "consumes"), (source, rng.choice(["consumes", "produces"]))):
                amount = {"amount": rng.choice([1, 1.5, 2]), "per_time_unit": rng.random() < 0.3}
                relations.append({"kind": use, "from": user, "to": name, **amount})
        elif source != target:
            extra = powers | {"proportional": proportional} if kind in kinds[2:] else {}
            delay = rng.choice([0, 0, 1])
            relations.append({"kind": kind, "from": source, "to": target, "delay": delay, **extra})
    model = Model(
        root=list(tasks)[-2:], tasks=tasks, methods=leaves, resources=resources, relations=relations
    )
    return model, rng.choice([None, 2, 3, 4, 6]), rng.choice([None, None, 2.5, 4])


def best_outcome_compiled(model, deadline=None, budget=None):
    """The same search in the compiled simulator, which makes seven methods bearable."""
    world = compile_world(model, deadline)
    delays = np.array(sorted({float(relation.delay) for relation in model.relations} | {0.0}))
    memory = new_state(world), new_queues(world), new_agenda(world), new_log(world, 1)
    room = np.zeros((10_000, 4)), np.zeros(100)
    return _explore(world, *memory, *room, delays, math.inf if budget is None else float(budget))


@kernel()
def _explore(world, state, queues, agenda, log, waiting, times, delays, budget):
    """A row of `waiting` has a number of steps, and the last one's method, agent and start."""
    best, count, top = (0.0, 0.0, 0.0), len(world.methods), 1
    while top:
        top -= 1
        steps, last, latest = int(waiting[top, 0]), int(waiting[top, 1]), waiting[top, 3]
        if steps:
            agenda.order[steps - 1], agenda.start[last] = last, latest
            agenda.agent[last] = int(waiting[top, 2])
        run_plan(world, state, queues, agenda, steps, 0, 0, log)
        if log.cost[0] > budget:
            continue
        outcome = np.rint(log.quality[0] * 1e9) / 1e9, -log.finish[0], -log.cost[0]
        if outcome > best:
            best = outcome
        times[0], offers = latest, 1
        for method in range(count):
            offers = _offer(times, offers, world.methods[method]["opens"])
            for delay in delays:
                offers = _offer(times, offers, state.finish[method] + delay)
        for method in range(count):
            facts = world.methods[method]
            for place in range(facts["first_agent"], facts["end_agent"]):
                ready = _free_at(state, agenda, steps, world.able[place])
                for offer in range(0 if method > last or not steps else 1, offers):
                    if state.start[method] == np.inf and times[offer] >= max(ready, facts["opens"]):
                        waiting[top, 0], waiting[top, 1] = steps + 1, method
                        waiting[top, 2], waiting[top, 3] = world.able[place], times[offer]
                        top += 1
    return best


@kernel(inner=True)
def _offer(times, offers, time):
    for known in range(offers):
        if time == times[known] or time < times[0]:
            return offers
    times[offers] = time
    return offers + 1


@kernel(inner=True)
def _free_at(state, agenda, steps, agent):
    time = 0.0
    for step in range(steps):
        if agenda.agent[agenda.order[step]] == agent:
            time = state.finish[agenda.order[step]]
    return time
