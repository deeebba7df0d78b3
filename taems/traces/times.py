"""Start and finish times as numbers. Timestamps become seconds since the episode's first start."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from taems.arrays import Floats
from taems.errors import count_of
from taems.traces.keys import Episodes
from taems.traces.numbers import read_numbers
from taems.traces.options import Dates
from taems.traces.sheet import NO_VALUE, Sheet

_DATES = {
    "year-first": ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"),
    "named": ("%d %B %Y", "%d-%B-%y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y", "%d/%B/%Y"),
    "day-first": ("%d/%m/%y", "%d/%m/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%Y"),
    "month-first": ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"),
}
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p")
_TIMESTAMP = re.compile(r".*\d:\d\d.*|\d+[-/.]\d+[-/.]\d+|.*[A-Za-z]{3}.*\d{2}")
_HALF_A_DAY = 12 * 3600


def read_times(
    sheet: Sheet, columns: Mapping[str, int], episodes: Episodes, dates: Dates | None
) -> dict[str, Floats]:
    """Return a value per row for `start`, `finish` or both; NaN where the log gives none."""
    stamped = [name for name, column in columns.items() if _has_timestamps(sheet.columns[column])]
    times = _from_timestamps(sheet, {n: columns[n] for n in stamped}, episodes, dates)
    for name, column in columns.items():
        if name in stamped:
            bad = np.flatnonzero(np.isnan(times[name]) & _filled(sheet.columns[column]).to_numpy())
        else:
            numbers = read_numbers(sheet, column)
            times[name], bad = numbers.values, numbers.bad
            if stamped and not np.isnan(times[name]).all():
                row = int(np.isnan(times[name]).argmin())
                raise sheet.fault(row, f"{name} is a number, but {stamped[0]} is a timestamp")
        if len(bad):
            _report_unread(sheet, name, column, int(bad[0]), len(bad), times[name])
    if len(times) == 2 and (backwards := times["finish"] < times["start"]).any():
        row = int(backwards.argmax())
        start, finish = (sheet.text(columns[name], row) for name in ("start", "finish"))
        raise sheet.fault(row, f"the finish, {finish}, is before the start, {start}")
    return times


def _report_unread(
    sheet: Sheet, name: str, column: int, row: int, count: int, read: Floats
) -> None:
    text = sheet.text(column, row)
    if count > np.count_nonzero(read == read):
        raise sheet.fault(
            row,
            f"cannot read {text!r} as a {name} time; write numbers or timestamps such as "
            f"2024-01-31 13:45:00, or do without the column with --column {name}=",
        )
    sheet.note(
        f"cannot read {count_of(count, name + ' time')}, such as {text!r} on {sheet.at(row)}"
    )


def _filled(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_not_null()
    short = cells.str.strip_chars().str.head(5).str.to_lowercase()
    return ~short.is_in(NO_VALUE).fill_null(True)


def _has_timestamps(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_temporal()
    first = cells.drop_nulls().head(1000)
    first = first.filter(_filled(first)).head(20).str.strip_chars().str.head(60)
    return 2 * sum(bool(_TIMESTAMP.fullmatch(cell)) for cell in first) > len(first)


def _from_timestamps(
    sheet: Sheet, columns: Mapping[str, int], episodes: Episodes, dates: Dates | None
) -> dict[str, Floats]:
    """Read the dates in each order that fits the most cells, and insist that they agree."""
    if not columns:
        return {}
    cells = [sheet.columns[column] for column in columns.values()]
    _check_zones(sheet, list(columns.values()))
    readings: dict[str, list[pl.Series]] = {}
    for order in ("year-first", "named", *([dates] if dates else ["day-first", "month-first"]), ""):
        readings[order] = [_instants(column, order) for column in cells]
        if order == "year-first" and _unread(readings[order]) == _unread(cells):
            break
    least = min(map(_unread, readings.values()))
    orders = [order for order, instants in readings.items() if _unread(instants) == least]
    seconds, *others = (_since_start(readings[order], episodes) for order in orders)
    column = next(iter(columns.values()))
    for other in others:
        if (differs := (np.abs(seconds - other) > 0).any(0)).any():
            row = int(differs.argmax())
            raise sheet.fault(
                row,
                f"dates such as {sheet.text(column, row)!r} may have the day or the month first; "
                "say which with --dates day-first or --dates month-first",
            )
    clock_only = orders == [""] or cells[0].dtype == pl.Time
    if clock_only and (late := (seconds > _HALF_A_DAY).any(0)).any():
        cause = "this episode's times have no date, and may run past midnight; add the dates"
        raise sheet.fault(int(late.argmax()), cause)
    return dict(zip(columns, seconds, strict=True))


def _unread(columns: list[pl.Series]) -> int:
    return sum(column.null_count() for column in columns)


def _check_zones(sheet: Sheet, columns: list[int]) -> None:
    """Refuse a mix of times with and without a zone, which could be hours apart."""
    rows: dict[bool, int] = {}
    for cells in (sheet.columns[c] for c in columns if sheet.columns[c].dtype == pl.String):
        zoned = cells.str.contains(r":\d\d(\.\d+)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)\s*$")
        kinds = {True: zoned, False: ~zoned & cells.str.contains(":", literal=True)}
        rows |= {kind: found.arg_true()[0] for kind, found in kinds.items() if found.any()}
    if len(rows) == 2:
        cause = f"a time has no zone, but one on {sheet.at(rows[True])} has; give all or none"
        raise sheet.fault(rows[False], cause)


def _instants(cells: pl.Series, order: str) -> pl.Series:
    """Return nanoseconds, or null. An empty `order` reads times of day."""
    if cells.dtype == pl.String:
        return _parse(cells, order)
    if cells.dtype in (pl.Duration, pl.Time):
        return cells.cast(pl.Duration("ns")).to_physical()
    return cells.dt.epoch("ns")


def _parse(cells: pl.Series, order: str) -> pl.Series:
    cells = cells.str.strip_chars().str.replace(r"UTC$", "Z")
    if not order:
        clocks = [cells.str.to_time(clock, strict=False).to_physical() for clock in _CLOCKS]
        return pl.select(pl.coalesce(clocks)).to_series()
    endings = ["", *(gap + clock for gap in (" ", "T", ", ") for clock in _CLOCKS)]
    formats = [d + end + zone for d in _DATES[order] for end in endings for zone in ("", "%#z")]
    instants = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)
    # Spreadsheets drop the seconds or the time where they are 0, so a column may need a few.
    for _ in range(4):
        left = cells.filter(instants.is_null()).drop_nulls().head(1000).unique(maintain_order=True)
        tried = (
            pl.select(_stamps(pl.lit(left.head(10)), f).count().alias(f) for f in formats)
            if len(left)
            else None
        )
        if tried is None or not max(tried.row(0)):
            break
        best = formats[int(np.argmax(tried.row(0)))]
        instants = pl.select(pl.coalesce(instants, _stamps(pl.lit(cells), best))).to_series()
    return instants


def _stamps(cells: pl.Expr, format_: str) -> pl.Expr:
    return cells.str.to_datetime(format_, time_unit="ns", strict=False, cache=False).dt.epoch("ns")


def _since_start(instants: list[pl.Series], episodes: Episodes) -> Floats:
    """Subtract whole nanoseconds, since a float cannot hold them beside the date."""
    never = np.iinfo(np.int64).max
    values = np.array([column.fill_null(never).to_numpy() for column in instants])
    origin = np.minimum.reduceat(episodes.grouped(values.min(0)), episodes.bounds[:-1])
    return np.where(values == never, np.nan, (values - origin[episodes.of_row]) / 1e9)
