"""Decker and Lesser's five mechanisms, by name and by number."""

from collections.abc import Iterable

from taems.errors import TaemsError, did_you_mean

MECHANISMS = ("views", "results", "redundancy", "enables", "facilitates")
BY_VIEWS, BY_RESULTS, BY_REDUNDANCY, BY_ENABLES, BY_FACILITATES = range(len(MECHANISMS))
SILENT = -1

# Each mechanism for a relation also covers its mirror image.
FOR_RELATION = {
    "enables": BY_ENABLES,
    "disables": BY_ENABLES,
    "facilitates": BY_FACILITATES,
    "hinders": BY_FACILITATES,
}


def parse_mechanisms(names: str | Iterable[str]) -> frozenset[int]:
    """Return the numbers of the named mechanisms. A text may list several, or say all or none."""
    texts = [names] if isinstance(names, str) else names
    chosen: set[int] = set()
    for word in " ".join(map(str, texts)).replace(",", " ").split():
        if (name := word.casefold()) == "all":
            chosen.update(range(len(MECHANISMS)))
        elif name in MECHANISMS:
            chosen.add(MECHANISMS.index(name))
        elif name != "none":
            hint = did_you_mean(word, MECHANISMS) or f"; the mechanisms are {', '.join(MECHANISMS)}"
            raise TaemsError(f"unknown mechanism {word!r}{hint}")
    return frozenset(chosen)
