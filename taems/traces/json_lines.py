"""The columns of JSON Lines text: an object on each line."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from taems.errors import TaemsError
from taems.traces.content import Content
from taems.traces.in_memory import memory_sheet, polars_sheet
from taems.traces.limits import check_cells
from taems.traces.sheet import Sheet

_HEAD_LINES, _MOST_SPARSE, _EXACT_DIGITS = 200, 20, 13


def read_json(text: Content, source: str) -> Sheet:
    """Read UTF-8 text with an object on each line, or with one list of objects."""
    if text.head().lstrip().startswith(b"["):
        records = _value(text.rewound().read(), source, 1)
        return _from_records(source, len(text), enumerate(records, 1), "record")
    return _parse_quickly(text, source) or _from_records(source, len(text), _lines(text, source))


def _parse_quickly(text: Content, source: str) -> Sheet | None:
    """Parse with Polars; return None if it refuses the text, or must not see it."""
    lines, objects, lists, keys, *nulls = text.count(b"\n", b"{", b"[", b'":', b":null", b": null")
    lines += not text.ends_with_newline()
    if (objects != lines or lists) and _deepest_line(text) > 50:  # Polars recurses without a limit
        return None
    head = _from_records(source, len(text), islice(_lines(text, source), _HEAD_LINES))
    if len(head.headers) * lines > _MOST_SPARSE * keys:  # Polars is quadratic in rare keys
        return None
    try:
        frame = _guided_by(head, text)
        if frame is None or sum(map(pl.Series.count, frame)) != keys - sum(nulls):
            schema = pl.scan_ndjson(text.rewound(), infer_schema_length=None).collect_schema()
            check_cells(source, lines, len(schema), entries=len(text))
            frame = pl.read_ndjson(text.rewound(), schema=schema)
    except pl.exceptions.PolarsError:
        return None
    sheet = polars_sheet(frame, source, first=1)
    sheet.place_kind = "line"
    if len(sheet) != lines:
        sheet.places = np.flatnonzero([not line.isspace() for line in text.rewound()]) + 1
    return sheet


def _guided_by(head: Sheet, text: Content) -> pl.DataFrame | None:
    """Parse in one pass, with the keys of the first lines. Other keys and values may get lost."""
    try:
        types = pl.scan_ndjson(text.rewound(), infer_schema_length=len(head)).collect_schema()
        for key, cells in zip(head.headers, head.columns, strict=True):
            # Polars would cut the fraction off a later number.
            if types[key].is_integer():
                small = (cells.str.len_bytes() < _EXACT_DIGITS).all()
                types[key] = pl.Float64() if small else pl.String()
        return pl.read_ndjson(text.rewound(), schema=types)
    except pl.exceptions.PolarsError:
        return None


def _deepest_line(text: Content) -> int:
    """Return a bound on the nesting: the most opening brackets on one line."""
    return max(line.count(b"{") + line.count(b"[") for line in text.rewound())


def _lines(text: Content, source: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.rewound(), 1):
        if not line.isspace():
            yield number, _value(line.rstrip(), source, number)


def _value(data: bytes, source: str, line: int) -> Any:
    """Parse with Python, which also takes the `NaN` and `Infinity` that it writes."""
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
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
