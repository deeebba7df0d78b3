import random
from itertools import pairwise

import numpy as np
import pytest

from simulator.log import new_log
from simulator.plans import PlanPolicy, compile_plan
from simulator.python_policy import PythonPolicy
from simulator.random_policy import RandomPolicy
from simulator.simulation import simulate
from simulator.world import compile_world
from taems.evaluation import evaluate
from taems.model import Model
from taems.plan import Plan
from tests.support import slow_simulator as slow
from tests.support.slow_simulator import exact

EPISODES = 6


def episodes_of(model, policy, seed, deadline=None):
    """Each episode's events in the order in which they began, and its quality, finish and cost."""
    world = compile_world(model, deadline)
    log = new_log(world, EPISODES, events=True, counters=len(policy.counters))
    policy.prepare(model, world)(world, seed, 0, log)
    rows = list(
        zip(*(column[: log.first_event[-1]].tolist() for column in log.events), strict=True)
    )
    rows = [(model.nodes[method], model.agents[agent], *rest) for method, agent, *rest in rows]
    scores = zip(log.quality, log.finish, log.cost, strict=True)
    return zip((rows[a:b] for a, b in pairwise(log.first_event)), scores, strict=True)


def luck_of(model, seed):
    """The draws themselves: they are the same when every method runs alone, from time 0."""
    bare = {"earliest_start": None, "deadline": None}
    methods = {name: method.replace(agent=name, **bare) for name, method in model.methods.items()}
    plan = Plan(agents={name: [{"method": name}] for name in methods})
    traces = simulate(Model(root="m0", methods=methods), EPISODES, seed=seed, plan=plan).traces
    draws = np.stack([traces.quality, traces.finish, traces.cost]).T.tolist()
    return [{m: [*map(exact, row)] for m, row in zip(methods, rows, strict=True)} for rows in draws]


def assert_same(model, events, scores, runs):
    assert [event[0] for event in events] == list(runs)
    expected = np.array([run[:4] for run in runs.values()], float).reshape(-1, 4)
    logged = np.array([event[2:] for event in events]).reshape(-1, 4)
    np.testing.assert_allclose(logged, expected, atol=2e-9)
    totals = slow.total(model, runs), expected[:, 1].max(initial=0), expected[:, 3].sum()
    np.testing.assert_allclose(scores, np.array(totals, float), atol=2e-9)


def random_plan(model, rng):
    agents, planned = {}, []
    for name in rng.sample(list(model.methods), len(model.methods) - rng.randint(0, 2)):
        after = rng.sample(planned, min(len(planned), rng.choice([0, 0, 1, 2])))
        step = {"method": name, "start": rng.choice([0, 0, 0.3, 0.5, 0.7]), "after": after}
        agents.setdefault(rng.choice(model.methods[name].agents), []).append(step)
        planned.append(name)
    return Plan(agents=agents, deadline=rng.choice([None, 0.9, 1.2]))


@pytest.mark.parametrize("seeds", [range(first, first + 50) for first in (0, 50, 100)])
def test_plans_run_as_in_the_slow_simulator(seeds):
    for seed in seeds:
        model = slow.tangled_model(seed)
        plan = random_plan(model, random.Random(seed))
        policy = PlanPolicy(compile_plan(plan, model, compile_world(model)))
        episodes = episodes_of(model, policy, seed, plan.deadline)
        for (events, scores), luck in zip(episodes, luck_of(model, seed), strict=True):
            assert_same(model, events, scores, slow.execute(model, plan, luck))


def any_available(view):
    return str(view.rng.choice(view.available)) if view.available else None


@pytest.mark.parametrize("policy", [RandomPolicy(), PythonPolicy(any_available)])
def test_what_a_policy_began_turns_out_as_in_the_slow_simulator(policy):
    for seed in range(200, 300):
        model = slow.tangled_model(seed, instants=True)
        episodes = episodes_of(model, policy, seed)
        for (events, scores), luck in zip(episodes, luck_of(model, seed), strict=True):
            runs, free, now = {}, {}, 0
            for method, agent, start, finish, *_ in events:
                assert agent in model.methods[method].agents
                assert exact(start) >= max(now, free.get(agent, 0), slow.window(model, method)[0])
                now, free[agent] = exact(start), exact(finish)
                slow.begin(model, runs, method, now, luck[method])
            assert_same(model, events, scores, runs)


def test_the_model_explains_its_own_traces():
    for seed in range(30):
        model = slow.tangled_model(seed, instants=True)
        traces = simulate(model, 200, seed=seed).traces
        np.testing.assert_allclose(evaluate(model, traces), traces.total)
