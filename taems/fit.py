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
_FINE = 0.005  # rounding below this share of the target's spread cannot hide a wrong structure


@dataclass(frozen=True, eq=False)
class Fit:
    """Per episode: the model's quality, whether the log can be judged, and whether it agrees."""

    predicted: Floats
    usable: Flags
    matches: Flags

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
        matches[missed] = _within_rounding(model, traces, usable, missed, residual[missed])
    return Fit(predicted, usable, matches)


def _within_rounding(
    model: Model, traces: Traces, usable: Flags, missed: Ints, residual: Floats
) -> Flags:
    rounding = _Rounding(model, traces)
    step = len(missed) // _SAMPLE + 1
    if not rounding.explains(missed[::step], residual[::step], usable.sum() / step):
        totals = traces.total[usable]
        rounding.coarsest = _FINE * np.abs(totals - np.median(totals)).mean()
    near = np.abs(residual) <= rounding.most(missed)
    for batch in np.array_split(np.flatnonzero(near), near.sum() // _BATCH + 1):
        near[batch] = rounding.reach(missed[batch])[0]
    return near


class _Rounding:
    """What the rounding of the logged values can do to a model's total."""

    def __init__(self, model: Model, traces: Traces) -> None:
        self.model, self.traces, used = model, traces, set(model.methods_below(*model.roots))
        self.names = [name for name in traces.methods if name in used]
        self.columns = [traces.total, *(traces.quality[row] for row in traces.rows_of(self.names))]
        self.precisions = [Precision.of(column) for column in self.columns]
        self.coarsest: float | None = None  # if set, whole numbers and coarser values are exact

    def explains(self, missed: Ints, residual: Floats, rows: float) -> bool:
        """Rounding is common, errs both ways, and has a third of a squared half unit's variance."""
        near, unit, width = self.reach(missed)
        if near.sum() < max(0.02 * rows, 0.3 * len(missed)):
            return False
        residual, unit, width = residual[near], unit[near], width[near]
        with np.errstate(invalid="ignore", divide="ignore"):
            squares = np.nansum((residual / width) * (residual / unit))
        variance = 3 * squares / (rows - len(missed) + len(residual))
        return bool(0.2 <= (residual > 0).mean() <= 0.8 and variance <= 1.5)

    def most(self, episodes: Ints) -> Floats:
        """Return a quick bound on the error: in a tree, each value counts at most once."""
        links = Counter(child for task in self.model.tasks.values() for child in task.subtasks)
        shared = max((links + Counter(self.model.roots)).values()) > 1
        bound = np.full(len(episodes), np.inf if shared else 0.0)
        for column, halves in zip(self.columns, self._halves(episodes), strict=True):
            bound += 1.01 * halves + 2 * _ARITHMETIC * np.abs(column[episodes])
        return bound

    def reach(self, episodes: Ints) -> tuple[Flags, Floats, Floats]:
        """Return whether rounding can give each total, the largest half unit, and all it can do."""
        traces = self.traces.take(episodes).with_methods(self.names)
        halves = np.array(list(self._halves(episodes)))
        plain = all(task.qaf in PLAIN_QAFS for task in self.model.tasks.values())
        halves[1:] *= traces.ran & (plain | (traces.quality != 0))  # some QAFs jump at 0
        slack = halves[1:] + _ARITHMETIC * np.abs(traces.quality)
        below, above = (
            evaluate(self.model, dataclasses.replace(traces, quality=traces.quality + sign * slack))
            + sign * halves[0]
            for sign in (-1, 1)
        )
        near = (below <= traces.total) & (traces.total <= above)
        return near, halves.max(axis=0), (above - below) / 2

    def _halves(self, episodes: Ints) -> Iterator[Floats]:
        for column, precision in zip(self.columns, self.precisions, strict=True):
            halves = precision.half_units(column[episodes])
            if self.coarsest is not None:
                halves[(halves == 0.5) | (halves > self.coarsest)] = 0
            yield halves
