"""Binary trees over k columns, as one integer array, and the edits that the search makes.

`shape[field, node]` holds a field of a node. Nodes below k are columns; the other k are tasks.
"""

import numpy as np

from taems.arrays import Ints, Singles
from taems.kernels import kernel
from taems.rules import combine

PARENT, LEFT, RIGHT, QAF, SIZE = range(5)
ROOT, SPARE = -1, -2  # the parent of a tree's top, and of a task that is not in use
REPLACE = 3  # beside MIN, MAX and SUM: the piece takes the site's place


def unjoined(sizes: Ints) -> Ints:
    """Return a shape in which each column, standing for so many methods, is its own tree."""
    shape = np.zeros((5, 2 * len(sizes)), np.int64)
    shape[PARENT] = np.repeat([ROOT, SPARE], len(sizes))
    shape[SIZE, : len(sizes)] = sizes
    return shape


@kernel(inline=True)
def is_task(shape: Ints, node: int) -> bool:
    return bool(2 * node >= shape.shape[1])


@kernel(inline=True)
def sibling(shape: Ints, node: int) -> int:
    parent = shape[PARENT, node]
    other: int = shape[LEFT, parent] + shape[RIGHT, parent] - node
    return other


@kernel()
def root_of(shape: Ints, node: int) -> int:
    while shape[PARENT, node] >= 0:
        node = shape[PARENT, node]
    return node


@kernel(inner=True)
def substitute(shape: Ints, old: int, new: int) -> None:
    """Put the tree `new` where `old` was; `old` becomes a tree of its own."""
    parent = shape[PARENT, old]
    shape[PARENT, old], shape[PARENT, new] = ROOT, parent
    if parent >= 0:
        shape[LEFT if shape[LEFT, parent] == old else RIGHT, parent] = new
    while parent >= 0:
        shape[SIZE, parent] += shape[SIZE, new] - shape[SIZE, old]
        parent = shape[PARENT, parent]


@kernel()
def prune(shape: Ints, piece: int) -> int:
    """Cut a piece off its tree; return its sibling, which moves up into their parent's place."""
    parent, other = shape[PARENT, piece], sibling(shape, piece)
    substitute(shape, parent, other)
    shape[PARENT, parent], shape[PARENT, piece] = SPARE, ROOT
    return other


@kernel()
def graft(shape: Ints, piece: int, site: int, qaf: int) -> None:
    """Join a loose piece to `site`."""
    if qaf == REPLACE:
        substitute(shape, site, piece)
        return
    task = shape.shape[1] // 2
    while shape[PARENT, task] != SPARE:
        task += 1
    shape[LEFT, task], shape[RIGHT, task], shape[QAF, task] = site, piece, qaf
    shape[SIZE, task] = shape[SIZE, site] + shape[SIZE, piece]
    substitute(shape, site, task)
    shape[PARENT, site] = shape[PARENT, piece] = task


@kernel(inner=True)
def join_rows(qaf: int, left: Singles, right: Singles, joined: Singles) -> None:
    for row in range(len(joined)):
        joined[row] = combine(qaf, left[row], right[row])


@kernel(inline=True)
def recompute(shape: Ints, values: Singles, task: int) -> None:
    join_rows(shape[QAF, task], values[shape[LEFT, task]], values[shape[RIGHT, task]], values[task])


@kernel(inner=True)
def recompute_above(shape: Ints, values: Singles, node: int) -> None:
    while shape[PARENT, node] >= 0:
        node = shape[PARENT, node]
        recompute(shape, values, node)


@kernel()
def recompute_all(shape: Ints, values: Singles, tasks: Ints) -> None:
    """Compute the values of these tasks, which must come after their children."""
    for task in tasks:
        recompute(shape, values, task)
