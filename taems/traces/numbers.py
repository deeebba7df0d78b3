"""Reading a column as numbers, the way people and spreadsheets write them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from taems.arrays import Floats, Ints
from taems.traces.sheet import NO_VALUE, Sheet, is_text

_EXPONENT = r"(e[+-]?\d+)?"
_WITH_POINT = rf"^[+-]?(\d*|[1-9]\d{{0,2}}(,\d{{2,3}})*,\d{{3}})(\.\d*)?{_EXPONENT}$"
_WITH_COMMA = rf"^[+-]?(\d*|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d*)?{_EXPONENT}$"
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_SPACED = r"^[+-]?\d{1,3}([\s'\u2019]\d{3})+([.,]\d*)?$"
_PLAIN = {
    **{chr(ord(plain) + 0xFEE0): plain for plain in "0123456789+-.,"},  # full width
    **dict.fromkeys("\u2212\u2013", "-"),
    **dict.fromkeys("$€£¥\0", ""),
    "true": "1",
    "false": "0",
}
_CELLS_FOR_EVIDENCE = 2000
_TEXTS_KEPT = 200


@dataclass(frozen=True)
class Numbers:
    """A column's numbers, null or NaN where a cell is blank or holds text.

    `bad` lists the rows that are neither blank nor a finite number.
    """

    cells: pl.Series
    bad: Ints

    @property
    def first_bad(self) -> Ints:
        """The bad rows whose text is worth keeping for messages."""
        return self.bad[:_TEXTS_KEPT]


def read_numbers(sheet: Sheet, column: int) -> Numbers:
    """Return a column as numbers."""
    cells = sheet.columns[column]
    if is_text(cells):
        sheet.columns[column] = cells.cast(pl.String)
        cells = _from_text(sheet, column)
    elif cells.dtype.is_temporal():
        cells = cells.is_not_null().replace_strict({True: np.inf, False: None})
    elif cells.dtype in (pl.Float32, pl.Float16, pl.Decimal):
        cells = cells.cast(pl.String)  # the decimals that they stand for
    cells = cells.cast(pl.Float64)
    if np.isfinite(float(cells.sum())):
        return Numbers(cells, np.empty(0, np.int64))
    infinite = cells.is_infinite().fill_null(False)
    return Numbers(cells.set(infinite, None), infinite.arg_true().to_numpy().astype(np.int64))


def floats(cells: pl.Series) -> Floats:
    """Return numbers as an array, which may be read-only, with NaN for null."""
    # Filling first is several times quicker per cell, but slower per call.
    return (cells.fill_null(np.nan) if len(cells) > 5000 else cells).to_numpy()


def has_numbers(cells: pl.Series) -> bool:
    """Tell whether any cell is neither null nor NaN."""
    return cells.head(1000).is_not_nan().any() or cells.is_not_nan().any()


def _from_text(sheet: Sheet, column: int) -> pl.Series:
    """Return null or NaN for a blank and infinity for text."""
    cells = sheet.columns[column]
    plain = cells.cast(pl.Float64, strict=False)
    odd = plain.is_null() & cells.is_not_null()
    if _points_in_doubt(sheet) or (odd.any() and cells.str.contains(r"[0-9],[0-9]").any()):
        plain = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        odd = (plain.is_null() & cells.is_not_null()) | cells.str.contains(_EITHER_WAY)
    # Most columns have only a few kinds of odd cell, such as NA and DNF.
    spellings = cells.filter(odd).unique()
    if len(spellings) < 4 and all(spelling.lower() in NO_VALUE for spelling in spellings):
        return plain
    readings = _readings(spellings)
    first = _decimal_mark(sheet, column, spellings, readings)
    meanings = readings.select(pl.coalesce(first, "point", "comma", np.inf)).to_series()
    return cells.replace_strict(spellings, meanings, default=plain)


def _readings(cells: pl.Series) -> pl.DataFrame:
    """Read each cell with a decimal point and with a decimal comma; null where that fails."""
    cell = pl.col("cell")
    tidy = cell.str.strip_chars().str.to_lowercase()
    ungrouped = cell.str.replace_all(r"[\s'\u2019]", "")
    with_point = cell.str.replace_all(",", "", literal=True)
    with_comma = cell.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)

    def reading(pattern: str, text: pl.Expr) -> pl.Expr:
        number = pl.when(cell.str.contains(pattern)).then(text.cast(pl.Float64, strict=False))
        return pl.when("blank").then(np.nan).otherwise(number)

    return (
        pl.LazyFrame({"cell": cells})
        .select(tidy.str.replace_many(_PLAIN).str.strip_chars(), blank=tidy.is_in(NO_VALUE))
        .with_columns(
            pl.when(cell.str.contains(_SPACED)).then(ungrouped).otherwise(cell).alias("cell")
        )
        .select(point=reading(_WITH_POINT, with_point), comma=reading(_WITH_COMMA, with_comma))
        .collect()
    )


def _points_in_doubt(sheet: Sheet) -> bool:
    return sheet.decimal == "comma" or (sheet.decimal is None and sheet.may_group_by_points)


def _decimal_mark(sheet: Sheet, column: int, spellings: pl.Series, readings: pl.DataFrame) -> str:
    """Settle cells that can be read both ways from the rest of the column, or of the file."""
    doubtful = spellings.filter(readings["point"] != readings["comma"])
    if doubtful.is_empty() or sheet.decimal:
        return sheet.decimal or "point"
    shown = _marks_shown(sheet.columns[column].head(_CELLS_FOR_EVIDENCE))
    shown = shown or _marks_shown(sheet.columns[column].unique()) or _marks_in_file(sheet)
    if len(shown) == 1:
        return shown[0]
    row = int(sheet.columns[column].is_in(doubtful.implode()).arg_true()[0])
    raise sheet.fault(
        row,
        f"{sheet.text(column, row)!r} in column {sheet.name(column)!r} may have decimals or "
        "thousands; say which is the decimal mark, with --decimal point or --decimal comma",
    )


def _marks_shown(cells: pl.Series) -> list[str]:
    readings = _readings(cells)
    point, comma = readings["point"].is_not_null(), readings["comma"].is_not_null()
    only = {"point": point & ~comma, "comma": comma & ~point}
    return [mark for mark, cells in only.items() if cells.any()]


def _marks_in_file(sheet: Sheet) -> list[str]:
    heads = [column.head(_CELLS_FOR_EVIDENCE) for column in sheet.columns[:200]]
    heads = [h.filter(h != h.floor()) if h.dtype.is_float() else h for h in heads]
    return _marks_shown(pl.concat([head.cast(pl.String) for head in heads]).unique())
