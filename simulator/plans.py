"""Checking a plan against a model, and running it."""

from functools import partial

import numpy as np

from simulator.agenda import Agenda, Queues, follow, new_agenda, new_queues
from simulator.log import Log, new_log, record
from simulator.policies import BatchPolicy, Runner
from simulator.rounding import tidy_once
from simulator.state import State, new_state, reset
from simulator.world import World, flatten
from taems.errors import TaemsError, did_you_mean, some_of
from taems.kernels import kernel
from taems.model import Model
from taems.plan import Plan


class PlanPolicy(BatchPolicy):
    """Each agent runs its steps in order, whatever happens."""

    def __init__(self, agenda: Agenda) -> None:
        self.agenda = agenda

    def prepare(self, model: Model, world: World) -> Runner:
        return partial(_run, self.agenda)


def score_plan(world: World, agenda: Agenda, episodes: int, *, seed: int, first: int = 0) -> Log:
    """Return the quality, finish and cost of episodes `first`, `first + 1`, ... under a plan."""
    log = new_log(world, episodes)
    _run(agenda, world, seed, first, log)
    return log


def _run(agenda: Agenda, world: World, seed: int, first: int, log: Log) -> None:
    run_plan(
        world, new_state(world), new_queues(world), agenda, len(agenda.order), seed, first, log
    )


@kernel()
def run_plan(
    world: World,
    state: State,
    queues: Queues,
    agenda: Agenda,
    steps: int,
    seed: int,
    first: int,
    log: Log,
) -> None:
    """Fill the log with episodes of the agenda's first `steps` methods. It allocates nothing."""
    for row in range(len(log.quality)):
        reset(world, state, seed, first + row)
        follow(world, state, queues, agenda, steps)
        record(world, state, log, row)


def compile_plan(plan: Plan, model: Model, world: World) -> Agenda:
    """Check that the plan can be run on the model, and return it as arrays."""
    check_plan(plan, model)
    agenda, order = new_agenda(world), []
    after: list[list[int]] = [[] for _ in model.methods]
    for number, agent in enumerate(model.agents):
        for step in plan.agents.get(agent, ()):
            method = model.index[step.method]
            order.append(method)
            agenda.agent[method], agenda.start[method] = number, tidy_once(step.start) + 0.0
            after[method] = [model.index[name] for name in step.after]
    first_after, flat = flatten(after)
    return agenda._replace(order=np.array(order, np.int64), first_after=first_after, after=flat)


def check_plan(plan: Plan, model: Model) -> None:
    """Raise, naming the step at fault, unless the model's agents can carry the plan out.

    A `Plan` has already refused repeated steps and deadlocks.
    """
    agents = set(model.agents)
    for agent, steps in plan.agents.items():
        if steps and agent not in agents:
            hint = did_you_mean(agent, agents) or f"; its agents are {some_of(model.agents)}"
            raise TaemsError(f"the model has no agent {agent!r}{hint}")
        for number, step in enumerate(steps, 1):
            if problem := _step_problem(step.method, agent, model):
                raise TaemsError(f"step {number} of {agent!r}: {problem}")


def _step_problem(name: str, agent: str, model: Model) -> str | None:
    if name in model.tasks:
        return f"{name!r} is a task, and a plan names methods"
    if name not in model.methods:
        return f"the model has no method {name!r}{did_you_mean(name, model.methods)}"
    if agent not in (able := model.methods[name].agents):
        return f"{name!r} can be run only by {some_of([repr(other) for other in able])}"
    return None
