"""What a log leaves open, in sentences."""

from collections.abc import Iterable, Iterator

from learners.events.findings import Doubt, Findings
from taems.errors import count_of, some_of
from taems.text import printable

_SHOWN = 3  # sentences of one kind
_VERBS = {"enables": "enables", "disables": "disables", "scales": "facilitates or hinders"}


def listed(names: Iterable[str]) -> str:
    """Return the first few names, fit to print."""
    return some_of([printable(name) for name in names], 4)


def open_questions(findings: Findings) -> Iterator[str]:
    """Say which relations the log could not have shown, and which it cannot attribute."""
    yield from map(_doubt, findings.doubts[:_SHOWN])
    if rest := findings.doubts[_SHOWN:]:
        yield f"The same kind of doubt holds for {listed(dict.fromkeys(d.target for d in rest))}."
    for wider in findings.wider[:_SHOWN]:
        source, task, kind, target = map(printable, wider)
        yield (
            f"The log cannot tell whether only {source} {kind} {target}, as the model has it, or "
            f"{task} does: let {task} earn quality without {source} first."
        )
    if findings.fruitless:
        names = listed(findings.fruitless)
        yield f"Quality was never or hardly ever earned by {names}: an enabler may be missing."
    for node, effect in findings.masked[:_SHOWN]:
        source, target = printable(findings.sources.names[effect.source]), printable(node)
        yield (
            f"{target} earned quality only with {source} before it, or only without, so the log "
            f"cannot tell whether {source} changes that quality too."
        )
    if findings.seldom:
        yield f"There are too few runs of {listed(findings.seldom)} to tell what acts on them."
    seldom, after = set(findings.seldom), {n: set(names) for n, names in findings.always.items()}
    always = {
        name: names for name, names in findings.always.items() if names and name not in seldom
    }
    never = {
        name: unseen
        for name, names in findings.never.items()
        if name not in seldom
        and (unseen := [n for n in names if n not in seldom and name not in after[n]])
    }
    yield from _orders(always, "nearly always ran after", "needs or is affected by", "first")
    yield from _orders(never, "hardly ever ran after a success of", "is affected by", "afterwards")


def _orders(pairs: dict[str, list[str]], seen: str, unknown: str, when: str) -> Iterator[str]:
    names = sorted(pairs, key=lambda name: len(pairs[name]))
    for name in names[:_SHOWN]:
        method, them = printable(name), "it" if len(pairs[name]) == 1 else "them"
        yield (
            f"{method} {seen} {listed(pairs[name])}, so the log cannot tell whether {method} "
            f"{unknown} {them}: run {method} {when}."
        )
    if rest := names[_SHOWN:]:
        count = count_of(sum(len(pairs[name]) for name in rest), "more pair")
        yield f"The same holds for {count}, with {listed(rest)}."


def _doubt(doubt: Doubt) -> str:
    kinds = {kind for source, kind in doubt.suspects if source is not None}
    verb = _VERBS[min(kinds)] if len(kinds) == 1 else "blocks"

    def name(source: str | None, kind: str) -> str:
        if source is None:
            return "the time of its start" if kind == "scales" else "a deadline"
        return (
            f"the lack of {printable(source)}"
            if verb == "blocks" and kind == "enables"
            else printable(source)
        )

    suspects = " or ".join(name(*suspect) for suspect in doubt.suspects[:4])
    suspects += " or another" * (len(doubt.suspects) > 4)
    return (
        f"Something {verb} {printable(doubt.target)}, but the log cannot tell "
        f"whether it is {suspects}: vary what runs before it, and when."
    )
