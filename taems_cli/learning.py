"""The public `learn`: the learner, and then the report, of which the learners know nothing."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Unpack

from learners import learning
from learners.result import LearnResult, keeping
from learners.search.structure import Progress
from taems.files import FilePath
from taems.formats.loading import ModelSource
from taems.traces.reading import ReadOptions, TraceSource
from taems.workers import Cluster


def learn(
    traces: TraceSource,
    *,
    output: FilePath | None = None,
    report: FilePath | None = None,
    target: str | None = None,
    ignore: Sequence[str] = (),
    methods: Sequence[str] | None = None,
    algorithm: learning.Algorithm = "auto",
    start: ModelSource | None = None,
    pin: Sequence[ModelSource] = (),
    time_limit: float = learning.DEFAULT_TIME_LIMIT,
    seed: int = 0,
    jobs: int | None = None,
    cluster: "Cluster | None" = None,
    progress: Callable[[Progress], None] | None = None,
    trace: Callable[[str], None] | None = None,
    **options: Unpack[ReadOptions],
) -> LearnResult:
    """Learn a model from logged episodes. Ctrl-C ends the search and keeps its best tree.

    Parameters
    ----------
    output
        Where to write the model. A finished search that ends in `no_fit` writes nothing.
    report
        Where to write an HTML page on the result, whatever its status.
    ignore, methods
        Columns to leave out, or the only ones to use.
    start
        A model to resume from.
    pin
        Subtrees to keep whole, each an expression such as `max(a,b)` or a model.
    progress
        Called now and then with the state of the search.
    trace
        Receives BEFIT's search, line by line, as the paper prints it.
    options
        As for `read_traces`.
    """
    if report is not None:
        from taems_cli.report import page

        page.check_report_path(report, traces, options.get("totals"), start, pin, model=output)
    result = learning.learn(
        traces,
        output=output,
        target=target,
        ignore=ignore,
        methods=methods,
        algorithm=algorithm,
        start=start,
        pin=pin,
        time_limit=time_limit,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        progress=progress,
        trace=trace,
        **options,
    )
    if report is None:
        return result
    try:
        with keeping(result):
            page.write_report(result, report)
    except KeyboardInterrupt:
        notes = (*result.notes, "The report was interrupted.")
        return dataclasses.replace(result, interrupted=True, notes=notes)
    return dataclasses.replace(result, report=os.fspath(report))
