"""What the solver aims at: quality, then an early finish, then a low cost, within the budget."""

from typing import NamedTuple

from coordination.solver.algebra import Amount
from coordination.solver.qafs import accumulate
from coordination.solver.variables import Variables


class Aims(NamedTuple):
    """Amounts to maximise, one after the other."""

    quality: Amount
    earliness: Amount
    thrift: Amount


def add_objective(variables: Variables) -> Aims:
    """Add the totals of a plan to the model, and keep the cost within the budget."""
    problem, algebra, runs = variables.problem, variables.algebra, variables.runs
    quality = algebra.total(accumulate(variables, problem.model.roots, lambda m: runs[m].runs))
    finish = algebra.new_amount(0, max(run.finish.high for run in runs))
    for run in runs:
        algebra.require(run.finish.value <= finish.value, run.runs)
    for agent in range(problem.world.agents):  # implied; it tightens the relaxation
        load = sum(run.duration.low * run.by[agent] for run in runs if agent in run.by)
        algebra.require(load <= finish.value)
    cost = algebra.total(algebra.either(run.runs, run.cost) for run in runs)
    if problem.budget is not None:
        algebra.require(cost.value <= min(cost.high, variables.grids.cost.down(problem.budget)))
    return Aims(quality, finish.times(-1), cost.times(-1))
