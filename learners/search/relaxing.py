"""Improving a tree by way of a soft network."""

from itertools import islice

import numpy as np

from learners.search.budget import Budget
from learners.search.losses import robust_rule
from learners.search.polishing import sweep
from learners.search.soft.conversion import Pieces, harden, sketch, soften
from learners.search.soft.cuttings import Cutter, Cutting, Sector, grafted
from learners.search.soft.fitting import error_of
from learners.search.soft.growth import grow
from learners.search.soft.network import Network
from learners.search.soft.passes import Rows, residuals
from learners.search.state import SHIFT
from learners.search.tree import Tree
from taems.arrays import Singles

_WILD = 10.0  # spreads of the target; least squares would follow values further out
_DONE = 4e-3  # a mean squared error that sweeps take the rest of the way
_ROUGH, _HOPELESS = 0.03, 0.9
_LARGE = 100  # columns; from here on, sectors are grown apart
_TOGETHER = 4  # sectors cut from one state
_SKETCH_ROWS = 25  # per column
_HEAVY_TAILS = 0.36  # a typical miss squared, over the mean square; 0.46 for normal noise


def relax(tree: Tree, budget: Budget, rng: np.random.Generator, *, afresh: bool) -> float:
    """Rebuild a tree from a network, even if time runs out; return the network's error.

    The network starts flat, or in the tree's image.
    """
    relaxation = _Relaxation(tree.values[: tree.columns], -tree.grove.frame[SHIFT], budget, rng)
    if not afresh:
        relaxation.best = soften(tree, Pieces.of_columns(relaxation.means))
    try:
        if tree.columns < _LARGE:
            relaxation.alternate()
        else:
            relaxation.divide()
        relaxation.discount_misfits()
    finally:
        harden(relaxation.best, tree, relaxation.variance)
    return relaxation.error


class _Relaxation:
    def __init__(
        self, columns: Singles, target: Singles, budget: Budget, rng: np.random.Generator
    ) -> None:
        middle = float(np.median(target))
        target, reach = np.clip(target, middle - _WILD, middle + _WILD), abs(middle) + 10 * _WILD
        columns = np.clip(columns, -reach, reach)
        self.means = columns.mean(axis=1)
        columns -= self.means[:, None]
        self.variance = np.vecdot(columns, columns) / len(target)
        self.rows, few = Rows.of(columns, target), max(1000, _SKETCH_ROWS * len(columns))
        self.sample = columns[:, :few].copy(), target[:few]
        self.budget, self.rng, self.error = budget, rng, np.inf
        self.best = Network.flat(len(columns), float(target.mean()))

    def alternate(self) -> None:
        """Grow the network, and let sweeps make the moves that it cannot, while that pays."""
        network, before = self._grow(self.best), np.inf
        while 2 * _DONE < self.error < min(_HOPELESS, 0.85 * before):
            before, network = self.error, self._grow(self._rearranged(network))

    def divide(self) -> None:
        """Grow sectors afresh, and then the whole a little, while that pays."""
        self._step(10)
        patience, idle, mark = 1 + self.best.columns // 80, 0, self.error
        while idle < patience and self.error > 2 * _DONE:
            for _ in range(1 + self.best.columns // 80):
                self._regrow_sectors()
            self._step(3)
            idle += 1
            # While much is unexplained, a plain tree is of little use, and slow progress is best.
            if self.error < (0.96 if mark > _ROUGH else 0.88) * mark:
                mark, idle = self.error, 0

    def _step(self, steps: int) -> None:
        for network, error in islice(grow(self.best, self.rows, self.budget, self.rng), steps):
            if error < self.error:
                self.best, self.error = network, error

    def _regrow_sectors(self) -> None:
        """Grow a few sectors that do not overlap, and keep those that lower the error."""
        if not self.best.choices:
            return
        cutter, sectors = Cutter(self.best, self.error, self.rows, self.means), list[Sector]()
        for sector in (cutter.choose(self.rng) for _ in range(2 * _TOGETHER)):
            if len(sectors) < _TOGETHER and all(sector.slots.isdisjoint(s.slots) for s in sectors):
                sectors.append(sector)

        def regrown(job: tuple[Sector, np.random.Generator]) -> tuple[Cutting, Network] | None:
            if not (cutting := cutter.cut(*job)):
                return None
            part = _Relaxation(cutting.columns, cutting.target, self.budget.alone(), job[1])
            part.alternate()
            return cutting, part.best

        whole, jobs = self.best, [*zip(sectors, self.rng.spawn(len(sectors)), strict=True)]
        for cutting, answer in filter(None, self.budget.map(regrown, jobs)):
            trial = grafted(whole, cutting, answer)
            (tidy := trial.copy()).tidy()
            if (error := error_of(tidy, self.rows, self.budget)) < self.error:
                whole, self.best, self.error = trial, tidy, error

    def _grow(self, start: Network) -> Network:
        errors, patience = list[float](), 2 + start.columns // 90
        for network, error in grow(start, self.rows, self.budget, self.rng):
            if error < self.error:
                self.best, self.error = network, error
            errors.append(error)
            # Progress is slow while most is unexplained, and quickens as contexts emerge.
            wanted = 0.2 * max(0.05, 1 - error) ** 4
            stalled = len(errors) > patience and error > (1 - wanted) * errors[-1 - patience]
            if stalled or error < _DONE:
                break
        return network

    def _rearranged(self, network: Network) -> Network:
        tree, pieces = sketch(network, self.means, self.variance, *self.sample)
        for _ in range(2):
            rule = robust_rule(tree.misses(), 1e-5, sharp=False)._replace(cost=1.0, first_rows=128)
            sweep(tree, rule, self.budget, self.rng)
        return soften(tree, pieces)

    def discount_misfits(self) -> None:
        """Where a few rows hold most of the error, trust them less, so that the rest can settle."""
        before = np.inf
        while True:
            misses = residuals(self.best, self.rows)
            typical = float(np.sqrt(np.abs(misses)).mean() ** 2)
            if not 0.02 < typical < min(0.93 * before, np.sqrt(_HEAVY_TAILS * (misses**2).mean())):
                return
            trust = self.rows.trust / np.hypot(1, misses / np.float32(2 * typical))
            steps = grow(self.best, self.rows._replace(trust=trust), self.budget, self.rng)
            for network, _ in islice(steps, 4):
                self.best, before = network, typical
