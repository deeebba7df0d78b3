"""Deadlines and earliest starts, each on the highest node that the log supports."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from learners.events.effects import Target
from learners.events.gates import SLIPS
from learners.events.numbers import roundest, significant
from learners.events.runs import CLOCK, QUALITY, Effect
from taems.model import Model
from taems.traces.data import Traces

_LEAST_WAITS = 10
_CHANCE = 0.001


class _Span(NamedTuple):
    """A deadline lies from the last success up to, but not at, the first late finish."""

    low: float
    high: float

    def choose(self) -> float:
        return roundest(self.low, max(self.low, self.high * (1 - 1e-6)), self.low)


def find_deadlines(model: Model, targets: Mapping[str, Target]) -> dict[str, float]:
    """Return deadlines by node, and add those of tasks to the effects on their methods."""
    spans = {name: span for name, target in targets.items() if (span := _span(target))}
    deadlines: dict[str, float] = {}
    for task in reversed(model.task_order) if spans else ():
        methods = model.methods_below(task)
        own = {name: spans[name] for name in methods if name in spans}
        low = max((span.low for span in own.values()), default=0.0)
        highs = {name: _next_failure(targets[name], span, low) for name, span in own.items()}
        sharing = {name for name, high in highs.items() if high > low}
        children = model.tasks[task].subtasks
        if sum(not sharing.isdisjoint(model.methods_below(child)) for child in children) < 2:
            continue
        high = min(highs[name] for name in sharing)
        low = max(low, *(_last_success(targets[name], high) for name in methods))
        deadline = _Span(low, high).choose()
        late = Effect("disables", CLOCK, float(np.nextafter(np.float32(deadline), np.inf)))
        if all(_keeps_to(targets[name], late) for name in methods):
            deadlines[task] = deadline
            spans = {name: span for name, span in spans.items() if name not in sharing}
            for name in methods:
                targets[name].effects.append(late)
    return deadlines | {name: span.choose() for name, span in spans.items()}


def _span(target: Target) -> _Span | None:
    for effect in target.effects:
        if effect.source == CLOCK and effect not in target.rivals:
            late = effect.blocks(target.runs.gap(CLOCK))
            high = significant(target.runs.finish[late].min(), 12)
            return _Span(_last_success(target, high), high)
    return None


def _next_failure(target: Target, span: _Span, time: float) -> float:
    """Return the first late finish after `time`, unless too many precede it to be mere failures."""
    if span.high > time:
        return span.high
    others = [effect for effect in target.effects if effect.source != CLOCK]
    finish, quality = target.runs.finish, target.runs.without(others)[QUALITY]
    earlier, zeros = finish <= span.low, quality == 0
    failure = ((zeros & earlier).sum() + 1) / ((~np.isnan(quality) & earlier).sum() + 2)
    later = finish > time * (1 + 1e-9)
    if not later.any() or failure ** (zeros & ~earlier & ~later).sum() < _CHANCE:
        return span.high
    return significant(finish[later].min(), 12)


def _last_success(target: Target, before: float) -> float:
    finish = target.runs.finish[np.abs(target.runs.values[QUALITY]) > 0]
    return significant(finish[finish < before * (1 - 1e-9)].max(initial=0.0), 12)


def _keeps_to(target: Target, late: Effect) -> bool:
    quality = target.runs.values[QUALITY, late.blocks(target.runs.gap(CLOCK))]
    return bool((np.abs(quality) > 0).sum() <= SLIPS * len(quality))


def find_earliest_starts(
    model: Model, targets: Mapping[str, Target], traces: Traces
) -> dict[str, float]:
    """Return the times for which agents were seen to wait, by node."""
    starts = {name: t for name, target in targets.items() if (t := _awaited(target, traces))}
    for name in model.task_order:
        children = model.tasks[name].subtasks
        if opens := min(starts.get(child, 0.0) for child in children):
            starts = {n: time for n, time in starts.items() if n not in children or time > opens}
            starts[name] = opens
    return starts


def _awaited(target: Target, traces: Traces) -> float:
    """A window shows as runs piled up at its opening, though nothing else ended just then.

    A fixed plan looks the same, so the method must have been seen in all sorts of orders.
    """
    assert traces.finish is not None
    runs = target.runs
    opens = float(runs.start.min(initial=math.inf))
    waited = runs.episodes[runs.start == opens]
    if opens <= 0 or target.always or not _LEAST_WAITS <= len(waited) < 0.95 * len(runs):
        return 0.0
    prompted = (traces.finish[:, waited] == opens).any(axis=0)
    just_after = ((runs.start > opens) & (runs.start <= 1.25 * opens)).sum()
    unprompted = int((~prompted).sum())
    piled = unprompted >= max(_LEAST_WAITS, len(waited) / 4, just_after / 2)
    return opens if piled and not target.never else 0.0
