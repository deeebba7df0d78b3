"""The one error that bad input raises, and the phrases that its messages share."""

import difflib
import importlib
from collections.abc import Iterable, Sequence
from types import ModuleType


class TaemsError(ValueError):
    """Bad input or usage. The message names the file, the place and the cause."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence ending that offers the nearest known name, or nothing."""
    by_folded = {option.casefold(): option for option in known}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[matches[0]]!r}?" if matches else ""


def some_of(items: Sequence[object], most: int = 8) -> str:
    """List the first few items, and count the rest."""
    listed = ", ".join(map(str, items[:most]))
    return listed if len(items) <= most else f"{listed} and {len(items) - most:,} more"


def count_of(number: int, noun: str) -> str:
    """Return `1 row` or `2,000 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise TaemsError(
            f"this needs the extra '{extra}', because {module} is not installed: "
            f'run pip install ".[{extra}]" in the taems source folder'
        ) from error
