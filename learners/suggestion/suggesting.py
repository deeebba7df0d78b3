"""`suggest`: the few episodes that would best settle what a log leaves open."""

import dataclasses
from numbers import Integral
from pathlib import Path
from typing import Unpack

import numpy as np

from learners.alternatives import find_alternatives
from learners.events.completion import with_logged_methods
from learners.events.findings import Findings, examine
from learners.events.questions import open_questions
from learners.events.runs import QUALITY, Runs
from learners.suggestion.gate_trials import gate_trials
from learners.suggestion.orders import Precedence, Trial
from learners.suggestion.plans import to_plan
from learners.suggestion.relation_trials import relation_trials
from learners.suggestion.result import Episode, Suggestion
from learners.suggestion.structure_trials import StructureTrials
from taems.arrays import Floats
from taems.episode_times import on_episode_clocks
from taems.errors import TaemsError, count_of, some_of
from taems.files import FilePath, check_output, file_errors
from taems.fit import measure_fit
from taems.formats.loading import ModelSource, load_model, save, source_name
from taems.model import Method, Model
from taems.quantiles import as_points
from taems.sources import with_unlogged_methods
from taems.traces.data import Traces
from taems.traces.reading import ReadOptions, TraceSource, read_traces

MAX_COUNT = 50
_MOST_RUNS = 2_000


def suggest(
    model: ModelSource,
    traces: TraceSource,
    *,
    count: int = 5,
    output: FilePath | None = None,
    target: str | None = None,
    seed: int = 0,
    **options: Unpack[ReadOptions],
) -> Suggestion:
    """List the episodes that best tell a model from the alternatives that the traces allow.

    Parameters
    ----------
    count
        The most different episodes to list.
    output
        A folder for their plans, which are named `episode-1.yaml` and so on.
    options
        As for `read_traces`.
    """
    if not (isinstance(count, Integral) and 1 <= count <= MAX_COUNT):
        raise TaemsError(f"the count must be a whole number from 1 to {MAX_COUNT}, not {count!r}")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise TaemsError(f"the seed must be a whole number, at least 0, not {seed!r}")
    if output is not None and Path(output).exists() and not Path(output).is_dir():
        raise TaemsError(f"{output}: this is a file, but the plans need a folder")
    loaded = load_model(model)
    if loaded.learned:
        options.setdefault("table_target", loaded.learned.target)
    log = read_traces(traces, target=target, **options)
    if loaded.methods.keys().isdisjoint(log.methods):
        raise TaemsError(
            f"{log.source}: none of its methods ({some_of(log.methods, 4)}) "
            f"is in {source_name(model)}"
        )
    result = _suggest(loaded, on_episode_clocks(log), int(count), np.random.default_rng(seed))
    return result if output is None else _write(result, Path(output), model)


def _suggest(model: Model, log: Traces, count: int, rng: np.random.Generator) -> Suggestion:
    fit = measure_fit(model, log)
    alternatives = find_alternatives(model, log)
    structure, log = with_logged_methods(model, log), with_unlogged_methods(model, log)
    timed = log.start is not None and log.finish is not None
    findings = examine(structure, log) if timed else None
    seen = Precedence(structure, log.methods, findings.relations if findings else ())
    believed = Precedence(model, log.methods, model.relations) if model.relations else seen

    for_relations: list[Trial] = []
    if findings:
        for_relations = gate_trials(findings, log)[: count - count // 3]
        for_relations += relation_trials(
            findings, log.methods, seen, count - len(for_relations), rng
        )
    for_structure: list[Trial] = []
    if alternatives:
        qualities = [
            _qualities(name, structure.methods[name], log, findings) for name in log.methods
        ]
        search = StructureTrials(structure, alternatives, log.methods, qualities, believed, rng)
        for_structure = search.choose(count - min(len(for_relations), count // 2))
    trials = [(trial, believed) for trial in for_structure]
    trials += [(trial, seen) for trial in for_relations[: count - len(trials)]]

    notes = []
    if misfits := len(fit.misfits):
        notes.append(f"The model does not explain {count_of(misfits, 'episode')}; see taems check.")
    if alternatives and not for_structure:
        notes.append("No episode was found that tells them apart, at the qualities seen so far.")
    episodes = []
    for trial, precedence in trials:
        methods, plan = to_plan(trial, structure, log, precedence)
        episodes.append(
            Episode(methods=methods, repeats=trial.repeats, settles=trial.settles, plan=plan)
        )
    return Suggestion(
        episodes=tuple(episodes),
        alternatives=tuple(dict.fromkeys(alternative.text for alternative in alternatives)),
        open_questions=tuple(open_questions(findings)) if findings else (),
        notes=tuple(notes),
    )


def _qualities(name: str, method: Method, log: Traces, findings: Findings | None) -> Floats:
    """Return what a method earns when nothing acts on it: as logged, or else as the model says."""
    runs = Runs.of(name, log, findings.sources if findings else None, _MOST_RUNS)
    quality: Floats = runs.without(findings.effects[name] if findings else ())[QUALITY]
    unmarked = log.layout == "table" and log.ran.all()  # 0 is "not run"
    quality = quality[np.abs(quality) > 0 if unmarked else ~np.isnan(quality)]
    if quality.any():
        return quality
    stated = [outcome.quality for outcome in method.all_outcomes if outcome.quality is not None]
    return np.array([value for part in stated for value, _ in as_points(part, 8)] or [0.0])


def _write(result: Suggestion, folder: Path, model: ModelSource) -> Suggestion:
    with file_errors(folder, "create"):
        folder.mkdir(exist_ok=True)
    files = [folder / f"episode-{n}.yaml" for n in range(1, len(result.episodes) + 1)]
    for file in files:
        check_output(file, model)
    episodes = []
    for episode, file in zip(result.episodes, files, strict=True):
        save(episode.plan, file)
        episodes.append(dataclasses.replace(episode, file=str(file)))
    stale = sorted(file.name for file in set(folder.glob("episode-*.yaml")) - set(files))
    notes = (f"{folder} still holds plans from before: {some_of(stale)}.",) if stale else ()
    return dataclasses.replace(result, episodes=tuple(episodes), notes=result.notes + notes)
