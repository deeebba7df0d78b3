"""Running either learner on a log, with the user's prior knowledge."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from learners.befit.search import befit
from learners.judging import judge
from learners.prior import Prior
from learners.search.structure import Progress, find_structure
from taems.clock import Clock
from taems.expression import from_expression
from taems.fit import measure_fit
from taems.model import Model
from taems.traces.data import Traces
from taems.workers import Workers

_INNER_SHARE = 0.25  # of the time left, for a plain search on behalf of the other QAFs


class Searched(NamedTuple):
    """A structure over the prior's merged columns; None, with the reason, if there can be none."""

    structure: Model | None
    finished: bool
    steps: int | None = None
    reason: str = ""
    rivals: tuple[str, ...] = ()


def search_by_befit(
    log: Traces, prior: Prior, clock: Clock, trace: Callable[[str], None] | None
) -> Searched:
    merged = prior.merge(log)
    usable = np.isfinite(merged.total) & np.isfinite(merged.quality).all(axis=0)
    found = befit(merged if usable.all() else merged.take(usable), clock, trace=trace)
    structure = from_expression(found.expression) if found.expression else None
    return Searched(structure, found.finished, found.steps, found.reason)


def search_by_default(
    log: Traces,
    prior: Prior,
    clock: Clock,
    workers: Workers,
    *,
    seed: int,
    progress: Callable[[Progress], None] | None,
) -> Searched:
    """Search for a plain tree; in an event log that none explains, try the other QAFs too."""
    merged, refined = prior.merge(log), list[Model]()

    def plain_search(traces: Traces) -> Model:
        inner = clock.part(_INNER_SHARE)
        found = find_structure(traces, inner, workers, seed=seed, settle=lambda _: True)
        return from_expression(found.expression)

    def settle(plain: Model) -> bool:
        from learners.events.other_qafs import refine_structure

        if not (model := refine_structure(plain, log, plain_search, clock)):
            return False
        refined.append(model)
        judgement = judge(model, log, measure_fit(model, log))
        return judgement.status != "no_fit" and not judgement.pattern

    found = find_structure(
        merged,
        clock,
        workers,
        seed=seed,
        start=prior.starting_tree(merged),
        progress=progress,
        settle=settle if log.layout == "events" and not prior.pins else None,
    )
    structure = from_expression(found.expression)
    if refined:  # a tie goes to min, max and sum
        structure = max(structure, *refined, key=lambda model: measure_fit(model, log).share)
    finished = found.finished and not (refined and clock.expired)
    return Searched(structure, finished, rivals=found.rivals)
