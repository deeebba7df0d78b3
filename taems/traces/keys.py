"""Numbering the episodes, methods and agents that a column names."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taems.arrays import Ints
from taems.errors import TaemsError
from taems.traces.names import name_in
from taems.traces.sheet import Sheet

_NAMES_SAMPLED = 20_000


@dataclass(frozen=True)
class Episodes:
    """The distinct ids in order of appearance, and which rows belong to each.

    `order` lists the rows episode by episode, or is None if they already stand so. Episode `e`
    has the entries `bounds[e]` to `bounds[e + 1]` of that list.
    """

    ids: pl.Series
    bounds: Ints
    order: Ints | None

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def of_row(self) -> Ints:
        """Each row's episode."""
        episodes = np.repeat(np.arange(len(self)), np.diff(self.bounds))
        if self.order is not None:
            episodes[self.order] = episodes.copy()
        return episodes

    @cached_property
    def labels(self) -> NDArray[Any]:
        """The ids as an array."""
        return self.ids.to_numpy()

    def grouped(self, cells: pl.Series) -> pl.Series:
        """Return a column's cells episode by episode."""
        return cells if self.order is None else cells.gather(self.order)

    def all_alike(self, grouped: pl.Series) -> bool:
        """Tell whether all cells within each episode are equal."""
        between = np.zeros(len(grouped) + 1, np.bool_)
        between[self.bounds] = True
        return bool(between[_bounds(grouped.rle().struct.field("len"))].all())

    def rows(self, episode: int) -> Ints:
        """Return the rows of one episode."""
        entries = np.arange(self.bounds[episode], self.bounds[episode + 1])
        return entries if self.order is None else self.order[entries]


def episode_ids(column: pl.Series) -> pl.Series:
    """Return ids as whole numbers if they all are, or else as text; blanks become null."""
    if column.dtype.is_integer() and column.dtype not in (pl.UInt64, pl.Int128):
        return column.cast(pl.Int64)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.dtype == pl.String and (numbers := _whole_numbers(column)) is not None:
        return numbers
    ids = column.cast(pl.String).str.strip_chars().replace("", None)
    numbers = _whole_numbers(ids.str.strip_suffix(".0"))
    return ids if numbers is None else numbers


def _whole_numbers(texts: pl.Series) -> pl.Series | None:
    """Return numbers only if nothing is lost, as the zeros of `007` would be."""
    numbers = texts.cast(pl.Int64, strict=False)
    if numbers.null_count() > texts.null_count():
        return None
    return numbers if numbers.cast(pl.String).eq_missing(texts).all() else None


def group_episodes(column: pl.Series) -> Episodes:
    """Group rows by the ids in a column. Rows without one form an episode whose id is null."""
    lengths, runs = column.rle().struct.unnest().get_columns()
    runs = episode_ids(runs)
    if all_distinct(runs):
        return Episodes(runs, _bounds(lengths), None)
    ids = runs.gather(np.repeat(np.arange(len(runs)), lengths.to_numpy()))
    rows = pl.DataFrame({"id": ids}).with_row_index("row").group_by("id", maintain_order=True).all()
    order = rows["row"].explode().to_numpy().astype(np.int64)
    return Episodes(rows["id"], _bounds(rows["row"].list.len()), order)


def without_unnumbered(sheet: Sheet, column: int) -> Episodes:
    """Skip the rows that have no episode id, and group the others."""
    sheet.skip(episode_ids(sheet.columns[column]).is_null().to_numpy(), "without an episode id")
    if not len(sheet):
        raise TaemsError(f"{sheet.source}: no row has an episode id")
    return group_episodes(sheet.columns[column])


def all_distinct(ids: pl.Series) -> bool:
    """Tell whether no id repeats; quickly where they rise."""
    return bool((ids[1:] > ids[:-1]).all(ignore_nulls=False)) or ids.n_unique() == len(ids)


def _bounds(lengths: pl.Series) -> Ints:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths.to_numpy(), dtype=np.int64, out=bounds[1:])
    return bounds


def number_names(column: pl.Series) -> tuple[tuple[str, ...], pl.Series]:
    """Return the distinct names, sorted, and each row's index among them: null for a blank."""
    spellings, codes = (
        _categories(column) if isinstance(column.dtype, pl.Categorical) else _coded(column)
    )
    meant = [name_in(spelling) for spelling in spellings]
    names = tuple(sorted(set(meant) - {""}))
    if list(names) == meant:
        return names, codes
    places = {name: place for place, name in enumerate(names)}
    kind = pl.Int8 if len(names) < 128 else pl.Int32
    return names, pl.Series([places.get(name) for name in meant], dtype=kind).gather(codes)


def _categories(column: pl.Series) -> tuple[list[str], pl.Series]:
    """Return the text for each code, blank for a code that is not used, and each row's code."""
    used = column.unique().drop_nulls()
    texts = dict(zip(used.to_physical(), used, strict=True))
    return [texts.get(code, "") for code in range(max(texts, default=0) + 1)], column.to_physical()


def _coded(column: pl.Series) -> tuple[list[str], pl.Series]:
    cells = (episode_ids(column) if column.dtype.is_float() else column).cast(pl.String)
    # Looking cells up among the names of the first rows is quicker than finding all names first.
    spellings = cells.head(_NAMES_SAMPLED).drop_nulls().unique().sort()
    codes = _places_among(spellings, cells)
    if codes.null_count() > cells.null_count():
        spellings = cells.drop_nulls().unique().sort()
        codes = _places_among(spellings, cells)
    return spellings.to_list(), codes


def indices(codes: pl.Series) -> NDArray[np.int32]:
    """Return what `number_names` gave as an array, with -1 for a blank."""
    return codes.cast(pl.Int32).fill_null(-1).to_numpy()


def _places_among(spellings: pl.Series, cells: pl.Series) -> pl.Series:
    places = pl.first().cast(pl.Enum(spellings), strict=False).to_physical()
    return cells.to_frame().lazy().select(places).collect().to_series()
