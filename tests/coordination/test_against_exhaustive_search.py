"""With certain outcomes, no plan beats ours, and the simulator gives what was promised."""

import random

import pytest

from coordination.links import find_links
from coordination.problem import Problem
from coordination.scheduling import schedule
from coordination.solver.solving import Solver
from coordination.timetable import Slot, agenda_of, slots_of
from coordination.watch import Watch
from simulator.agenda import new_agenda
from simulator.simulation import simulate
from taems.qafs import QAFS
from taems.relations import RELATION_KINDS
from tests.support import slow_simulator as slow
from tests.support.slow_scheduler import best_outcome, best_outcome_compiled, certain_case

SEEDS = range(4 * len(QAFS))


def scheduled(model, deadline, budget):
    """Schedule, and check the promise in the simulator and in its slow twin."""
    result = schedule(model, deadline=deadline, budget=budget, jobs=1)
    assert simulate(model, 1, plan=result.plan).mean_quality == result.expected_quality
    luck = {
        name: tuple(map(slow.exact, (method.quality, method.duration, method.cost)))
        for name, method in model.methods.items()
    }
    runs = slow.execute(model, result.plan, luck)
    assert float(slow.total(model, runs)) == pytest.approx(result.expected_quality)
    assert budget is None or sum(run.cost for run in runs.values()) <= budget
    return result


def rounded(outcome):
    return tuple(round(float(value), 7) for value in outcome)


def outcome_of(result):
    return rounded((result.expected_quality, -result.expected_finish, -result.expected_cost))


def assert_as_good(result, best):
    """Ours may be better only by starting a step "just after" a moment, which is not on offer."""
    starts = [step.start for steps in result.plan.agents.values() for step in steps]
    if all(start * 8 == round(start * 8) for start in starts):
        assert outcome_of(result) == rounded(best)
    else:
        assert outcome_of(result) >= rounded(best)


def test_the_cases_cover_every_qaf_and_relation():
    models = [certain_case(seed, 5)[0] for seed in SEEDS]
    assert {task.qaf for model in models for task in model.tasks.values()} == set(QAFS)
    assert {r.kind for model in models for r in model.relations} == set(RELATION_KINDS)


@pytest.mark.parametrize("seed", range(len(QAFS)))
def test_three_methods_against_the_slow_simulator(seed):
    case = certain_case(seed, 3)
    result = scheduled(*case)
    assert (result.status, result.bound) == ("optimal", result.expected_quality)
    assert_as_good(result, best_outcome(*case))


@pytest.mark.parametrize("seed", SEEDS)
def test_five_methods(seed):
    case = certain_case(seed, 5)
    result = scheduled(*case)
    assert (result.status, result.stopped) == ("optimal", "finished")
    assert_as_good(result, best_outcome_compiled(*case))


@pytest.mark.parametrize("seed", range(len(QAFS)))
def test_seven_methods(seed):
    case = certain_case(seed, 7, agents=1)
    result = scheduled(*case)
    assert result.status == "optimal"
    assert_as_good(result, best_outcome_compiled(*case))


@pytest.mark.parametrize("seed", range(len(QAFS)))
def test_proportional_powers(seed):
    case = certain_case(seed, 4, proportional=True)
    assert outcome_of(scheduled(*case))[0] >= rounded(best_outcome_compiled(*case))[0]


@pytest.mark.parametrize("seed", range(2 * len(QAFS)))
def test_methods_that_take_no_time(seed):
    model, deadline, budget = certain_case(seed, 4, instants=True)
    result = schedule(model, deadline=deadline, budget=budget, jobs=1)
    assert result.status == "optimal"
    assert simulate(model, 1, plan=result.plan).mean_quality == result.bound


@pytest.mark.parametrize("seed", SEEDS)
def test_the_encoding_gives_any_plan_what_the_simulator_does(seed, monkeypatch):
    """Fix a random plan in the solver, with decimal times, and compare the totals."""
    model, deadline, _ = certain_case(seed, 7, durations=(0.4, 1, 1.3))
    problem, rng = Problem(model, deadline), random.Random(seed)
    agenda = new_agenda(problem.world)
    rng.shuffle(agenda.order)
    agenda.start[:] = [rng.choice([0, 0, 0.3, 1, 2]) for _ in agenda.start]
    agenda = agenda._replace(order=agenda.order[: rng.randint(4, 7)])
    slots = slots_of(problem, agenda)
    assert problem.score(agenda_of(problem, slots, find_links(problem))) == problem.score(agenda)

    # Let the solver run methods for nothing too, and give it the plan's starts as its only choice.
    monkeypatch.setattr("coordination.solver.variables.must_earn", lambda *_: False)
    solver = Solver(problem, Watch(10), 10)
    variables, planned = solver._variables, {slot.method: slot for slot in slots}
    for method, run in enumerate(variables.runs):
        slot = planned.get(method, Slot(method, -1, problem.opens[method], 0))
        variables.algebra.require(run.start.value == variables.grids.time.up(slot.start))
        for agent, truth in run.by.items():
            variables.algebra.require(truth == (agent == slot.agent))
    solver.solve(10, aims=1)
    assert solver.slots == slots
    assert solver.bound == pytest.approx(problem.score(agenda).quality)
