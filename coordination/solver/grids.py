"""Real times, qualities, costs and levels as whole numbers, and whether anything is lost."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from coordination.problem import Problem, typical, typical_factors
from coordination.solver.algebra import TooLarge
from simulator.rounding import tidy_once
from taems.qafs import TIMED_QAFS
from taems.relations import NODE_RELATIONS, Relation

QUALITY, DURATION, COST = range(3)
ONE = Fraction(1)
SCALING = ("facilitates", "hinders", "limits")
_EXACT_TICKS, _ROUNDED_TICKS = 10**12, 10**7
_FINEST_FACTOR = 10**5
_FAR = 10_000  # a deadline this many times later than all the work can take is left out


def decimal(number: float) -> Fraction:
    """Return the number as it was written: 0.1 is a tenth."""
    if not math.isfinite(number):
        raise TooLarge
    return Fraction(repr(float(number)))


@dataclass(frozen=True)
class Grid:
    """How many ticks make one unit. If `exact`, every value that can arise is a whole number."""

    scale: Fraction
    exact: bool

    @classmethod
    def fitting(cls, denominators: Iterable[int], top: Fraction, *, may_be_exact: bool) -> "Grid":
        scale = math.lcm(*denominators)
        if may_be_exact and top * scale <= _EXACT_TICKS:
            return cls(Fraction(scale), True)
        digits = math.log10(top.numerator) - math.log10(top.denominator) if top else 0
        return cls(_ROUNDED_TICKS / Fraction(10) ** math.ceil(digits), False)

    def up(self, number: float) -> int:
        return math.ceil(decimal(number) * self.scale)

    def down(self, number: float) -> int:
        return math.floor(decimal(number) * self.scale)

    def real(self, ticks: int) -> float:
        return float(ticks / self.scale)


class Grids:
    """The grids of one problem, and the horizon within which some best plan ends."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._lossless = problem, True
        self.factors: Callable[[Relation], list[Fraction]] = cache(self._factors)
        self.quality = self._measure(problem.quality, QUALITY, self._most_quality)
        self.cost = self._measure(problem.cost, COST, sum)
        self.time, self.horizon = self._time()
        self.levels = self._levels()

    @property
    def exact(self) -> bool:
        """Whether the whole numbers say just what the real ones do."""
        grids = self.quality, self.cost, self.time, self.levels
        return self._lossless and all(grid.exact for grid in grids)

    def share_varies(self, relation: Relation) -> bool:
        """Say whether a proportional relation can act with less than its full power."""
        if not relation.proportional:
            return False
        source = self._problem.model.index[relation.source]
        if source >= len(self._problem.names) or not self._problem.certain:
            return True
        return any(effect.quality_power for effect in self._problem.effects[source])

    def amount(self, use: Relation, method: int) -> float:
        """Return how much of a resource a method consumes or produces."""
        consumable = self._problem.model.resources[use.target].kind == "consumable"
        duration = self._problem.duration[method] if consumable and use.per_time_unit else 1
        return tidy_once(typical(use.amount) * duration)

    def _factors(self, relation: Relation) -> list[Fraction]:
        factors = [decimal(round(factor, 14)) for factor in typical_factors(relation)]
        simple = [factor.limit_denominator(_FINEST_FACTOR) for factor in factors]
        self._lossless &= simple == factors
        return simple

    def _reach(
        self, values: Sequence[float], measure: int
    ) -> tuple[list[int], list[Fraction], bool]:
        """Return each method's denominator and largest size, and whether all factors are fixed."""
        denominators, sizes, fixed = [], [], self._problem.certain
        for value, effects in zip(values, self._problem.effects, strict=True):
            size = abs(decimal(value))
            denominator = size.denominator
            for relation in effects:
                if relation.kind in SCALING and (factor := self.factors(relation)[measure]) != 1:
                    denominator, size = denominator * factor.denominator, size * max(ONE, factor)
                    fixed &= not self.share_varies(relation)
            denominators.append(denominator)
            sizes.append(size)
        return denominators, sizes, fixed

    def _measure(
        self, values: Sequence[float], measure: int, top: Callable[[list[Fraction]], Fraction | int]
    ) -> Grid:
        denominators, sizes, fixed = self._reach(values, measure)
        return Grid.fitting(denominators, Fraction(top(sizes)), may_be_exact=fixed)

    def _most_quality(self, sizes: list[Fraction]) -> Fraction:
        model, sizes = self._problem.model, list(sizes)
        for name in model.task_order:
            children = [sizes[model.index[child]] for child in model.tasks[name].subtasks]
            sizes.append(
                Fraction(sum(children) if "sum" in model.tasks[name].qaf else max(children))
            )
        return max(sizes)

    def _time(self) -> tuple[Grid, int]:
        problem, model = self._problem, self._problem.model
        denominators, durations, fixed = self._reach(problem.duration, DURATION)
        delays = [
            decimal(tidy_once(typical(relation.delay)))
            for effects in problem.effects
            for relation in effects
            if relation.kind in NODE_RELATIONS
        ]
        opens = [decimal(time) for time in problem.opens]
        work = Fraction(sum(durations) + sum(delays))
        closes = [decimal(time) for time in set(problem.closes) if time < math.inf]
        near = [time for time in closes if time <= _FAR * max(max(opens) + work, ONE)]
        self._lossless &= len(near) == len(closes)
        span = max(opens + near) + work
        scale = math.lcm(*denominators, *(time.denominator for time in [*delays, *opens, *near]))
        # "Just after" is a real choice, and n such steps in a row need n ticks between two values.
        if model.relations or problem.under(TIMED_QAFS | {"sum_all"}):
            scale *= 10 ** len(str(len(durations)))
        # The simulator keeps 9 decimals, and at most 14 digits.
        kept = any(10**places % scale == 0 and span * 10**places < 10**13 for places in range(10))
        grid = Grid.fitting([scale], span, may_be_exact=fixed and kept)
        rounding = 0 if grid.exact else len(durations) + 2 * len(delays)
        return grid, math.ceil(span * grid.scale) + len(durations) + rounding

    def _levels(self) -> Grid:
        values = [
            self.amount(relation, method)
            for method, effects in enumerate(self._problem.effects)
            for relation in effects
            if relation.kind in ("consumes", "produces")
        ]
        for field in ("state", "depleted_at", "overloaded_at"):
            values += [level for level in self._problem.world.resources[field] if level < math.inf]
        sizes = [abs(decimal(value)) for value in values]
        denominators = (size.denominator for size in sizes)
        return Grid.fitting(denominators, Fraction(sum(sizes)), may_be_exact=True)
