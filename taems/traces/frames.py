"""Episodes as Polars frames in either layout."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taems.traces.batches import Batch
from taems.traces.data import ABSENT, Layout, Traces
from taems.traces.names import EVENT_COLUMNS, cell_for


def spelt(names: Sequence[str], layout: Layout, *, spreadsheet: bool = False) -> tuple[str, ...]:
    """Return names as they stand in a file of this layout."""
    header = layout == "table"
    return tuple(cell_for(name, spreadsheet=spreadsheet, header=header) for name in names)


def event_frame(batch: Batch, methods: Sequence[str], agents: Sequence[str]) -> pl.DataFrame:
    """Return a row per event, and one without a method for an episode in which nothing ran."""
    columns = {
        name: pl.Series(values, nan_to_null=True)
        for name in ABSENT
        if (values := getattr(batch, name)) is not None
    }
    columns["method"] = _named(batch.method, methods)
    if batch.agent is not None:
        columns["agent"] = _named(batch.agent, agents)
    frame, rows = pl.DataFrame(columns), np.maximum(batch.counts, 1)
    if not batch.counts.all():
        filled = np.repeat(batch.counts > 0, rows)
        events = pl.Series(np.cumsum(filled, dtype=np.uint32) - filled)
        frame = frame.select(pl.all().gather(events.scatter(np.flatnonzero(~filled), None)))
    frame = frame.with_columns(
        episode=np.repeat(batch.episodes, rows), episode_quality=np.repeat(batch.total, rows)
    )
    return frame.select(name for name in EVENT_COLUMNS if name in frame.columns)


def table_frame(batch: Batch, methods: Sequence[str]) -> pl.DataFrame:
    """Return a row per episode, blank where a method did not run."""
    quality = np.full((len(methods), len(batch.total)), np.nan)
    quality.ravel()[batch.cells(len(batch.total))] = batch.quality
    columns = [
        pl.Series(name, row, nan_to_null=True) for name, row in zip(methods, quality, strict=True)
    ]
    return pl.DataFrame(
        [pl.Series("episode", batch.episodes), *columns, pl.Series("quality", batch.total)]
    )


def traces_frame(traces: Traces, layout: Layout) -> pl.DataFrame:
    """Return the frame from which `read_traces` gives these traces back."""
    episode, method = np.nonzero(traces.ran.T)
    if traces.start is not None:
        order = np.lexsort((traces.start[method, episode], episode))
        episode, method = episode[order], method[order]
    arrays = {name: a[method, episode] for name, a in traces.arrays.items() if name in ABSENT}
    if layout == "table":  # NaN would read back as "did not run"
        arrays["quality"][np.isnan(arrays["quality"])] = np.inf
    batch = Batch(first=0, total=traces.total, counts=traces.ran.sum(0), method=method, **arrays)
    methods = spelt(traces.methods, layout)
    if layout == "table":
        frame = table_frame(batch, methods)
    else:
        frame = event_frame(batch, methods, spelt(traces.agents, layout))
    labels = traces.labels if traces.labels.dtype.kind in "iu" else traces.labels.tolist()
    target = frame.get_columns()[-1]
    ids = pl.Series("episode", labels).gather(frame["episode"])
    return frame.replace_column(0, ids).replace_column(frame.width - 1, target.fill_nan(None))


def _named(indices: NDArray[np.integer[Any]], names: Sequence[str]) -> pl.Series:
    """Look names up; -1 gives a blank."""
    return pl.Series([*names, None], dtype=pl.String).gather(indices)
