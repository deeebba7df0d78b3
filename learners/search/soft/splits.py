"""Finding two groups of a slot's terms that compete, from how pairs of terms bend the residual.

A choice between the groups A and B bends the target along `A - B` and along nothing else: upwards
for a max, downwards for a min. The search starts from the strongest pair and adds terms greedily,
so a contest between large groups shows even where no pair would.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taems.arrays import Flags, Floats, Ints

_LEAST_PAIR = 2.0  # z-scores
_LEAST_SPLIT = 3.2
_LEAST_GROWTH = 3.0  # of the squared z-score, for each further term


class Split(NamedTuple):
    first: Ints
    second: Ints
    sign: float
    strength: float  # the z-score of the bend


def find_splits(bends: Floats, sizes: Floats) -> Iterator[Split]:
    """Yield disjoint splits. `bends` holds z-scores; `sizes` is each term's spread in the slot."""
    own, energy = bends.diagonal(), sizes**2
    pairs = bends - np.diag(own)
    along = (own * energy)[:, None] + own * energy - 2 * pairs * sizes * sizes[:, None]
    along /= np.sqrt(2) * (energy[:, None] + energy)
    # Terms that are added before a choice bend together too, but the same way as each alone.
    seeds = np.where(along * pairs < 0, np.minimum(np.abs(pairs), np.abs(along)), 0)
    free = np.ones(len(sizes), np.bool_)
    for _ in range(len(sizes)):
        a, b = divmod(int(seeds.argmax()), len(sizes))
        if not seeds[a, b] >= _LEAST_PAIR:
            return
        sign = float(np.sign(along[a, b]))
        direction, score = _grow(pairs, sign, sizes, free, a, b)
        taken = np.flatnonzero(direction)
        if score < _LEAST_SPLIT**2 + (len(taken) - 1) * np.log(len(sizes)):
            seeds[a, b] = seeds[b, a] = 0
            continue
        free[taken], seeds[taken], seeds[:, taken] = False, 0, 0
        inside = direction[taken]
        bend = inside @ bends[taken][:, taken] @ inside / (inside @ inside)
        if (strength := sign * bend / np.sqrt(2)) > 1:
            yield Split(taken[inside > 0], taken[inside < 0], sign, strength)


def _grow(
    pairs: Floats, sign: float, sizes: Floats, free: Flags, a: int, b: int
) -> tuple[Floats, float]:
    """Return `A - B` as signed sizes, and the squared z-score of the pairs within it."""
    direction, left = np.zeros(len(sizes)), sizes * free
    direction[a], direction[b], left[a], left[b] = sizes[a], -sizes[b], 0, 0
    pull = sign * (sizes[a] * pairs[a] - sizes[b] * pairs[b])
    total, energy, variance = (
        direction @ pull,
        direction @ direction,
        (2 * sizes[a] * sizes[b]) ** 2,
    )
    while True:
        totals, variances = total + 2 * left * np.abs(pull), variance + 4 * energy * left**2
        scores = totals**2 / variances
        term = scores.argmax()
        if not scores[term] > total**2 / variance + _LEAST_GROWTH:
            return direction, total**2 / variance
        direction[term], left[term] = np.copysign(sizes[term], pull[term]), 0
        total, energy, variance = totals[term], energy + sizes[term] ** 2, variances[term]
        pull += sign * direction[term] * pairs[term]
