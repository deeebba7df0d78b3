"""Finding a branch that seldom wins, from the few rows on which it does.

Once all that earns no exact rows is stripped off, what is missing is a *rival* of some node, made
of loose columns. On the misfit rows the rival's value is known, so it is a small problem of the
same kind; the other rows only bound it.
"""

import numpy as np

from learners.search.budget import Budget
from learners.search.causes import find_cause, shortfalls, wanted_sites
from learners.search.losses import counting_rule
from learners.search.polishing import heated_sweep, polish, race, regrow
from learners.search.relaxing import relax
from learners.search.shape import REPLACE, SIZE
from learners.search.sites import Site, rank_sites
from learners.search.state import SHIFT
from learners.search.tree import Outline, Tree, can_matter, misses_in, open_frame, tamed
from taems.arrays import Ints, Singles
from taems.rules import MIN

_SEEDED = 0.6  # the share of rivals that start from a fit to the misfit rows, not from nothing
_CLUSTERED = 0.7  # the share of rivals that are sought for a cluster of misfits, not for all
_ROWS_PER_COLUMN, _MOST_ROWS = 20, 800
_FEW_COLUMNS, _FEW_ROWS = 8, 30
_HEAT = 0.012  # per misfit row
_MOST_HEAT = 5.0


def strip(tree: Tree, tolerance: float, rng: np.random.Generator) -> None:
    """Cut off every piece that earns too few exact rows, and take it apart."""
    luck = max(1, tree.misfit_share(tolerance) * tree.rows / 1000)  # misfits mended by chance
    rule = counting_rule(tolerance, 1.0, luck * rng.uniform(0.3, 1.5))
    for _ in range(2):
        pieces = np.array(tree.below(tree.root))
        race(tree, rule, pieces, move=True, places=4 * pieces + REPLACE)
    tree.restore(tree.outline())


def add_rival(
    tree: Tree, tolerance: float, budget: Budget, rng: np.random.Generator, cycles: int
) -> bool:
    """Try the likeliest sites until a rival brings the tree closer; say whether one did."""
    if not len(misfits := np.flatnonzero(np.abs(tree.misses()) > tolerance)):
        return False
    if clustered := len(misfits) > 2 * _FEW_ROWS and rng.random() < _CLUSTERED:
        cause = find_cause(tree, misfits, rng)
        misfits, sites = cause.rows, wanted_sites(tree, cause, tolerance, rng)[:2]
    else:
        sites = []
    sites += rank_sites(tree, misfits, tolerance, rng)[: 1 if sites else 2]
    for site in dict.fromkeys(sites):
        # Where several rivals are missing, this one has the rows on which its node is most extreme.
        rows = misfits if clustered else _most_extreme(tree, site, misfits, rng)
        if _plant(tree, site, rows, tolerance, budget, rng, cycles):
            return True
    return False


def _most_extreme(tree: Tree, site: Site, misfits: Ints, rng: np.random.Generator) -> Ints:
    sign = 1 if site.qaf == MIN else -1
    wrong = misfits[sign * tree.misses()[misfits] > 0]
    count = int(len(wrong) * rng.choice([1.0, 0.5, 0.25, 0.1]))
    order = np.argsort(-sign * tree.values[site.node].take(wrong), kind="stable")
    return wrong[order[:count]] if count > _FEW_ROWS else wrong


def _plant(
    tree: Tree,
    site: Site,
    misfits: Ints,
    tolerance: float,
    budget: Budget,
    rng: np.random.Generator,
    cycles: int,
) -> bool:
    """Grow a rival for a node from these rows, and put it in if that brings the tree closer."""
    frame, loose = tree.frame_of(site.node), np.array(tree.loose(), np.int64)
    rows = np.flatnonzero(can_matter(frame, tolerance))
    frame, sign = frame.take(rows, axis=1), 1 if site.qaf == MIN else -1
    misses = misses_in(frame, tree.values[site.node].take(rows))
    wrong = rng.permutation(np.flatnonzero((sign * misses > tolerance) & np.isin(rows, misfits)))
    if not len(wrong):
        return False
    wrong = wrong[: min(_MOST_ROWS, 200 + _ROWS_PER_COLUMN * len(loose))]
    target = -frame[SHIFT].take(wrong)
    pieces = [site.node, *_likely_parts(tree, loose, rows[wrong], target, sign, rng)]
    local = Tree(tree.values[pieces].take(rows, axis=1), frame, tree.shape[SIZE, pieces])
    before = local.roughness()
    if rng.random() < _SEEDED:
        columns = local.values[1 : len(pieces)].take(wrong, axis=1)
        seedling = Tree(columns, open_frame(target), local.sizes[1:])
        if len(columns) > _FEW_COLUMNS and len(wrong) > len(columns) * rng.uniform(4, 16):
            relax(seedling, budget, rng, afresh=True)
        else:
            regrow(seedling, budget, rng)
        polish(seedling, tolerance, budget, rng)
        local.root = local.join(site.qaf, 0, local.build(seedling.outline(), range(1, len(pieces))))
    right = np.flatnonzero(np.abs(misses) <= tolerance)
    roughness, outline = _temper(local, wrong, right, tolerance, budget, rng, cycles)
    if roughness < before:
        tree.replace(site.node, [], outline, pieces)
    return roughness < before


def _likely_parts(
    tree: Tree, loose: Ints, rows: Ints, target: Singles, sign: int, rng: np.random.Generator
) -> list[int]:
    """Choose the loose pieces that are extreme where the rival wins, or that follow its value."""
    values = -shortfalls(tree, loose, rows)
    lead = -sign * values.mean(axis=1)
    values, target = values - values.mean(axis=1)[:, None], target - target.mean()
    along = values @ target / (np.linalg.norm(values, axis=1) * np.linalg.norm(target) + 1e-9)
    scores = (lead + along) * np.sqrt(len(rows) / 2)
    count = max(_FEW_COLUMNS, int((scores > rng.uniform(-0.5, 3)).sum()))
    parts: list[int] = loose[np.argsort(-scores)[:count]].tolist()
    return parts


def _temper(
    tree: Tree,
    wrong: Ints,
    right: Ints,
    tolerance: float,
    budget: Budget,
    rng: np.random.Generator,
    patience: int,
) -> tuple[float, Outline]:
    """Heat and cool a tree on the wrong rows and some right ones; return the least rough seen."""
    bounds = rng.permutation(right)[: 3 * len(wrong) // 2 + 20]
    best, idle = (tree.roughness(), tree.outline()), 0
    while idle < patience and not tree.is_exact(tolerance):
        sample = tree.on_rows(rng.permutation(np.concatenate([wrong, bounds])))
        hottest = min(_HEAT * len(wrong), _MOST_HEAT) * 2 ** rng.uniform(-1, 1)
        for cooling in (1.0, 0.63, 0.4, 0.25):
            if not sample.is_exact(tolerance):
                scale = max(0.7 * float(tamed(sample.misses()).sum()) / len(wrong), 3 * tolerance)
                heated_sweep(sample, scale, hottest * cooling, budget, rng)
        tree.restore(sample.outline())
        idle = 0 if tree.roughness() < 0.9 * best[0] else idle + 1
        best = min(best, (tree.roughness(), tree.outline()))
        spoilt = rng.permutation(right[np.abs(tree.misses()[right]) > tolerance])
        bounds = np.concatenate([spoilt[: len(bounds) // 3], rng.permutation(bounds)])[
            : len(bounds)
        ]
    return best
