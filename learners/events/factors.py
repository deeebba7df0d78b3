"""By what factor a measure differs between two groups of runs."""

import math
from typing import NamedTuple

import numpy as np

from learners.events.contrasts import ENOUGH_OVERLAP, contrast
from learners.events.runs import EXACT, Shift
from taems.arrays import Flags, Floats

_MOST_LEVELS = 64
_SAME = 0.003  # logarithms this close are one value, logged with few digits
_STRAY = 0.002  # the chance of a value that is none of the levels
_MOST_WEIGHT = 8.0
_LEAST_GROUP = 3
_PERIODS, _DRIFT = 6, 15.0  # steady values pass this chi-square bound 99 times in 100


class Levels(NamedTuple):
    """The distinct logarithms of a measure that repeats itself, and the share of each."""

    logs: Floats
    shares: Floats

    def offset(self, logs: Floats) -> tuple[Floats, Floats]:
        """Return how far each value is from the nearest level, and that level's share."""
        nearest = np.searchsorted((self.logs[1:] + self.logs[:-1]) / 2, logs)
        return logs - self.logs[nearest], self.shares[nearest]

    def likelihood(self, logs: Floats) -> Floats:
        """Return the log-likelihood of each value."""
        offset, share = self.offset(logs)
        return np.log(_STRAY + share * (np.abs(offset) <= _SAME))


def levels_of(logs: Floats) -> Levels | None:
    """Return the levels, unless there are too many for values to repeat."""
    distinct, counts = np.unique(logs.round(7), return_counts=True)
    if not 0 < len(distinct) <= min(_MOST_LEVELS, len(logs) / 3):
        return None
    firsts = np.flatnonzero(np.diff(distinct, prepend=-np.inf) > _SAME)
    totals = np.add.reduceat(counts, firsts)
    return Levels(np.add.reduceat(distinct * counts, firsts) / totals, totals / len(logs))


def logarithms(values: Floats) -> tuple[Floats, Flags]:
    """Return the logarithms of the sizes that a factor can change, and flag those runs."""
    usable = np.abs(values) > 0
    return np.log(np.abs(values[usable])), usable


def fit_shift(values: Floats, active: Flags) -> Shift:
    """Estimate the factor on the active runs, which are given in time order."""
    zero, known = values == 0, ~np.isnan(values)
    logs, usable = logarithms(values)
    vanishes = (zero & active).sum() >= max(_LEAST_GROUP, 0.98 * (known & active).sum())
    if vanishes and (zero & ~active).sum() < (usable & ~active).sum():
        return Shift(-math.inf, 0.0)
    active = active[usable]
    if min(active.sum(), (~active).sum()) < _LEAST_GROUP:
        return Shift()
    rough = _difference(logs, active)
    larger, smaller, sign = logs[~active], logs[active], 1
    if len(smaller) > len(larger):
        larger, smaller, sign = smaller, larger, -1
    levels = levels_of(larger)
    sharp = _match_levels(levels, smaller) if levels else _match_edges(larger, smaller)
    room = 4 * rough.error + (0.25 * abs(sharp.size) + _SAME if levels else 0)
    if sharp.error < max(EXACT, rough.error / 2) and abs(sign * sharp.size - rough.size) <= room:
        return Shift(sign * sharp.size, sharp.error)
    return Shift(rough.size, max(rough.error, EXACT))


def _difference(logs: Floats, active: Flags) -> Shift:
    """Compare the means: among neighbours in time if values drift, else of all runs."""
    residuals = logs - np.where(active, logs[active].mean(), logs[~active].mean())
    drift = sum(part.sum() ** 2 / max(1, len(part)) for part in np.array_split(residuals, _PERIODS))
    steady = drift <= _DRIFT * residuals.var()
    found = contrast(active[:, None], logs[:, None], math.inf if steady else ENOUGH_OVERLAP)
    without_effect = math.sqrt(residuals.var() / max(logs.var(), 1e-18))
    return Shift(float(found.difference[0, 0]), float(found.error[0, 0]) * without_effect)


def _match_levels(levels: Levels, logs: Floats) -> Shift:
    """Find the shift that lays these values on the levels."""
    distinct, counts = np.unique(logs.round(7), return_counts=True)
    commonest = np.argsort(-counts)[:_MOST_LEVELS]
    distinct, counts = distinct[commonest], counts[commonest]
    shifts = np.append(0.0, distinct[:4, None] - levels.logs)
    shift = shifts[(levels.likelihood(distinct - shifts[:, None]) @ counts).argmax()]
    offset, _ = levels.offset(distinct - shift)
    matched = np.abs(offset) <= _SAME
    if counts[matched].sum() < 0.8 * len(logs):
        return Shift()
    return Shift(float(shift), min(EXACT / 2, float(np.abs(offset[matched]).max()) + 1e-6))


def _match_edges(reference: Floats, logs: Floats) -> Shift:
    """Where values end abruptly, as uniform ones do, the two ends tell more than the means."""
    if len(logs) < 30:
        return Shift()
    tops = [np.sort(group)[-9:] for group in (reference, logs)]
    steps = [float(top[-1] - top[0]) / 8 for top in tops]
    if not all(steps):  # a cap on the values, which no factor moves
        return Shift()
    size = float(tops[1][-1] + steps[1] - tops[0][-1] - steps[0])
    return Shift(size, max(EXACT, 1.5 * math.hypot(*steps)))


def shift_weights(values: Floats, active: Flags, shift: Shift) -> Floats:
    """Return for each run how much likelier its value is with the factor applied."""
    weights = np.zeros(len(values))
    logs, usable = logarithms(values)
    if shift.factor == 0:
        return np.select([values == 0, usable], [_MOST_WEIGHT / 2, -_MOST_WEIGHT])
    if shift.factor == 1 or not len(logs):
        return weights
    base = logs - shift.size * active[usable]
    if shift.error < EXACT and (levels := levels_of(base)):
        weights[usable] = levels.likelihood(logs - shift.size) - levels.likelihood(logs)
    else:
        weights[usable] = shift.size * (logs - base.mean() - shift.size / 2) / (base.var() + 1e-5)
    return weights.clip(-_MOST_WEIGHT, _MOST_WEIGHT)
