"""The plain sum of columns that comes closest to the target, however correlated the columns are."""

import numpy as np

from learners.search.state import SHIFT
from learners.search.tree import Tree
from taems.rules import SUM

_BEAM = 1024
_ROWS = 2000


def plant_best_sum(tree: Tree) -> None:
    """Make that sum of a new tree's columns the tree.

    After a QR decomposition, each further column decided adds one square to the error, so partial
    choices can be ranked and only the best kept.
    """
    table = np.vstack([tree.values[: tree.columns, :_ROWS], -tree.grove.frame[SHIFT, :_ROWS]])
    triangle = np.zeros((len(table), len(table)))
    triangle[: min(table.shape)] = np.linalg.qr(table.T.astype(np.float64), mode="r")
    chosen, errors = np.zeros((1, tree.columns)), np.zeros(1)
    for column in reversed(range(tree.columns)):
        chosen = np.vstack([chosen, chosen + (np.arange(tree.columns) == column)])
        errors = np.tile(errors, 2) + (chosen @ triangle[column, :-1] - triangle[column, -1]) ** 2
        best = np.argsort(errors, kind="stable")[:_BEAM]
        chosen, errors = chosen[best], errors[best]
    tree.root, *others = np.flatnonzero(chosen[0]).tolist() or [0]
    for column in others:
        tree.root = tree.join(SUM, tree.root, column)
