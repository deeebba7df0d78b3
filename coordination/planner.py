"""The order of work: solve on the means, improve in the simulator, then try to prove."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from coordination.links import Link
from coordination.problem import TOLERANCE, Problem
from coordination.pruning import prune
from coordination.search.rounds import Search
from coordination.solver.algebra import TooLarge
from coordination.solver.solving import Solver
from coordination.timetable import agenda_of, slots_of
from coordination.watch import Watch
from simulator.agenda import Agenda
from taems.workers import open_workers

_FIRST_SOLVE, _PROOF = 0.25, 0.7  # shares of the time by which these stages end
_FIRST_EFFORT = 0.015  # of CP-SAT's repeatable time, per second of the limit
_MOST_EFFORT = 5.0
# Time is held back for the last stages, as multiples of what it takes to set up the search.
_REPORTING, _PRUNING = 10, 30


class Found(NamedTuple):
    """A plan that the simulator has run, and what is proved about all plans."""

    agenda: Agenda
    bound: float | None


def find_plan(problem: Problem, links: Sequence[Link], watch: Watch, jobs: int | None) -> Found:
    """Return the best plan that can be found in time."""
    began = watch.seconds
    search = Search(problem, links, watch)
    unit = watch.seconds - began
    pruned = watch.limit - min(0.5 * watch.limit, _REPORTING * unit)
    limit = pruned - min(0.15 * watch.limit, _PRUNING * unit)
    solver = None
    with suppress(TooLarge):  # the search covers every construct, but proves nothing
        solver = Solver(problem, watch, _FIRST_SOLVE * limit)

    def solve(solver: Solver, until: float, effort: float) -> bool:
        """Offer the solver's plan to the search, and say whether there is nothing left to do."""
        solver.solve(until, effort=effort, aims=3 if problem.certain else 1)
        if solver.settled == 1 and not problem.certain:  # ties on the means are worth little
            solver.solve(until, effort=effort / 5)
        search.offer(agenda_of(problem, solver.slots, links))
        return solver.settled == 3 and attains(problem.score(search.best).quality, solver.bound)

    effort = min(_MOST_EFFORT, _FIRST_EFFORT * watch.limit)
    done = solver is not None and solve(solver, _FIRST_SOLVE * limit, effort)
    with open_workers(jobs) as workers:
        if solver and problem.certain and solver.settled < 3:
            search.improve(workers, _PROOF * limit, rounds=1)
            solver.suggest(slots_of(problem, search.best))
            done = solve(solver, _PROOF * limit, math.inf)
        if not done:
            search.improve(workers, limit)
    agenda = prune(problem, search.best, links, lambda: watch.past(pruned))
    return Found(agenda, solver.bound if solver else None)


def attains(quality: float, bound: float | None) -> bool:
    """Say whether a simulated quality is the bound, but for the rounding of floats."""
    return bound is not None and math.isclose(quality, bound, rel_tol=TOLERANCE)
