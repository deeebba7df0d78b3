"""Ways to look at what a policy did."""

import math

import numpy as np
import pytest

from simulator.simulation import simulate
from tests.support import slow_simulator as slow
from tests.support.slow_simulator import exact


def steps_of(traces, episode=0, agent=None):
    """An episode's (method, start) in order of time, for one agent or for all."""
    steps = [
        (name, float(traces.start[row, episode]))
        for row, name in enumerate(traces.methods)
        if traces.ran[row, episode] and agent in (None, traces.agents[traces.agent[row, episode]])
    ]
    return sorted(steps, key=lambda step: step[1])


def steps(model, policy, agent=None, **options):
    """The steps of the first episode."""
    return steps_of(simulate(model, 1, policy=policy, **options).traces, agent=agent)


def assert_lawful(model, traces):
    """Each method is run by an able agent that is free, in its window, and totals add up."""
    for episode in range(len(traces.total)):
        runs, free = {}, dict.fromkeys(model.agents, 0)
        for row in np.lexsort((traces.finish[:, episode], traces.start[:, episode])):
            if traces.ran[row, episode]:
                name, agent = traces.methods[row], traces.agents[traces.agent[row, episode]]
                columns = traces.start, traces.finish, traces.quality
                run = runs[name] = slow.Run(*(exact(column[row, episode]) for column in columns))
                assert agent in model.methods[name].agents
                assert max(free[agent], slow.window(model, name)[0]) <= run.start < math.inf
                free[agent] = run.finish
        assert traces.total[episode] == pytest.approx(float(slow.total(model, runs)))
