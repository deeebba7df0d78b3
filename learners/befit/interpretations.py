"""Refutation and positive support (sections 4.1 and 4.2), on 64 interpretations at a time.

Interpretations are enumerated once, for the root. A child's are those of its parent under which
its join holds, so a node needs just one more bit for each: whether it is still alive.
"""

import numpy as np

from learners.befit.enumeration import ONE, WORD, Words, words_for, write_interpretations
from learners.befit.examples import Examples
from learners.befit.limits import Limits
from taems.arrays import Floats, Ints
from taems.kernels import kernel
from taems.rules import MAX, SUM, combine

Join = tuple[int, int, int]  # a QAF's number, and the slots of two expressions

REFUTED = -1
_NONE, _ALL = np.uint64(0), ~np.uint64(0)
_BATCH_WORDS = 2**25


def bytes_needed(methods: int, counts: Ints) -> int:
    """Return the memory that `Interpretations` takes for examples with this many each."""
    return 8 * methods * int(3 * words_for(counts).sum() + 2 * len(counts))


class Interpretations:
    """The interpretations of every node on the path from the root to the current one.

    Expressions live in slots: first the methods, then the one made at each depth.

    Attributes
    ----------
    values
        Each slot's value in each example.
    """

    def __init__(self, examples: Examples, counts: Ints, limits: Limits) -> None:
        self._methods, self._limits = len(examples.values), limits
        self._starts = np.concatenate([[0], np.cumsum(words_for(counts))])
        slots, words = 2 * self._methods - 1, self._starts[-1]
        self.values = np.empty((slots, len(counts)))
        self.values[: self._methods] = examples.values
        self._included = np.empty((slots, words), np.uint64)
        write_interpretations(examples, counts, self._included, limits)
        self._alive = np.empty((self._methods, words), np.uint64)
        self._alive[0] = _ALL
        self._alive[0, self._starts[1:] - 1] >>= (-counts % WORD).astype(np.uint64)

    def support(self, depth: int, candidates: list[Join]) -> list[int]:
        """Return each candidate's positive support at the node of this depth, or `REFUTED`."""
        joins, support = np.array(candidates, np.int64), np.empty(len(candidates), np.int64)
        state = self.values, self._included, self._alive[depth], self._starts
        size = _BATCH_WORDS // self._starts[-1] + 1
        for start in range(0, len(joins), size):
            self._limits.check_clock()
            _weigh(*state, joins[start : start + size], support[start : start + size])
        return support.tolist()

    def descend(self, depth: int, join: Join) -> int:
        """Make the child of the node at this depth, and return its new expression's slot."""
        slot, alive = self._methods + depth, self._alive
        _join(
            self.values, self._included, alive[depth], self._starts, *join, slot, alive[depth + 1]
        )
        return slot


@kernel(inline=True)
def _holds(
    qaf: int, left: float, right: float, has_left: np.uint64, has_right: np.uint64
) -> np.uint64:
    """Return the interpretations under which a join holds, given those that include each side.

    Any join holds where both sides are excluded. No interpretation includes a zero, so a zero may
    win a min or a max unseen, and a sum asks nothing of it. Where two interpretations would become
    one (a tie, or a sum that cancels), only one is kept.
    """
    if qaf != SUM:
        left_wins = left >= right if qaf == MAX else left <= right
        return ~(has_right if left_wins else has_left)
    if (left == 0) | (right == 0):
        return _ALL
    return ~(has_left | has_right) if left + right == 0 else ~(has_left ^ has_right)


@kernel(inline=True)
def _count_bits(word: np.uint64) -> int:
    count = 0
    while word:  # compiles to one instruction
        word &= word - ONE
        count += 1
    return count


@kernel()
def _weigh(
    values: Floats, included: Words, alive: Words, starts: Ints, joins: Ints, support: Ints
) -> None:
    for join in range(len(joins)):
        qaf, first, second = joins[join, 0], joins[join, 1], joins[join, 2]
        positive = 0
        for example in range(len(starts) - 1):
            left, right = values[first, example], values[second, example]
            holding, selected = _NONE, 0
            for word in range(np.uint64(starts[example]), np.uint64(starts[example + 1])):
                has_left, has_right = included[first, word], included[second, word]
                holds = alive[word] & _holds(qaf, left, right, has_left, has_right)
                holding |= holds
                selected += _count_bits(holds & (has_left | has_right))
            if not holding:
                positive = REFUTED
                break
            positive += selected * ((left != 0) & (right != 0))  # zeros are not evidence
        support[join] = positive


@kernel()
def _join(
    values: Floats,
    included: Words,
    alive: Words,
    starts: Ints,
    qaf: int,
    first: int,
    second: int,
    slot: int,
    survivors: Words,
) -> None:
    for example in range(len(starts) - 1):
        left, right = values[first, example], values[second, example]
        values[slot, example] = combine(qaf, left, right)
        for word in range(np.uint64(starts[example]), np.uint64(starts[example + 1])):
            has_left, has_right = included[first, word], included[second, word]
            survivors[word] = alive[word] & _holds(qaf, left, right, has_left, has_right)
            included[slot, word] = has_left | has_right
