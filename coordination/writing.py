"""From an agenda to the plan that users see: steps with times, and commitments between agents."""

from collections.abc import Iterator, Sequence

import numpy as np

from coordination.links import Link
from coordination.problem import NEEDS_ALL_TO_RUN, Problem
from coordination.timetable import Timing, waits_of
from simulator.agenda import Agenda
from taems.plan import Commitment, Plan, Step

_KEPT_SHARE = 0.95  # of episodes in which a deadline commitment is met


def write_plan(problem: Problem, agenda: Agenda, timing: Timing, links: Sequence[Link]) -> Plan:
    """Return the plan. Each step's `start` is the earliest at which it began in any trial."""
    names, agents, after = problem.names, problem.model.agents, waits_of(agenda)
    steps: dict[str, list[Step]] = {agent: [] for agent in agents}
    for method in agenda.order.tolist():
        start = float(timing.start[method].min())
        if not problem.certain and _short(start) != start:  # a rounder time, and never a later one
            start = max(
                float(agenda.start[method]), problem.opens[method], _short(0.995 * start, 3)
            )
        finish = float(timing.finish[method].mean())
        steps[agents[agenda.agent[method]]].append(
            Step(
                method=names[method],
                start=start,
                finish=max(start, finish if problem.certain else _short(finish)),
                after=tuple(names[other] for other in after[method]),
            )
        )
    plan = Plan(deadline=problem.deadline, agents=steps)
    promises = _Promises(problem, agenda, timing, plan)
    return plan.replace(
        commitments=tuple(dict.fromkeys([*promises.timed(links), *promises.to_do()]))
    )


def _short(number: float, digits: int = 6) -> float:
    return float(f"{number:.{digits}g}")


class _Promises:
    """What each agent has to do, or not do yet, for the others' steps to earn."""

    def __init__(self, problem: Problem, agenda: Agenda, timing: Timing, plan: Plan) -> None:
        self._problem, self._timing = problem, timing
        agents, index = problem.model.agents, problem.model.index
        self._agent = {method: agents[agenda.agent[method]] for method in agenda.order.tolist()}
        self._start = {index[s.method]: s.start for steps in plan.agents.values() for s in steps}

    def timed(self, links: Sequence[Link]) -> Iterator[Commitment]:
        """A helper promises a deadline; one that would do harm promises not to start early."""
        names, timing = self._problem.names, self._timing
        for link in links:
            first, second = self._agent.get(link.first), self._agent.get(link.second)
            if first is None or second is None or first == second:
                continue
            began, ended = timing.start[link.second], timing.finish[link.first]
            if link.cause in ("disables", "hinders"):
                began, ended = timing.finish[link.second], timing.start[link.first]
            if np.mean(ended <= began) < 0.5:
                continue
            if link.helps or link.cause == "sharing":
                yield self._deadline(link.first, first, second)
            if not link.helps or link.cause == "sequence":
                yield Commitment(
                    kind="earliest_start",
                    source=second,
                    target=first,
                    task=names[link.second],
                    not_before=self._start[link.second],
                )

    def _deadline(self, method: int, source: str, target: str) -> Commitment:
        finish = self._timing.finish[method]
        if (in_time := finish <= self._problem.closes[method]).any():  # no promise to be late
            finish = finish[in_time]
        by = float(np.quantile(finish, _KEPT_SHARE, method="higher"))
        quality = float(self._timing.quality[method].mean())
        if not self._problem.certain:
            by, quality = _short(by), _short(quality)
        task = self._problem.names[method]
        return Commitment(
            kind="deadline", source=source, target=target, task=task, by=by, quality=quality
        )

    def to_do(self) -> Iterator[Commitment]:
        """An agent promises a method that others could run, and its part of a joint task."""
        model = self._problem.model
        workers: dict[str, dict[str, None]] = {name: {} for name in model.nodes}
        for method, agent in self._agent.items():
            name = model.nodes[method]
            workers[name][agent] = None
            for other in model.methods[name].agents:
                if other != agent:
                    yield Commitment(kind="do", source=agent, target=other, task=name)
        for name in model.task_order:
            task = model.tasks[name]
            for child in task.subtasks:
                workers[name] |= workers[child]
            for child in task.subtasks if task.qaf in NEEDS_ALL_TO_RUN else ():
                if len(workers[child]) == 1:
                    (agent,) = workers[child]
                    for other in (other for other in workers[name] if other != agent):
                        yield Commitment(kind="do", source=agent, target=other, task=child)
