"""Structures with the other QAFs, or with a method that serves two tasks."""

from collections.abc import Callable, Iterator

import numpy as np

from learners.events.annealing import Annealer
from learners.events.spelling import Spelling
from taems.arrays import Flags, Floats, Ints
from taems.clock import Clock
from taems.fit import Fit, measure_fit
from taems.model import Model
from taems.precision import half_units
from taems.traces.data import Traces

MOST_METHODS = 256
_MOST_ROWS = 4_096
_LEAST_GAIN = 4  # rows for each part that is not plain
_LEAST_SHARE = 0.5


def refine_structure(
    structure: Model, traces: Traces, search: Callable[[Traces], Model], clock: Clock
) -> Model | None:
    """Return a structure that explains clearly more rows than the best plain tree, or None.

    That may be a plain tree too, if it explains every row. `search` runs the plain learner on
    other traces.
    """
    plain = measure_fit(structure, traces)
    if len(traces.methods) > MOST_METHODS:
        traces = traces.with_methods(structure.methods)
    usable = _usable(traces)
    if clock.expired or _hopeless(structure, traces, plain):
        return None
    rows = _rows_to_search(usable, plain.matches)
    sample = traces.take(rows)
    spelling = Spelling(traces.methods)
    starts = (spelling.of_model(start) for start in _starts(structure, sample, search))
    tokens = Annealer(sample, _tolerance(sample), clock).search(starts)
    refined = spelling.to_model(tokens)
    fit = measure_fit(refined, traces)
    return refined if _convinces(fit, plain, traces, spelling.unusual_parts(tokens)) else None


def _convinces(fit: Fit, plain: Fit, traces: Traces, unusual_parts: int) -> bool:
    gain = int(fit.matches.sum()) - int(plain.matches.sum())
    if not unusual_parts:  # the learner of plain trees has judged those, unless it missed this one
        return gain > 0 and fit.share == 1
    earned = fit.usable & (traces.total != 0)
    most = fit.matches[earned].sum() > _LEAST_SHARE * earned.sum()
    return bool(most and gain >= max(_LEAST_GAIN * unusual_parts, 0.1 * len(plain.misfits)))


def _usable(traces: Traces) -> Flags:
    known = ~np.isnan(traces.quality)
    if traces.start is not None and traces.finish is not None:
        known &= ~(traces.ran & np.isnan(traces.start + traces.finish))
    usable: Flags = np.isfinite(traces.total) & known.all(axis=0)
    return usable


def _hopeless(structure: Model, traces: Traces, plain: Fit) -> bool:
    """Say whether it is clear without a search that no structure gives these totals."""
    usable = _usable(traces)
    if (
        not 2 <= len(traces.methods) <= MOST_METHODS
        or (usable & ~plain.matches).sum() < _LEAST_GAIN
    ):
        return True
    sample = traces.take(np.flatnonzero(usable)[:_MOST_ROWS])
    if traces.layout == "table" and (sample.with_methods(structure.methods).quality < 0).any():
        return True  # a table that marks failure by a sign would use a closed task as a floor of 0
    return plain.share < 0.5 and _finer_than_parts(sample)


def _finer_than_parts(traces: Traces) -> bool:
    """Noise gives most totals more decimals than any quality has, which no QAF can."""

    def on_grid(values: Floats, decimals: int) -> Flags:
        scaled = values * 10.0**decimals
        return np.abs(scaled - np.rint(scaled)) <= 1e-6 + 1e-13 * np.abs(scaled)

    totals = traces.total[traces.total != 0]
    for decimals in range(7):
        if on_grid(traces.quality, decimals).all():
            return bool(on_grid(totals, decimals).sum() <= _LEAST_SHARE * len(totals))
    return not len(totals)


def _rows_to_search(usable: Flags, explained: Flags) -> Ints:
    """Choose rows at random, but with enough of those that the plain tree does not explain."""
    rng = np.random.default_rng(0)
    missed = rng.permutation(np.flatnonzero(usable & ~explained))
    met = rng.permutation(np.flatnonzero(usable & explained))
    count = max(_MOST_ROWS // 16, _MOST_ROWS * len(missed) // (len(missed) + len(met)))
    return rng.permutation(np.concatenate([missed[:count], met])[:_MOST_ROWS])


def _tolerance(traces: Traces) -> Floats:
    """Return how far rounding may have moved each total. Whole numbers count as exact."""
    halves = np.array(
        [half_units(column) * (column != 0) for column in (traces.total, *traces.quality)]
    )
    halves[halves >= min(0.5, 0.002 * traces.total.std())] = 0
    tolerance: Floats = 2 * np.sqrt((halves**2).sum(axis=0)) + 1e-12 * np.abs(traces.total)
    return tolerance


def _starts(structure: Model, traces: Traces, search: Callable[[Traces], Model]) -> Iterator[Model]:
    """Yield the plain tree, then that of the episodes in which no QAF has zeroed the total."""
    yield structure
    earned = traces.total != 0
    if 20 <= earned.sum() <= 0.9 * len(traces) and np.ptp(traces.total[earned]) > 0:
        yield search(traces.take(earned))
