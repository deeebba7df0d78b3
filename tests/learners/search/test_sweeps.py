"""The race for a piece's best place, against trying every place on plain tuples."""

import numpy as np
import pytest

from learners.search.budget import Budget
from learners.search.losses import counting_rule, robust_rule
from learners.search.polishing import race, sweep
from learners.search.shape import LEFT, QAF, RIGHT
from learners.search.tree import Tree, misses_in, open_frame
from taems.clock import Clock
from taems.qafs import QAFS
from tests.support.slow_befit import OPERATIONS, random_joins, value
from tests.support.table_cases import methods_of

NAMES = "abcdefgh"


def random_tree(rng, rows):
    """Return a tree over all columns but one, whose target comes from another tree."""
    columns = dict(zip(NAMES, rng.integers(-1, 6, (len(NAMES), rows)).astype("f"), strict=True))
    target = value(random_joins(NAMES, rng)[0], columns)
    tree = Tree(np.array([*columns.values()]), open_frame(target), np.ones(len(NAMES), np.int64))

    def build(part):
        if isinstance(part, str):
            return NAMES.index(part)
        return tree.join(QAFS.index(part[0]), *map(build, part[1:]))

    tree.root = build(random_joins(NAMES[1:], rng)[0])
    return tree, columns, target


def spelt(tree, node):
    if node < len(NAMES):
        return NAMES[node]
    parts = (spelt(tree, child) for child in tree.shape[[LEFT, RIGHT], node])
    return (QAFS[tree.shape[QAF, node]], *parts)


def without(tree, piece):
    if isinstance(tree, str):
        return tree
    parts = [without(part, piece) for part in tree[1:] if part != piece]
    return parts[0] if len(parts) == 1 else (tree[0], *parts)


def with_piece(tree, piece):
    yield piece
    yield from ((qaf, tree, piece) for qaf in OPERATIONS)
    if not isinstance(tree, str):
        qaf, left, right = tree
        yield from ((qaf, part, right) for part in with_piece(left, piece))
        yield from ((qaf, left, part) for part in with_piece(right, piece))


@pytest.mark.parametrize("seed", range(25))
def test_a_piece_goes_to_its_best_place(seed):
    rng = np.random.default_rng(seed)
    tree, columns, target = random_tree(rng, rows=[40, 1500][seed % 2])
    rule = counting_rule(1e-3, 1.0, 0.37)._replace(first_rows=tree.rows)

    def loss(candidate):
        return (value(candidate, columns) != target).sum() + 0.37 * len(methods_of(candidate))

    for _ in range(4):
        node = rng.choice([*tree.below(tree.root)[1:], *tree.loose()])
        piece = spelt(tree, node)
        rest = without(spelt(tree, tree.root), piece)
        best = min(map(loss, [rest, *with_piece(rest, piece)]))
        race(tree, rule, np.array([node]), move=True)
        assert loss(spelt(tree, tree.root)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(5))
def test_values_sizes_and_frames_stay_right_through_sweeps(seed):
    rng = np.random.default_rng(seed)
    tree, columns, target = random_tree(rng, 300)
    for _ in range(3):
        rule = robust_rule(tree.misses(), 1e-3, sharp=False)._replace(heat=30.0, margin=50.0)
        sweep(tree, rule, Budget(Clock(1e9)), rng)
        whole = spelt(tree, tree.root)
        assert tree.size == len(methods_of(whole)) == len(set(methods_of(whole)))
        for node in tree.below(tree.root):
            np.testing.assert_array_equal(tree.values[node], value(spelt(tree, node), columns))
            misses = misses_in(tree.frame_of(node), tree.values[node])
            np.testing.assert_array_equal(misses, value(whole, columns) - target)
