import math

import numpy as np
import pytest

from simulator.generation import generate
from simulator.python_policy import Wait
from simulator.simulation import simulate
from taems.distributions import bounds, mean
from taems.model import Model
from tests.support import slow_simulator as slow
from tests.support.policy_checks import assert_lawful, steps
from tests.support.small_models import link, summed


def alone(*relations, tasks=None, **methods):
    methods = {name: {"agent": "me"} | fields for name, fields in methods.items()}
    return summed(methods, *relations, tasks=tasks)


def test_the_best_rate_goes_first_and_what_cannot_finish_is_left():
    model = alone(a={"quality": 30}, b={"duration": 2}, c={"quality": 20}, d={"duration": 6})
    assert steps(model, "greedy", deadline=18) == [("b", 0), ("a", 2), ("d", 12)]


def test_a_method_that_may_finish_in_time_is_tried():
    assert steps(alone(a={"duration": [[1, 0.1], [9, 0.9]]}), "greedy", deadline=2) == [("a", 0)]


def test_it_waits_for_an_earliest_start_and_for_the_delay_of_its_own_enabler():
    model = alone(link("a", "enables", "b", delay=3), a={"earliest_start": 2}, b={"quality": 99})
    assert steps(model, "greedy") == [("a", 2), ("b", 15)]


@pytest.mark.parametrize(
    "model",
    [
        alone(link("a", "disables", "b"), a={"quality": 20}, b={}),
        alone(link("a", "enables", "b"), a={"quality": 0}, b={}),
        Model(
            root="one",
            tasks={"one": {"qaf": "exactly_one", "subtasks": ["a", "b"]}},
            methods={"a": {"quality": 2, "duration": 1}, "b": {"quality": 1, "duration": 1}},
        ),
    ],
)
def test_its_own_past_rules_a_method_out(model):
    assert steps(model, "greedy") == [("a", 0)]


def test_it_knows_nothing_of_what_others_have_done():
    relations = link("a", "disables", "b"), link("c", "enables", "d")
    methods = {"a": {"duration": 1}, "b": {"earliest_start": 5}, "c": {}, "d": {}}
    result = simulate(summed(methods, *relations), 1, policy="greedy")
    assert (result.mean_methods, result.mean_quality) == (4, 20)
    assert result.counters == {"messages": 0}


def test_an_agent_that_finds_a_shared_method_taken_moves_on():
    model = summed({"s": {"agent": ["x", "y"], "quality": 20}, "b": {"agent": "y"}})
    assert steps(model, "greedy", "y") == [("b", 0)]


def slow_greedy(seen):
    """The same rule in plain Python, for trees of min, max and sum with certain delays."""
    model, rates, later = seen.model, {}, []

    def recalled(node, until, hoped):
        if node in model.tasks:
            children = [recalled(child, until, hoped) for child in model.tasks[node].subtasks]
            return {"min": min, "max": max, "sum": sum}[model.tasks[node].qaf](children)
        if seen.agent not in model.methods[node].agents:
            return hoped
        run = seen.results.get(node)
        return run.quality if run and run.finish <= until + 1e-9 else 0

    for name in seen.available:
        method, gain, pace = model.methods[name], 1, 1
        for r in (r for r in model.relations if name in slow.methods_below(model, r.target)):
            later += [round(run.finish + r.delay, 9) for run in seen.results.values()]
            active = recalled(r.source, seen.time - r.delay, r.kind == "enables") > 0
            if (r.kind, active) in (("enables", False), ("disables", True)):
                gain = 0
            elif active:
                sign = 1 if r.kind == "facilitates" else -1
                gain *= 1 + sign * r.quality_power
                pace *= 1 - sign * r.duration_power
        if gain and seen.time + bounds(method.duration)[0] * pace <= seen.deadline[name] + 1e-9:
            rates[name] = gain * mean(method.quality) / (pace * mean(method.duration))
    if rates:
        return max(rates, key=rates.get)
    until = min((time for time in later if time > seen.time), default=math.inf)
    return Wait(until) if until < math.inf else None


@pytest.mark.parametrize("seed", range(12))
def test_it_equals_a_slow_twin(seed):
    model = generate(16, agents=1 + seed % 3, relations=14, seed=seed)
    fast, twin = (
        simulate(model, 8, policy=policy, deadline=25 + 5 * seed, seed=seed).traces
        for policy in ("greedy", slow_greedy)
    )
    np.testing.assert_array_equal(fast.start, twin.start)
    np.testing.assert_array_equal(fast.total, twin.total)


@pytest.mark.parametrize("seed", range(40))
def test_it_is_lawful_with_every_construct(seed):
    model = slow.tangled_model(seed, instants=seed % 2)
    assert_lawful(model, simulate(model, 4, policy="greedy", seed=seed).traces)
