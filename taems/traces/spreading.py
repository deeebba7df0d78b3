"""From columns of events to arrays with a row per method and a column per episode."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from taems.errors import count_of
from taems.traces.data import ABSENT
from taems.traces.keys import Episodes, indices
from taems.traces.numbers import floats
from taems.traces.options import Repeats
from taems.traces.sheet import Sheet
from taems.traces.threads import in_threads

_CELLS_PER_BLOCK = 1 << 19  # one array's block fits in the cache


def spread(
    episodes: Episodes, method: pl.Series, methods: int, columns: Mapping[str, pl.Series]
) -> dict[str, Any]:
    """Return an array for each column, and `ran`. Rows without a method are left out."""
    width = len(episodes)
    absent = {name: ABSENT[name] for name in columns} | {"ran": False}
    # Rows without a method land in a spare row at the end.
    arrays = {n: np.empty((methods + 1, width), np.result_type(v)) for n, v in absent.items()}
    method = episodes.grouped(method)
    columns = {name: episodes.grouped(cells) for name, cells in columns.items()}
    step = max(64, _CELLS_PER_BLOCK // methods)

    def fill(first: int) -> None:
        last = min(first + step, width)
        rows = slice(int(episodes.bounds[first]), int(episodes.bounds[last]))
        cells = method[rows].cast(pl.Int64).fill_null(methods).to_numpy() * width
        cells += np.repeat(np.arange(first, last), np.diff(episodes.bounds[first : last + 1]))
        for name, array in arrays.items():
            array[:-1, first:last] = absent[name]
            as_array = indices if name == "agent" else floats
            array.ravel()[cells] = True if name == "ran" else as_array(columns[name][rows])

    in_threads(fill, range(0, width, step), methods * width)
    return {name: array[:-1] for name, array in arrays.items()}


def without_repeats(
    sheet: Sheet,
    episodes: Episodes,
    methods: Sequence[str],
    method: pl.Series,
    columns: Mapping[str, pl.Series],
    rule: Repeats | None,
) -> pl.Series:
    """Blank the method of each row that does not count because another run of it does."""
    places = indices(method)
    rows = np.flatnonzero(places >= 0)
    cell = episodes.of_row[rows] * len(methods) + places[rows]
    clock = columns.get("start", columns.get("finish"))
    time = rows if clock is None else floats(clock)[rows]
    ranks: dict[Repeats | None, list[Any]] = {
        None: [rows],
        "first": [rows, time],
        "last": [-rows, -time],
        "best": [rows, time, -floats(columns["quality"])[rows]],
    }
    order = np.lexsort([*ranks[rule], cell])
    again = np.flatnonzero(np.diff(cell[order]) == 0)
    if rule is None:
        first, second = rows[order[again[0] : again[0] + 2]]
        raise sheet.fault(
            second,
            f"{methods[places[first]]!r} ran twice in episode "
            f"{episodes.ids[int(episodes.of_row[first])]!r}, here and on {sheet.at(first)}; "
            "say which run counts with --repeats first, last or best",
        )
    sheet.note(f"skipped {count_of(len(again), 'repeated run')}; the {rule} run counts")
    return method.clone().scatter(np.sort(rows[order[again + 1]]), None)
