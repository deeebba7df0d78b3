"""One line of search: a first tree, then rounds of repairs, remembering the best tree seen."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from learners.search.boosting import boost
from learners.search.budget import Budget
from learners.search.losses import counting_rule, description_length, robust_rule, strict_rule
from learners.search.polishing import polish, regrow, sweep
from learners.search.problem import Problem
from learners.search.relaxing import relax
from learners.search.rivals import add_rival, strip
from learners.search.sectors import rebuild_sectors
from learners.search.sums import plant_best_sum
from learners.search.tree import Outline, Tree
from taems.arrays import Singles

SMALL = 24  # columns; a forest is quicker than a network here, and as good
_WAYS_IF_SMALL = ("forest", "greedy", "sum", "network", "forest")
_WAYS = ("network", "network", "sum", "network", "greedy")
_FEW_MISFITS, _MOST_MISFITS = 0.3, 0.5  # shares of the rows, for boosting and for rivals
_GOOD_STEP, _SETBACK, _WRECKED = 0.8, 1.2, 4.0  # factors of the roughness


class Candidate(NamedTuple):
    """A tree, with how it does on the rows of the problem."""

    outline: Outline
    length: float  # of its description
    share: float  # of exact rows
    size: int


class Climb:
    """Any step may raise `OutOfTimeError`; `best` is then still valid."""

    def __init__(
        self,
        problem: Problem,
        budget: Budget,
        rng: np.random.Generator,
        watch: Callable[[Candidate], None] | None = None,
    ) -> None:
        self.problem, self.budget, self.rng, self.watch = problem, budget, rng, watch
        self.tree, self.tolerance = problem.new_tree(), problem.tolerance
        self.rounds = self.idle_rounds = 0
        self.soft_error = np.inf
        self.noise = 0.0  # once the misses have been judged to be that, their standard deviation
        self.best = self._measure()

    @property
    def solved(self) -> bool:
        return self.best.share == 1

    def start_from(self, outline: Outline) -> None:
        self.tree.restore(outline)
        self.record()

    def start_afresh(self, turn: int) -> None:
        """Make a first tree. Successive turns use different ways, as each has its weak spots."""
        tree, rng = self.tree, self.rng
        columns, target = self.problem.columns, self.problem.target
        ways = _WAYS_IF_SMALL if tree.columns <= SMALL else _WAYS
        way = ways[turn % len(ways)]
        shown = np.arange(tree.columns)
        if turn % 2 and (hidden := _stand_ins(columns, target, rng)):
            shown = np.delete(shown, hidden)
            tree = Tree(columns[shown], tree.grove.frame, tree.sizes[shown])
        try:
            if way == "forest":
                regrow(tree, self.budget, rng)
            elif way == "sum":
                plant_best_sum(tree)
            elif way == "greedy":  # correlated columns mislead neither this nor the sum
                tree.root = int(np.argmin([np.abs(columns[c] - target).mean() for c in shown]))
            else:
                relax(tree, self.budget, rng, afresh=True)
            polish(tree, self.tolerance, self.budget, rng)
        finally:
            if tree is not self.tree and tree.root >= 0:
                self.tree.root = self.tree.build(tree.outline(), shown.tolist())
            self.tree.root = max(0, self.tree.root)
            self.record()

    def run(self, patience: int) -> None:
        """Repair until every row is exact, or so many rounds in a row have brought nothing."""
        self.idle_rounds, patience = 0, patience + self.tree.columns // 80
        while not self.solved and self.idle_rounds < patience:
            self.rounds, self.idle_rounds = self.rounds + 1, self.idle_rounds + 1
            self._round()

    def seek_rivals(self) -> Iterator[Outline]:
        """Yield other exact trees that rebuilding the sectors of an exact one gives."""
        for _ in range(2 * self.tree.columns):
            rule = counting_rule(self.tolerance, 1e3, 1.0)
            rebuild_sectors(
                self.tree, rule, self.tolerance, self.budget, self.rng, count=1, soft=False
            )
            self.record()
            if self.tree.is_exact(self.tolerance):
                yield self.tree.outline()
            self.tree.restore(self.best.outline)

    def simplify(self) -> None:
        """Make each method of the best tree pay for its place."""
        self.tree.restore(self.best.outline)
        idle = 0
        while idle < (2 if self.tree.size < self.tree.columns else 1):
            before = self.best
            sweep(self.tree, strict_rule(self.tree.misses(), self.problem), self.budget, self.rng)
            self.record()
            shorter = self.best.size < before.size or is_progress(self.best, before, self.tree.rows)
            idle = 0 if shorter else idle + 1
        self.tree.restore(self.best.outline)

    def record(self) -> None:
        found = self._measure()
        if found.length < self.best.length:
            if is_progress(found, self.best, self.tree.rows):
                self.idle_rounds = 0
            self.best = found
        if self.watch:
            self.watch(self.best)

    def _measure(self) -> Candidate:
        misses, size, outline = self.tree.misses(), self.tree.size, self.tree.outline()
        length = description_length(
            misses, size, outline.task_count(self.tree.columns), self.problem
        )
        return Candidate(outline, length, 1 - self.tree.misfit_share(self.tolerance), size)

    def _round(self) -> None:
        """Try the repairs in turn, the cheapest first, until one makes a real difference."""
        tree = self.tree
        for repair in (self._add_rivals, self._rebuild_sectors, self._shake):
            outline, before = tree.outline(), tree.roughness()
            repair()
            if self.solved or tree.roughness() < _GOOD_STEP * before:
                return
            if tree.roughness() > _SETBACK * before:
                tree.restore(outline)

    def _add_rivals(self) -> None:
        tree, cycles = self.tree, 3 + min(self.idle_rounds, 10)
        tolerance = max(self.tolerance, self.noise * self.rng.uniform(1.5, 3) if self.noise else 0)
        if tree.misfit_share(tolerance) > _MOST_MISFITS:
            return
        idle, mark = 0, self.best
        while idle <= tree.columns // 50 and not self.solved:
            if self.noise:
                sweep(tree, strict_rule(tree.misses(), self.problem), self.budget, self.rng)
                tree.restore(tree.outline())
            else:
                strip(tree, tolerance, self.rng)
            self.record()
            if not tree.loose() or tree.misfit_share(tolerance) > _MOST_MISFITS:
                return
            if add_rival(tree, tolerance, self.budget, self.rng, cycles):
                self._polish()
            idle += 1
            if 1 - self.best.share < 0.97 * (1 - mark.share):
                idle, mark = 1, self.best

    def _rebuild_sectors(self) -> None:
        tree, sharp = self.tree, self.rounds % 2 == 0
        before = tree.roughness()
        effort = 1 + tree.columns // 160  # a sector costs the same in any tree; the rest does not
        for soft, count in ((False, 2 + tree.columns // 10), (True, tree.columns // 100)):
            if count and not tree.is_exact(self.tolerance):
                rule = robust_rule(tree.misses(), self.tolerance, sharp=sharp)
                rebuild_sectors(
                    tree,
                    rule,
                    self.tolerance,
                    self.budget,
                    self.rng,
                    count=effort * count,
                    soft=soft,
                )
        if tree.roughness() != before:
            self._polish(sharp=sharp)

    def _shake(self) -> None:
        """Change the whole tree at once: to suit its misfits if they are few, or else softly."""
        tree, before = self.tree, self.tree.roughness()
        if self.tree.misfit_share(self.tolerance) < min(_FEW_MISFITS, 40 / tree.columns):
            if self.rounds % (1 + tree.columns // 160):  # it often wrecks a large tree, and slowly
                return
            boost(tree, self.tolerance, self.budget, self.rng)
            if tree.roughness() < _WRECKED * before:
                self._polish()
        elif tree.columns > SMALL:
            try:
                error = relax(tree, self.budget, self.rng, afresh=False)
            finally:
                self.record()
            if error < _GOOD_STEP * self.soft_error:  # progress that the tree may not show yet
                self.soft_error, self.idle_rounds = error, 0
            self._polish()

    def _polish(self, *, sharp: bool = False) -> None:
        try:
            polish(self.tree, self.tolerance, self.budget, self.rng, sharp=sharp)
        finally:
            self.record()


def is_progress(found: Candidate, best: Candidate, rows: int) -> bool:
    """Say whether a gain is more than fitting the noise a little better."""
    return found.length < best.length - max(4.0, 0.01 * (1 - best.share) * rows)


def _stand_ins(columns: Singles, target: Singles, rng: np.random.Generator) -> list[int]:
    """Choose columns to hide at first: those that follow the target too closely to be a part of it.

    Such a column fits well alone, and so keeps the search from the tree that fits exactly.
    """
    sample = np.vstack([target[:1000], columns[:, :1000]])
    sample -= sample.mean(axis=1)[:, None]
    closeness = np.abs(sample[1:] @ sample[0]) / (
        np.linalg.norm(sample[1:], axis=1) * np.linalg.norm(sample[0]) + 1e-20
    )
    hidden: list[int] = np.flatnonzero(closeness > rng.uniform(0.85, 0.99)).tolist()
    return hidden if len(hidden) < len(columns) - 1 else []
