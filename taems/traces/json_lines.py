"""The columns of JSON Lines text: an object on each line."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from taems.errors import TaemsError
from taems.traces.in_memory import memory_sheet, polars_sheet
from taems.traces.limits import check_cells
from taems.traces.sheet import Sheet

_BLOCK = 1 << 20


def read_json(data: bytes, source: str) -> Sheet:
    """Read UTF-8 text with an object on each line, or with one list of objects."""
    if data[:4096].lstrip().startswith(b"["):
        records = _value(data, source, 1)
        return _from_records(source, len(data), enumerate(records, 1), "record")
    return _parse_quickly(data, source) or _from_records(source, len(data), _lines(data, source))


def _parse_quickly(data: bytes, source: str) -> Sheet | None:
    """Parse flat objects with Polars; return None if it refuses or must not see them."""
    lines, objects, lists = _count(data, b"\n{[")
    lines += not data.endswith(b"\n")
    if (objects != lines or lists) and _deepest_line(data) > 50:  # Polars recurses without a limit
        return None
    next(_lines(data, source), None)  # Polars lets a repeated key pass
    try:
        schema = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
        check_cells(source, lines, len(schema), entries=len(data))
        sheet = polars_sheet(pl.read_ndjson(data, schema=schema), source, first=1)
    except pl.exceptions.PolarsError:
        return None
    sheet.place_kind = "line"
    if len(sheet) != lines:
        sheet.places = np.flatnonzero([not text.isspace() for text in io.BytesIO(data)]) + 1
    return sheet


def _count(data: bytes, characters: bytes) -> list[int]:
    codes = np.frombuffer(data, np.uint8)
    blocks = [codes[first : first + _BLOCK] for first in range(0, len(codes), _BLOCK)]
    return [sum(int(np.count_nonzero(block == c)) for block in blocks) for c in characters]


def _deepest_line(data: bytes) -> int:
    """Return a bound on the nesting: the most opening brackets on one line."""
    return max(text.count(b"{") + text.count(b"[") for text in io.BytesIO(data))


def _lines(data: bytes, source: str) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(io.BytesIO(data), 1):
        if not text.isspace():
            yield line, _value(text.rstrip(), source, line)


def _value(text: bytes, source: str, line: int) -> Any:
    """Parse with Python, which also takes the `NaN` and `Infinity` that it writes."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"{source}, line {line + error.lineno - 1}"
        raise TaemsError(f"{place}: expected a whole JSON object: {error.msg}") from error
    except RecursionError as error:
        raise TaemsError(f"{source}, line {line}: the JSON is nested too deeply") from error
    except ValueError as error:
        raise TaemsError(f"{source}, line {line}: {error}") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is there twice")
    return record


def _from_records(
    source: str, size: int, records: Iterator[tuple[int, Any]], place_kind: str = "line"
) -> Sheet:
    places: list[int] = []
    cells: dict[str, dict[int, Any]] = {}
    for row, (place, record) in enumerate(records):
        if not isinstance(record, dict):
            raise TaemsError(f"{source}, {place_kind} {place}: expected a JSON object")
        places.append(place)
        for key, value in record.items():
            cells.setdefault(key, {})[row] = value
    check_cells(source, len(places), len(cells), entries=size)
    columns = {key: list(map(column.get, range(len(places)))) for key, column in cells.items()}
    sheet = memory_sheet(columns, None)
    sheet.source, sheet.place_kind, sheet.places = source, place_kind, np.array(places, np.int64)
    return sheet
