"""The rows that the report lists one by one."""

from typing import NamedTuple

import numpy as np

from learners.deciding import deciding_batches
from learners.result import LearnResult
from taems.errors import some_of
from taems.expression import quote
from taems.model import Model
from taems.traces.data import Traces

MOST_ROWS = 200
_MOST_METHODS = 6


class Misfit(NamedTuple):
    """A row that is not reproduced, with the logged qualities behind the prediction."""

    label: str
    logged: str
    predicted: str
    difference: str
    deciding: str


def worst_rows(result: LearnResult) -> list[Misfit]:
    """Return the misfits, from the largest difference down."""
    misfits, predicted = result.fit.misfits, result.fit.predicted
    if result.model is None or not len(misfits):
        return []
    distance = np.abs(result.traces.total[misfits] - predicted[misfits])
    chosen = misfits[np.argsort(-distance, kind="stable")[:MOST_ROWS]]
    rows = result.traces.take(chosen)
    columns = rows.labels, rows.total, predicted[chosen], _deciding(result.model, rows)
    return [
        Misfit(str(label), f"{logged:.10g}", f"{ours:.10g}", f"{logged - ours:+.6g}", deciding)
        for label, logged, ours, deciding in zip(*columns, strict=True)
    ]


def _deciding(model: Model, rows: Traces) -> list[str]:
    texts = []
    for batch in deciding_batches(model, rows):
        for qualities, decides in zip(batch.quality.T, batch.decides.T, strict=True):
            parts = [
                f"{quote(batch.nodes[node])} = {qualities[node]:g}"
                for node in np.flatnonzero(decides)
                if batch.nodes[node] in model.methods
            ]
            texts.append(some_of(parts, _MOST_METHODS))
    return texts


def set_aside_rows(result: LearnResult) -> list[tuple[str, str]]:
    """Return the label of each of the first rows that were set aside, and the reason."""
    traces, unused = result.traces, set(result.unused)
    used = [name for name in traces.methods if name not in unused]
    return [
        (str(traces.labels[row]), traces.why_set_aside(row, used) or "a run has no time")
        for row in result.fit.set_aside[:MOST_ROWS].tolist()
    ]
