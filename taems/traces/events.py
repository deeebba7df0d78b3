"""The events layout: a row per executed method."""

from typing import Any

import numpy as np
import polars as pl

from taems.errors import TaemsError, count_of, some_of
from taems.traces.data import Traces
from taems.traces.keys import (
    Episodes,
    episode_ids,
    group_episodes,
    number_names,
    without_unnumbered,
)
from taems.traces.limits import check_cells
from taems.traces.names import folded, is_unnamed
from taems.traces.numbers import has_numbers, read_numbers
from taems.traces.options import ReadOptions
from taems.traces.sheet import Sheet, is_blank
from taems.traces.spreading import spread, without_repeats
from taems.traces.times import read_times
from taems.traces.totals import Totals, match_totals, totals_from, totals_in


def read_events(
    sheet: Sheet, totals_sheet: Sheet | None, target: str | None, options: ReadOptions
) -> Traces:
    """Return the episodes of an event log."""
    where = _find_columns(sheet, target, own_totals=totals_sheet is None)
    episodes = _episodes(sheet, where)
    methods, method = _names(sheet, where["method"], "method")
    if not methods:
        raise TaemsError(f"{sheet.source}: no row names a method")
    check_cells(sheet.source, len(episodes), len(methods), entries=len(sheet))
    quality = read_numbers(sheet, where["quality"])
    _check_qualities(sheet, where["quality"], quality.cells, method)
    timed: dict[str, int] = {name: where[name] for name in ("start", "finish") if name in where}
    columns = {"quality": quality.cells}
    columns |= read_times(sheet, timed, episodes, options.get("dates"))
    if "cost" in where:
        columns["cost"] = _costs(sheet, where["cost"])
    columns = {name: values for name, values in columns.items() if has_numbers(values)}
    agents: tuple[str, ...] = ()
    if "agent" in where:
        agents, agent = _names(sheet, where["agent"], "agent")
        columns |= {"agent": agent} if agents else {}
    totals = _totals(sheet, totals_sheet, where, episodes, target, options)

    arrays = spread(episodes, method, len(methods), columns)
    if np.count_nonzero(arrays["ran"]) < method.count():
        method = without_repeats(sheet, episodes, methods, method, columns, options.get("repeats"))
        arrays = spread(episodes, method, len(methods), columns)
    labels = episodes.labels
    bad_cells: dict[tuple[str | None, Any], str] = {
        (methods[place], labels.item(episodes.of_row[row])): sheet.text(where["quality"], row)
        for row in quality.first_bad.tolist()
        if (place := method[row]) is not None
    }
    return Traces(
        layout="events",
        methods=methods,
        agents=agents,
        total=totals.values,
        target=totals.name,
        labels=labels,
        source=sheet.source,
        bad_cells=bad_cells | {(None, labels.item(e)): text for e, text in totals.texts.items()},
        **arrays,
    )


def _find_columns(sheet: Sheet, target: str | None, *, own_totals: bool) -> dict[str, int]:
    where = {
        name: sheet.require(
            name, f"in this event log (give --column {name}=NAME, or --layout table)"
        )
        for name in ("episode", "method", "quality")
    }
    if own_totals:
        purpose = "for the totals of this event log (give --target or --totals, or --layout table)"
        total = sheet.require(target or "episode_quality", purpose, exact_first=target is not None)
        if total in where.values():
            raise TaemsError(
                f"{sheet.source}: in an event log the target is the episode's total, and cannot be "
                f"the column {sheet.name(total)!r}; if each row is an episode, give --layout table"
            )
        where["total"] = total
    for name in ("agent", "start", "finish", "cost"):
        if (column := sheet.find(name)) is not None:
            where[name] = column
    unused = [
        repr(sheet.name(column))
        for column, header in enumerate(sheet.headers)
        if column not in where.values() and not is_unnamed(header)
    ]
    if unused:
        sheet.note(f"columns that are not read (see --column): {some_of(unused)}")
    return where


def _episodes(sheet: Sheet, where: dict[str, int]) -> Episodes:
    column = where["episode"]
    episodes = group_episodes(sheet.columns[column])
    if episodes.ids.has_nulls():
        no_id = episode_ids(sheet.columns[column]).is_null().to_numpy()
        if (lost := no_id & ~is_blank(sheet.columns[where["method"]])).any():
            cause = "this event has no episode id; every row needs one"
            raise sheet.fault(int(lost.argmax()), cause)
        episodes = without_unnumbered(sheet, column)
    header = sheet.headers[column].strip()
    if not episodes.ids.dtype.is_integer() and header in episodes.ids:
        raise sheet.fault(
            episodes.rows((episodes.ids == header).arg_true()[0])[0],
            "the header is here again; pass logs as separate files, since each has its own ids",
        )
    return episodes


def _names(sheet: Sheet, column: int, kind: str) -> tuple[tuple[str, ...], pl.Series]:
    names, codes = number_names(sheet.columns[column])
    seen: dict[str, str] = {}
    alike = [f"{seen[k]!r} and {n!r}" for n in names if seen.setdefault(k := folded(n), n) != n]
    if alike:
        sheet.note(f"these {kind}s are spelt almost alike, and are kept apart: {some_of(alike, 4)}")
    return names, codes


def _check_qualities(sheet: Sheet, column: int, quality: pl.Series, method: pl.Series) -> None:
    if not has_numbers(quality):
        example = sheet.text(column, 0)
        raise sheet.fault(0, f"the column of qualities has no numbers; here it has {example!r}")
    if (suspects := method.is_null() & quality.is_not_null()).any():
        orphans = (suspects & (quality.fill_nan(0.0) != 0)).arg_true()
        if len(orphans):
            raise sheet.fault(orphans[0], "this event has a quality but no method")


def _costs(sheet: Sheet, column: int) -> pl.Series:
    costs = read_numbers(sheet, column)
    if len(costs.bad):
        example = f"{sheet.text(column, costs.bad[0])!r} on {sheet.at(costs.bad[0])}"
        sheet.note(f"cannot read {count_of(len(costs.bad), 'cost')}, such as {example}")
    return costs.cells


def _totals(
    sheet: Sheet,
    totals_sheet: Sheet | None,
    where: dict[str, int],
    episodes: Episodes,
    target: str | None,
    options: ReadOptions,
) -> Totals:
    which = options.get("which_total")
    if totals_sheet is None:
        return totals_in(sheet, where["total"], episodes, which)
    return match_totals(totals_sheet, *totals_from(totals_sheet, target, which), episodes.ids)
