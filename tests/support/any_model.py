"""Seeded random models that use every construct, and names that trouble file formats."""

import random

from taems.model import Model
from taems.qafs import QAFS

AWKWARD_NAMES = (
    *("no", "on", "y", "N", "off", "True", "null", "~", "<<", "=", "-", "?", "*a", "&a"),
    *("1.10", "1e3", "007", "0x1F", "1_000", ".inf", "12:30", "2024-01-02"),
    *("min", "max", "quality", "Resource", "task", "DELIM", "label", "roots", "outcome-1", "n"),
    *("a_b", "c&j", "#1", "[X]", "a,b", "(x)", ";x"),
    *("a b", " padded ", "a: b", "it's", 'say "hi"', "back\\slash", "two\nlines", "tab\t", "100%"),
    *("Größe", "搬家", "🚚", "\x1b[31m", "\x85", "\u2028", "\ufeff", "\0", "long " * 300),
)


def any_model(seed, names=AWKWARD_NAMES):
    """Return a model with shared subtasks, several roots, outcomes, resources and relations."""
    rng = random.Random(seed)
    free = rng.sample(names, 15)
    methods = {free.pop(): _method(rng, names) for _ in range(rng.randint(2, 7))}
    tasks = {}
    for _ in range(rng.randint(0, 6)):
        nodes = [*methods, *tasks]
        subtasks = rng.sample(nodes, rng.randint(1, min(4, len(nodes))))
        tasks[free.pop()] = {"qaf": rng.choice(QAFS), "subtasks": subtasks} | _window(rng)
    nodes = [*methods, *tasks]
    resources = {free.pop(): _resource(rng) for _ in range(rng.randint(0, 2))}
    return Model(
        root=rng.choice([nodes[-1], nodes[-1], rng.sample(nodes, 2)]),
        tasks=dict(rng.sample(list(tasks.items()), len(tasks))),
        methods=methods,
        resources=resources,
        relations=[_relation(rng, nodes, list(resources)) for _ in range(rng.randint(0, 5))],
    )


def chain(depth, qafs=("min", "max")):
    """Return tasks nested this deep, each over one method and the next task."""
    tasks = {
        f"t{level}": {"qaf": qafs[level % len(qafs)], "subtasks": [f"m{level}", f"t{level + 1}"]}
        for level in range(depth)
    }
    methods = {f"m{level}": {"quality": 1, "duration": 1} for level in range(depth)}
    return Model(root="t0", tasks=tasks, methods=methods | {f"t{depth}": methods["m0"]})


def _distribution(rng):
    value = rng.choice([0, 1, 7, 2.5, 1e-7, 1e22, rng.random()])
    return rng.choice(
        [
            value,
            value,
            [[value, 1]],
            [[value, 1 / 3], [3, 2 / 3]],
            {"uniform": [value, value + 2]},
            {"gamma": [2, 1.5]},
            {"lognormal": [0.5, 0.25]},
        ]
    )


def _some(rng, *keys):
    return {key: _distribution(rng) for key in keys if rng.random() < 0.6}


def _window(rng):
    keys = [key for key in ("earliest_start", "deadline") if rng.random() < 0.3]
    return {key: rng.choice([0, 4, 9.5, 1e12]) for key in keys}


def _method(rng, names):
    method = _some(rng, "quality", "duration", "cost") | _window(rng)
    method["agent"] = rng.choice([None, rng.choice(names), rng.sample(names, 2)])
    method["outcomes"] = [
        {"name": rng.choice([None, "fine", rng.choice(names)]), "probability": probability}
        | _some(rng, "quality", "duration", "cost")
        for probability in rng.choice([[], [], [1], [0.9, 0.1]])
    ]
    return method


def _resource(rng):
    kind = rng.choice(["consumable", "non_consumable"])
    return {"kind": kind, "state": rng.choice([0, 2.5]), "overloaded_at": rng.choice([None, 100])}


def _relation(rng, nodes, resources):
    source, target = rng.sample(nodes, 2)
    powers = _some(rng, "quality_power", "duration_power", "cost_power")
    options = [
        {"kind": rng.choice(["enables", "disables"])} | _some(rng, "delay"),
        {"kind": rng.choice(["facilitates", "hinders"]), "proportional": rng.random() < 0.3}
        | powers,
    ]
    for resource in resources:
        use = {"kind": rng.choice(["consumes", "produces"]), "per_time_unit": rng.random() < 0.5}
        options.append(use | {"to": resource} | _some(rng, "amount"))
        options.append({"kind": "limits", "from": resource} | powers)
    return {"from": source, "to": target} | rng.choice(options)
