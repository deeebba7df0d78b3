"""Reading traces from files and frames."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Unpack

from numpy.typing import NDArray

from taems.errors import TaemsError
from taems.files import FilePath
from taems.traces.combining import combine
from taems.traces.data import Layout, Traces
from taems.traces.events import read_events
from taems.traces.in_memory import memory_sheet
from taems.traces.names import EVENT_COLUMNS, folded
from taems.traces.options import ReadOptions, check_options
from taems.traces.sheet import Sheet
from taems.traces.sources import file_sheet
from taems.traces.table import read_table

__all__ = ["ReadOptions", "TraceSource", "read_traces"]


class Frame(Protocol):
    """A pandas or Polars frame."""

    @property
    def columns(self) -> Any: ...


OneSource = Traces | FilePath | Frame | NDArray[Any] | Mapping[str, Any]
TraceSource = OneSource | Sequence[OneSource]


def read_traces(
    source: TraceSource, *, target: str | None = None, **options: Unpack[ReadOptions]
) -> Traces:
    """Read logged episodes in either layout.

    Parameters
    ----------
    source
        A CSV, TSV, JSON Lines or Parquet file, `-` for standard input, a pandas or Polars frame,
        a numpy array, a dictionary of columns, or a list of these. Traces are returned as they are.
    target
        The column with each episode's total: by default `episode_quality` in an event log, and
        `quality` in a table.
    options
        See `ReadOptions`.
    """
    check_options(options)
    logs, totals = _as_list(source), _as_list(options.get("totals"))
    if not logs:
        raise TaemsError("there are no traces to read")
    if totals and len(totals) != len(logs):
        raise TaemsError(
            f"episode ids belong to their file, so give --totals once for each log: there are "
            f"{len(logs)} for the logs and {len(totals)} for the totals"
        )
    pairs = zip(logs, totals or [None] * len(logs), strict=True)
    try:
        return combine([_read_one(log, its_totals, target, options) for log, its_totals in pairs])
    except MemoryError as error:
        raise TaemsError("the traces do not fit in memory; use a part of them") from error


def _as_list(source: object) -> list[Any]:
    if isinstance(source, list | tuple):
        return list(source)
    return [] if source is None else [source]


def _read_one(log: Any, totals: Any, target: str | None, options: ReadOptions) -> Traces:
    if isinstance(log, Traces):
        if target is not None and folded(target) != folded(log.target):
            raise TaemsError(
                f"{log.source}: these traces were read with the target {log.target!r}; "
                f"read them again for {target!r}"
            )
        return log
    columns = dict(options.get("columns") or {})
    sheet = _sheet(log, target, options)
    totals_sheet = None if totals is None else _sheet(totals, target, options)
    if totals_sheet is not None:
        shared = {n: c for n, c in columns.items() if n in ("episode", "episode_quality")}
        totals_sheet.rename({n: c for n, c in shared.items() if totals_sheet.has(c)})
        columns.pop("episode_quality", None)
    sheet.rename(columns)
    layout = options.get("layout") or _layout(sheet, target, totals is not None, columns)
    usual = options.get("table_target")
    if layout == "table" and target is None and usual and (totals_sheet or sheet).has(usual):
        target = usual
    read = read_events if layout == "events" else read_table
    traces = read(sheet, totals_sheet, target, options)
    notes = sheet.notes + (totals_sheet.notes if totals_sheet is not None else [])
    return dataclasses.replace(traces, notes=tuple(notes))


def _sheet(source: Any, target: str | None, options: ReadOptions) -> Sheet:
    if isinstance(source, str | os.PathLike):
        known = (
            *EVENT_COLUMNS,
            target,
            options.get("table_target"),
            *(options.get("columns") or {}).values(),
        )
        sheet = file_sheet(source, {folded(name) for name in known if name}, options)
    else:
        sheet = memory_sheet(source, options.get("names"))
    sheet.decimal = options.get("decimal")
    sheet.skip_empty_rows()
    if not len(sheet):
        raise TaemsError(f"{sheet.source}: there are no rows")
    return sheet


def _layout(
    sheet: Sheet, target: str | None, has_totals: bool, columns: Mapping[str, str]
) -> Layout:
    """Recognise an event log, also one that lacks a column, so that it is not misread."""
    if columns.get("method"):
        return "events"
    others = sum(map(sheet.has, ("episode", "agent", "start", "finish", "episode_quality")))
    if not sheet.has("method"):
        return "events" if others >= 2 and _ids_repeat(sheet) else "table"
    own_target = has_totals or folded(target or "quality") != "quality"
    complete = sheet.has("episode") and sheet.has("quality") and own_target
    evident = complete or sheet.has("episode_quality") or others >= 3 or _ids_repeat(sheet)
    return "events" if evident else "table"


def _ids_repeat(sheet: Sheet) -> bool:
    column = sheet.find("episode")
    return column is not None and bool(sheet.columns[column].drop_nulls().is_duplicated().any())
