"""The table layout: a row per episode and a column per method."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taems.arrays import Ints
from taems.errors import TaemsError, some_of
from taems.traces.data import Traces
from taems.traces.keys import all_distinct, episode_ids
from taems.traces.names import is_unnamed
from taems.traces.numbers import Numbers, floats, read_numbers
from taems.traces.options import ReadOptions
from taems.traces.sheet import Sheet, is_blank
from taems.traces.threads import in_threads
from taems.traces.totals import Totals, match_totals, read_target, totals_from

_ROWS_PER_BLOCK = 1 << 17  # small enough for the same memory to serve every block


def read_table(
    sheet: Sheet, totals_sheet: Sheet | None, target: str | None, options: ReadOptions
) -> Traces:
    """Return the episodes of a table."""
    id_column, target_column = sheet.find("episode"), None
    if totals_sheet is None:
        target_column = _target_column(sheet, target)
        numbers = read_target(sheet, target_column)
        texts = {int(row): sheet.text(target_column, row) for row in numbers.first_bad}
        totals = Totals(sheet.name(target_column), floats(numbers.cells), texts)
    else:
        ids = episode_ids(sheet.columns[sheet.require("episode", "to match the totals with")])
        found = totals_from(totals_sheet, target, options.get("which_total"))
        totals = match_totals(totals_sheet, *found, ids)
    labels, label_kind = _labels(sheet, id_column)
    candidates = _named_columns(sheet, without={id_column, target_column})
    quality = np.empty((len(candidates), len(sheet)))
    ran = np.empty(quality.shape, np.bool_)

    def fill(place: int) -> Ints | None:
        """Return some rows that hold text, or None for a column of text."""
        numbers = read_numbers(sheet, candidates[place])
        if _is_text(sheet.columns[candidates[place]], numbers):
            return None
        for first in range(0, len(sheet), _ROWS_PER_BLOCK):
            rows = slice(first, first + _ROWS_PER_BLOCK)
            values = floats(numbers.cells.slice(first, _ROWS_PER_BLOCK))
            filled = np.equal(values, values, out=ran[place, rows])
            # Multiplying the bits turns NaN into 0 without a branch.
            np.multiply(values.view(np.int64), filled, out=quality[place, rows].view(np.int64))
        ran[place, numbers.bad], quality[place, numbers.bad] = True, np.nan
        return numbers.first_bad

    read = dict(
        zip(candidates, in_threads(fill, range(len(candidates)), quality.size), strict=True)
    )
    columns = {column: bad for column, bad in read.items() if bad is not None}
    text_columns = {sheet.name(c): _example(sheet, c) for c in read if c not in columns}
    if text_columns:
        sheet.note(f"columns of text are not methods: {some_of(list(map(repr, text_columns)))}")
        kept = np.array([column in columns for column in candidates])
        quality, ran = quality[kept], ran[kept]
    bad_cells: dict[tuple[str | None, Any], str] = {
        (sheet.name(column), labels.item(row)): sheet.text(column, row)
        for column, bad in columns.items()
        for row in bad
    }
    return Traces(
        methods=_method_names(sheet, list(columns)),
        quality=quality,
        ran=ran,
        total=totals.values,
        target=totals.name,
        labels=labels,
        label_kind=label_kind,
        source=sheet.source,
        bad_cells=bad_cells | {(None, labels.item(e)): text for e, text in totals.texts.items()},
        text_columns=text_columns,
    )


def _target_column(sheet: Sheet, target: str | None) -> int:
    if target is not None:
        return sheet.require(target, "for the target", exact_first=True)
    other = not sheet.has("quality") and sheet.has("episode_quality")
    purpose = "for the target (choose one with --target)"
    return sheet.require("episode_quality" if other else "quality", purpose)


def _labels(sheet: Sheet, id_column: int | None) -> tuple[NDArray[Any], str]:
    """Use the episode ids if they tell all rows apart."""
    if id_column is not None:
        ids = episode_ids(sheet.columns[id_column])
        if not ids.has_nulls() and all_distinct(ids):
            return ids.to_numpy(), "episode"
    return sheet.place_array(), sheet.place_kind


def _named_columns(sheet: Sheet, *, without: set[int | None]) -> list[int]:
    columns = [column for column in range(len(sheet.headers)) if column not in without]
    unnamed = {column for column in columns if is_unnamed(sheet.headers[column])}
    if numbers := [c + 1 for c in sorted(unnamed) if not is_blank(sheet.columns[c]).all()]:
        sheet.note(f"columns without a name are not methods: column {some_of(numbers)}")
    return [column for column in columns if column not in unnamed]


def _is_text(cells: pl.Series, numbers: Numbers) -> bool:
    """Tell a column of text with a stray number from one of numbers with remarks such as DNF."""
    if not len(numbers.bad) or cells.dtype.is_numeric():
        return False
    count = int(numbers.cells.is_not_nan().sum())
    if count >= len(numbers.bad) or not count:
        return not count
    remarks = cells.gather(numbers.bad).str.replace_all(r"[\d.,]+", "0")
    return bool(count < remarks.n_unique() or 20 * count < len(remarks))


def _example(sheet: Sheet, column: int) -> str:
    return sheet.text(column, int(is_blank(sheet.columns[column].head(1000)).argmin()))


def _method_names(sheet: Sheet, columns: list[int]) -> tuple[str, ...]:
    if not columns:
        raise TaemsError(f"{sheet.source}: there is no column of numbers beside the target")
    places: dict[str, int] = {}
    for column in columns:
        name = sheet.name(column)
        if places.setdefault(name, column) != column:
            raise sheet.repeated(name, [places[name], column])
    return tuple(places)
