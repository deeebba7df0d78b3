"""How the names of methods, agents and columns are spelt in a trace file.

A leading apostrophe marks a name that would otherwise be taken for something else: by a
spreadsheet for a formula, number or date, or by our reader for a standard column.
"""

import functools
import re
import unicodedata

EVENT_COLUMNS = (
    "episode",
    "agent",
    "method",
    "start",
    "finish",
    "quality",
    "cost",
    "episode_quality",
)
_MARK = "'"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_NOT_TEXT_IN_A_SPREADSHEET = re.compile(
    rf"[=+\-@\uff1d\uff0b\uff0d\uff20].*|true|false|[(.$€£]*\d[\d\s.,:/%()e+\-]*([ap]m)?"
    rf"|{_MONTH}[ \-/]?\d+|\d+[ \-/]?{_MONTH}([ \-/]?\d+)?",
    re.IGNORECASE | re.DOTALL,
)


@functools.lru_cache(1 << 17)
def folded(name: str) -> str:
    """Return what `Episode Quality`, `episodeQuality` and `#episode_quality` have in common."""
    return re.sub(r"[\s_.#\-]", "", unicodedata.normalize("NFKC", name).casefold()) or name


def name_in(cell: str) -> str:
    """Return the name that a cell stands for."""
    if cell.startswith(_MARK) and _may_be_marked(cell.lstrip(_MARK)):
        return cell[1:]
    return _tidied(cell)


def cell_for(name: str, *, spreadsheet: bool, header: bool = False) -> str:
    """Return the cell from which `name_in` gives this name back."""
    marked = (
        name_in(name) != name
        or (name.startswith(_MARK) and _may_be_marked(name.lstrip(_MARK)))
        or (header and _is_reserved(name))
        or (spreadsheet and _NOT_TEXT_IN_A_SPREADSHEET.fullmatch(name))
    )
    return _MARK + name if marked else name


def is_unnamed(header: str) -> bool:
    """Tell whether a column has no name, or the one that pandas gives to its row numbers."""
    return re.fullmatch(r"\s*|Unnamed: \d+|__index_level_\d+__", header) is not None


def _tidied(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip().strip("\0\ufeff"))


def _is_reserved(name: str) -> bool:
    return folded(name) in ("episode", "method", "quality", "episodequality") or is_unnamed(name)


def _may_be_marked(name: str) -> bool:
    odd = _tidied(name) != name or _is_reserved(name)
    return odd or _NOT_TEXT_IN_A_SPREADSHEET.fullmatch(name) is not None
