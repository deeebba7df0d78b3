"""Which nodes decide each episode's total."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taems.arrays import Flags, Floats
from taems.evaluation import evaluate_nodes
from taems.model import Model
from taems.traces.data import Traces

_SELECTING = frozenset({"min", "max", "seq_min", "seq_max", "last", "seq_last"})
_CELLS = 4_000_000  # nodes times episodes held at a time


class Batch(NamedTuple):
    """Some episodes, with a row per node."""

    episodes: slice
    nodes: list[str]
    quality: Floats
    decides: Flags


def deciding_batches(model: Model, traces: Traces) -> Iterator[Batch]:
    """Yield each node's quality, and whether it decides the total, in batches of episodes.

    A node decides if its parent does, and the parent either selects it, with no tie, or adds it
    up and it is not 0.
    """
    nodes = model.below(*model.roots)
    place = {name: row for row, name in enumerate(nodes)}
    step = _CELLS // len(nodes) + 1
    for start in range(0, len(traces), step):
        episodes = slice(start, start + step)
        quality = evaluate_nodes(model, traces.take(episodes), nodes)
        decides = np.zeros(quality.shape, np.bool_)
        decides[[place[root] for root in model.roots]] = np.isfinite(
            quality[0] + traces.total[episodes]
        )
        for name in reversed(nodes):
            if task := model.tasks.get(name):
                rows, own = [place[child] for child in task.subtasks], quality[place[name]]
                if task.qaf in _SELECTING:
                    passed = quality[rows] == own
                    passed &= passed.sum(axis=0) == 1
                else:
                    passed = (quality[rows] != 0) & (own != 0)
                decides[rows] |= passed & decides[place[name]]
        yield Batch(episodes, nodes, quality, decides)


def count_decided(model: Model, traces: Traces) -> dict[str, int]:
    """Return how many episodes each method of the structure decides."""
    counts = sum(batch.decides.sum(axis=1) for batch in deciding_batches(model, traces))
    methods = model.methods_below(*model.roots)
    return dict(zip(methods, np.asarray(counts).tolist(), strict=False))
