"""`learn`: from traces to a model, with a verdict on it."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Literal, Unpack, get_args

import numpy as np

from learners.concluding import conclude
from learners.prior import Prior
from learners.result import LearnResult, keeping
from learners.search.structure import Progress
from learners.searching import search_by_befit, search_by_default
from taems.clock import Clock
from taems.errors import TaemsError, did_you_mean
from taems.files import FilePath, check_output
from taems.formats.loading import ModelSource, format_of, save
from taems.traces.data import Traces
from taems.traces.reading import ReadOptions, TraceSource, read_traces
from taems.workers import Cluster, open_workers

Algorithm = Literal["auto", "befit"]
DEFAULT_TIME_LIMIT = 120.0
MAX_COLUMNS = 2_000


def learn(
    traces: TraceSource,
    *,
    output: FilePath | None = None,
    target: str | None = None,
    ignore: Sequence[str] = (),
    methods: Sequence[str] | None = None,
    algorithm: Algorithm = "auto",
    start: ModelSource | None = None,
    pin: Sequence[ModelSource] = (),
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    jobs: int | None = None,
    cluster: "Cluster | None" = None,
    progress: Callable[[Progress], None] | None = None,
    trace: Callable[[str], None] | None = None,
    **options: Unpack[ReadOptions],
) -> LearnResult:
    """Do all that the public `taems.learn` describes, but for the report."""
    _check_settings(algorithm, time_limit, seed, start, trace)
    if output is not None:
        format_of(output)
        check_output(output, *_each(traces), *_each(options.get("totals")), *_each(pin))
    prior = Prior.read(_each(pin), start)
    log = _choose_columns(read_traces(traces, target=target, **options), ignore, methods)
    with ExitStack() as to_the_end:
        with open_workers(jobs, cluster) as workers:
            clock = Clock(time_limit)
            # Caught until the model is saved, so that a late Ctrl-C cannot cost the whole search.
            to_the_end.enter_context(clock.catching_ctrl_c())
            with clock.not_counting_compilation():
                if algorithm == "befit":
                    searched = search_by_befit(log, prior, clock, trace)
                else:
                    searched = search_by_default(
                        log, prior, clock, workers, seed=seed, progress=progress
                    )
            seconds = clock.seconds
        result = conclude(searched, log, prior, algorithm, clock.reason, seconds)
        if output is not None:
            result = _write_model(result, output)
    return dataclasses.replace(result, interrupted=clock.interrupted)


def _write_model(result: LearnResult, output: FilePath) -> LearnResult:
    if not result.model or (result.status == "no_fit" and result.stopped == "finished"):
        return result
    with keeping(result):
        approximated = save(result.model, output, approximate=True)
    notes = (*result.notes, *(f"Approximated in the file: {phrase}" for phrase in approximated))
    return dataclasses.replace(result, written=os.fspath(output), notes=notes)


def _each(value: object) -> list[ModelSource]:
    return list(value) if isinstance(value, list | tuple) else [value]  # type: ignore[list-item]


def _check_settings(
    algorithm: str, time_limit: float, seed: int, start: object, trace: object
) -> None:
    if algorithm not in get_args(Algorithm):
        raise TaemsError(f"the algorithm must be auto or befit, not {algorithm!r}")
    if not time_limit > 0:
        raise TaemsError(f"the time limit must be above 0 seconds, not {time_limit}")
    if seed < 0:
        raise TaemsError(f"the seed must not be negative, but is {seed}")
    if algorithm == "befit" and start is not None:
        raise TaemsError("BEFIT cannot resume from a model; pin what is known, or use auto")
    if algorithm != "befit" and trace is not None:
        raise TaemsError("--trace shows BEFIT's search, so it needs --algorithm befit")


def _choose_columns(traces: Traces, ignore: Sequence[str], methods: Sequence[str] | None) -> Traces:
    ignored = set(map(str, _each(ignore)))
    for name in ignored - {*traces.methods, *traces.text_columns}:
        hint = did_you_mean(name, traces.methods)
        raise TaemsError(f"{traces.source}: there is no method {name!r} to ignore{hint}")
    chosen = traces.methods if methods is None else dict.fromkeys(map(str, _each(methods)))
    if methods is not None and traces.layout == "table" and traces.target in chosen:
        raise TaemsError(f"{traces.source}: {traces.target!r} is the target, so it is no method")
    traces = traces.with_methods(name for name in chosen if name not in ignored)
    totals = traces.total[np.isfinite(traces.total)]
    if not traces.methods:
        raise TaemsError(f"{traces.source}: there is no method to learn from")
    if len(traces.methods) > MAX_COLUMNS:
        raise TaemsError(
            f"{traces.source}: {len(traces.methods):,} methods are more than the learner's limit "
            f"of {MAX_COLUMNS:,}; choose some with --methods"
        )
    if not len(totals) or totals.min() == totals.max():
        value = f"{totals[0]:g} in every row" if len(totals) else "never a number"
        raise TaemsError(
            f"{traces.source}: {traces.target!r} is {value}: there is nothing to learn"
        )
    return traces
