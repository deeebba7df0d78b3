"""Which episodes a model reproduces, at the precision of the logged values."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from taems.arrays import Flags, Floats, Ints
from taems.evaluation import evaluate
from taems.model import Model
from taems.precision import half_units
from taems.qafs import PLAIN_QAFS
from taems.traces.data import Traces

_ARITHMETIC = 1e-14  # the relative error of adding in another order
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
    used = set(model.methods_below(*model.roots))
    misses = traces.take(missed).with_methods(name for name in traces.methods if name in used)
    columns = [traces.total, *(traces.quality[row] for row in traces.rows_of(misses.methods))]
    halves = np.array([half_units(column)[missed] for column in columns])
    plain = all(task.qaf in PLAIN_QAFS for task in model.tasks.values())
    halves[1:] *= misses.ran & (plain | (misses.quality != 0))  # some QAFs jump at 0

    below, above = _reach(model, misses, halves)
    near = (below <= misses.total) & (misses.total <= above)
    if not near.any():
        return near
    rows = int(usable.sum())
    unit, width = halves[:, near].max(axis=0), (above - below)[near] / 2
    if _looks_like_rounding(residual[near], unit, width, len(missed), rows):
        return near
    spread = np.abs(traces.total[usable] - np.median(traces.total[usable])).mean()
    halves[(halves == 0.5) | (halves > _FINE * spread)] = 0
    below, above = _reach(model, misses, halves)
    return (below <= misses.total) & (misses.total <= above)


def _reach(model: Model, traces: Traces, halves: Floats) -> tuple[Floats, Floats]:
    """Return the least and greatest totals that could have been logged with these qualities."""

    def moved(sign: float) -> Floats:
        slack = halves[1:] + _ARITHMETIC * np.abs(traces.quality)
        shifted = dataclasses.replace(traces, quality=traces.quality + sign * slack)
        return evaluate(model, shifted) + sign * np.array(halves[0])

    return moved(-1.0), moved(1.0)


def _looks_like_rounding(near: Floats, unit: Floats, width: Floats, misses: int, rows: int) -> bool:
    """Rounding is common, errs both ways, and has a variance of a third of each half unit squared."""
    common = len(near) >= max(0.02 * rows, 0.3 * misses)
    two_sided = 0.2 <= (near > 0).mean() <= 0.8
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = np.nansum((near / width) * (near / unit)) * 3 / (rows - misses + len(near))
    return bool(common and two_sided and variance <= 1.5)
