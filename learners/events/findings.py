"""All that the timing of a log shows: relations, windows, and what it leaves open."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from learners.events.effects import LEAST_RUNS, Target, find_effects
from learners.events.pace import pace_varies
from learners.events.relations import Link, link_effects, to_relations
from learners.events.runs import CLOCK, QUALITY, Effect, EffectKind, Runs
from learners.events.windows import find_deadlines, find_earliest_starts
from taems.model import Model
from taems.relations import Relation
from taems.sources import Sources
from taems.traces.data import Traces

FALSE_ALARM = 0.01  # the greatest chance that a log without relations is given one
_CELLS = 120_000_000  # runs times sources, over all methods, beyond which runs are sampled
_LEAST_SAMPLE = 3_000
_FEW_SUCCESSES = 5


class Suspect(NamedTuple):
    """A node that may act on a method in some way; None stands for the clock."""

    source: str | None
    kind: EffectKind


class Doubt(NamedTuple):
    """Something acts on `target`, and any of `suspects` may be it."""

    target: str
    suspects: tuple[Suspect, ...]


class Wider(NamedTuple):
    """`source` is taken to enable or disable `target`, but any part of `task` might do so."""

    source: str
    task: str
    kind: EffectKind
    target: str


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What `examine` found.

    Attributes
    ----------
    effects
        By method, what has to be taken out of its logged values.
    always, never
        By method, the methods that had quality before nearly all of its runs, and nearly none.
    seldom, fruitless
        The methods with too few runs to test, and those with enough that hardly earned quality.
    masked
        The facilitates and hinders whose target earned quality only with them, or only without.
    sample
        How many runs of a method were examined, if some method had more.
    """

    sources: Sources
    relations: tuple[Relation, ...]
    deadlines: dict[str, float]
    earliest_starts: dict[str, float]
    effects: dict[str, list[Effect]]
    doubts: tuple[Doubt, ...]
    wider: tuple[Wider, ...]
    always: dict[str, list[str]]
    never: dict[str, list[str]]
    seldom: tuple[str, ...]
    fruitless: tuple[str, ...]
    masked: tuple[Link, ...]
    sample: int | None


def examine(structure: Model, traces: Traces) -> Findings:
    """Test every node against every method of a log that has starts and finishes."""
    sources = Sources(structure, traces)
    pairs = len(sources) * len(traces.methods)
    looks, most = math.log(3 * pairs), max(_LEAST_SAMPLE, _CELLS // pairs)
    needed = looks - math.log(FALSE_ALARM)
    # Where the pace varies, having got further by the same time only shows a fast episode.
    finishes = traces.finish if pace_varies(traces) else None
    runs = (Runs.of(name, traces, sources, most).in_time_order(finishes) for name in traces.methods)
    targets = {own.method: find_effects(own, sources, needed) for own in runs}
    links = link_effects(targets, sources)
    relations = [r for link in links for r in to_relations(link, targets, sources, looks)]
    deadlines = find_deadlines(structure, targets)
    needs = _prerequisites(relations, sources)

    seldom = tuple(name for name, target in targets.items() if len(target.runs) < LEAST_RUNS)
    quality = dict(zip(traces.methods, traces.quality, strict=True))
    gives = {name: (row > 0).any() for name, row in quality.items()}

    def methods(numbers: list[int]) -> list[str]:
        return [sources.names[number] for number in numbers if number < len(traces.methods)]

    return Findings(
        sources=sources,
        relations=tuple(sorted(relations, key=lambda r: (r.target, r.source, r.kind))),
        deadlines=deadlines,
        earliest_starts=find_earliest_starts(structure, targets, traces),
        effects={
            name: [effect for effect in target.effects if effect not in target.rivals]
            for name, target in targets.items()
        },
        doubts=tuple(doubt for target in targets.values() for doubt in _doubts(target, sources)),
        wider=tuple(w for link in links for w in _wider(link, targets, sources, needs)),
        always={name: methods(target.always) for name, target in targets.items()},
        never={
            name: [
                other
                for other in methods(target.never)
                if name not in needs[other] and (gives[other] or other in seldom)
            ]
            for name, target in targets.items()
        },
        seldom=seldom,
        fruitless=tuple(
            name
            for name, target in targets.items()
            if name not in seldom
            and np.count_nonzero(quality[name]) < min(_FEW_SUCCESSES, len(target.runs) / 20)
        ),
        masked=tuple(link for link in links if _hides_quality(link)),
        sample=most if traces.ran.sum(axis=1).max(initial=0) > most else None,
    )


def _hides_quality(link: Link) -> bool:
    return link.effect.kind == "scales" and math.isinf(link.effect.shifts[QUALITY].error)


def _doubts(target: Target, sources: Sources) -> Iterator[Doubt]:
    for effect, rivals in target.rivals.items():
        ordered = sorted([effect, *rivals], key=lambda e: (e.source == CLOCK, e.source))
        suspects = (
            Suspect(None if e.source == CLOCK else sources.names[e.source], e.kind) for e in ordered
        )
        yield Doubt(target.runs.method, tuple(dict.fromkeys(suspects)))


def _wider(
    link: Link, targets: dict[str, Target], sources: Sources, needs: dict[str, set[str]]
) -> list[Wider]:
    """Return the smallest task that could have quality without the source, but was not seen to."""
    source, own = (
        sources.names[link.effect.source],
        (targets[m] for m in sources.methods_of[link.node]),
    )
    possible = set.intersection(
        *(
            {
                task
                for e, tasks in t.wider.items()
                if e.source == link.effect.source
                for task in tasks
            }
            for t in own
        )
    )
    tasks = [sources.names[task] for task in sorted(possible, key=sources.size)]
    return [
        Wider(source, task, link.effect.kind, link.node)
        for task in tasks
        if source not in needs[task]
    ][:1]


def _prerequisites(relations: list[Relation], sources: Sources) -> dict[str, set[str]]:
    """Return what each node cannot earn quality without. It can never come before those."""
    needs: dict[str, set[str]] = {name: set() for name in sources.methods_of}
    enables = [relation for relation in relations if relation.kind == "enables"]
    before = -1
    while enables and before != (before := sum(map(len, needs.values()))):
        for relation in enables:
            for method in sources.methods_of[relation.target]:
                needs[method] |= {relation.source} | needs[relation.source]
        for name in sources.model.task_order:
            task = sources.model.tasks[name]
            parts = [needs[child] | {child} for child in task.subtasks]
            needs[name] = set.union(*parts) if task.qaf == "min" else set.intersection(*parts)
    return needs
