"""Finding two groups of a slot's terms that compete, from how pairs of terms bend the residual.

A choice between the groups A and B bends the target along `A - B` and along nothing else: upwards
for a max, downwards for a min. The search starts from the strongest pair and adds terms greedily,
so a contest between large groups shows even where no pair would.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taems.arrays import Floats, Ints
from taems.kernels import kernel

_LEAST_PAIR = 2.0  # z-scores
_LEAST_SPLIT = 3.6
_LEAST_GROWTH = 3.0  # of the squared z-score, for each further term
_ROOT_2 = 2**0.5


class Split(NamedTuple):
    first: Ints
    second: Ints
    sign: float
    strength: float  # the z-score of the bend


def find_splits(terms: Ints, bends: Floats, sizes: Floats) -> Iterator[Split]:
    """Yield disjoint splits. `bends` holds z-scores; `sizes` is each term's spread in the slot."""
    seeds, left, (direction, pull) = np.empty_like(bends), sizes.copy(), np.empty((2, len(sizes)))
    _seed(bends, sizes, seeds)
    while bend := _next_split(bends, seeds, left, direction, pull):
        yield Split(terms[direction > 0], terms[direction < 0], np.sign(bend), abs(bend))


@kernel()
def _seed(bends: Floats, sizes: Floats, seeds: Floats) -> None:
    """Score each pair as the start of a split, with the sign of its bend."""
    for a in range(len(sizes)):
        for b in range(len(sizes)):
            x, y = sizes[a], sizes[b]
            along = bends[a, a] * x * x + bends[b, b] * y * y - 2 * bends[a, b] * x * y
            along /= _ROOT_2 * (x * x + y * y)
            # Terms added up before a choice bend together too, but the same way as each alone.
            opposed = a < b and along * bends[a, b] < 0
            seeds[a, b] = np.copysign(min(abs(along), abs(bends[a, b])), along) * opposed


@kernel()
def _next_split(
    bends: Floats, seeds: Floats, left: Floats, direction: Floats, pull: Floats
) -> float:
    """Set `direction` to `A - B`, take its terms out of `left`, and return its bend; or else 0."""
    count = len(left)
    for _ in range(count):
        first, second, best = 0, 0, _LEAST_PAIR
        for a in range(count):
            for b in range(a + 1, count if left[a] else 0):
                if abs(seeds[a, b]) > best and left[b]:
                    first, second, best = a, b, abs(seeds[a, b])
        if first == second:
            break
        sign, seeds[first, second] = np.copysign(1.0, seeds[first, second]), 0
        if _grow(bends, sign, left, first, second, direction, pull) < _LEAST_SPLIT**2:
            continue
        bend = energy = 0.0
        for a in range(count):
            energy += direction[a] ** 2
            left[a] *= direction[a] == 0
            for b in range(count if direction[a] else 0):
                bend += direction[a] * bends[a, b] * direction[b]
        if sign * bend > _ROOT_2 * energy:
            return bend / energy / _ROOT_2
    return 0.0


@kernel(inline=True)
def _grow(
    bends: Floats, sign: float, sizes: Floats, a: int, b: int, direction: Floats, pull: Floats
) -> float:
    """Add terms to a pair; return the squared z-score of all pairs, less the cost of choosing."""
    for term in range(len(sizes)):
        direction[term], pull[term] = (
            0,
            sign * (sizes[a] * bends[a, term] - sizes[b] * bends[b, term]),
        )
    direction[a], direction[b] = sizes[a], -sizes[b]
    total, variance = -2 * sign * sizes[a] * sizes[b] * bends[a, b], (2 * sizes[a] * sizes[b]) ** 2
    energy, cost = sizes[a] ** 2 + sizes[b] ** 2, np.log(len(sizes))
    while True:
        chosen, best = -1, total**2 / variance + _LEAST_GROWTH
        for term in range(len(sizes)):
            size = sizes[term]
            score = (total + 2 * size * abs(pull[term])) ** 2 / (variance + 4 * energy * size**2)
            if score > best and not direction[term]:
                chosen, best = term, score
        if chosen < 0:
            result: float = total**2 / variance - cost
            return result
        size = sizes[chosen]
        direction[chosen] = np.copysign(size, pull[chosen])
        total, variance = total + 2 * size * abs(pull[chosen]), variance + 4 * energy * size**2
        energy, cost = energy + size**2, cost + np.log(len(sizes))
        for term in range(len(sizes)):
            pull[term] += sign * direction[chosen] * bends[chosen, term]
