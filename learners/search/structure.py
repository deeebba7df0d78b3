"""From traces to an expression: sample, climb, verify on every row, and know when to stop."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from learners.judging import Judgement, judge
from learners.search.budget import Budget, OutOfTimeError
from learners.search.climb import SMALL, Candidate, Climb, is_progress
from learners.search.problem import Problem
from learners.search.restarts import PATIENCE, restarts
from learners.search.tree import Outline
from taems.arrays import Flags, Ints
from taems.clock import Clock
from taems.expression import from_expression
from taems.fit import Fit, measure_fit
from taems.model import Model
from taems.traces.data import Traces
from taems.workers import Workers

_ROWS_PER_COLUMN = 130
_LEAST_ROWS = 4_000
_ROWS_PER_METHOD, _FEW_ROWS = 12, 1_000  # below both, an exact tree may well be a wrong one
_JUDGED_ROWS = 6_000  # are enough to tell noise from a tree that is still far off
_SECOND_OPINIONS = 6
_RARE = 0.05  # misfits beyond this share are common enough in the sample already


class Progress(NamedTuple):
    """The best tree so far."""

    seconds: float
    methods: int
    fit_share: float  # of the rows being searched

    def __str__(self) -> str:
        return f"Best tree: {self.methods:,} methods, {self.fit_share:.1%} of rows exact"


class Found(NamedTuple):
    """A tree, and the expressions of any others that the search saw fit every row."""

    expression: str
    finished: bool
    rivals: tuple[str, ...] = ()


def find_structure(
    traces: Traces,
    clock: Clock,
    workers: Workers,
    *,
    seed: int = 0,
    start: Model | None = None,
    progress: Callable[[Progress], None] | None = None,
    settle: Callable[[Model], bool] | None = None,
) -> Found:
    """Return the simplest tree of min, max and sum that explains the totals, or the best one seen.

    `settle` is shown the first tree that is good but not exact, and may end the search there.
    """
    from threadpoolctl import threadpool_limits  # importing it sets an environment variable

    # The matrix library's own threads would ignore `jobs`, and may add up in another order.
    with threadpool_limits(1, "blas"), np.errstate(all="ignore"):
        search = _Search(traces, clock, workers, seed, progress)
        try:
            search.run(start, settle)
            rivals = search.compare_exact_trees()
        except OutOfTimeError:
            return Found(search.expression, False)
    return Found(search.expression, True, rivals)


class _Search:
    def __init__(
        self,
        traces: Traces,
        clock: Clock,
        workers: Workers,
        seed: int,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self.traces, self.clock, self.progress = traces, clock, progress
        self.budget = Budget(clock, None if workers.remote else workers)
        self.rng = np.random.default_rng(seed)
        self.enough = max(_LEAST_ROWS, _ROWS_PER_COLUMN * len(traces.methods))
        self.episodes = self._some(self._searchable(), self.enough)
        self.climb = self._new_climb()
        self.restarts = restarts(self.climb.problem, seed, clock, workers, self._watch)
        self.shown = self.climb.best

    @property
    def expression(self) -> str:
        return self.climb.problem.expression(self.climb.best.outline)

    def run(self, start: Model | None, settle: Callable[[Model], bool] | None) -> None:
        if start:
            self.climb.start_from(self.climb.problem.outline(start))
            self._carry_on(PATIENCE)
        else:
            self._restart()
        idle, turn, judged, patience = 0, 0, None, 0
        while True:
            self.budget.check()
            best = self.climb.best
            if best.outline != judged:
                model = from_expression(self.expression)
                traces, fit = self._measure(model)
                if fit.share == 1 and fit.rows:
                    return
                if traces is self.traces and self._bring_in(fit):
                    self._carry_on(PATIENCE)
                    judged, idle = None, 0
                    continue
                if settle and settle(model):
                    return
                settle = None
                judgement = judge(model, traces, fit)
                judged, patience = best.outline, self._patience(judgement, fit)
                self.climb.noise = (judgement.noise or 0) / self.climb.problem.unit
            if idle >= patience or self.climb.solved:
                return
            turn += 1
            # The larger the problem, the less a fresh climb can catch up.
            fresh = turn % (2 + len(self.traces.methods) // 100) == 0
            rounds = self._restart() if fresh else self._carry_on(2 + idle // 2)
            idle = 0 if is_progress(self.climb.best, best, self.climb.tree.rows) else idle + rounds

    def compare_exact_trees(self) -> tuple[str, ...]:
        """Few rows leave many exact trees, some far apart: seek a simpler one, and keep rivals."""
        climb = self.climb
        if not climb.solved or climb.tree.rows >= min(
            _ROWS_PER_METHOD * climb.best.size, _FEW_ROWS
        ):
            return ()
        outlines = [climb.best.outline]
        for _ in range(_SECOND_OPINIONS):
            outlines += climb.seek_rivals()
            restart = next(self.restarts)
            climb.start_from(restart.outline)
            outlines += [restart.outline] * climb.tree.is_exact(climb.tolerance)
            climb.simplify()
        return tuple(dict.fromkeys(map(climb.problem.expression, outlines)))

    def _measure(self, model: Model) -> tuple[Traces, Fit]:
        """Measure a tree on every row, unless some of them show that it is far from exact."""
        if len(self.traces) > _JUDGED_ROWS and self.climb.best.share < 0.5:
            some = self.traces.take(self.episodes[:_JUDGED_ROWS])
            if (fit := measure_fit(model, some)).share < 0.5:
                return some, fit
        return self.traces, measure_fit(model, self.traces)

    def _patience(self, judgement: Judgement, fit: Fit) -> int:
        """Return how many fruitless rounds it takes to believe this judgement."""
        columns = len(self.traces.methods)
        if judgement.status == "no_fit":
            if fit.share > 0.5 and judgement.pattern:
                return 30 + columns // 2
            hopeless = self.climb.tree.roughness() > 0.75 and columns > SMALL
            return 5 if hopeless else 25 + columns // 20
        usual = 20 if columns <= SMALL or fit.share < 0.98 else 8
        if judgement.pattern and fit.share > 0.5:
            # The more rows a missing branch wins, the more there is to learn from, and to gain.
            return min(usual + int(10_000 * (1 - fit.share)), 20 + 4 * columns)
        return usual

    def _carry_on(self, patience: int) -> int:
        before = self.climb.rounds
        self.climb.run(patience)
        self.climb.simplify()
        return self.climb.rounds - before

    def _restart(self) -> int:
        restart = next(self.restarts)
        self.climb.start_from(restart.outline)
        self.climb.tree.restore(self.climb.best.outline)
        return restart.rounds

    def _searchable(self) -> Flags:
        """Prefer rows without text. If those are too few, text counts as a wrong value."""
        totalled = np.isfinite(self.traces.total)
        clean = totalled & np.isfinite(self.traces.quality.sum(axis=0))
        wanted = min(totalled.sum() / 2, 10 * len(self.traces.methods))
        return clean if clean.sum() >= wanted and np.ptp(self.traces.total[clean]) else totalled

    def _some(self, among: Flags, most: int) -> Ints:
        episodes = np.flatnonzero(among)
        return episodes[self.rng.choice(len(episodes), min(most, len(episodes)), replace=False)]

    def _bring_in(self, fit: Fit) -> bool:
        """Add misfit rows from outside the sample, unless the sample already stands for them."""
        outside = fit.usable & ~fit.matches
        inside = int(outside[self.episodes].sum())
        outside[self.episodes] = False
        surprising = 1 - fit.share > 2 * inside / len(self.episodes)
        scarce = 1 - fit.share < _RARE and inside < self.enough // 16
        if not outside.any() or not (surprising or scarce or self.climb.solved):
            return False
        if len(self.episodes) > 3 * self.enough:
            return False
        outline, added = self.climb.best.outline, self._some(outside, self.enough // 16)
        self.episodes = self.rng.permutation(np.concatenate([self.episodes, added]))
        self.climb = self._new_climb(outline)
        return True

    def _new_climb(self, outline: Outline | None = None) -> Climb:
        climb = Climb(Problem.of(self.traces, self.episodes), self.budget, self.rng, self._watch)
        if outline:
            climb.start_from(outline)
        return climb

    def _watch(self, best: Candidate) -> None:
        if self.progress:
            self.shown = max(best, self.shown, key=lambda found: (found.share, -found.length))
            self.progress(Progress(self.clock.seconds, self.shown.size, self.shown.share))
