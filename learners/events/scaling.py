"""Facilitates and hinders: the effects that multiply quality, duration and cost."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np

from learners.events.contrasts import DELAY_PRICE, TIE, Surprise, best_delay, contrast
from learners.events.factors import fit_shift, levels_of, logarithms, shift_weights
from learners.events.runs import EXACT, QUALITY, Effect, Runs
from taems.arrays import Flags, Floats, Singles

_SHORTLIST = 8
_SCREEN_OVERLAP = 0.35
_COMMONEST = 4  # levels of a measure that are tested one by one
_LOOKS = math.log(3 * (_COMMONEST + 2))  # the price of taking the best of the responses


def _responses(values: Floats) -> Iterator[tuple[Flags, Floats]]:
    """Yield groups of runs, each with the columns in which a factor would show."""
    groups: list[tuple[Flags, list[Floats]]] = []
    for measure, row in enumerate(values):
        logs, usable = logarithms(row)
        known = ~np.isnan(row)
        if measure != QUALITY and 0 < usable.sum() < known.sum():
            groups.append((known, [usable[known].astype(np.float64)]))
        if len(logs) < 6 or np.ptp(logs) < 1e-6:
            continue
        columns = [((logs - logs.mean()) / logs.std()).clip(-3, 3)]
        if (levels := levels_of(logs)) and len(levels.logs) > 2:
            common = levels.logs[np.argsort(-levels.shares)[:_COMMONEST]]
            columns += [(np.abs(logs - level) < EXACT).astype(np.float64) for level in common]
        if groups and np.array_equal(groups[-1][0], usable):
            groups[-1][1].extend(columns)
        else:
            groups.append((usable, columns))
    for rows, columns in groups:
        yield rows, np.array(columns).T


def scaling_candidates(
    runs: Runs, values: Floats, gaps: Singles, allowed: Flags, needed: float
) -> list[tuple[float, Effect]]:
    """Return the sources that could explain the strongest contrast, each with its score."""
    responses = list(_responses(values))
    if not (responses and allowed.any()):
        return []
    sample = gaps[:: len(gaps) // 64 + 1]
    waits = sample[sample > 0]
    delays = [0.0, *([float(np.median(waits))] if len(waits) else [])]
    surprise = np.zeros((len(delays), len(allowed)))
    for probe, delay in enumerate(delays):
        active = gaps >= np.float32(delay)
        for rows, columns in responses:
            found = contrast(active if rows.all() else active[rows], columns, _SCREEN_OVERLAP)
            trusted = allowed & ~(found.confounded & (delay > 0))
            surprise[probe] = np.maximum(surprise[probe], found.surprise.max(axis=1) * trusted)
    probe, source = divmod(int(surprise.argmax()), len(allowed))
    if surprise[probe, source] < needed - DELAY_PRICE / 2:
        return []
    effect = refit(runs, values, Effect("scales", source, delays[probe]))
    weights = scaling_weights(runs, values, effect)
    rivals = np.argsort(-surprise.max(axis=0), kind="stable")[:_SHORTLIST].tolist()
    scored = []
    for rival in filter(allowed.__getitem__, rivals):
        delay, score = best_delay(runs.gap(rival), weights)
        scored.append((score, dataclasses.replace(effect, source=rival, delay=delay)))
    return scored


def refit(runs: Runs, values: Floats, effect: Effect) -> Effect:
    """Estimate the factors and the delay in turn, until they settle."""
    gap = runs.gap(effect.source)
    values = np.where(np.isnan(gap), np.nan, values)
    if not effect.shifts:
        effect = dataclasses.replace(effect, delay=_first_delay(gap, values, effect))
    for _ in range(4):
        effect = with_shifts(runs, values, effect)
        delay, _ = best_delay(gap, scaling_weights(runs, values, effect))
        if delay == effect.delay:
            return effect
        effect = dataclasses.replace(effect, delay=delay)
    return with_shifts(runs, values, effect)


def _first_delay(gap: Singles, values: Floats, effect: Effect) -> float:
    """Try a few delays, so that the first factors come from groups that are nearly pure."""
    waits = gap[gap >= 0]
    if not len(waits):
        return effect.delay
    delays = np.array([0, effect.delay, *np.quantile(waits, np.arange(1, 10) / 10)], np.float32)
    surprise = np.zeros(len(delays))
    for rows, columns in _responses(values):
        surprise += contrast(gap[rows, None] >= delays, columns).surprise.max(axis=1)
    return float(delays[surprise.argmax()])


def with_shifts(runs: Runs, values: Floats, effect: Effect) -> Effect:
    """Return the effect with the factors that its source and delay give."""
    active = effect.active(runs.gap(effect.source))
    shifts = tuple(fit_shift(row, active) for row in _scalable(values))
    return dataclasses.replace(effect, shifts=shifts)


def _scalable(values: Floats) -> list[Floats]:
    """A failure says nothing about a factor on quality."""
    return [np.where(values[QUALITY] == 0, np.nan, values[QUALITY]), *values[QUALITY + 1 :]]


def scaling_weights(runs: Runs, values: Floats, effect: Effect) -> Floats:
    """Return for each run how much likelier its values are with the effect active."""
    active = effect.active(runs.gap(effect.source))
    parts = zip(values, effect.shifts, strict=True)
    weights: Floats = np.sum([shift_weights(row, active, shift) for row, shift in parts], axis=0)
    return weights


def scaling_surprise(runs: Runs, values: Floats, effect: Effect) -> Surprise:
    """Return the evidence for an effect; none if a common cause seems to be behind it."""
    changed = [shift for shift in effect.shifts if shift.factor != 1]
    gap, weights = runs.gap(effect.source), scaling_weights(runs, values, effect)
    active = effect.active(gap)
    if not changed or _acts_before_it_ends(gap, weights, active):
        return Surprise(0.0, 0.0)
    values = np.where(np.isnan(gap), np.nan, values)
    if not _shows_by_the_clock(runs, values, effect, active):
        return Surprise(0.0, 0.0)
    certain = possible = 0.0
    for rows, columns in _responses(values):
        among_peers = contrast(active[rows, None], columns)
        overall = contrast(active[rows, None], columns, math.inf)
        agree = np.abs(among_peers.difference - overall.difference) <= 3 * among_peers.error
        possible = max(possible, float((overall.surprise * agree).max()))
        if not among_peers.confounded[0]:
            certain = max(certain, float(among_peers.surprise.max()))
    # Time would not multiply values by an exact factor in just the active runs.
    contrary = np.where(active, -weights, weights) > TIE
    clean = contrary.sum() <= 0.02 * min(active.sum(), (~active).sum())
    if clean and effect.delay == 0 and all(shift.error < EXACT for shift in changed):
        certain = max(certain, possible)
    price = _LOOKS + DELAY_PRICE / 2 * (effect.delay > 0)
    return Surprise(certain - price, max(certain, possible) - price)


def _shows_by_the_clock(runs: Runs, values: Floats, effect: Effect, active: Flags) -> bool:
    """Runs that were compared by their place in the episode must differ at equal times too."""
    if (order := runs.clock_order) is None:
        return True
    again = (fit_shift(row[order], active[order]) for row in _scalable(values))
    return any(
        shift.factor != 1 and other.factor != 1 and other.size / shift.size > 0.5
        for shift, other in zip(effect.shifts, again, strict=True)
        if shift.factor
    ) or any(shift.factor == 0 for shift in effect.shifts)


def _acts_before_it_ends(gap: Singles, weights: Floats, active: Flags) -> bool:
    """A good day lifts source and target alike, whichever of them runs first."""
    later, never = weights[np.isfinite(gap) & (gap < 0)], weights[np.isneginf(gap)]
    if min(len(later), len(never), active.sum()) < 10:
        return False
    rise = later.mean() - never.mean()
    error = weights.std() * math.sqrt(1 / len(later) + 1 / len(never))
    return bool(rise > max(3 * error, 0.6 * (weights[active].mean() - never.mean())))
