"""Sweeps: every piece of a tree or forest gets its turn to move to a better place."""

import functools
import threading

import numpy as np

from learners.search.budget import Budget
from learners.search.losses import robust_rule
from learners.search.race import ANYWHERE, STAY
from learners.search.shape import PARENT, ROOT, SIZE, SPARE
from learners.search.state import Bench, Rule, new_bench
from learners.search.sweeps import refit, regroup, visit
from learners.search.tree import Tree
from taems.arrays import Ints

_LARGE = 200  # nodes; from here on, threads propose moves and the clock is read within a sweep
_ROUND, _SHARE = 16, 4  # pieces proposed from one state, and by one piece of work
_FAR, _ROWS_PER_COLUMN = 0.3, 20  # with more misfits than that share, a sample shows the way
_MOST_FOCUSED = 256  # misfit rows


@functools.lru_cache(maxsize=64)
def _bench(nodes: int, thread: int) -> Bench:
    return new_bench(nodes)


def bench_for(tree: Tree) -> Bench:
    return _bench(len(tree.values), threading.get_ident())


def sweep(tree: Tree, rule: Rule, budget: Budget, rng: np.random.Generator) -> int:
    """Return how many pieces moved."""
    budget.check()
    nodes = rng.permutation(len(tree.values))
    regroup(tree.grove, nodes[: len(nodes) // 4])
    if len(nodes) < _LARGE:
        return int((race(tree, rule, nodes, move=True) != STAY).sum())
    moves, nodes = 0, nodes[tree.shape[PARENT, nodes] != SPARE]
    for pieces in np.array_split(nodes, len(nodes) // _ROUND + 1):
        propose = functools.partial(race, tree, rule, move=False)
        places = np.concatenate(budget.map(propose, np.array_split(pieces, _ROUND // _SHARE)))
        pieces, places = pieces[places != STAY], places[places != STAY]
        visit(
            tree.grove, rule._replace(first_rows=tree.rows), bench_for(tree), pieces, places, True
        )
        moves += int((places != STAY).sum())
    return moves


def heated_sweep(
    tree: Tree, scale: float, heat: float, budget: Budget, rng: np.random.Generator
) -> None:
    """Let pieces wander, so that a branch can form before it is of any use."""
    rule = Rule(0.3 * heat, 3 * heat, scale, first_rows=128, lead=3 * heat + 3)
    sweep(tree, rule._replace(heat=heat, salt=int(rng.integers(1 << 60))), budget, rng)


def race(tree: Tree, rule: Rule, pieces: Ints, *, move: bool, places: Ints | None = None) -> Ints:
    """Return each piece's better place, or `STAY`. By default it may go anywhere."""
    places = np.full(len(pieces), ANYWHERE) if places is None else places
    visit(tree.grove, rule, bench_for(tree), pieces, places, move)
    return places


def focus(tree: Tree, rule: Rule, tolerance: float, rng: np.random.Generator) -> Rule:
    """Where misfits are few, race on them first: a place that mends none of them drops out."""
    wrong = np.abs(tree.misses()) > tolerance
    rows = np.flatnonzero(wrong)
    if 8 * len(rows) > tree.rows:
        return rule
    rows = rng.permutation(rows)[:_MOST_FOCUSED]
    front = min(64 * (len(rows) // 16 + 2), tree.rows)
    rows = rows[rows >= front]
    places = np.flatnonzero(~wrong[:front])[: len(rows)]
    tree.bring_forward(rows[: len(places)], places)
    return rule._replace(first_rows=front, margin=0.0, lead=40.0)


def polish(
    tree: Tree, tolerance: float, budget: Budget, rng: np.random.Generator, *, sharp: bool = False
) -> None:
    """Sweep a single tree until that stops paying."""
    before, enough = np.inf, max(1000, _ROWS_PER_COLUMN * tree.columns)
    if tree.rows > 1.5 * enough and tree.misfit_share(tolerance) > _FAR:
        sample = tree.on_rows(rng.choice(tree.rows, enough, replace=False))
        try:
            polish(sample, tolerance, budget, rng, sharp=sharp)
        finally:
            tree.restore(sample.outline())
        if tree.misfit_share(tolerance) > _FAR:
            return
    while True:
        misses, badness = np.abs(tree.misses()), tree.roughness()
        if misses.max() <= tolerance or badness > 0.96 * before:
            return
        rule, before = robust_rule(misses, tolerance, sharp=sharp), badness
        if tree.rows <= 2048:
            rule = rule._replace(first_rows=128)
        if not sweep(tree, focus(tree, rule, tolerance, rng), budget, rng):
            return


def regrow(tree: Tree, budget: Budget, rng: np.random.Generator) -> None:
    """Grow a forest from the loose columns of a new tree, and make its largest tree the one."""
    tree.root = -1
    for join_cost in (5.0, 0.0, -3.0, -10.0)[rng.integers(2) :]:
        if refit(tree.grove, bench_for(tree).sums[0, 0]) < 1e-4 * tree.rows:
            break
        sweep(tree, Rule(join_cost, 2.0, first_rows=128), budget, rng)
    tree.root = int(np.argmax(tree.shape[SIZE] * (tree.shape[PARENT] == ROOT)))
