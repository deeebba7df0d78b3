"""Slow, obvious versions of BEFIT's parts. A tree is a name or `(qaf, part, part, ...)`."""

import functools
import itertools

import numpy as np

from taems.traces.data import Traces

OPERATIONS = {"min": np.minimum, "max": np.maximum, "sum": np.add}
PAPER_TREE = "max(min(D,Q,Z),sum(F,L,W),sum(G,S,U,max(K,R,V),min(A,M,T)))"


def table(columns, total):
    quality = np.array(list(columns.values()), float).reshape(len(columns), len(total))
    return Traces(
        methods=tuple(columns),
        quality=quality,
        total=np.array(total, float),
        ran=quality != 0,
        labels=np.arange(len(total)) + 2,
        label_kind="line",
    )


def value(tree, columns):
    if isinstance(tree, str):
        return columns[tree]
    return functools.reduce(OPERATIONS[tree[0]], (value(part, columns) for part in tree[1:]))


def canonical(tree):
    def parts(branch):
        if isinstance(branch, str) or branch[0] != tree[0]:
            return [canonical(branch)]
        return [text for part in branch[1:] for text in parts(part)]

    return tree if isinstance(tree, str) else f"{tree[0]}({','.join(sorted(parts(tree)))})"


def random_joins(methods, rng):
    """Return a tree, and its joins in a random order from the leaves up, by slot."""
    forest, joins = dict(enumerate(methods)), []
    while len(forest) > 1:
        qaf = str(rng.choice(list(OPERATIONS)))
        first, second = rng.choice(list(forest), 2, replace=False).tolist()
        forest[len(methods) + len(joins)] = qaf, forest.pop(first), forest.pop(second)
        joins.append((qaf, first, second))
    return *forest.values(), joins


def every_tree(methods):
    first, *others = methods
    if not others:
        yield first
    for size in range(len(others)):
        for beside in itertools.combinations(others, size):
            rest = [name for name in others if name not in beside]
            yield from itertools.product(OPERATIONS, every_tree([first, *beside]), every_tree(rest))


def interpretations(values, total):
    """Return every set of places with non-zero values that add up to the total."""
    places = [place for place, number in enumerate(values) if number]
    sizes = range(len(places) + 1)
    subsets = itertools.chain.from_iterable(itertools.combinations(places, n) for n in sizes)
    return [subset for subset in subsets if sum(values[place] for place in subset) == total]


def support(qaf, first, second, rows, totals):
    """Make the join and enumerate afresh. Return None if a row then has no interpretation."""
    positive = 0
    for row, total in zip(rows, totals, strict=True):
        others = [number for place, number in enumerate(row) if place not in (first, second)]
        found = interpretations([OPERATIONS[qaf](row[first], row[second]), *others], total)
        if not found:
            return None
        if row[first] and row[second]:
            positive += sum(0 in subset for subset in found)
    return positive
