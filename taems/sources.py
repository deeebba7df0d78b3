"""When each node had quality, and so could act on others."""

import dataclasses
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taems.arrays import Floats, Ints, Singles
from taems.evaluation import evaluate_nodes
from taems.model import Model
from taems.qafs import PLAIN_QAFS
from taems.traces.data import ABSENT, Traces

_PIECE = 512  # episodes that stay in the cache
_LARGEST_REPLAYED = 32  # methods; replaying a task takes time quadratic in them


class Sources:
    """The nodes that a relation could start from: every method, then the tasks.

    A run's *gap* to a source is how long the source had had quality when the run started. It is
    negative if the source had none, and NaN if the log does not say.
    """

    def __init__(self, model: Model, traces: Traces) -> None:
        assert traces.finish is not None
        self.model = model
        gained = np.where(traces.quality > 0, traces.finish, np.inf)
        gained[np.isnan(traces.quality)] = np.nan
        since = dict(zip(traces.methods, gained, strict=True))
        logged = zip(traces.methods, traces.quality, strict=True)
        steady = {name for name, row in logged if not (row < 0).any()}  # never lose their quality
        self.methods_of = {name: frozenset([name]) for name in traces.methods}
        spells: dict[str, tuple[Floats, Floats]] = {}
        for name in model.task_order:
            task, methods = model.tasks[name], model.methods_below(name)
            if task.qaf in PLAIN_QAFS and steady.issuperset(task.subtasks):
                join = np.maximum if task.qaf == "min" else np.minimum
                since[name] = reduce(join, (since[child] for child in task.subtasks))
                steady.add(name)
            elif len(methods) <= _LARGEST_REPLAYED:
                spells[name] = _replay(model, name, traces.with_methods(methods))
                since[name] = np.full(len(traces), np.inf)
            self.methods_of[name] = frozenset(methods)
        self.names = tuple(since)
        self._since = np.empty((len(traces), len(since)))
        for first in range(0, len(traces), _PIECE):
            piece = slice(first, first + _PIECE)
            self._since[piece].T[:] = [times[piece] for times in since.values()]
        self._spells = {self.names.index(name): spell for name, spell in spells.items()}

    def __len__(self) -> int:
        return len(self.names)

    def size(self, source: int) -> int:
        """Return how many methods are at or under a source."""
        return len(self.methods_of[self.names[source]])

    def nested(self, one: int, other: int) -> bool:
        """Say whether two sources have a method in common."""
        return not self.methods_of[self.names[one]].isdisjoint(self.methods_of[self.names[other]])

    def apart_from(self, method: str) -> NDArray[np.bool_]:
        """Flag the sources that are neither this method nor above it."""
        return np.array([method not in self.methods_of[name] for name in self.names])

    def gap(self, source: int, episodes: Ints, start: Floats) -> Singles:
        """Return the gaps of some runs to one source."""
        if source not in self._spells:
            return np.asarray(start - self._since[episodes, source], np.float32)
        times, since = (part[:, episodes] for part in self._spells[source])
        latest = (times <= start).sum(axis=0) - 1
        gained = np.where(latest < 0, np.inf, since[latest, np.arange(len(episodes))])
        return (start - gained).astype(np.float32)

    def gaps(self, episodes: Ints, start: Floats) -> Singles:
        """Return the gaps of some runs (rows) to every source (columns)."""
        gaps = np.empty((len(episodes), len(self)), np.float32)
        for first in range(0, len(episodes), _PIECE):
            piece = slice(first, first + _PIECE)
            gaps[piece] = start[piece, None] - self._since[episodes[piece]]
        for source in self._spells:
            gaps[:, source] = self.gap(source, episodes, start)
        return gaps


def with_unlogged_methods(model: Model, traces: Traces) -> Traces:
    """Add the model's methods that never ran, which an event log does not mention."""
    logged = set(traces.methods)
    unlogged = [name for name in model.methods if name not in logged]
    if not unlogged:
        return traces
    arrays: dict[str, Any] = {
        key: np.pad(array, ((0, len(unlogged)), (0, 0)), constant_values=ABSENT.get(key, False))
        for key, array in traces.arrays.items()
    }
    return dataclasses.replace(traces, methods=(*traces.methods, *unlogged), **arrays)


def _replay(model: Model, task: str, traces: Traces) -> tuple[Floats, Floats]:
    """Follow a task that can lose its quality again.

    Return the times at which its methods ended, and since when it had had quality at each.
    """
    assert traces.finish is not None
    times = np.sort(traces.finish, axis=0)
    since, gained = np.empty_like(times), np.full(len(traces), np.inf)
    for step, time in enumerate(times):
        ended = traces.finish <= time
        past = dataclasses.replace(traces, ran=ended, quality=np.where(ended, traces.quality, 0.0))
        has_quality = evaluate_nodes(model, past, [task])[0] > 0
        gained = since[step] = np.where(has_quality, np.minimum(gained, time), np.inf)
    return times, since
