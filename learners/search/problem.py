"""Traces as the search sees them: a sample of distinct rows, scaled, in single precision."""

from dataclasses import dataclass

import numpy as np

from learners.search.tree import Outline, Tree, open_frame
from taems.arrays import Floats, Ints, Singles
from taems.expression import join, quote
from taems.model import Model
from taems.qafs import QAFS
from taems.traces.data import Traces

_LARGEST = 1e6  # in spreads of the target; a larger value can only lose a min or win a max


@dataclass(frozen=True)
class Problem:
    """Columns in the order of their names, so that the order in the file decides nothing."""

    names: tuple[str, ...]
    columns: Singles
    target: Singles  # with a spread of about 1
    tolerance: float  # a smaller miss may be the work of single precision
    grain: float  # the usual gap between neighbouring totals
    unit: float  # what 1 stands for

    @classmethod
    def of(cls, traces: Traces, episodes: Ints) -> "Problem":
        """Take these episodes in this order, a repeated one once, and text as 0."""
        names = tuple(sorted(traces.methods))
        totals = traces.total[episodes]
        unit = _spread(totals)
        columns = np.empty((len(names), len(episodes)), np.float32)
        mixing = np.random.default_rng(0).random(len(names))
        keys = _scaled(totals, unit)
        for place, row in enumerate(traces.rows_of(names)):
            columns[place] = column = _scaled(traces.quality[row].take(episodes), unit)
            keys += mixing[place] * column
        distinct = np.sort(np.unique(keys, return_index=True)[1])
        if len(distinct) < len(episodes):
            columns = columns.take(distinct, axis=1)
        scaled = _scaled(totals[distinct], unit).astype(np.float32)
        tolerance = 4e-6 * max(1.0, float(np.sort(np.abs(scaled))[int(0.8 * len(scaled))]))
        gaps = np.sort(np.diff(np.unique(scaled)))
        grain = max(2 * tolerance, min(0.1, float(gaps[len(gaps) // 2]) if len(gaps) else 0))
        return cls(names, columns, scaled, tolerance, grain, unit)

    def new_tree(self, outline: Outline | None = None) -> Tree:
        tree = Tree(self.columns, open_frame(self.target), np.ones(len(self.names), np.int64))
        if outline:
            tree.restore(outline)
        return tree

    def expression(self, outline: Outline) -> str:
        texts = dict(enumerate(map(quote, self.names)))
        for task, (qaf, left, right) in enumerate(outline.tasks, len(self.names)):
            texts[task] = join(QAFS[qaf], (texts.pop(left), texts.pop(right)))
        return texts[outline.root]

    def outline(self, model: Model) -> Outline:
        """Return the outline of a tree of min, max and sum over these columns."""
        nodes = {name: place for place, name in enumerate(self.names) if name in model.methods}
        tasks: list[tuple[int, int, int]] = []

        def fold(qaf: str, children: tuple[str, ...]) -> int:
            top = nodes[children[0]]
            for child in children[1:]:
                tasks.append((QAFS.index(qaf), top, nodes[child]))
                top = len(self.names) + len(tasks) - 1
            return top

        for name in model.below(*model.roots):
            if task := model.tasks.get(name):
                nodes[name] = fold(task.qaf, task.subtasks)
        root = fold("sum", model.roots)
        return Outline(tuple(tasks), root)


def _spread(totals: Floats) -> float:
    """Return a standard deviation that a few wild totals do not inflate."""
    ordered, trim = np.sort(totals), len(totals) // 8
    low, high = ordered[trim], ordered[-1 - trim]
    if high > low:
        totals = np.clip(totals, low - 2 * (high - low), high + 2 * (high - low))
    size = float(np.abs(totals).max()) or 1.0
    return float((totals / size).std()) * size or size


def _scaled(values: Floats, unit: float) -> Floats:
    with np.errstate(over="ignore"):
        scaled: Floats = np.clip(values / unit, -_LARGEST, _LARGEST)
    scaled[np.isnan(scaled)] = 0
    return scaled
