"""A trial as a plan that the simulator, or a team, can run."""

import math
from collections import defaultdict

import numpy as np

from learners.suggestion.orders import Precedence, Trial
from taems.distributions import Distribution, bounds, mean
from taems.model import DEFAULT_AGENT, Model
from taems.plan import Plan, Step
from taems.traces.data import Traces


def to_plan(
    trial: Trial, model: Model, traces: Traces, precedence: Precedence
) -> tuple[tuple[str, ...], Plan]:
    """Return the methods in order, and their plan. Agents wait only where the order matters."""
    keys = precedence.apply(trial.keys[None])[0]
    keys[list(trial.left_out)] = np.inf
    order: list[int] = np.argsort(keys, kind="stable")[: np.isfinite(keys).sum()].tolist()
    agents = {number: _agent(traces.methods[number], model, traces) for number in order}
    earlier = defaultdict(list)
    for first, second in (*trial.pairs, *precedence.pairs):
        if keys[first] < keys[second]:
            earlier[second].append(first)
    steps: dict[str, list[Step]] = defaultdict(list)
    finish: dict[int, float] = {}
    free: dict[str, float] = defaultdict(float)
    for number in order:
        name, agent = traces.methods[number], agents[number]
        before = sorted(earlier[number], key=keys.__getitem__)
        # A step cannot name a delay, so it starts late enough for the slowest enabler.
        waits = [(finish[b], precedence.delays.get((b, number))) for b in before]
        start = max((end + _longest(r.delay) for end, r in waits if r and r.delay), default=0.0)
        start = max(start, dict(trial.not_before).get(number, 0.0))
        last_of_each = {agents[other]: other for other in before if agents[other] != agent}
        after = tuple(traces.methods[other] for other in last_of_each.values())
        steps[agent].append(Step(method=name, start=math.ceil(start * 1e3) / 1e3, after=after))
        begins = max(start, free[agent], *(end for end, _ in waits))
        free[agent] = finish[number] = begins + _slowest(traces, number)
    return tuple(traces.methods[number] for number in order), Plan(
        agents={a: tuple(steps[a]) for a in sorted(steps)}
    )


def _agent(name: str, model: Model, traces: Traces) -> str:
    if model.methods[name].agent or traces.agent is None:
        return model.methods[name].agents[0]
    seen = np.bincount(traces.agent[traces.rows_of([name])[0]] + 1)[1:]
    return traces.agents[int(seen.argmax())] if seen.any() else DEFAULT_AGENT


def _longest(delay: Distribution) -> float:
    return longest if math.isfinite(longest := bounds(delay)[1]) else 3 * mean(delay)


def _slowest(traces: Traces, method: int) -> float:
    if traces.start is None or traces.finish is None:
        return 0.0
    return float(np.fmax.reduce(traces.finish[method] - traces.start[method], initial=0.0))
