"""From a structure to a whole model: agents, distributions, windows and relations."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from learners.events.findings import Findings, examine
from learners.events.numbers import without_dust
from learners.events.outcomes import describe
from learners.events.questions import open_questions
from learners.events.runs import QUALITY, Runs
from taems.arrays import Floats
from taems.episode_times import RESET_NOTE, on_episode_clocks
from taems.model import Method, Model, Task
from taems.sources import with_unlogged_methods
from taems.traces.data import Traces

_MOST_RUNS = 20_000  # of one method; enough to know each probability to within 0.01
_SAME = 0.003


@dataclass(frozen=True)
class Completion:
    """A whole model, with what the log cannot tell and what was assumed."""

    model: Model
    open_questions: tuple[str, ...]
    notes: tuple[str, ...]


def complete_model(structure: Model, traces: Traces) -> Completion:
    """Give a structure all that the traces show about its methods, and nothing else.

    An event log adds its other methods too. The other columns of a table are no methods.
    """
    if traces.layout == "table":
        return _complete_from_table(structure, traces)
    structure, logged = with_logged_methods(structure, traces), traces
    traces = on_episode_clocks(logged)
    timed = traces.start is not None and traces.finish is not None
    findings = examine(structure, with_unlogged_methods(structure, traces)) if timed else None
    methods = dict(structure.methods)
    methods |= {name: _method(name, traces, findings) for name in traces.methods}
    if findings is None:
        question = "Durations and relations need a log with the columns start and finish."
        return Completion(structure.replace(methods=methods), (question,), ())

    nodes: dict[str, Any] = {**structure.tasks, **methods}
    windows = {"deadline": findings.deadlines, "earliest_start": findings.earliest_starts}
    for key, times in windows.items():
        nodes |= {name: nodes[name].replace(**{key: time}) for name, time in times.items()}
    model = structure.replace(
        tasks={name: nodes[name] for name in structure.tasks},
        methods={name: nodes[name] for name in methods},
        relations=findings.relations,
    )
    notes = [] if traces is logged else [RESET_NOTE]
    if findings.sample:
        notes.append(f"Relations were sought in about {findings.sample:,} runs of each method.")
    questions = tuple(open_questions(findings))
    return Completion(model, questions, tuple(notes))


def with_logged_methods(structure: Model, traces: Traces) -> Model:
    """Add the logged methods that are outside the structure; a task gives up such a name."""
    names = {name: name for name in structure.nodes}
    for name in structure.tasks.keys() & set(traces.methods):
        while names[name] in traces.methods or names[name] in structure.index:
            names[name] += "_"
    tasks = {
        names[name]: Task(qaf=task.qaf, subtasks=tuple(names[child] for child in task.subtasks))
        for name, task in structure.tasks.items()
    }
    roots = [names[root] for root in structure.roots]
    return Model(
        root=roots[0] if len(roots) == 1 else tuple(roots),
        tasks=tasks,
        methods={name: Method() for name in traces.methods} | dict(structure.methods),
        learned=structure.learned,
    )


def _method(name: str, traces: Traces, findings: Findings | None) -> Method:
    runs = Runs.of(name, traces, findings.sources if findings else None, _MOST_RUNS)
    effects = findings.effects[name] if findings else []
    values = without_dust(runs.without(effects))
    if any(effect.kind == "scales" for effect in effects):
        values = np.array([_rejoined(row) for row in values])
    fields = describe(values)
    if traces.agent is not None:
        seen = np.bincount(traces.agent[traces.rows_of([name])[0]] + 1)[1:]
        if agents := [traces.agents[number] for number in np.flatnonzero(seen)]:
            fields["agent"] = agents[0] if len(agents) == 1 else agents
    return Method.model_validate(fields)


def _rejoined(values: Floats) -> Floats:
    """Dividing rounded values by a factor makes near twins; give each the shorter spelling."""
    distinct = np.unique(values[~np.isnan(values)])
    if not 0 < len(distinct) <= min(100, len(values) / 3):
        return values
    breaks = np.flatnonzero(np.diff(distinct) > _SAME * np.abs(distinct[1:])) + 1
    values = values.copy()
    for twins in np.split(distinct, breaks):
        values[np.isin(values, twins)] = min(twins.tolist(), key=lambda value: len(repr(value)))
    return values


def _complete_from_table(structure: Model, traces: Traces) -> Completion:
    """A table with blanks marks so what did not run. One without can only mark it with 0."""
    used = traces.with_methods(structure.methods)
    zero_is_absent = bool(used.ran.all())
    methods, dropped = {}, False
    for name in structure.methods:
        values = Runs.of(name, used, None, _MOST_RUNS).values
        if zero_is_absent:
            dropped |= bool((values[QUALITY] == 0).any())
            values = values[:, values[QUALITY] != 0]
        methods[name] = Method.model_validate(describe(values))
    note = "The table has no blanks, so the distributions take a 0 for a method that did not run."
    return Completion(structure.replace(methods=methods), (), (note,) * dropped)
