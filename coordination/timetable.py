"""Plans as lists of timed slots, and as the agendas that the simulator runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from coordination.links import Link
from coordination.problem import FIRST_TRIAL, Problem
from simulator.agenda import Agenda, new_agenda, new_queues
from simulator.log import new_log
from simulator.plans import run_plan
from simulator.rounding import tidy_once
from simulator.state import new_state
from simulator.world import flatten
from taems.arrays import Floats, Ints


class Slot(NamedTuple):
    """A method, with its agent and its times."""

    method: int
    agent: int
    start: float
    finish: float


class Timing(NamedTuple):
    """How a plan's steps went: a row for each method, a column for each trial episode."""

    start: Floats
    finish: Floats
    quality: Floats
    order: Ints  # the steps as they began in the first episode


def agenda_of(problem: Problem, slots: Sequence[Slot], links: Iterable[Link] = ()) -> Agenda:
    """Return the agenda that keeps these slots, which are in the order in which they begin.

    Steps wait for the helpful links that the times already meet, which changes nothing until a
    duration does. Steps also wait for those that take no time just before them.
    """
    agenda, planned = new_agenda(problem.world), {slot.method: slot for slot in slots}
    place = {method: number for number, method in enumerate(planned)}
    after: list[set[int]] = [set() for _ in problem.names]
    instant = None
    for slot in slots:
        agenda.agent[slot.method], agenda.start[slot.method] = slot.agent, tidy_once(slot.start)
        if instant and instant.finish == slot.start:
            after[slot.method].add(instant.method)
        instant = slot if slot.start == slot.finish else instant
    for link in links:
        first, second = planned.get(link.first), planned.get(link.second)
        met = first and second and first.finish <= second.start
        if link.helps and met and place[link.first] < place[link.second]:
            after[link.second].add(link.first)
    return with_waits(agenda._replace(order=np.array(list(planned), np.int64)), after)


def waits_of(agenda: Agenda) -> list[list[int]]:
    """Return, for each method, those that it waits for."""
    edges, after = agenda.first_after.tolist(), agenda.after.tolist()
    return [after[edges[method] : edges[method + 1]] for method in range(len(agenda.agent))]


def with_waits(agenda: Agenda, after: Sequence[Iterable[int]]) -> Agenda:
    """Return the agenda with these waits, less any between steps of one agent."""
    agent = agenda.agent.tolist()
    first, flat = flatten(
        [sorted({o for o in others if agent[o] != agent[m]}) for m, others in enumerate(after)]
    )
    return agenda._replace(first_after=first, after=flat)


def time_steps(problem: Problem, agenda: Agenda) -> Timing:
    """Run an agenda on the trial episodes, and return what became of each step."""
    world, episodes, steps = problem.world, min(problem.trials, 1024), len(agenda.order)
    log = new_log(world, episodes, events=True)
    state, queues = new_state(world), new_queues(world)
    run_plan(world, state, queues, agenda, steps, problem.seed, FIRST_TRIAL, log)
    events, table = log.events, np.zeros((3, len(problem.names), episodes))
    methods = events.method[: episodes * steps]
    for row, values in zip(table, (events.start, events.finish, events.quality), strict=True):
        row[methods, np.repeat(np.arange(episodes), steps)] = values[: len(methods)]
    return Timing(table[0], table[1], table[2], methods[:steps].astype(np.int64))


def slots_of(problem: Problem, agenda: Agenda) -> list[Slot]:
    """Return the times of an agenda's steps in one episode."""
    timing = time_steps(problem, agenda)
    return [
        Slot(m, int(agenda.agent[m]), float(timing.start[m, 0]), float(timing.finish[m, 0]))
        for m in timing.order.tolist()
    ]
