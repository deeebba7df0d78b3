"""Which episodes a model reproduces, at the precision of the logged values."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from taems.arrays import Flags, Floats, Ints
from taems.evaluation import evaluate
from taems.model import Model
from taems.precision import Precision
from taems.qafs import PLAIN_QAFS
from taems.traces.data import Traces

_ARITHMETIC = 1e-14  # the relative error of adding in another order
_SAMPLE, _BATCH = 3_000, 10_000  # rows
_MOST_ROUNDING = 0.35  # of the target's spread; beyond that a table says too little
_FINE = 0.005  # rounding below this share of the target's spread cannot hide a wrong structure


@dataclass(frozen=True, eq=False)
class Fit:
    """Per episode: the model's quality, whether the log can be judged, and whether it agrees."""

    predicted: Floats
    usable: Flags
    matches: Flags
    rounded: int = 0  # how many of the matches need the allowance for rounding

    @property
    def rows(self) -> int:
        """How many episodes could be judged."""
        return int(self.usable.sum())

    @property
    def share(self) -> float:
        """The share of those that the model reproduces."""
        return int(self.matches.sum()) / max(1, self.rows)

    @property
    def misfits(self) -> Ints:
        """The usable episodes that it does not reproduce."""
        return np.flatnonzero(self.usable & ~self.matches)

    @property
    def set_aside(self) -> Ints:
        """The episodes without a total, or with an unusable value that the model needs."""
        return np.flatnonzero(~self.usable)


def measure_fit(model: Model, traces: Traces) -> Fit:
    """Evaluate a model in float64 and compare it with the logged totals.

    An episode matches if some values that round to the logged ones would agree. Whole numbers and
    other coarse values count as exact, unless the near misses look like the work of rounding.
    """
    predicted = evaluate(model, traces)
    usable = np.isfinite(predicted) & np.isfinite(traces.total)
    with np.errstate(invalid="ignore"):
        residual = traces.total - predicted
    matches = usable & (np.abs(residual) <= _ARITHMETIC * np.abs(predicted))
    missed = np.flatnonzero(usable & ~matches)
    if len(missed):
        matches[missed] = _within_rounding(model, traces, usable, missed, predicted)
    return Fit(predicted, usable, matches, int(matches[missed].sum()))


def _within_rounding(
    model: Model, traces: Traces, usable: Flags, missed: Ints, predicted: Floats
) -> Flags:
    rounding = _Rounding(model, traces)
    judged = np.flatnonzero(usable)
    sample = judged[:: len(judged) // _SAMPLE + 1]
    if not rounding.explains(sample, predicted[sample]):
        totals = traces.total[usable]
        rounding.coarsest = _FINE * np.abs(totals - np.median(totals)).mean()
    near = np.abs(traces.total[missed] - predicted[missed]) <= rounding.most(missed)
    for batch in np.array_split(np.flatnonzero(near), near.sum() // _BATCH + 1):
        near[batch] = rounding.can_give(missed[batch])
    return near


class _Rounding:
    """What the rounding of the logged values can do to a model's total."""

    def __init__(self, model: Model, traces: Traces) -> None:
        self.model, self.traces, used = model, traces, set(model.methods_below(*model.roots))
        self.names = [name for name in traces.methods if name in used]
        self.columns = [traces.total, *(traces.quality[row] for row in traces.rows_of(self.names))]
        self.precisions = [Precision.of(column) for column in self.columns]
        self.coarsest: float | None = None  # if set, whole numbers and coarser values are exact

    def explains(self, episodes: Ints, predicted: Floats) -> bool:
        """Say whether the near misses are as large as rounding makes them, and as aimless."""
        near, (traces, halves) = self.can_give(episodes), self._cut(episodes)
        size = np.abs(traces.total).max() or 1.0  # keeps squares in range
        residual = (traces.total - predicted) / size
        misses, others = residual[near], residual[~near]
        missing = np.abs(misses) > _ARITHMETIC
        if missing.sum() < max(0.02 * len(episodes), 0.3 * (len(episodes) - (~missing).sum())):
            return False
        errors = halves[1:] * np.random.default_rng(0).uniform(-1, 1, halves[1:].shape)
        true = evaluate(self.model, dataclasses.replace(traces, quality=traces.quality + errors))
        unit = np.maximum(2 * halves[0], _ARITHMETIC * size)
        expected = ((np.round(true / unit) * unit - predicted) / size)[near]
        seen, due = (misses**2).mean(), (expected**2).mean()
        if abs(seen - due) > due * (0.2 + 4 / np.sqrt(missing.sum())):
            return False
        narrowly = (np.abs(others) < 6 * np.sqrt(due)).sum()  # noise has tails; rounding has none
        if narrowly > max(2, 0.005 * len(episodes), len(others) / 2):
            return False
        columns = np.nan_to_num(self.traces.quality[:, episodes[near]] / size)
        columns -= columns.mean(axis=1)[:, None]
        with np.errstate(all="ignore"):
            along = columns @ misses / np.linalg.norm(columns, axis=1) / np.linalg.norm(misses)
        aimed = (np.abs(along) > max(0.15, 4.5 / np.sqrt(len(misses)))).any()
        slight = seen < _MOST_ROUNDING**2 * (traces.total / size).var()
        return bool(slight and not aimed and 0.2 <= (misses[missing] > 0).mean() <= 0.8)

    def most(self, episodes: Ints) -> Floats:
        """Return a quick bound on the error: in a tree, each value counts at most once."""
        links = Counter(child for task in self.model.tasks.values() for child in task.subtasks)
        shared = max((links + Counter(self.model.roots)).values()) > 1
        bound = np.full(len(episodes), np.inf if shared else 0.0)
        for column, halves in zip(self.columns, self._halves(episodes), strict=True):
            bound += 1.01 * halves + 2 * _ARITHMETIC * np.abs(column[episodes])
        return bound

    def _cut(self, episodes: Ints) -> tuple[Traces, Floats]:
        """Return these episodes, and the half units of their totals and then of each method."""
        traces = self.traces.take(episodes).with_methods(self.names)
        halves = np.array(list(self._halves(episodes)))
        plain = all(task.qaf in PLAIN_QAFS for task in self.model.tasks.values())
        halves[1:] *= traces.ran & (plain | (traces.quality != 0))  # some QAFs jump at 0
        return traces, halves

    def can_give(self, episodes: Ints) -> Flags:
        """Say whether some values that round to the logged ones would agree."""
        traces, halves = self._cut(episodes)
        slack = halves[1:] + _ARITHMETIC * np.abs(traces.quality)
        below, above = (
            evaluate(self.model, dataclasses.replace(traces, quality=traces.quality + sign * slack))
            + sign * halves[0]
            for sign in (-1, 1)
        )
        near: Flags = (below <= traces.total) & (traces.total <= above)
        return near

    def _halves(self, episodes: Ints) -> Iterator[Floats]:
        for column, precision in zip(self.columns, self.precisions, strict=True):
            halves = precision.half_units(column[episodes])
            if self.coarsest is not None:
                halves[(halves == 0.5) | (halves > self.coarsest)] = 0
            yield halves
