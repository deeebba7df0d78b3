"""Each episode's overall quality, from its rows or from a second file."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from taems.arrays import Floats, Ints
from taems.errors import TaemsError, count_of, some_of
from taems.traces.keys import Episodes, without_unnumbered
from taems.traces.names import is_unnamed
from taems.traces.numbers import Numbers, floats, has_numbers, read_numbers
from taems.traces.options import WhichTotal
from taems.traces.sheet import Sheet


@dataclass(frozen=True)
class Totals:
    """A column's name, its value for each episode, and by episode some texts that stood there."""

    name: str
    values: Floats
    texts: dict[int, str]


def read_target(sheet: Sheet, column: int) -> Numbers:
    """Read the column that is to be explained, which must have a number somewhere."""
    numbers = read_numbers(sheet, column)
    if not has_numbers(numbers.cells):
        cause = f"the target column {sheet.name(column)!r} has no numbers"
        if len(numbers.bad):
            row = numbers.bad[0]
            raise sheet.fault(row, f"{cause}, only text such as {sheet.text(column, row)!r}")
        raise TaemsError(f"{sheet.source}: {cause}")
    return numbers


def totals_in(sheet: Sheet, column: int, episodes: Episodes, which: WhichTotal | None) -> Totals:
    """Return the total that stands on one or more rows of each episode."""
    numbers = read_target(sheet, column)
    cells = episodes.grouped(numbers.cells)
    if episodes.all_alike(cells):
        total = floats(cells.gather(episodes.bounds[:-1]))
    else:
        total, conflicts = _chosen(floats(cells), episodes.bounds, which)
        if len(conflicts) and which is None:
            raise _two_totals(sheet, column, floats(numbers.cells), episodes, int(conflicts[0]))
        if len(conflicts):
            count = count_of(len(conflicts), "episode")
            sheet.note(f"took the {which} total in {count} with different ones")
    texts = {int(episodes.of_row[row]): sheet.text(column, row) for row in numbers.first_bad}
    return Totals(sheet.name(column), total, texts)


def _chosen(values: Floats, bounds: Ints, which: WhichTotal | None) -> tuple[Floats, Ints]:
    """Return each episode's first or last number, and the episodes that have others too."""
    filled = np.flatnonzero(~np.isnan(values))
    cuts = np.searchsorted(filled, bounds)
    chosen = filled.take(cuts[1:] - 1 if which == "last" else cuts[:-1], mode="clip")
    total = np.where(np.diff(cuts) > 0, values[chosen], np.nan)
    others = filled[values[filled] != np.repeat(total, np.diff(cuts))]
    return total, np.unique(np.searchsorted(bounds, others, side="right") - 1)


def _two_totals(
    sheet: Sheet, column: int, values: Floats, episodes: Episodes, episode: int
) -> TaemsError:
    rows = episodes.rows(episode)
    rows = rows[~np.isnan(values[rows])]
    first, other = rows[0], rows[(values[rows] != values[rows[0]]).argmax()]
    return sheet.fault(
        other,
        f"episode {episodes.ids[episode]!r} has two totals: {sheet.text(column, other)} here and "
        f"{sheet.text(column, first)} on {sheet.at(first)}; correct one, or say which counts with "
        "--which-total first or --which-total last",
    )


def totals_from(
    sheet: Sheet, target: str | None, which: WhichTotal | None
) -> tuple[pl.Series, Totals]:
    """Return the episode ids of a file of totals, and the totals."""
    id_column = sheet.require("episode", "for the episode ids; name it with --column episode=NAME")
    others = [p for p, h in enumerate(sheet.headers) if p != id_column and not is_unnamed(h)]
    if target is None and len(others) == 1:
        column = others[0]
    else:
        usual = "episode_quality" if sheet.has("episode_quality") else "quality"
        purpose = "for the totals (name it with --target)"
        column = sheet.require(target or usual, purpose, exact_first=target is not None)
    episodes = without_unnumbered(sheet, id_column)
    return episodes.ids, totals_in(sheet, column, episodes, which)


def match_totals(sheet: Sheet, own_ids: pl.Series, totals: Totals, ids: pl.Series) -> Totals:
    """Put the totals of a second file, `sheet`, in the order of the log's `ids`."""
    if own_ids.dtype != ids.dtype:
        own_ids, ids = own_ids.cast(pl.String), ids.cast(pl.String)
    places = ids.replace_strict(own_ids, np.arange(len(own_ids)), default=-1).to_numpy()
    if (places < 0).all():
        raise TaemsError(
            f"{sheet.source}: none of its episodes, such as {own_ids[0]!r}, is in the log, "
            f"which has ids such as {ids[0]!r}"
        )
    spare = own_ids.filter(~own_ids.is_in(ids.implode()))
    if len(spare):
        count, listed = count_of(len(spare), "episode"), some_of(spare.to_list())
        sheet.note(f"skipped the totals of {count} that the log does not have ({listed})")
    with_text = np.flatnonzero(np.isin(places, list(totals.texts)))
    texts = {int(episode): totals.texts[places[episode]] for episode in with_text}
    return Totals(totals.name, np.where(places < 0, np.nan, totals.values[places]), texts)
