"""Other structures that explain the traces as well as a model does, and how to tell them apart."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from learners.judging import Judgement, judge
from learners.neighbours import Neighbour, edited_neighbours
from learners.search.ties import tied_neighbours
from taems.arrays import Flags
from taems.drawing.dot import shorten
from taems.errors import some_of
from taems.expression import from_expression, quote, to_expression
from taems.fit import Fit, measure_fit
from taems.model import Model
from taems.qafs import PLAIN_QAFS
from taems.traces.data import Traces

_MOST = 60
_CHECKED_CELLS = 100_000_000  # past this, single precision is trusted to have found a tie
_FIRST_ROWS = 300


class Alternative(NamedTuple):
    """A structure that the traces do not rule out. Several may share one text.

    `pieces` are the expressions of the parts that it treats differently.
    """

    text: str
    model: Model
    pieces: tuple[str, ...] = ()


def find_alternatives(
    model: Model,
    traces: Traces,
    fit: Fit | None = None,
    judgement: Judgement | None = None,
    rivals: Sequence[str] = (),
) -> list[Alternative]:
    """Return structures one edit away that fit as well, including those that add a column.

    If there is none, one of the `rivals` that a search came across may still stand.
    """
    fit = fit or measure_fit(model, traces)
    if not fit.rows:
        return []
    noisy = (judgement or judge(model, traces, fit)).status == "approximate"
    standing: Iterator[Neighbour]
    if _is_plain_tree(model, traces):
        standing = tied_neighbours(model, traces, fit, noisy=noisy)
        checks = 0 if noisy else _CHECKED_CELLS // traces.quality.size
        first = (
            n for n in itertools.islice(standing, checks) if _fits_as_well(n, traces, fit.matches)
        )
        standing = itertools.chain(first, standing)
    else:
        few = np.flatnonzero(fit.matches)[:_FIRST_ROWS]
        sample, standing = traces.take(few), edited_neighbours(model, traces)
        standing = (n for n in standing if _fits_as_well(n, sample, fit.matches[few]))
        standing = (n for n in standing if _fits_as_well(n, traces, fit.matches))
    seen, found = {to_expression(model)}, []
    for neighbour in standing:
        if (expression := to_expression(neighbour.model)) not in seen:
            seen.add(expression)
            found.append(neighbour)
        if len(found) == _MOST:
            break
    if found:
        return _in_words(found, model, traces)
    for rival in map(from_expression, rivals):
        if (text := to_expression(rival)) not in seen and measure_fit(rival, traces).share == 1:
            return [Alternative(f"{shorten(text, 200)} fits too: log more episodes.", rival)]
    return []


def nodes_concerned(
    found: Sequence[Alternative], model: Model, expand: Callable[[Model], Model]
) -> dict[str, tuple[str, ...]]:
    """Return each text's pieces, once expanded, as tasks of the model or else as their methods."""
    tasks = {to_expression(model, name): name for name in model.tasks} if found else {}
    nodes: dict[str, list[str]] = {alternative.text: [] for alternative in found}
    for alternative in found:
        for piece in map(expand, map(from_expression, alternative.pieces)):
            task = tasks.get(to_expression(piece)) if piece.tasks else None
            nodes[alternative.text] += [task] if task else piece.methods
    return {text: tuple(dict.fromkeys(names)) for text, names in nodes.items()}


def _is_plain_tree(model: Model, traces: Traces) -> bool:
    nodes = model.below(*model.roots)
    tasks = [model.tasks[name] for name in nodes if name in model.tasks]
    logged = set(traces.methods).issuperset(nodes[: len(nodes) - len(tasks)])
    unshared = len(nodes) == len(model.roots) + sum(len(task.subtasks) for task in tasks)
    return logged and unshared and all(task.qaf in PLAIN_QAFS for task in tasks)


def _fits_as_well(neighbour: Neighbour, traces: Traces, matches: Flags) -> bool:
    return not matches[measure_fit(neighbour.model, traces).misfits].any()


def _in_words(found: list[Neighbour], model: Model, traces: Traces) -> list[Alternative]:
    used = set(map(quote, model.methods_below(*model.roots)))
    outside = {quote(name) for name in traces.methods} - used
    joins = (n for n in found if n.edit == "join")
    idle = [n for n in joins if outside.issuperset(map(quote, from_expression(n.piece).methods))]
    texts: dict[str, str] = {}
    alternatives = []
    for neighbour in found:
        if neighbour in idle:
            text = texts.setdefault("", _idle_text(idle))
        else:
            text = texts.setdefault(neighbour.piece, _text(neighbour))
        replaced = (neighbour.site,) if neighbour.edit == "replace" else ()
        alternatives.append(Alternative(text, neighbour.model, (neighbour.piece, *replaced)))
    return alternatives


def _brief(expression: str) -> str:
    return shorten(to_expression(from_expression(expression)), 50)


def _text(neighbour: Neighbour) -> str:
    piece, qaf = _brief(neighbour.piece), neighbour.qaf
    site = _brief(neighbour.site) if neighbour.site else "the rest"
    match neighbour.edit:
        case "drop":
            return f"{piece} could be left out: log episodes in which it decides the total."
        case "replace":
            return (
                f"{piece} could stand in for {site}: log episodes in which they differ, "
                "or leave one out with --ignore."
            )
        case "change":
            return f"{piece} could be a {qaf}: log episodes that run its parts in other ways."
    return (
        f"{piece} could instead be in a {qaf} with {site}: log episodes in which it decides the "
        "total, with varied qualities beside it."
    )


def _idle_text(idle: list[Neighbour]) -> str:
    methods = (quote(name) for n in idle for name in from_expression(n.piece).methods)
    names, example = list(dict.fromkeys(methods)), idle[0]
    site = _brief(example.site) if example.site else "the rest"
    piece = _brief(example.piece)
    subject = f"{some_of(names)} never {'matters' if len(names) == 1 else 'matter'} here"
    return (
        f"{subject}, but could have a place, such as {example.qaf}({piece}, {site}): "
        "log episodes with more extreme values, or use --ignore for what is no part of the job."
    )
