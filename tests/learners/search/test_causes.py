"""Four branches are missing from a tree, and their misfit rows have to be told apart."""

import functools

import numpy as np
import pytest

from learners.search.causes import find_cause, wanted_sites
from learners.search.tree import Tree, open_frame
from taems.rules import MIN, SUM

TOLERANCE = 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_a_cause_has_the_rows_the_parts_and_the_site_of_one_missing_branch(seed):
    rng = np.random.default_rng(seed)
    columns = rng.gamma(3, 0.3, (30, 20_000)).astype("f")
    columns[:4] = rng.uniform(0.8, 1.6, (4, 20_000))
    branches = np.arange(4, 16).reshape(4, 3)
    rivals = columns[branches].sum(axis=1)
    target = np.minimum(columns[:4], rivals).sum(axis=0)
    tree = Tree(columns, open_frame(target), np.ones(30, np.int64))
    tree.root = functools.reduce(functools.partial(tree.join, SUM), range(4))

    misfits = np.flatnonzero(np.abs(tree.misses()) > TOLERANCE)
    cause = find_cause(tree, misfits, rng)
    node = branches.tolist().index(sorted(cause.parts[:3]))
    wins = rivals[node] < columns[node]
    assert wins[cause.rows[:200]].mean() > 1.3 * wins[misfits].mean()
    assert (node, MIN) in wanted_sites(tree, cause, TOLERANCE, rng)[:2]
