"""Trial episodes as arrays, and the orders that known relations impose on them.

A trial gives each method a *key*: methods run in the order of their keys, and not at all if the
key is infinite. Arrays of trials have a row per trial and a column per method.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from taems.arrays import Floats
from taems.model import Model
from taems.relations import Relation

_NUDGE = 1e-6


class Trial(NamedTuple):
    """One chosen episode. In each of `pairs`, the first method must end before the second.

    `not_before` holds the earliest start of some methods. Those `left_out` must not run, even
    if they are thought to enable others.
    """

    keys: Floats
    repeats: int
    settles: tuple[str, ...]
    pairs: frozenset[tuple[int, int]] = frozenset()
    not_before: tuple[tuple[int, float], ...] = ()
    left_out: tuple[int, ...] = ()


class Precedence:
    """What must run, and in which order, for no method to be blocked."""

    def __init__(self, model: Model, methods: Sequence[str], relations: Iterable[Relation]) -> None:
        place = {name: number for number, name in enumerate(methods)}
        self.delays: dict[tuple[int, int], Relation] = {}
        self.needs: list[tuple[int, int]] = []
        self.pairs: list[tuple[int, int]] = []
        for relation in relations:
            if relation.kind not in ("enables", "disables"):
                continue
            for source in model.methods_below(relation.source):
                for target in model.methods_below(relation.target):
                    if source == target:
                        continue
                    pair = place[source], place[target]
                    self.pairs.append(pair if relation.kind == "enables" else pair[::-1])
                    if relation.kind == "enables":
                        self.delays[pair] = relation
                        self.needs += [pair] * (source in enough(model, relation.source))

    def apply(self, keys: Floats) -> Floats:
        """Return the trials with enablers added, and each method after what must precede it."""
        keys = keys.copy()
        for _ in range(min(len(self.pairs), keys.shape[1])):
            before = keys.copy()
            for enabler, enabled in self.needs:
                missing = np.isinf(keys[:, enabler])
                keys[missing, enabler] = keys[missing, enabled] - _NUDGE
            for first, second in self.pairs:
                late = np.isfinite(keys[:, first]) & (keys[:, first] >= keys[:, second])
                keys[late, second] = keys[late, first] + _NUDGE
            if np.array_equal(before, keys):
                break
        return keys


def enough(model: Model, node: str) -> set[str]:
    """Return some methods that suffice to give a node quality."""
    methods, waiting = set(), [node]
    seen = {node}
    while waiting:
        name = waiting.pop()
        if task := model.tasks.get(name):
            any_one = task.qaf in ("max", "sum", "exactly_one", "last", "sync_sum")
            new = set(task.subtasks[:1] if any_one else task.subtasks) - seen
            seen |= new
            waiting += new
        else:
            methods.add(name)
    return methods
