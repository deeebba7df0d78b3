"""A slow, obvious simulator in exact fractions. It shares no code with the kernels."""

import math
import random
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from taems.model import Model
from taems.qafs import QAFS


class Run(NamedTuple):
    start: Fraction
    finish: Fraction
    quality: Fraction
    cost: Fraction = 0
    drawn_duration: Fraction = 0


def exact(number):
    return Fraction(str(number))


def methods_below(model, node):
    if node in model.methods:
        return {node}
    return set().union(*(methods_below(model, child) for child in model.tasks[node].subtasks))


def result(model, node, runs):
    """What a node has achieved, or None if nothing below it has run."""
    if node in model.methods:
        return runs.get(node)
    children = [result(model, child, runs) for child in model.tasks[node].subtasks]
    done = [child for child in children if child]
    if not done:
        return None
    q = [child.quality if child else 0 for child in children]
    whole = len(done) == len(children)
    ordered = whole and all(a.finish <= b.start for a, b in pairwise(done))
    start, finish = min(c.start for c in done), max(c.finish for c in done)
    quality = {
        "min": min(q),
        "max": max(q),
        "sum": sum(q),
        "sum_all": sum(q) * whole,
        "sum_and": sum(q) * all(x > 0 for x in q),
        "exactly_one": sum(q) * (sum(x != 0 for x in q) == 1),
        "last": next(c.quality for c in done if c.finish == finish),
        "sync_sum": sum(c.quality for c in done if c.start == start),
        "seq_min": min(q) * ordered,
        "seq_max": max(q) * ordered,
        "seq_sum": sum(q) * ordered,
        "seq_last": q[-1] * ordered,
    }[model.tasks[node].qaf]
    return Run(start, finish, quality)


def quality_of(model, node, runs):
    achieved = result(model, node, runs)
    return achieved.quality if achieved else 0


def total(model, runs):
    return sum(quality_of(model, root, runs) for root in model.roots)


def window(model, method):
    nodes = [n for name, n in model.tasks.items() if method in methods_below(model, name)]
    nodes.append(model.methods[method])
    deadlines = [exact(node.deadline) for node in nodes if node.deadline is not None]
    return max(exact(node.earliest_start or 0) for node in nodes), min(deadlines, default=math.inf)


def greatest(model, node):
    if node in model.methods:
        quality = model.methods[node].quality
        return exact(max(v for v, _ in quality) if isinstance(quality, tuple) else quality)
    task = model.tasks[node]
    q = [max(0, greatest(model, child)) for child in task.subtasks]
    ways = {"min": min(q), "seq_min": min(q), "seq_last": q[-1]}
    ways |= dict.fromkeys(("max", "seq_max", "last", "exactly_one"), max(q))
    return ways.get(task.qaf, sum(q))


def level(model, resource, runs, time):
    """The running total at `time`. The method that is starting has an infinite finish."""
    consumable = model.resources[resource].kind == "consumable"
    amount = exact(model.resources[resource].state)
    for use in (relation for relation in model.relations if relation.target == resource):
        for run in (runs[name] for name in methods_below(model, use.source) if name in runs):
            change = exact(use.amount) * (-1 if use.kind == "consumes" else 1)
            if not consumable:
                amount += change * (time < run.finish)
            elif use.kind == "consumes" or run.finish <= time:
                amount += change * (run.drawn_duration if use.per_time_unit else 1)
    return amount


def begin(model, runs, method, start, luck, deadline=math.inf):
    """Add a run. `luck` is its drawn quality, duration and cost; powers must be certain."""
    quality, duration, cost = luck
    for relation in model.relations:
        kind = relation.kind
        if kind in ("consumes", "produces") or method not in methods_below(model, relation.target):
            continue
        powers = [exact(getattr(relation, f"{x}_power")) for x in ("quality", "duration", "cost")]
        if kind == "limits":
            bounds = model.resources[relation.source]
            starting = runs | {method: Run(start, math.inf, 0, 0, luck[1])}
            now = level(model, relation.source, starting, start)
            top = math.inf if bounds.overloaded_at is None else exact(bounds.overloaded_at)
            active = not exact(bounds.depleted_at) <= now <= top
            if -1 in powers:
                powers = [1, max(0, powers[1]), max(0, powers[2])]
        else:
            past = {
                m: run for m, run in runs.items() if run.finish + exact(relation.delay) <= start
            }
            earned = quality_of(model, relation.source, past)
            active = earned > 0
            if active and relation.proportional and (full := greatest(model, relation.source)) > 0:
                powers = [power * min(1, earned / full) for power in powers]
        if (kind, active) in (("enables", False), ("disables", True)):
            quality = 0
        elif active:
            sign = 1 if kind == "facilitates" else -1
            quality *= max(0, 1 + sign * powers[0])
            duration *= max(0, 1 - sign * powers[1])
            cost *= max(0, 1 - sign * powers[2])
    finish = round(start + duration, 9)
    in_time = finish <= min(deadline, window(model, method)[1])
    runs[method] = Run(start, finish, quality * in_time, cost, luck[1])


def execute(model, plan, luck):
    """Run a plan in which no method is instant. `luck` maps each method to its draws."""
    queues = {agent: list(steps) for agent, steps in plan.agents.items()}
    free, runs = dict.fromkeys(queues, 0), {}
    deadline = math.inf if plan.deadline is None else exact(plan.deadline)
    while any(queues.values()):
        ready = []
        for agent, step in ((agent, steps[0]) for agent, steps in queues.items() if steps):
            if all(name in runs for name in step.after):
                times = [free[agent], exact(step.start), window(model, step.method)[0]]
                times += [runs[name].finish for name in step.after]
                ready.append((max(times), list(model.methods).index(step.method), agent))
        start, _, agent = min(ready)
        method = queues[agent].pop(0).method
        begin(model, runs, method, start, luck[method], deadline)
        free[agent] = runs[method].finish
    return runs


def tangled_model(seed, *, instants=False):
    """A small model with every construct: shared children, all QAFs and relations, resources."""
    rng = random.Random(seed)
    agents = [f"a{number}" for number in range(rng.randint(1, 5))]

    def either(values):
        return [[value, 0.5] for value in rng.sample(values, 2)]

    def some_window():
        ends = {"earliest_start": [0.1, 0.3, 0.6], "deadline": [0.3, 0.6, 0.9, 1.5]}
        return {key: rng.choice(times) for key, times in ends.items() if rng.random() < 0.12}

    methods = {
        f"m{number}": {
            "agent": rng.sample(agents, min(len(agents), rng.choice([1, 1, 2]))),
            "quality": either([-2, 0, 1, 2, 3, 4, 8]),
            "duration": either([0.1, 0.2, 0.3, 0.4] + [0] * instants),
            "cost": either([0, 1, 2.5]),
            **some_window(),
        }
        for number in range(rng.randint(3, 9))
    }
    tasks = {}
    for number in range(rng.randint(1, 6)):
        subtasks = rng.sample([*methods, *tasks], rng.randint(1, 3))
        qaf = rng.choice([*QAFS, "sum", "max"])
        tasks[f"t{number}"] = {"qaf": qaf, "subtasks": subtasks, **some_window()}
    resources = {
        "fuel": {"kind": "consumable", "state": 0.3, "overloaded_at": 0.5},
        "room": {"kind": "non_consumable", "state": 0.3, "overloaded_at": 0.4},
    }
    relations = []
    for _ in range(rng.randint(0, 12)):
        source, target = rng.sample([*methods, *tasks], 2)
        kind = rng.choice(["enables", "disables", "use", "use", "limits"] + ["helps"] * 3)
        powers = {f"{x}_power": rng.choice([0, 0.25, 0.5]) for x in ("quality", "duration", "cost")}
        extra = {"delay": rng.choice([0, 0, 0.1, 0.2])}
        if kind == "helps":
            kind = rng.choice(["facilitates", "hinders"])
            extra |= powers | {"proportional": rng.random() < 0.4}
        elif kind == "limits":
            source, extra = rng.choice(list(resources)), powers
            extra |= {"cost_power": -1} if rng.random() < 0.2 else {}
        elif kind == "use":
            kind, target = rng.choice(["consumes", "produces"]), rng.choice(list(resources))
            extra = {"amount": rng.choice([0.1, 0.2, 0.3]), "per_time_unit": rng.random() < 0.3}
        relations.append({"kind": kind, "from": source, "to": target, **extra})
    roots = list(tasks)[-2:]
    return Model(root=roots, tasks=tasks, methods=methods, resources=resources, relations=relations)
