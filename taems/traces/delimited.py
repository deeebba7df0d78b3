"""Finding the table in CSV or TSV text, and the line of each of its rows."""

import csv
import re
import statistics
from collections.abc import Collection, Iterator
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from taems.arrays import Ints
from taems.errors import TaemsError, count_of
from taems.traces.content import Content
from taems.traces.limits import check_cells
from taems.traces.names import folded
from taems.traces.options import ReadOptions
from taems.traces.sheet import Sheet

_SEPARATORS = "\t;,|"
_FEWEST_HEAD_ROWS, _MOST_HEAD_ROWS = 20, 100
_SAMPLE_CHARACTERS = 4000
_COMMA_IN_NUMBER = re.compile(r"\W{0,3}[\d. ]*\d,\d[\d,.]*([eE][+-]?\d+)?\W{0,3}")
_PLAIN_NUMBER = re.compile(r"(-?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?)?")
_SURE_POINT = re.compile(r"-?(0\.\d+|\d{4,}\.\d+|\d+\.(\d{1,2}|\d{4,}))")

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


def read_delimited(
    text: Content, source: str, known: Collection[str], options: ReadOptions
) -> Sheet:
    """Read UTF-8 text. `known` are folded names that tell the header from a title above it."""
    head_rows = min(max(text.head().count(b"\n") + 1, _FEWEST_HEAD_ROWS), _MOST_HEAD_ROWS)
    start = b"".join(islice(text.rewound(), head_rows)).decode()
    separator = _separator(start, options.get("separator"))
    head = list(islice(_rows(text, source, separator), head_rows))
    at = _header_row([cells for _, cells in head], known)
    headers, body = head[at][1], [cells for _, cells in head[at + 1 :]]
    if not body:
        raise TaemsError(f"{source}: there is a header but no rows")
    check_cells(source, 1, len(headers))
    if len(headers) > 64:  # short lines under a wide header become whole rows
        check_cells(source, text.count(b"\n")[0], len(headers), entries=len(text))
    sheet = Sheet(source=source, headers=headers, columns=[], places=range(0))
    sheet.decimal = options.get("decimal")
    sheet.may_group_by_points = separator == ";" or any(
        "," in cell and _COMMA_IN_NUMBER.fullmatch(cell) for cells in body for cell in cells[:200]
    )
    if at:
        sheet.note(f"skipped {count_of(head[at][0] - 1, 'line')} above the header")
    first_line = head[at + 1][0]
    spaced_quotes = f'{separator} "' in start
    if spaced_quotes or not _parse_quickly(sheet, text, separator, first_line, body, options):
        _parse_with_care(sheet, _rows(text, source, separator, first_line))
    if not text.ends_with_newline():
        _note_if_cut_short(sheet, text, separator)
    return sheet


def _note_if_cut_short(sheet: Sheet, text: Content, separator: str) -> None:
    """A log that is copied while it is being written ends in the middle of a row."""
    line = int(sheet.places[-1]) if len(sheet) else 1
    _, cells = next(_rows(text, sheet.source, separator, line))
    if any(cells) and any(sheet.headers[len(cells) :]):
        sheet.note(
            f"line {line}, the last, ends after {len(cells)} of {len(sheet.headers)} cells; "
            "was the file cut short?"
        )


def _separator(text: str, given: str | None) -> str:
    if given:
        separator = "\t" if given in ("tab", "\\t") else given
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise TaemsError(f"the separator must be one plain character or 'tab', not {given!r}")
        return separator
    lines = text.replace("'", "").split("\n")
    counts = [sum(map(line.count, _SEPARATORS)) for line in lines]
    usual = statistics.median([count for count in counts if count] or [0])
    table = [line for line, count in zip(lines, counts, strict=True) if count > usual / 3][:30]
    sample = "\n".join(table)[:_SAMPLE_CHARACTERS].rsplit("\n", 1)[0]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:  # rows of several lengths
        return max(",;\t|", key=sample.partition("\n")[0].count)


def _rows(text: Content, source: str, separator: str, first: int = 1) -> Iterator[Row]:
    """Yield rows from line `first` on. Below the header, a quote left open is an error."""
    lines = map(bytes.decode, islice(text.rewound(), first - 1, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=first > 1)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        cause = str(error).partition(" - ")[0]
        raise TaemsError(f"{source}, line {line}: {cause}; is a quote left open?") from error


def _header_row(rows: list[list[str]], known: Collection[str]) -> int:
    """Return the first well-filled row among those with the most names that we look for."""
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = statistics.median([count for count in filled if count] or [0])
    width = statistics.median([len(cells) for cells in rows if any(cells)] or [0])

    def merit(row: int) -> tuple[bool, int, bool]:
        names = {folded(cell) for cell in set(rows[row]) if not _PLAIN_NUMBER.fullmatch(cell)}
        return filled[row] > usual / 2, len(names.intersection(known)), len(rows[row]) >= width

    return max(range(len(rows)), key=merit)


def _parse_quickly(
    sheet: Sheet,
    text: Content,
    separator: str,
    first_line: int,
    body: list[list[str]],
    options: ReadOptions,
) -> bool:
    """Parse with Polars: numbers as such if the first rows do not mislead, or else all as text."""
    samples = list(zip_longest(*body, fillvalue=""))
    samples += [()] * (len(sheet.headers) - len(samples))
    if len(samples) > len(sheet.headers):
        return False
    quoted = any(b'"' in block for block in text.blocks(first_line))
    as_text: list[type[pl.DataType]] = [pl.String] * len(samples)
    # Polars panics at a lone quote where it expects a number.
    for types in [as_text] if quoted else [_column_types(sheet, samples, options), as_text]:
        try:
            frame = pl.read_csv(
                text.rewound(),
                has_header=False,
                separator=separator,
                skip_lines=first_line - 1,
                schema={str(place): kind for place, kind in enumerate(types)},
                missing_columns="insert",
            )
        except pl.exceptions.PolarsError:
            continue
        sheet.columns = frame.get_columns()
        sheet.places = _lines(frame, first_line, quoted=quoted)
        return True
    return False


def _column_types(
    sheet: Sheet, samples: list[tuple[str, ...]], options: ReadOptions
) -> list[type[pl.DataType]]:
    roles = {folded(old): folded(new) for new, old in (options.get("columns") or {}).items()}
    types: list[type[pl.DataType]] = []
    for place, (header, cells) in enumerate(zip(sheet.headers, samples, strict=True)):
        role = roles.get(folded(header)) or roles.get(str(place + 1)) or folded(header)
        points_are_decimal = sheet.decimal == "point" or (
            sheet.decimal is None
            and (not sheet.may_group_by_points or any(map(_SURE_POINT.fullmatch, cells)))
        )
        if role in ("episode", "method", "agent") or not points_are_decimal:
            types.append(pl.String)
        else:
            types.append(pl.Float64 if all(map(_PLAIN_NUMBER.fullmatch, cells)) else pl.String)
    return types


def _lines(frame: pl.DataFrame, first: int, *, quoted: bool) -> Ints | range:
    """Number the rows, allowing for line breaks inside quotes."""
    if quoted:
        counts = pl.col(pl.String).str.count_matches("\n", literal=True)
        breaks = frame.select(pl.sum_horizontal(counts)).to_series().to_numpy().astype(np.int64)
        if breaks.any():
            lines: Ints = first + np.arange(len(frame)) + np.cumsum(breaks) - breaks
            return lines
    return range(first, first + len(frame))


def _parse_with_care(sheet: Sheet, rows: Iterator[Row]) -> None:
    """Parse what Polars refuses, such as a quote inside a cell, or find the line at fault."""
    width = len(sheet.headers)
    schema = {str(place): pl.String for place in range(width)}
    frames, lines = [], []
    while block := list(islice(rows, 50_000)):
        for line, cells in block:
            if len(cells) > width and "".join(cells[width:]).strip():
                raise TaemsError(
                    f"{sheet.source}, line {line}: {len(cells)} cells, but the header has {width}; "
                    "put quotes around a cell that holds the separator, or give --separator"
                )
            cells[:] = cells[:width] + [""] * (width - len(cells))
        frames.append(pl.DataFrame([cells for _, cells in block], schema, orient="row"))
        lines.append(np.array([line for line, _ in block], np.int64))
    sheet.columns, sheet.places = pl.concat(frames).get_columns(), np.concatenate(lines)
