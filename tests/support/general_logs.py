"""Random structures with every kind of QAF, and event logs in which those can be seen."""

import dataclasses

import numpy as np

from taems.evaluation import evaluate
from taems.expression import from_expression, join
from taems.traces.data import Traces

PLAIN = ("min", "max", "sum", "sum")
OTHER = (
    "sum_all",
    "exactly_one",
    "exactly_one",
    "last",
    "seq_sum",
    "seq_min",
    "seq_max",
    "seq_last",
)


def random_structure(methods, seed, other=0.5):
    """Return a tree in which about the share `other` of the tasks are not plain."""
    rng = np.random.default_rng([seed, methods])

    def grow(names):
        if len(names) == 1:
            return names[0]
        width = min(len(names), int(rng.integers(2, 5)))
        sizes = 1 + rng.multinomial(len(names) - width, np.full(width, 1 / width))
        qaf = rng.choice(OTHER if rng.random() < other else PLAIN)
        return join(qaf, [grow(part) for part in np.split(names, sizes.cumsum()[:-1])])

    return from_expression(grow(np.array([f"m{n:02}" for n in rng.permutation(methods)])))


def sloppy_log(model, episodes, seed):
    """Return episodes of one agent who mostly, but not always, does what each QAF asks for."""
    rng = np.random.default_rng([seed, episodes])
    names = sorted(model.methods)

    def steps(node):
        if node in model.methods:
            return [names.index(node)]
        task = model.tasks[node]
        children = list(task.subtasks)
        if not task.qaf.startswith("seq") or rng.random() < 0.12:
            rng.shuffle(children)
        if task.qaf == "exactly_one":
            children = children[: 1 + (rng.random() < 0.2)]
        else:
            keep = 0.75 if task.qaf in ("max", "sum", "last") else 0.96
            children = [child for child in children if rng.random() < keep] or children[:1]
        return [step for child in children for step in steps(child)]

    start, finish = np.full((2, len(names), episodes), np.nan)
    for episode in range(episodes):
        order = list(dict.fromkeys(steps(model.roots[0])))
        if rng.random() < 0.2:
            order.insert(rng.integers(len(order)), order.pop(rng.integers(len(order))))
        times = np.append(0, rng.integers(1, 10, len(order)).cumsum())
        start[order, episode], finish[order, episode] = times[:-1], times[1:]
    ran = ~np.isnan(start)
    quality = ran * rng.integers(1, 41, ran.shape) * (rng.random(ran.shape) > 0.05)
    traces = Traces(
        methods=tuple(names),
        quality=quality.astype(float),
        total=np.zeros(episodes),
        ran=ran,
        labels=np.arange(episodes),
        layout="events",
        start=start,
        finish=finish,
    )
    return dataclasses.replace(traces, total=evaluate(model, traces))
