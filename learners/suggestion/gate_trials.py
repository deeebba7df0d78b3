"""Episodes that show which of several suspects leaves a method without quality."""

from collections.abc import Iterable
from itertools import chain, combinations, zip_longest

import numpy as np

from learners.events.findings import Findings
from learners.suggestion.orders import Trial, enough
from taems.text import printable
from taems.traces.data import Traces

_REPEATS = 15


def gate_trials(findings: Findings, log: Traces) -> list[Trial]:
    """Return trials for every doubt about an enables or a disables, the doubts taking turns."""
    model = findings.sources.model
    each: list[list[Trial]] = []
    for target, suspects in findings.doubts:
        each.append([])
        for source, kind in suspects:
            if source is not None and kind != "scales":
                drop = model.methods_below(source) if kind == "enables" else []
                add = enough(model, source) if kind == "disables" else set()
                each[-1].append(_replay(log, [target], drop, add, f"{source} {kind} {target}"))
    for source, task, kind, target in findings.wider:
        drop = model.methods_below(source)
        add = set(model.methods_below(task)) - set(drop)
        claim = f"{task} {kind} {target} without {source}"
        each.append([_replay(log, model.methods_below(target), drop, add, claim)])
    return [trial for trial in chain(*zip_longest(*each)) if trial is not None]


def _replay(
    log: Traces, targets: list[str], drop: Iterable[str], add: Iterable[str], claim: str
) -> Trial:
    """Repeat the earliest success of any target, with other methods before it.

    That episode met every condition, known or not, so a failure now points to the change.
    """
    rows = log.rows_of(targets)
    assert log.start is not None
    assert log.finish is not None
    timed = (np.abs(log.quality[rows]) > 0) & np.isfinite(log.start[rows] + log.finish[rows])
    place, episode = divmod(int(np.where(timed, log.finish[rows], np.inf).argmin()), len(log))
    target, start, finish = int(rows[place]), log.start[:, episode], log.finish[:, episode]
    before = (finish <= start[target]) & (log.quality[:, episode] > 0) & np.isfinite(start)
    keys, dropped = np.where(before, start, np.inf), log.rows_of(drop)
    keys[log.rows_of(add)], keys[target] = start[target] + 1, start[target] + 2
    keys[dropped] = np.inf
    order = np.argsort(keys, kind="stable")[: np.isfinite(keys).sum()].tolist()
    pairs = {
        (one, other)
        for one, other in combinations(order, 2)
        if other == target or (before[one] and before[other] and finish[one] <= start[other])
    }
    return Trial(
        keys,
        _REPEATS,
        (f"whether {printable(claim)}",),
        frozenset(pairs),
        not_before=((target, float(start[target])),),
        left_out=tuple(dropped.tolist()),
    )
