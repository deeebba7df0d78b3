"""Taking out of a plan each step, start time and wait that earns it nothing."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from coordination.links import Link
from coordination.problem import TOLERANCE, Problem
from coordination.timetable import time_steps, waits_of, with_waits
from simulator.agenda import Agenda
from simulator.rounding import tidy_once

Edit = Callable[[Agenda], Agenda]
_GLANCE = 64  # episodes; an edit that loses quality even here gets no closer look
_CLOSER_LOOK = 1024
_PASSES = 3


def prune(
    problem: Problem, agenda: Agenda, links: Sequence[Link], out_of_time: Callable[[], bool]
) -> Agenda:
    """Return a plan that is no worse on the trial episodes, and no longer."""
    agenda = _without_idlers(problem, agenda)
    glance, score = problem.score(agenda, _GLANCE), problem.score(agenda, _CLOSER_LOOK)
    for _ in range(_PASSES):
        before = agenda
        for edit, on_a_tie in _edits(problem, agenda, links):
            if out_of_time():
                return agenda
            if (trial := edit(agenda)) is agenda:
                continue
            first_look = problem.score(trial, _GLANCE)
            if first_look.quality < glance.quality - 1e-9 * abs(glance.quality):
                continue
            closer = first_look if problem.trials <= _GLANCE else problem.score(trial, _CLOSER_LOOK)
            if closer.compare(score) >= (0 if on_a_tie else 1) and _affordable(problem, trial):
                agenda, glance, score = trial, first_look, closer
        if agenda is before:
            break
    return agenda


def _without_idlers(problem: Problem, agenda: Agenda) -> Agenda:
    """Drop at one stroke the steps that never earn, which is quick enough to be done always."""
    earns = np.count_nonzero(time_steps(problem, agenda).quality, axis=1)
    if not (idlers := {method for method in agenda.order.tolist() if not earns[method]}):
        return agenda
    shorter = _without_steps(idlers, agenda)
    return shorter if problem.score(shorter).compare(problem.score(agenda)) >= 0 else agenda


def _affordable(problem: Problem, agenda: Agenda) -> bool:
    return problem.budget is None or problem.certain or not problem.score(agenda).excess


def _edits(problem: Problem, agenda: Agenda, links: Sequence[Link]) -> Iterator[tuple[Edit, bool]]:
    """Yield each edit, and whether it is worth making when it changes no score."""
    steps, after = agenda.order.tolist(), waits_of(agenda)
    for method in reversed(steps):
        yield partial(_without_steps, {method}), True
    helpful = {(link.first, link.second): link.delay for link in links if link.helps}
    delayed = [(first, second, delay) for (first, second), delay in helpful.items() if delay]
    for method in steps:
        if agenda.start[method]:
            yield partial(_sooner, problem, method, []), True
            sources = [(first, delay) for first, second, delay in delayed if second == method]
            if sources:
                yield partial(_sooner, problem, method, sources), True
        for other in after[method]:
            yield partial(_without_wait, method, other), (other, method) not in helpful


def _without_steps(methods: set[int], agenda: Agenda) -> Agenda:
    shorter = agenda._replace(order=agenda.order[~np.isin(agenda.order, list(methods))])
    if methods.isdisjoint(agenda.after.tolist()):
        return shorter
    return with_waits(shorter, [set(others) - methods for others in waits_of(agenda)])


def _without_wait(method: int, other: int, agenda: Agenda) -> Agenda:
    after = waits_of(agenda)
    after[method] = [awaited for awaited in after[method] if awaited != other]
    return with_waits(agenda, after)


def _sooner(
    problem: Problem, method: int, sources: list[tuple[int, float]], agenda: Agenda
) -> Agenda:
    """Let a step start as soon as it can without missing a delayed source that it now meets."""
    start, ready = agenda.start.copy(), 0.0
    if sources:
        finish = time_steps(problem, agenda).finish
        felt = np.array([finish[source] + delay for source, delay in sources])
        ready = tidy_once(felt.max(initial=0.0, where=felt <= start[method] * (1 + TOLERANCE)))
    start[method] = min(start[method], ready)
    return agenda if start[method] == agenda.start[method] else agenda._replace(start=start)
