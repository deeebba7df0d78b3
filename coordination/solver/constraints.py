"""Agents, deadlines, relations and resources as constraints."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from coordination.problem import typical
from coordination.solver.algebra import ZERO, Amount, Truth, constant, negation
from coordination.solver.grids import COST, DURATION, QUALITY, SCALING, Grid
from coordination.solver.qafs import accumulate
from coordination.solver.variables import Run, Variables
from simulator.rounding import tidy_once
from simulator.world import greatest_qualities
from taems.relations import Relation

_SHARE_STEPS = 10**5


class Constraints:
    """Ties each method's quality, duration and cost to what the others do."""

    def __init__(self, variables: Variables) -> None:
        self.variables, self.algebra = variables, variables.algebra
        self.problem, self.grids = variables.problem, variables.grids
        self._greatest = greatest_qualities(self.problem.model)
        self._earned = cache(self._source_quality)
        self._active = cache(self._is_active)
        self._out_of_bounds = cache(self._is_out_of_bounds)
        self._uses: dict[str, list[tuple[int, Relation]]] = defaultdict(list)
        for method, effects in enumerate(self.problem.effects):
            for relation in effects:
                if relation.kind in ("consumes", "produces"):
                    self._uses[relation.target].append((method, relation))

    def add_all(self) -> None:
        for agent in range(self.problem.world.agents):
            self._one_at_a_time(agent, [run for run in self.variables.runs if agent in run.by])
        for method, run in enumerate(self.variables.runs):
            self._outcome(method, run)

    def _one_at_a_time(self, agent: int, runs: list[Run]) -> None:
        cp = self.algebra.cp
        cp.add_no_overlap(
            cp.new_optional_interval_var(
                run.start.value, run.duration.value, run.finish.value, run.by[agent], ""
            )
            for run in runs
        )
        # Implied, but it is what lets the linear relaxation see that time is scarce.
        if due := [run for run in runs if run.must_earn and run.closes is not None]:
            load = sum(run.duration.low * run.by[agent] for run in due)
            span = max(run.closes or 0 for run in due) - min(run.start.low for run in due)
            self.algebra.require(load <= max(0, span))

    def _outcome(self, method: int, run: Run) -> None:
        problem, grids, algebra = self.problem, self.grids, self.algebra
        duration = self._scaled(method, problem.duration, DURATION, grids.time)
        algebra.require(run.duration.value == duration.value)
        algebra.require(
            run.cost.value == self._scaled(method, problem.cost, COST, grids.cost).value
        )
        conditions = [self._in_time(run), *self._enabled(method), *self._not_disabled(method)]
        if run.must_earn:
            for condition in conditions:
                algebra.imply(run.runs, condition)
        earns = run.runs if run.must_earn else algebra.all_of([run.runs, *conditions])
        quality = self._scaled(method, problem.quality, QUALITY, grids.quality)
        algebra.require(run.quality.value == algebra.either(earns, quality).value)

    def _in_time(self, run: Run) -> Truth:
        return run.closes is None or self.algebra.at_most(run.finish, constant(run.closes))

    def _enabled(self, method: int) -> list[Truth]:
        effects = self.problem.effects[method]
        return [self._active(r, method) for r in effects if r.kind == "enables"]

    def _not_disabled(self, method: int) -> list[Truth]:
        effects = self.problem.effects[method]
        return [negation(self._active(r, method)) for r in effects if r.kind == "disables"]

    def _scaled(self, method: int, values: Sequence[float], measure: int, grid: Grid) -> Amount:
        """Apply facilitates, hinders and limits to a method's quality, duration or cost."""
        size = constant(grid.up(abs(values[method])))
        for relation in self.problem.effects[method]:
            factor = self.grids.factors(relation)[measure] if relation.kind in SCALING else 1
            if factor == 1 or not size.high:
                continue
            if self.grids.share_varies(relation):
                changed = self._in_proportion(relation, method, measure, size)
            else:
                changed = self.algebra.scaled(size, Fraction(factor))
            size = self.algebra.either(self._active(relation, method), changed, size)
        return size if values[method] >= 0 else size.times(-1)

    def _in_proportion(self, relation: Relation, method: int, measure: int, size: Amount) -> Amount:
        algebra, whole = self.algebra, self.grids.factors(relation)[measure]
        full = self.grids.quality.up(self._greatest[relation.source])
        if full <= 0:
            return algebra.scaled(size, whole)
        earned = algebra.greatest(
            [ZERO, self._earned(relation.source, self._delay(relation), method)]
        )
        power = typical(
            (relation.quality_power, relation.duration_power, relation.cost_power)[measure]
        )
        steps = algebra.scaled(
            algebra.least([earned, constant(full)]), Fraction(round(power * _SHARE_STEPS), full)
        )
        factor = algebra.greatest([ZERO, steps.times(1 if whole > 1 else -1).plus(_SHARE_STEPS)])
        changed = algebra.scaled(algebra.product(size, factor), Fraction(1, _SHARE_STEPS))
        # Rounding must not carry it past the effect of the full power.
        clamp = algebra.least if whole > 1 else algebra.greatest
        return clamp([changed, algebra.scaled(size, whole)])

    def _is_active(self, relation: Relation, method: int) -> Truth:
        if relation.kind == "limits":
            return self._out_of_bounds(relation.source, method)
        source, delay = self.problem.model.index[relation.source], self._delay(relation)
        if source < len(self.variables.runs):
            run = self.variables.runs[source]
            if run.must_earn and run.quality.high > 0 and not self._can_be_zeroed(source):
                return self.variables.ended_before(source, method, delay)
        return self.algebra.positive(self._earned(relation.source, delay, method))

    def _can_be_zeroed(self, method: int) -> bool:
        effects = self.problem.effects[method]
        return any(r.kind in SCALING and not self.grids.factors(r)[QUALITY] for r in effects)

    def _delay(self, relation: Relation) -> int:
        return self.grids.time.up(tidy_once(typical(relation.delay)))

    def _source_quality(self, source: str, delay: int, method: int) -> Amount:
        def seen(other: int) -> Truth:
            return self.variables.ended_before(other, method, delay)

        return accumulate(self.variables, [source], seen)[0]

    def _is_out_of_bounds(self, name: str, method: int) -> Truth:
        algebra, grid = self.algebra, self.grids.levels
        resource = self.problem.model.resources[name]
        changes = [constant(grid.up(tidy_once(resource.state)))]
        for other, use in self._uses[name]:
            amount = grid.up(self.grids.amount(use, other)) * (1 if use.kind == "produces" else -1)
            changes.append(algebra.either(self._in_force(use, other, method), constant(amount)))
        level = algebra.total(changes)
        fine = [algebra.at_most(constant(grid.up(tidy_once(resource.depleted_at))), level)]
        if resource.overloaded_at is not None:
            fine.append(
                algebra.at_most(level, constant(grid.up(tidy_once(resource.overloaded_at))))
            )
        return negation(algebra.all_of(fine))

    def _in_force(self, use: Relation, other: int, method: int) -> Truth:
        """Return whether a use of a resource by `other` is in its level when `method` begins."""
        consumable = self.problem.model.resources[use.target].kind == "consumable"
        if consumable and use.kind == "produces":
            return self.variables.ended_before(other, method)
        begun = other == method or self.variables.begun_before(other, method)
        if consumable:
            return begun
        return self.algebra.all_of([begun, negation(self.variables.ended_before(other, method))])
