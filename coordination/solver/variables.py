"""The solver's variables: whether, by whom and when each method runs, and what comes of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from coordination.problem import Problem
from coordination.solver.algebra import Algebra, Amount, Truth, constant, negation
from coordination.solver.grids import COST, DURATION, ONE, QUALITY, SCALING, Grid, Grids
from taems.qafs import TIMED_QAFS


@dataclass(frozen=True)
class Run:
    """One method. Its times, duration and cost have a value even if it does not run."""

    runs: Truth
    by: dict[int, Truth]  # per able agent
    start: Amount
    finish: Amount
    duration: Amount
    turn: Amount  # of methods that start at one instant, the lower turn begins first
    quality: Amount
    cost: Amount
    closes: int | None
    must_earn: bool  # running it for nothing cannot help, so it runs only if it earns


def must_earn(problem: Problem, method: int, counted: set[str]) -> bool:
    """Say whether a method that earns nothing can be left out of any plan at no loss.

    `counted` are the nodes under a QAF that looks at what has run, or when.
    """
    uses = any(relation.kind in ("consumes", "produces") for relation in problem.effects[method])
    return not (uses or problem.names[method] in counted or problem.cost[method] < 0)


class Variables:
    """A `Run` for each method, and the order in time of any two."""

    def __init__(self, problem: Problem, out_of_time: Callable[[], bool]) -> None:
        self.problem, self.grids = problem, Grids(problem)
        self.algebra = Algebra(out_of_time)
        self._counted = problem.under(TIMED_QAFS | {"sum_all"})
        self._orders: dict[tuple[int, int, int | None], Truth] = {}
        self.runs = [self._run(method) for method in range(len(problem.names))]
        turns = [run.turn.value for run in self.runs if run.duration.low == 0]
        if len(turns) > 1:
            self.algebra.cp.add_all_different(turns)

    def begun_before(self, other: int, method: int) -> Truth:
        """Return whether `other` runs, and has begun when `method` begins."""
        if (other, method, None) not in self._orders:
            first, second = self.runs[other], self.runs[method]
            tie = self.algebra.at_most(second.turn, first.turn)
            if isinstance(tie, bool):
                earlier = self.algebra.at_most(first.start.plus(tie), second.start)
            else:
                lead = self.algebra.total([first.start, Amount(tie, 0, 1)])
                earlier = self.algebra.at_most(lead, second.start)
            self._orders[other, method, None] = self.algebra.all_of([first.runs, earlier])
        return self._orders[other, method, None]

    def ended_before(self, other: int, method: int, delay: int = 0) -> Truth:
        """Return whether `other` runs, and has ended `delay` before `method` begins."""
        if other == method:
            return False
        if (other, method, delay) not in self._orders:
            first = self.runs[other]
            ended = self.algebra.at_most(first.finish.plus(delay), self.runs[method].start)
            instant = first.duration.low + delay == 0
            begun = self.begun_before(other, method) if instant else first.runs
            self._orders[other, method, delay] = self.algebra.all_of([begun, ended])
        return self._orders[other, method, delay]

    def _run(self, method: int) -> Run:
        problem, grids, algebra = self.problem, self.grids, self.algebra
        only_to_earn = must_earn(problem, method, self._counted)
        closes = None
        if problem.closes[method] < grids.time.real(grids.horizon):
            closes = grids.time.down(problem.closes[method])
        duration = algebra.new_amount(*self._range(method, problem.duration, DURATION, grids.time))
        opens = grids.time.up(problem.opens[method])
        latest = closes if only_to_earn and closes is not None else grids.horizon
        start = algebra.new_amount(opens, max(opens, latest - duration.low))
        runs, able = algebra.new_truth(), problem.able[method]
        by = {agent: runs if len(able) == 1 else algebra.new_truth() for agent in able}
        if len(able) > 1:
            algebra.cp.add_exactly_one([~runs, *by.values()])
        algebra.require(start.value == opens, ~runs)
        low, high = self._range(method, problem.quality, QUALITY, grids.quality)
        fixed = duration.low == duration.high
        return Run(
            runs,
            by,
            start,
            start.plus(duration.low) if fixed else algebra.total([start, duration]),
            duration,
            self._turn(method, duration),
            algebra.new_amount(min(0, low), max(0, high)),
            algebra.new_amount(*self._range(method, problem.cost, COST, grids.cost)),
            closes,
            only_to_earn,
        )

    def _range(
        self, method: int, values: Sequence[float], measure: int, grid: Grid
    ) -> tuple[int, int]:
        low = high = grid.up(abs(values[method]))
        for relation in self.problem.effects[method]:
            if relation.kind in SCALING:
                factor = self.grids.factors(relation)[measure]
                low, high = math.ceil(low * min(ONE, factor)), math.ceil(high * max(ONE, factor))
        return (low, high) if values[method] >= 0 else (-high, -low)

    def _turn(self, method: int, duration: Amount) -> Amount:
        """Methods that take no time go first, in any order; the others go by rank."""
        count, algebra = len(self.problem.names), self.algebra
        by_rank = constant(count + int(self.problem.world.methods["rank"][method]))
        if duration.low > 0:
            return by_rank
        instant = negation(algebra.positive(duration))
        return algebra.either(instant, algebra.new_amount(0, count - 1), by_rank)
