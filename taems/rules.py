"""What each QAF and each relation does. Evaluation, simulation and learning all call these.

The state of an episode is three arrays over the nodes: `quality`, `start` and `finish`.
A node under which nothing has run has quality 0, start `NEVER` and finish `-NEVER`.
"""

from typing import NamedTuple

import numpy as np

from taems.arrays import Floats, Ints
from taems.kernels import kernel
from taems.model import Model
from taems.qafs import QAFS
from taems.relations import RELATION_KINDS

NEVER = np.inf

MIN, MAX, SUM = map(QAFS.index, ("min", "max", "sum"))
SUM_ALL, SUM_AND, EXACTLY_ONE = map(QAFS.index, ("sum_all", "sum_and", "exactly_one"))
LAST, SYNC_SUM, SEQ_LAST = map(QAFS.index, ("last", "sync_sum", "seq_last"))
SEQ_MIN, SEQ_MAX, SEQ_SUM = map(QAFS.index, ("seq_min", "seq_max", "seq_sum"))

ENABLES, DISABLES, FACILITATES, HINDERS, CONSUMES, PRODUCES, LIMITS = range(len(RELATION_KINDS))
UNBOUNDED = -1.0


class Tree(NamedTuple):
    """A model's structure as arrays. Nodes are numbered as in `Model.nodes`."""

    qaf: Ints  # per node; unused for methods
    first_child: Ints  # node i's children are children[first_child[i]:first_child[i + 1]]
    children: Ints
    roots: Ints
    methods: int  # the nodes below this number are methods


def compile_tree(model: Model) -> Tree:
    """Return the structure in the form that kernels read."""
    tasks = [model.tasks[name] for name in model.task_order]
    leaves = [0] * len(model.methods)
    return Tree(
        np.array(leaves + [QAFS.index(task.qaf) for task in tasks], np.int64),
        np.cumsum([0, *leaves, *(len(task.subtasks) for task in tasks)], dtype=np.int64),
        np.array([model.index[child] for task in tasks for child in task.subtasks], np.int64),
        np.array([model.index[root] for root in model.roots], np.int64),
        len(leaves),
    )


@kernel(inline=True)
def combine(qaf: int, left: float, right: float) -> float:
    """Join two qualities by `MIN`, `MAX` or `SUM`."""
    if qaf == SUM:
        return left + right
    if qaf == MIN:  # spelt as comparisons, which compile to one vector instruction
        return left if left < right else right
    return left if left > right else right


@kernel(inline=True)
def _fold(qaf: int, children: Ints, quality: Floats) -> float:
    result: float = quality[children[0]]
    for place in range(1, len(children)):
        result = combine(qaf, result, quality[children[place]])
    return result


@kernel(inner=True)
def _conditional(qaf: int, children: Ints, quality: Floats, start: Floats, finish: Floats) -> float:
    """Apply a QAF that looks at which children ran, or when."""
    ran = positive = nonzero = 0
    in_order, previous_end = True, -NEVER
    latest, first_start, started_first = children[0], NEVER, 0.0
    for child in children:
        ran += start[child] != NEVER
        positive += quality[child] > 0
        nonzero += quality[child] != 0
        in_order &= start[child] >= previous_end
        previous_end = finish[child]
        if finish[child] > finish[latest]:
            latest = child
        if start[child] < first_start:
            first_start, started_first = start[child], 0.0
        if start[child] == first_start:
            started_first += quality[child]
    if qaf == LAST:
        return float(quality[latest])
    if qaf == SYNC_SUM:
        return started_first
    if qaf == SUM_ALL:
        earned = ran == len(children)
    elif qaf == SUM_AND:
        earned = positive == len(children)
    elif qaf == EXACTLY_ONE:
        earned = nonzero == 1
    else:
        earned = in_order and ran == len(children)
    if not earned:
        return 0.0
    if qaf == SEQ_LAST:
        return float(quality[children[-1]])
    return _fold(MIN if qaf == SEQ_MIN else MAX if qaf == SEQ_MAX else SUM, children, quality)


@kernel(inline=True)
def accumulate(tree: Tree, task: int, quality: Floats, start: Floats, finish: Floats) -> None:
    """Set a task's quality, start and finish from those of its children."""
    children = tree.children[tree.first_child[task] : tree.first_child[task + 1]]
    earliest, latest = NEVER, -NEVER
    for child in children:
        earliest, latest = min(earliest, start[child]), max(latest, finish[child])
    start[task], finish[task] = earliest, latest
    if tree.qaf[task] <= SUM:
        quality[task] = _fold(tree.qaf[task], children, quality)
    else:
        quality[task] = _conditional(tree.qaf[task], children, quality, start, finish)


@kernel(inline=True)
def total_quality(tree: Tree, quality: Floats, start: Floats, finish: Floats) -> float:
    """Accumulate every task from the methods' state, and add up the task groups."""
    for task in range(tree.methods, len(tree.qaf)):
        accumulate(tree, task, quality, start, finish)
    return _fold(SUM, tree.roots, quality)


@kernel()
def relation_factors(
    kind: int, active: bool, quality_power: float, duration_power: float, cost_power: float
) -> tuple[float, float, float]:
    """Return what one relation multiplies its target's quality, duration and cost by.

    Limits acts as hinders does. Where it would make the duration or the cost unbounded, the
    attempt is given up instead: it takes its usual time or cost, and earns nothing.
    """
    if kind in (ENABLES, DISABLES):
        return (1.0 if active == (kind == ENABLES) else 0.0), 1.0, 1.0
    if not active:
        return 1.0, 1.0, 1.0
    if kind == LIMITS and UNBOUNDED in (duration_power, cost_power):
        return 0.0, 1 + max(0.0, duration_power), 1 + max(0.0, cost_power)
    sign = 1.0 if kind == FACILITATES else -1.0
    return (
        max(0.0, 1 + sign * quality_power),
        max(0.0, 1 - sign * duration_power),
        max(0.0, 1 - sign * cost_power),
    )


@kernel()
def out_of_bounds(level: float, depleted_at: float, overloaded_at: float) -> bool:
    """Say whether a resource's limits are active. A level exactly at a bound is still fine."""
    return level < depleted_at or level > overloaded_at
