"""Finding each example's interpretations: the sets of non-zero values that add up to its total.

The paper walks down from the full set and prunes on the sum, which needs positive values. Here
the sorted subset sums of two halves meet in the middle: any sign will do, and an example with k
values is counted in 2^(k/2) steps, before any memory is spent on it.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from learners.befit.examples import Examples
from learners.befit.limits import Limits
from taems.arrays import Floats, Ints
from taems.kernels import kernel

Words = NDArray[np.uint64]

WORD = 64
ONE = np.uint64(1)
_BATCH_WORK = 2**20  # subsets, about a hundredth of a second between looks at the clock


def words_for(counts: Ints) -> Ints:
    """Return how many words hold a bit for each interpretation."""
    return (counts + WORD - 1) // WORD


def half_sizes(nonzero: Ints) -> Ints:
    """Return how many subsets the larger half of this many values has."""
    sizes: Ints = 2 ** ((nonzero + 1) // 2)
    return sizes


def count_interpretations(examples: Examples, limits: Limits) -> Iterator[Ints]:
    """Yield the number of interpretations of each example, for a batch of examples at a time."""
    halves = half_sizes(np.count_nonzero(examples.values, axis=0))
    for batch in _batches(halves, limits):
        yield _run(examples, batch, halves, np.empty(0, np.uint64))


def write_interpretations(examples: Examples, counts: Ints, bits: Words, limits: Limits) -> None:
    """Set bit i of `bits[m]` if interpretation i includes method m. Examples start on new words."""
    halves = half_sizes(np.count_nonzero(examples.values, axis=0))
    words, start = words_for(counts), 0
    for batch in _batches(halves + words * WORD, limits):
        masks = np.zeros(words[batch].sum() * WORD, np.uint64)
        _run(examples, batch, halves, masks)
        _transpose(masks, len(examples.values), bits, start)
        start += len(masks) // WORD


def _batches(work: Ints, limits: Limits) -> Iterator[slice]:
    done, start = np.cumsum(work), 0
    while start < len(work):
        limits.check_clock()
        stop = int(np.searchsorted(done, done[start] + _BATCH_WORK))
        yield slice(start, stop)
        start = stop


def _run(examples: Examples, batch: slice, halves: Ints, masks: Words) -> Ints:
    rows = np.ascontiguousarray(examples.values[:, batch].T)
    totals, tolerances = examples.totals[batch], examples.tolerances[batch]
    sums, counts = np.empty((2, halves[batch].max())), np.zeros(len(rows), np.int64)
    subsets = np.empty(sums.shape, np.uint64)
    _enumerate(rows, totals - tolerances, totals + tolerances, sums, subsets, counts, masks)
    return counts


@kernel(inner=True)
def _sorted_subsets(row: Floats, half: np.int64, sums: Floats, subsets: Words) -> int:
    """List the subsets of every second non-zero value by rising sum, and return their number."""
    sums[0], subsets[0], size, side = 0.0, 0, 1, 0
    for method in range(len(row)):
        if row[method] == 0:
            continue
        side = 1 - side
        if side != half:
            continue
        # Merge the list with a copy that includes this method, from the back so that it fits.
        value, bit = row[method], ONE << np.uint64(method)
        plain = grown = size - 1
        size *= 2
        for place in range(size - 1, -1, -1):
            if plain < 0 or (grown >= 0 and sums[grown] + value > sums[plain]):
                sums[place] = sums[grown] + value
                subsets[place] = subsets[grown] | bit
                grown -= 1
            else:
                sums[place], subsets[place] = sums[plain], subsets[plain]
                plain -= 1
    return size


@kernel()
def _enumerate(
    rows: Floats,
    least: Floats,
    most: Floats,
    sums: Floats,
    subsets: Words,
    counts: Ints,
    masks: Words,
) -> None:
    """Count each row's interpretations and, unless `masks` is empty, list them there."""
    written = 0
    for row in range(len(rows)):
        lefts = _sorted_subsets(rows[row], np.int64(0), sums[0], subsets[0])
        rights = _sorted_subsets(rows[row], np.int64(1), sums[1], subsets[1])
        low = high = 0
        for left in range(lefts - 1, -1, -1):
            while low < rights and sums[0, left] + sums[1, low] < least[row]:
                low += 1
            while high < rights and sums[0, left] + sums[1, high] <= most[row]:
                high += 1
            if high > low:
                counts[row] += high - low
            if len(masks):
                for right in range(low, high):
                    masks[written] = subsets[0, left] | subsets[1, right]
                    written += 1
        written += -written % WORD


@kernel()
def _transpose(masks: Words, methods: int, bits: Words, start: int) -> None:
    for word in range(len(masks) // WORD):
        block = masks[word * WORD :]
        for method in range(methods):
            gathered = np.uint64(0)
            for bit in range(WORD):
                gathered |= (block[bit] >> np.uint64(method) & ONE) << np.uint64(bit)
            bits[method, start + word] = gathered
