"""Searching on a sample in which the misfit rows are common, so that rare branches show."""

import numpy as np

from learners.search.budget import Budget
from learners.search.losses import robust_rule
from learners.search.polishing import heated_sweep, polish
from learners.search.relaxing import relax
from learners.search.tree import Tree

_STAGES = 3  # each adds the rows that the stage before it got wrong
_MISFITS_PER_COLUMN = 10


def boost(tree: Tree, tolerance: float, budget: Budget, rng: np.random.Generator) -> None:
    """Change the tree, for better or worse, to suit its misfit rows."""
    soft, rows = rng.random() < 0.35, np.zeros(0, np.int64)
    for stage in range(_STAGES):
        wrong = np.abs(tree.misses()) > tolerance
        if not wrong.any():
            return
        most = _MISFITS_PER_COLUMN * tree.columns // (1 + stage)
        added = rng.permutation(np.flatnonzero(wrong))[:most]
        if stage == 0:
            rows = rng.permutation(np.flatnonzero(~wrong))[: max(200, 3 * len(added) // 2)]
            added = np.tile(added, max(1, len(rows) // 2 // len(added)))
        rows = rng.permutation(np.concatenate([rows, added]))
        sample = tree.on_rows(rows)
        if not soft:
            _anneal(sample, tolerance, budget, rng)
        else:
            if stage == 0:
                relax(sample, budget, rng, afresh=tree.columns < 100 and rng.random() < 0.25)
            polish(sample, tolerance, budget, rng)
        tree.restore(sample.outline())


def _anneal(tree: Tree, tolerance: float, budget: Budget, rng: np.random.Generator) -> None:
    heat = tree.rows / float(rng.choice([60, 200, 600]))
    for cooling in (1.0, 0.3, 0.1):
        rule = robust_rule(tree.misses(), tolerance, sharp=False)
        heated_sweep(tree, rule.scale, heat * cooling / rule.weight, budget, rng)
