"""Picking out misfit rows that have one cause, when several branches are missing.

A branch that seldom wins does so where its columns are all low, under a min, or all high, under a
max. Its rows therefore form a cluster among the misfits, as seen through the loose pieces.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from learners.search.losses import robust_rule
from learners.search.lots import by_lot
from learners.search.polishing import race
from learners.search.race import STAY
from learners.search.sites import Site
from learners.search.tree import Tree
from taems.arrays import Ints, Singles
from taems.rules import MAX, MIN, SUM

_MOST_ROWS, _FEW_ROWS, _TRIAL_ROWS = 4000, 30, 200
_SHARES = (0.5, 0.25, 0.12, 0.06, 0.03)  # of the misfits on one side, that a cluster may hold
_MOST_SAY = 0.5  # of one piece; choosing rows by it makes it look extreme on them
_PARTS = 8


class Cause(NamedTuple):
    """Misfit rows that a single rival may mend."""

    rows: Ints  # the most typical first
    qaf: int  # by which the rival would join
    parts: list[int]  # the loose pieces that are most extreme on those rows


def find_cause(tree: Tree, misfits: Ints, rng: np.random.Generator) -> Cause:
    """Start from the rows on which one loose piece is extreme, and let the others join in."""
    misses, loose, misfits = tree.misses(), np.array(tree.loose()), rng.permutation(misfits)
    sign = 1 if misses[misfits[0]] > 0 else -1
    wrong = misfits[sign * misses[misfits] > 0][:_MOST_ROWS]
    extreme = sign * shortfalls(tree, loose, wrong)
    count = max(_FEW_ROWS, int(len(wrong) * rng.choice(_SHARES)))
    lead = np.maximum(extreme.mean(axis=1), 0)
    score = extreme[by_lot(lead**2, rng)[0]]
    for _ in range(4):
        chosen = np.argsort(-score, kind="stable")[:count]
        lead = extreme[:, chosen].mean(axis=1)
        score = np.clip(lead - 2 / np.sqrt(count), 0, _MOST_SAY) @ extreme
    parts = loose[np.argsort(-lead, kind="stable")[:_PARTS]].tolist()
    return Cause(wrong[chosen], MIN if sign > 0 else MAX, parts)


def shortfalls(tree: Tree, nodes: Ints, rows: Ints) -> Singles:
    """Return by how many standard deviations each node is below its mean on each row."""
    usual = tree.values[nodes, -1000:]  # races bring misfits to the front
    below: Singles = usual.mean(axis=1)[:, None] - tree.values[nodes[:, None], rows]
    below /= usual.std(axis=1)[:, None] + 1e-9
    return below


def wanted_sites(
    tree: Tree, cause: Cause, tolerance: float, rng: np.random.Generator
) -> list[Site]:
    """Race simple rivals made of a cause's parts; return their sites, the most wanted first."""
    wrong = cause.rows[:_TRIAL_ROWS]
    sample = tree.on_rows(np.append(wrong, rng.integers(tree.rows, size=len(wrong))))
    rule = robust_rule(tree.misses()[wrong], tolerance, sharp=True)
    rule = rule._replace(scale=rule.scale / 4, first_rows=sample.rows)
    votes = Counter[int]()
    for qaf in (SUM, MAX if cause.qaf == MIN else MIN):
        sample.shape[:], rival = tree.shape, cause.parts[0]
        for part in cause.parts[1:]:
            rival = sample.join(qaf, rival, part)
            votes.update(race(sample, rule, np.array([rival]), move=False).tolist())
    sites = (Site(*divmod(place, 4)) for place, _ in votes.most_common() if place != STAY)
    return [site for site in sites if site.qaf == cause.qaf]
