"""Improving a tree by way of a soft network."""

import os

import numpy as np

from learners.search.budget import Budget
from learners.search.soft.conversion import harden, soften
from learners.search.soft.growth import grow
from learners.search.soft.network import Network
from learners.search.soft.passes import Rows
from learners.search.state import SHIFT
from learners.search.tree import Tree

P = eval(os.environ.get("P", "{}"))

_WILD = 10.0  # spreads of the target; least squares would follow values further out


class Relaxation:
    """A network over a tree's columns and rows, either flat or in the tree's image."""

    def __init__(self, tree: Tree, *, from_tree: bool = False, reach: float = 1e6) -> None:
        target = -tree.grove.frame[SHIFT]
        mean = float(np.median(target))
        target = np.clip(target, mean - _WILD, mean + _WILD)
        columns = np.clip(
            tree.values[: tree.columns], -abs(mean) - 10 * _WILD, abs(mean) + 10 * _WILD
        )
        means = columns.mean(axis=1)
        columns -= means[:, None]
        self.rows, self.error = Rows(columns, target, reach), np.inf
        self.variance = np.vecdot(columns, columns) / len(target)
        if from_tree:
            self.network = soften(tree, means, 0.01 + min(1.0, float(tree.misses().std())) / 2)
        else:
            self.network = Network.flat(tree.columns, float(target.mean()))

    def improve(self, tree: Tree, budget: Budget, rng: np.random.Generator) -> None:
        """Grow the network while that pays, and rebuild the tree from it even if time runs out."""
        errors: list[float] = []
        patience = 2 + tree.columns // P.get("pat", 60)
        try:
            for self.network, self.error in grow(self.network, self.rows, budget, rng):
                errors.append(self.error)
                # Progress is slow while most is unexplained, and quickens as contexts emerge.
                wanted = P.get("slow", 0.2) * max(0.05, 1 - self.error) ** 4
                stalled = (
                    len(errors) > patience and self.error > (1 - wanted) * errors[-1 - patience]
                )
                if stalled or self.error < P.get("done", 2e-3):
                    break
        finally:
            self.its = len(errors)
            harden(self.network, tree, self.variance)
