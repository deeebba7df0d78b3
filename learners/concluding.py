"""From a structure to a result: the verdict, what is left open, and the rest of the model."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from learners.alternatives import Alternative, find_alternatives, nodes_concerned
from learners.deciding import count_decided
from learners.events.completion import complete_model
from learners.judging import Judgement, judge
from learners.prior import Prior
from learners.result import LearnResult
from learners.searching import Searched
from taems.errors import count_of
from taems.expression import to_expression
from taems.fit import Fit, measure_fit
from taems.model import Model
from taems.traces.data import Traces
from taems.verdict import Stopped, Verdict

_FEW_ROWS = 10  # per method
_FAINT = 1e-4
_CUT_SHORT = "The search was cut short, so other trees were not ruled out: resume it with --start."
_NO_FIT = "No structure fits: check the target, and that every method has been logged."
_INCOMPLETE = "A part of the structure may be missing: look at the rows that are not reproduced."


def conclude(
    searched: Searched, log: Traces, prior: Prior, algorithm: str, reason: Stopped, seconds: float
) -> LearnResult:
    """Judge a structure on every row, and complete it into a model."""
    usable = np.isfinite(log.total + log.quality.sum(axis=0))
    result = LearnResult(
        model=None,
        expression=None,
        judgement=Judgement("no_fit", pattern=searched.reason),
        stopped="finished" if searched.finished else reason,
        algorithm=algorithm,
        traces=log,
        fit=Fit(np.full(len(log), np.nan), usable, np.zeros(len(log), np.bool_)),
        seconds=seconds,
        alternatives=(_NO_FIT,),
        steps=searched.steps,
        notes=log.notes,
    )
    if searched.structure is None:
        return result
    model = structure = prior.expand(searched.structure)
    fit = measure_fit(structure, log)
    judgement = judge(structure, log, fit, finished=searched.finished)
    found = []
    if searched.finished and judgement.status != "no_fit":
        merged = prior.merge(log)
        found = find_alternatives(searched.structure, merged, fit, judgement, searched.rivals)
    alternatives = _what_is_open(searched, judgement, found)
    if judgement.status != "no_fit":
        completion = complete_model(structure, log)
        model, notes = completion.model, (*result.notes, *completion.notes)
        result = dataclasses.replace(result, open_questions=completion.open_questions, notes=notes)
    elif searched.finished:
        result = dataclasses.replace(result, notes=(*result.notes, *_hindrances(log, prior, fit)))
    verdict = Verdict(
        status=judgement.status,
        stopped=result.stopped,
        algorithm=algorithm,
        target=log.target,
        rows=fit.rows,
        fit_share=fit.share,
        determined=not alternatives,
        noise=judgement.noise,
        alternatives=alternatives,
    )
    return dataclasses.replace(
        result,
        model=model.replace(learned=verdict),
        expression=to_expression(structure),
        judgement=judgement,
        fit=fit,
        determined=verdict.determined,
        alternatives=alternatives,
        undetermined=nodes_concerned(found, structure, prior.expand),
        unused=_unused(structure, log),
        decides=count_decided(structure, log),
    )


def _hindrances(log: Traces, prior: Prior, fit: Fit) -> Iterator[str]:
    """Yield what may have kept the search from a structure that exists."""
    totals = log.total[fit.usable]
    if prior.pins:
        yield "A pinned subtree may be wrong: try without it."
    if fit.rows < _FEW_ROWS * len(log.methods):
        yield f"There may be too few rows for {count_of(len(log.methods), 'method')}."
    misses = np.abs(totals - fit.predicted[fit.usable])
    if len(totals) and min(np.ptp(totals), np.median(misses) or np.inf) < _FAINT * np.median(
        np.abs(totals)
    ):
        yield (
            "The differences that matter may be too small beside the totals for the search to see: "
            "subtract any large offset, such as a start time."
        )


def _unused(structure: Model, log: Traces) -> tuple[str, ...]:
    used = set(structure.methods_below(*structure.roots))
    return tuple(name for name in log.methods if name not in used)


def _what_is_open(
    searched: Searched, judgement: Judgement, found: list[Alternative]
) -> tuple[str, ...]:
    if not searched.finished:
        return (_CUT_SHORT,)
    if judgement.status == "no_fit":
        return (_NO_FIT,)
    texts = dict.fromkeys(alternative.text for alternative in found)
    return (_INCOMPLETE, *texts) if judgement.pattern else tuple(texts)
