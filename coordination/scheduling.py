"""Choosing which methods each agent runs, and when."""

import math
import os
from functools import cache
from numbers import Real

import numpy as np

from coordination.links import find_links
from coordination.problem import Problem
from coordination.reasons import Reasons
from coordination.result import ScheduleResult
from coordination.search.rounds import warm_up
from coordination.timetable import time_steps
from coordination.watch import Progress, Watch
from coordination.writing import write_plan
from simulator.plans import compile_plan, score_plan
from simulator.result import Sums
from simulator.simulation import check_seed
from taems.errors import TaemsError, import_extra
from taems.files import FilePath, check_output
from taems.formats.loading import ModelSource, format_of, load_model, save, source_name
from taems.model import Model
from taems.workers import job_count

DEFAULT_TIME_LIMIT = 10.0
_FRESH_PER_TRIAL = 5


def schedule(
    model: ModelSource,
    *,
    deadline: float | None = None,
    budget: float | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    output: FilePath | None = None,
    progress: Progress | None = None,
) -> ScheduleResult:
    """Return the plan with the most expected quality; ties go to the earlier finish, then cost.

    Ctrl-C ends the search, and the best plan so far is returned and saved.

    Parameters
    ----------
    deadline
        Work that ends later earns nothing.
    budget
        The most that the plan may be expected to cost.
    time_limit
        In seconds, 10 by default. The search ends sooner if it stops gaining.
    output
        A YAML file for the plan.
    progress
        Called, from any thread, with the seconds used and the limit.
    """
    deadline, budget = _limit("the deadline", deadline), _limit("the budget", budget)
    time_limit = DEFAULT_TIME_LIMIT if time_limit is None else time_limit
    if not (isinstance(time_limit, Real) and time_limit > 0):
        raise TaemsError(f"the time limit must be more than 0 seconds, not {time_limit!r}")
    check_seed(seed)
    job_count(jobs)
    if output is not None:
        check_output(output, model)
        if format_of(output) != "yaml":
            raise TaemsError(f"{output}: a plan is written as YAML; name it .yaml")
    loaded = load_model(model)
    import_extra("ortools.sat.python.cp_model", "schedule")
    try:
        problem = Problem(loaded, deadline, budget, int(seed))
    except TaemsError as error:
        raise TaemsError(f"{source_name(model)}: {error}") from None
    _load_code()
    watch = Watch(float(time_limit), progress)
    with watch.catching_ctrl_c():
        result = _schedule(problem, watch, jobs, output)
        if output is not None:
            save(result.plan, output)
    return result


def _limit(name: str, value: float | None) -> float | None:
    if value is not None and not (isinstance(value, Real) and value >= 0):
        raise TaemsError(f"{name} must be 0 or more, not {value!r}")
    return None if value is None or value == math.inf else float(value)


@cache
def _load_code() -> None:
    """Compile or load the kernels, which must not count against the time limit."""
    helps = {"kind": "facilitates", "from": "a", "to": "b"}
    methods = {name: {"quality": 1, "duration": 1} for name in "ab"}
    problem = Problem(Model.model_validate({"root": "a", "methods": methods, "relations": [helps]}))
    warm_up(problem, find_links(problem))


def _schedule(
    problem: Problem, watch: Watch, jobs: int | None, output: FilePath | None
) -> ScheduleResult:
    from coordination.planner import attains, find_plan  # it imports the solver

    links = find_links(problem)
    agenda, bound = find_plan(problem, links, watch, jobs)
    timing = time_steps(problem, agenda)
    plan = write_plan(problem, agenda, timing, links)

    # Every figure comes from the plan as written, run as `simulate` runs it.
    episodes = 1 if problem.certain else _FRESH_PER_TRIAL * problem.trials
    written = compile_plan(plan, problem.model, problem.world)
    log = score_plan(problem.world, written, episodes, seed=problem.seed)
    means = Sums.of(log, problem.due).result((), problem.due, 0.0, None, None)
    quality, budget = means.mean_quality, problem.budget
    cost = means.mean_cost
    if problem.trial_world is not problem.world:  # the same mean, without the noise of the draws
        steady = score_plan(problem.trial_world, written, problem.trials, seed=problem.seed)
        cost = float(steady.cost.mean())
    optimal = attains(quality, bound)
    if bound is not None and (optimal or quality > bound):  # a bound that is beaten proves nothing
        bound = quality if optimal else None
    reasons = Reasons(problem, agenda, timing, cost)
    late = (m for m in agenda.order.tolist() if timing.finish[m].min() > problem.closes[m])
    return ScheduleResult(
        plan=plan.replace(expected_quality=quality),
        status="optimal" if optimal else "feasible",
        expected_quality=quality,
        quality_interval=means.quality_interval or (quality, quality),
        bound=bound,
        expected_finish=means.mean_finish,
        expected_cost=cost,
        deadline=problem.due,
        on_time_share=means.on_time_share,
        budget=budget,
        within_budget_share=None
        if budget is None
        else float(np.mean(log.cost <= problem.allowance)),
        episodes=episodes,
        left_out=reasons.left_out(),
        late=tuple(problem.names[method] for method in late),
        why_no_quality=None if quality > 0 else reasons.no_quality(proved=optimal),
        stopped=watch.stopped,
        seconds=watch.seconds,
        output=None if output is None else os.fspath(output),
    )
