"""Numbering the episodes, methods and agents that a column names."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taems.arrays import Ints
from taems.traces.names import name_in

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

    def grouped(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return a column's values episode by episode."""
        return values if self.order is None else values[self.order]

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
    ids = column.cast(pl.String).str.strip_chars().replace("", None)
    if ids.head(100).str.contains(r"^(0|-?[1-9]\d*)(\.0)?$").all():
        bare = ids.str.strip_suffix(".0")
        numbers = bare.cast(pl.Int64, strict=False)
        if numbers.cast(pl.String).eq_missing(bare).all():
            return numbers
    return ids


def group_episodes(ids: pl.Series) -> Episodes:
    """Group rows by their ids, none of which is null."""
    changes = (ids[1:] != ids[:-1]).arg_true().to_numpy()
    bounds = np.concatenate([[0], changes + 1, [len(ids)]]).astype(np.int64, copy=False)
    runs = ids.gather(bounds[:-1])
    if runs.is_sorted() or runs.n_unique() == len(runs):
        return Episodes(runs, bounds, None)
    rows = pl.DataFrame({"id": ids}).with_row_index("row").group_by("id", maintain_order=True).all()
    bounds = np.concatenate([[0], rows["row"].list.len().to_numpy()]).cumsum(dtype=np.int64)
    return Episodes(rows["id"], bounds, rows["row"].explode().to_numpy().astype(np.int64))


def number_names(column: pl.Series) -> tuple[tuple[str, ...], NDArray[np.int32]]:
    """Return the distinct names, sorted, and each row's index among them: -1 for a blank."""
    if column.dtype.is_float():
        column = episode_ids(column)
    cells = column.cast(pl.String)
    # Looking cells up among the names of the first rows is quicker than finding all names first.
    spellings = cells.head(_NAMES_SAMPLED).drop_nulls().unique()
    codes = cells.cast(pl.Enum(spellings), strict=False)
    if codes.null_count() > cells.null_count():
        spellings = cells.drop_nulls().unique()
        codes = cells.cast(pl.Enum(spellings))
    meant = [name_in(spelling) for spelling in spellings]
    names = tuple(sorted(set(meant) - {""}))
    places = {name: place for place, name in enumerate(names)}
    lookup = pl.Series([places.get(name, -1) for name in meant], dtype=pl.Int32)
    return names, lookup.gather(codes.to_physical()).fill_null(-1).to_numpy()
