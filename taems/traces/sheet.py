"""The columns of one file or frame, before they are given a meaning."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from taems.arrays import Flags, Ints
from taems.errors import TaemsError, count_of, did_you_mean, some_of
from taems.traces.names import folded, name_in

NO_VALUE = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "\u2013", "\u2014")


@dataclass(kw_only=True)
class Sheet:
    """Columns under headers, which may repeat.

    Attributes
    ----------
    places
        What the user calls each row, after the word `place_kind`: its line in a text file.
    decimal
        The decimal mark if the user has named it.
    may_group_by_points
        The file looks continental, so that `1.234` may be a whole number.
    """

    source: str
    headers: list[str]
    columns: list[pl.Series]
    places: Ints | range
    place_kind: str = "line"
    decimal: str | None = None
    may_group_by_points: bool = False
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.places)

    def at(self, row: int) -> str:
        """Return `line 12`."""
        return f"{self.place_kind} {self.places[row]}"

    def fault(self, row: int, cause: str) -> TaemsError:
        """Return the error for a row."""
        return TaemsError(f"{self.source}, {self.at(row)}: {cause}")

    def note(self, text: str) -> None:
        """Record something that was skipped or assumed."""
        self.notes.append(f"{self.source}: {text}")

    def name(self, column: int) -> str:
        """Return a column's name."""
        return name_in(self.headers[column])

    def text(self, column: int, row: int) -> str:
        """Return the start of what a cell holds."""
        cell = self.columns[column][int(row)]
        return "" if cell is None else str(cell).strip()[:60]

    def place_array(self) -> Ints:
        """Return `places` as an array."""
        if isinstance(self.places, range):
            return np.arange(self.places.start, self.places.stop)
        return self.places

    def skip(self, rows: Flags, kind: str) -> None:
        """Take these rows out, and count them in a note."""
        if rows.any():
            places = self.place_array()
            where = f"{self.place_kind} {some_of(places[rows].tolist())}"
            self.note(f"skipped {count_of(int(rows.sum()), 'row')} {kind} ({where})")
            kept = pl.Series(~rows)
            self.columns = [column.filter(kept) for column in self.columns]
            self.places = places[~rows]

    def skip_empty_rows(self) -> None:
        """Take out the rows that have nothing in any cell."""
        empty = np.ones(len(self), np.bool_)
        for column in sorted(self.columns, key=is_text):
            if not is_text(column) and not column.has_nulls():
                return
            empty &= is_blank(column)
            if not empty.any():
                return
        self.skip(empty, "without any value")

    def find(self, name: str, *, exact_first: bool = False) -> int | None:
        """Return the column with this name, whatever its spaces and letter case."""
        found = self._matches(name, exact_first)
        if len(found) > 1:
            raise self.repeated(name, found)
        return found[0] if found else None

    def has(self, name: str) -> bool:
        """Tell whether any column has this name."""
        return bool(self._matches(name, exact_first=False))

    def require(self, name: str, purpose: str, *, exact_first: bool = False) -> int:
        """Return the column with this name, or say what it is needed for."""
        column = self.find(name, exact_first=exact_first)
        if column is None:
            raise self.missing(name, purpose)
        return column

    def missing(self, name: str, purpose: str) -> TaemsError:
        """Return the error for a column that is not there."""
        names = [self.name(column) for column in range(len(self.headers))]
        listed = some_of([repr(name[:60]) for name in names], 20)
        hint = did_you_mean(name, names) or "."
        advice = " If that should be several, give --separator." if len(names) == 1 else ""
        return TaemsError(
            f"{self.source}: there is no column named {name!r} {purpose}{hint} "
            f"The columns are {listed}.{advice}"
        )

    def repeated(self, name: str, columns: Sequence[int]) -> TaemsError:
        """Return the error for a name that several columns have."""
        numbers = " and ".join(str(column + 1) for column in columns[:8])
        return TaemsError(
            f"{self.source}: columns {numbers} are both named {name!r}; rename one in the file, "
            f"or by its number with --column 'other name=#{columns[-1] + 1}'"
        )

    def rename(self, columns: Mapping[str, str]) -> None:
        """Give columns the names that the user asks for, and drop those that had such a name."""
        chosen = {
            name: self.require(old, f"to read as {name!r}", exact_first=True)
            for name, old in columns.items()
            if old
        }
        for column, count in Counter(chosen.values()).items():
            if count > 1:
                raise TaemsError(f"{self.source}: column {self.name(column)!r} is given two names")
        replaced = {column for name in columns for column in self._matches(name, False)}
        for column in replaced:
            self.headers[column] = ""
        for name, column in chosen.items():
            self.headers[column] = name

    def _matches(self, name: str, exact_first: bool) -> list[int]:
        key, tidy = folded(name), name_in(name)
        found = [place for place, header in enumerate(self.headers) if folded(header) == key]
        if exact_first:
            found = [place for place in found if self.name(place) == tidy] or found
            found = found or [p for p in range(len(self.headers)) if self.name(p) == tidy]
        if name[:1] == "#" and name[1:].isdecimal() and name not in self.headers:
            return [int(name[1:]) - 1] if 0 < int(name[1:]) <= len(self.headers) else []
        return found


def is_text(column: pl.Series) -> bool:
    """Tell whether a column holds strings, or codes for them."""
    return isinstance(column.dtype, pl.String | pl.Categorical)


def is_blank(column: pl.Series) -> Flags:
    """Return which cells have nothing but spaces."""
    if is_text(column):
        return (column.cast(pl.String).str.strip_chars() == "").fill_null(True).to_numpy()
    return column.is_null().to_numpy()
