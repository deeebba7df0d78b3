"""Start and finish times as numbers. Timestamps become seconds since the episode's first start."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from taems.arrays import Floats, Ints
from taems.errors import count_of
from taems.traces.keys import Episodes
from taems.traces.numbers import has_numbers, read_numbers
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
_YEAR_1000 = -970 * 365 * 86_400 * 10**6
_HALF_A_DAY = 12 * 3600
_SERIALS = 32_874, 54_789  # the years 1990 to 2049, in a spreadsheet's days
_ORDERS = "day-first", "month-first"


def read_times(
    sheet: Sheet, columns: Mapping[str, int], episodes: Episodes, dates: Dates | None
) -> dict[str, pl.Series]:
    """Return a number per row for `start`, `finish` or both; null or NaN where there is none."""
    stamped = [name for name, column in columns.items() if _has_timestamps(sheet.columns[column])]
    seconds = _from_timestamps(sheet, {name: columns[name] for name in stamped}, episodes, dates)
    times = {name: pl.Series(values, nan_to_null=True) for name, values in seconds.items()}
    for name, column in columns.items():
        if name in stamped:
            bad = _unread_rows(sheet.columns[column], times[name])
        else:
            numbers = read_numbers(sheet, column)
            times[name], bad = numbers.cells, numbers.bad
            if stamped and has_numbers(times[name]):
                row = times[name].is_not_nan().arg_true()[0]
                raise sheet.fault(row, f"{name} is a number, but {stamped[0]} is a timestamp")
        if len(bad):
            _report_unread(sheet, name, column, bad, times[name])
    if len(times) == 2:
        _check_order(sheet, columns, times["start"], times["finish"])
    if times and not stamped:
        if dates == "serial":
            return _from_serials(times, episodes)
        if dates != "numbers":
            _refuse_serials(sheet, columns, times)
    return times


def _refuse_serials(
    sheet: Sheet, columns: Mapping[str, int], times: Mapping[str, pl.Series]
) -> None:
    """Stop at what a spreadsheet makes of timestamps, which would silently count in days."""
    for rows in (slice(100), slice(None)):  # the first rows settle it for nearly every log
        if not all(t[rows].drop_nans().is_between(*_SERIALS).all() for t in times.values()):
            return
    for name, cells in times.items():
        if len(fractional := (cells.fill_nan(None) % 1 != 0).arg_true()):
            raise sheet.fault(
                fractional[0],
                f"times such as {sheet.text(columns[name], fractional[0])} may be a spreadsheet's "
                "serial dates; give --dates serial if they are, or --dates numbers if not",
            )


def _from_serials(days: Mapping[str, pl.Series], episodes: Episodes) -> dict[str, pl.Series]:
    """Round to milliseconds, which is all that the 15 digits of a spreadsheet hold."""
    millis = [(cells * 86_400_000).round().cast(pl.Int64, strict=False) for cells in days.values()]
    seconds = _since_start([1000 * cells for cells in millis], episodes)
    return {name: pl.Series(row, nan_to_null=True) for name, row in zip(days, seconds, strict=True)}


def _check_order(
    sheet: Sheet, columns: Mapping[str, int], start: pl.Series, finish: pl.Series
) -> None:
    backwards = finish < start
    # To Polars, NaN is the greatest number.
    if backwards.any() and len(rows := (backwards & start.is_not_nan()).arg_true()):
        began, ended = (sheet.text(columns[name], rows[0]) for name in ("start", "finish"))
        raise sheet.fault(rows[0], f"the finish, {ended}, is before the start, {began}")


def _unread_rows(cells: pl.Series, read: pl.Series) -> Ints:
    rows = (read.is_null() & cells.is_not_null()).arg_true()
    return rows.filter(_filled(cells.gather(rows))).to_numpy().astype(np.int64)


def _report_unread(sheet: Sheet, name: str, column: int, bad: Ints, read: pl.Series) -> None:
    row, text = int(bad[0]), sheet.text(column, bad[0])
    if len(bad) > read.is_not_nan().sum():
        raise sheet.fault(
            row,
            f"cannot read {text!r} as a {name} time; write numbers or timestamps such as "
            f"2024-01-31 13:45:00, or do without the column with --column {name}=",
        )
    count = count_of(len(bad), f"{name} time")
    sheet.note(f"cannot read {count}, such as {text!r} on {sheet.at(row)}")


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
    for order in ("year-first", "named", *([dates] if dates in _ORDERS else _ORDERS), ""):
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
    """Return microseconds, or null. An empty `order` reads times of day."""
    if cells.dtype == pl.String:
        return _parse(cells, order)
    if cells.dtype in (pl.Duration, pl.Time):
        return cells.cast(pl.Duration("us")).to_physical()
    return cells.dt.epoch("us")


def _parse(cells: pl.Series, order: str) -> pl.Series:
    cells = cells.str.strip_chars().str.replace(r"UTC$", "Z")
    if not order:
        clocks = [cells.str.to_time(clock, strict=False).to_physical() // 1000 for clock in _CLOCKS]
        return pl.select(pl.coalesce(clocks)).to_series()
    endings = ["", *(gap + clock for gap in (" ", "T", ", ") for clock in _CLOCKS)]
    formats = [d + end + zone for d in _DATES[order] for end in endings for zone in ("", "%#z")]
    instants = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)
    # Spreadsheets drop the seconds or the time where they are 0, so a column may need a few.
    for _ in range(4):
        left = cells.filter(instants.is_null()).drop_nulls().head(1000)
        best = _best_format(left.filter(left.str.contains(r"\d")).head(10), formats)
        if best is None:
            break
        instants = pl.select(pl.coalesce(instants, _stamps(pl.lit(cells), best))).to_series()
    return instants


def _best_format(sample: pl.Series, formats: list[str]) -> str | None:
    if sample.is_empty():
        return None
    fits = pl.select(_stamps(pl.lit(sample), f).count().alias(f) for f in formats).row(0)
    return formats[fits.index(max(fits))] if any(fits) else None


def _stamps(cells: pl.Expr, format_: str) -> pl.Expr:
    stamps = cells.str.to_datetime(format_, time_unit="us", strict=False, cache=False)
    micros = stamps.dt.epoch("us")
    return pl.when(micros > _YEAR_1000).then(micros)  # %Y would take the 31 of 31.01.24


def _since_start(instants: list[pl.Series], episodes: Episodes) -> Floats:
    """Subtract whole microseconds, since a float cannot hold them beside the date."""
    never = np.iinfo(np.int64).max
    values = np.array([column.fill_null(never).to_numpy() for column in instants])
    origin = np.minimum.reduceat(
        episodes.grouped(pl.Series(values.min(0))).to_numpy(), episodes.bounds[:-1]
    )
    return np.where(values == never, np.nan, (values - origin[episodes.of_row]) / 1e6)
