"""What the user can tell the reader about a log."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, get_args

from taems.errors import TaemsError, did_you_mean
from taems.traces.data import Layout

Repeats = Literal["first", "last", "best"]
WhichTotal = Literal["first", "last"]
Decimal = Literal["point", "comma"]
Dates = Literal["day-first", "month-first", "serial", "numbers"]


class ReadOptions(TypedDict, total=False):
    """Options of `read_traces`. None means the same as leaving one out.

    Attributes
    ----------
    totals
        A file or frame with each episode's total; for several logs, a list with one for each.
    columns
        Our name for a column, and the log's: `{"method": "Activity"}`. An empty name says that
        the log has no such column.
    table_target
        The target if none is given, the log is a table, and it has such a column.
    layout
        Needed only where the columns would suggest the other one.
    repeats
        Which run counts when a method ran twice in one episode.
    which_total
        Which total counts when an episode has two different ones.
    decimal
        The decimal mark, where the file does not show what `1.234` or `1,234` means.
    dates
        The order, where the file does not show what `01/02/2024` means; or whether a time such
        as `45322.57` is a spreadsheet's `serial` date, or like other `numbers`.
    separator, encoding
        Of a text file, in place of the detected ones.
    names
        The column names of a plain numpy array.
    """

    totals: Any
    columns: Mapping[str, str] | None
    table_target: str | None
    layout: Layout | None
    repeats: Repeats | None
    which_total: WhichTotal | None
    decimal: Decimal | None
    dates: Dates | None
    separator: str | None
    encoding: str | None
    names: Sequence[str] | None


_CHOICES = {
    "layout": get_args(Layout),
    "repeats": get_args(Repeats),
    "which_total": get_args(WhichTotal),
    "decimal": get_args(Decimal),
    "dates": get_args(Dates),
}


def check_options(options: Mapping[str, object]) -> None:
    """Refuse an unknown option, or an unknown choice for one."""
    known = ReadOptions.__annotations__
    for name, value in options.items():
        if name not in known:
            raise TaemsError(f"there is no option named {name!r}{did_you_mean(name, known)}")
        if value is not None and name in _CHOICES and value not in _CHOICES[name]:
            raise TaemsError(f"{name} must be {' or '.join(_CHOICES[name])}, not {value!r}")
