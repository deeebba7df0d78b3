"""Tests of whether runs differ with a source active, and the search for a delay.

Evidence is counted in nats. A *surprise* is minus the logarithm of a bound on a p-value.
"""

import math
from typing import NamedTuple

import numpy as np

from learners.events.numbers import roundest, significant
from taems.arrays import Flags, Floats, Singles

BLOCK = 32  # runs are compared only with so many neighbours in time
DELAY_PRICE = 6.0  # what a delay must explain to be believed
TIE = 3.0  # explanations closer than this are not told apart
_ENOUGH_OVERLAP = 0.1


class Surprise(NamedTuple):
    """The evidence for an effect, and for either it or the mere passing of time."""

    alone: float
    or_time: float


class Contrast(NamedTuple):
    """Per candidate (rows) and response (columns): the mean difference and its evidence.

    `confounded` flags the candidates that hardly vary among neighbouring runs. Those alone are
    compared across all runs, so what they show may be the work of whatever the runs are sorted by.
    """

    difference: Floats
    error: Floats
    surprise: Floats
    confounded: Flags


def contrast(active: Flags, responses: Floats, overlap: float = _ENOUGH_OVERLAP) -> Contrast:
    """Compare responses (runs x responses) between runs with each candidate active and not.

    The surprise is Bennett's bound for shuffling the candidate within each block of runs. Unlike
    the normal approximation, it stays cautious for rare values and rarely active candidates.
    A candidate is confounded if less than the share `overlap` of its variance is within blocks.
    """
    runs = len(active)
    edges = np.linspace(0, runs, max(1, runs // BLOCK) + 1).astype(np.int64)
    sizes = np.diff(edges)[:, None]
    flags = active.astype(np.float32)
    counts = np.add.reduceat(active.view(np.uint8), edges[:-1], dtype=np.uint8).astype(np.float64)
    means = np.add.reduceat(responses, edges[:-1]) / sizes
    residuals = responses - np.repeat(means, sizes[:, 0], axis=0)
    spread = counts * (sizes - counts) / sizes
    squares = np.add.reduceat(residuals**2, edges[:-1]) / np.maximum(1, sizes - 1)
    total = (flags.T @ residuals.astype(np.float32)).astype(np.float64)
    variance, weight = spread.T @ squares, spread.sum(axis=0)
    reach = np.tile(np.abs(residuals).max(axis=0), (len(total), 1))

    count = counts.sum(axis=0)
    overall = count * (runs - count) / runs
    confounded = weight < overlap * overall
    if confounded.any():
        centred = responses - responses.mean(axis=0)
        total[confounded] = flags[:, confounded].T @ centred
        variance[confounded] = np.outer(overall[confounded], centred.var(axis=0))
        weight[confounded], reach[confounded] = overall[confounded], np.abs(centred).max(axis=0)

    informative = variance > 1e-14
    variance, reach = np.maximum(variance, 1e-14), np.maximum(reach, 1e-7)
    excess = reach * np.abs(total) / variance
    surprise = variance / reach**2 * ((1 + excess) * np.log1p(excess) - excess) - math.log(2)
    weight = np.maximum(weight, 1e-9)[:, None]
    surprise = np.where(informative, surprise.clip(0), 0.0)
    return Contrast(total / weight, np.sqrt(variance) / weight, surprise, confounded)


def dependence(table: Floats) -> float:
    """Return the log-likelihood that a table of counts gains over independent rows and columns."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(1, table.sum())
    seen = table > 0
    return float((table[seen] * np.log(table[seen] / expected[seen])).sum())


def best_delay(gap: Singles, weights: Floats, price: float = DELAY_PRICE) -> tuple[float, float]:
    """Return the delay whose active runs have the most weight, and that weight less its price.

    A run's weight is the log-likelihood ratio of the relation being active for it.
    """
    after = (gap >= 0) & (weights != 0)
    if not after.any():
        return 0.0, 0.0
    gaps, which = np.unique(gap[after], return_inverse=True)
    scores = np.append(np.bincount(which, weights[after])[::-1].cumsum()[::-1], 0.0)
    best = int(scores[:-1].argmax())
    if scores[best] - price <= scores[0]:
        return 0.0, float(scores[0])
    close = np.flatnonzero(scores[:-1] >= scores[best] - 1.5)
    at_best = significant(gaps[best], 7)
    for first, last in ((close[0], close[-1]), (best, best)):
        low = float(gaps[first - 1]) * (1 + 1e-6) + 1e-12
        delay = roundest(low, significant(gaps[last], 7), at_best)
        if scores[np.searchsorted(gaps, np.float32(delay))] >= scores[best] - TIE:
            return delay, float(scores[best] - price)
    return float(gaps[best]), float(scores[best] - price)
