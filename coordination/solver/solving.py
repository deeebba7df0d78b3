"""Running CP-SAT, and reading its answer."""

import math
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from ortools.sat.python import cp_model

from coordination.problem import Problem
from coordination.solver.algebra import Amount
from coordination.solver.constraints import Constraints
from coordination.solver.objective import add_objective
from coordination.solver.variables import Variables
from coordination.timetable import Slot
from coordination.watch import Watch
from taems.relations import NODE_RELATIONS

_POLL_SECONDS = 0.02


class Solver:
    """One problem's CP-SAT model, and the most that is known about it so far.

    Attributes
    ----------
    slots
        The last solution found, in the order in which its methods begin.
    bound
        No plan earns more. It is None unless the encoding is exact.
    settled
        How many of the aims (quality, finish, cost) are at their proved best in the encoding.
    """

    def __init__(self, problem: Problem, watch: Watch, until: float, *, workers: int = 1) -> None:
        """Encode the problem before the watch shows `until`, or raise `TooLarge`."""
        self._watch, self._workers = watch, workers
        self._variables = Variables(problem, lambda: watch.past(until))
        Constraints(self._variables).add_all()
        self._aims = add_objective(self._variables)
        self.exact = problem.certain and self._variables.grids.exact and self._ties_are_exact()
        self.slots: list[Slot] = []
        self.bound = self._real(self._aims.quality.high) if self.exact else None
        self.settled = 0

    def solve(self, until: float, *, effort: float = math.inf, aims: int = 3) -> None:
        """Work on the first `aims` aims. `effort` is in CP-SAT's repeatable measure of time."""
        cp = self._variables.algebra.cp
        while self.settled < aims and not self._watch.past(until):
            aim = self._aims[self.settled]
            if aim.low < aim.high:
                cp.maximize(aim.value)
                solver, status = self._search(until, effort)
                if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
                    self._keep(solver, aim)
                if status != cp_model.OPTIMAL:
                    return
                cp.add(aim.value >= solver.value(aim.value))
                effort -= solver.deterministic_time
            self.settled += 1

    def suggest(self, slots: list[Slot]) -> None:
        """Let the next search begin at this plan."""
        cp, grid = self._variables.algebra.cp, self._variables.grids.time
        cp.clear_hints()
        planned = {slot.method: slot for slot in slots}
        for method, run in enumerate(self._variables.runs):
            slot = planned.get(method)
            cp.add_hint(run.runs, slot is not None)
            for agent, truth in run.by.items() if len(run.by) > 1 else ():
                cp.add_hint(truth, slot is not None and slot.agent == agent)
            if slot and run.start.low < run.start.high:
                cp.add_hint(run.start.value, min(grid.up(slot.start), run.start.high))

    def _search(self, until: float, effort: float) -> tuple[Any, Any]:
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = self._workers
        solver.parameters.random_seed = self._variables.problem.seed % 2**31
        solver.parameters.max_deterministic_time = max(0.0, effort)
        solver.parameters.catch_sigint_signal = False
        solver.parameters.absolute_gap_limit = 0
        with ThreadPoolExecutor(1) as thread:  # so that this one is free to take Ctrl-C
            search = thread.submit(solver.solve, self._variables.algebra.cp)
            try:
                while not (wait([search], _POLL_SECONDS).done or self._watch.past(until)):
                    pass
            finally:
                while not wait([search], 0).done:
                    solver.stop_search()
                    wait([search], _POLL_SECONDS)
        return solver, search.result()

    def _keep(self, solver: Any, aim: Amount) -> None:
        if self.bound is not None and aim is self._aims.quality:
            self.bound = min(self.bound, self._real(math.floor(solver.best_objective_bound + 0.5)))
        real, found = self._variables.grids.time.real, []
        for method, run in enumerate(self._variables.runs):
            for agent in (agent for agent, truth in run.by.items() if solver.value(truth)):
                start, turn, finish = (
                    solver.value(amount.value) for amount in (run.start, run.turn, run.finish)
                )
                found.append((start, turn, Slot(method, agent, real(start), real(finish))))
        self.slots = [slot for *_, slot in sorted(found)]
        cp = self._variables.algebra.cp
        cp.clear_hints()
        for index, value in enumerate(solver.response_proto.solution):
            cp.add_hint(cp.get_int_var_from_proto_index(index), value)

    def _real(self, quality: int) -> float:
        return self._variables.grids.quality.real(quality)

    def _ties_are_exact(self) -> bool:
        """A method that is sped up to no time at all can begin in orders that are not encoded."""
        problem = self._variables.problem
        runs, relations = self._variables.runs, problem.model.relations
        vanishing = {m for m, run in enumerate(runs) if run.duration.low == 0 < run.duration.high}
        return not vanishing or not any(
            relation.kind == "limits"
            or (relation.kind in NODE_RELATIONS and vanishing & set(problem.below(relation.source)))
            for relation in relations
        )
