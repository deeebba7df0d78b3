"""Tests of whether runs differ with a source active, and the search for a delay.

Evidence is counted in nats. A *surprise* is minus the logarithm of a bound on a p-value.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learners.events.numbers import roundest, significant
from taems.arrays import Flags, Floats, Singles

BLOCK = 32  # runs are compared only with so many neighbours in time
DELAY_PRICE = 6.0  # what a delay must explain to be believed
TIE = 3.0  # explanations closer than this are not told apart
ENOUGH_OVERLAP = 0.1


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


def contrast(active: Flags, responses: Floats, overlap: float = ENOUGH_OVERLAP) -> Contrast:
    """Compare responses (runs x responses) between runs with each candidate active and not.

    The surprise is Bennett's bound for shuffling the candidate within each block of runs. Unlike
    the normal approximation, it stays cautious for rare values and rarely active candidates.
    A candidate is confounded if less than the share `overlap` of its variance is within blocks.
    """
    runs, blocks = len(active), max(1, len(active) // BLOCK)
    present = _in_blocks(np.ones((runs, 1)), blocks)
    sizes = present.sum(axis=1).clip(1).astype(np.float64)
    centred = _in_blocks(responses - responses.mean(axis=0), blocks)
    means = (centred.sum(axis=1) / sizes).astype(np.float32)
    residuals = (centred - means[:, None]) * present
    # Many small products stay on one thread, where a large one would wait for busy cores.
    sums = np.concatenate([present, residuals], axis=2).mT @ _in_blocks(active, blocks)
    counts, total = sums[:, 0], sums[:, 1:].sum(axis=0, dtype=np.float64).T
    spread = counts * (sizes - counts) / sizes
    squares = np.einsum("brk,brk->bk", residuals, residuals) / np.maximum(1, sizes - 1)
    variance, weight = np.einsum("bc,bk->kc", spread, squares).T, spread.sum(axis=0)
    reach = np.tile(_largest(residuals), (len(total), 1))

    count = counts.sum(axis=0, dtype=np.float64)
    overall = count * (runs - count) / runs
    confounded = weight < overlap * overall.clip(1e-9)
    if confounded.any():
        total[confounded] += np.einsum("bc,bk->ck", counts[:, confounded], means)
        scatter = np.einsum("brk,brk->k", centred, centred) / max(1, runs - 1)
        variance[confounded] = np.outer(overall[confounded], scatter)
        weight[confounded], reach[confounded] = overall[confounded], _largest(centred)

    informative = (variance > 1e-14) & (reach > 1e-5 * _largest(centred))
    variance, reach = np.maximum(variance, 1e-14), np.maximum(reach, 1e-7)
    excess = reach * np.abs(total) / variance
    surprise = variance / reach**2 * ((1 + excess) * np.log1p(excess) - excess) - math.log(2)
    weight = np.maximum(weight, 1e-9)[:, None]
    surprise = np.where(informative, surprise.clip(0), 0.0)
    return Contrast(total / weight, np.sqrt(variance) / weight, surprise, confounded)


def _in_blocks(rows: NDArray[Any], blocks: int) -> Singles:
    """Cut rows into equal blocks, filling the last ones up with zeros."""
    size = -(-len(rows) // blocks)
    padded = np.empty((blocks * size, rows.shape[1]), np.float32)
    padded[: len(rows)], padded[len(rows) :] = rows, 0
    return padded.reshape(blocks, size, -1)


def _largest(blocks: Singles) -> Floats:
    largest: Floats = np.abs(blocks).max(axis=0).max(axis=0).astype(np.float64)
    return largest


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
