"""From the effects on single methods to the relations of a model."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from learners.events.contrasts import TIE, best_delay
from learners.events.effects import Target
from learners.events.numbers import significant
from learners.events.runs import CLOCK, Effect, Shift
from learners.events.scaling import with_shifts
from taems.evidence import Evidence
from taems.relations import POWERS, Relation
from taems.sources import Sources

_DISSENT = 8.0  # how much worse, in nats, a method may be explained by its task's relation


class Link(NamedTuple):
    """An effect on a node."""

    node: str
    effect: Effect


class _Member(NamedTuple):
    """A method under a task, and its own effect that a relation to the task would replace."""

    target: Target
    own: Effect | None


def link_effects(targets: Mapping[str, Target], sources: Sources) -> list[Link]:
    """Return each effect on the highest node all of whose methods feel it, and update `targets`."""
    links: list[Link] = []
    free = {
        name: [e for e in target.effects if e.source != CLOCK and e not in target.rivals]
        for name, target in targets.items()
    }
    for task in reversed(sources.model.task_order):
        methods = sorted(sources.methods_of[task])
        if len(sources.model.tasks[task].subtasks) < 2:
            continue
        tried = set()
        for name, seed in [(method, effect) for method in methods for effect in free[method]]:
            inside = not sources.methods_of[sources.names[seed.source]].isdisjoint(methods)
            key = seed.kind, seed.source, seed.delay
            if inside or key in tried or seed not in free[name]:
                continue
            tried.add(key)
            members = [_Member(targets[m], _like(seed, free[m], sources)) for m in methods]
            if (shared := _shared(seed, members)) is not None:
                links.append(Link(task, shared))
                for method, (target, own) in zip(methods, members, strict=True):
                    free[method] = [effect for effect in free[method] if effect is not own]
                    target.effects = [e for e in target.effects if e is not own] + [shared]
    return links + [Link(name, effect) for name, effects in free.items() for effect in effects]


def _like(seed: Effect, effects: list[Effect], sources: Sources) -> Effect | None:
    similar = [e for e in effects if e.kind == seed.kind and sources.nested(e.source, seed.source)]
    return min(similar, key=lambda effect: effect.source != seed.source, default=None)


def _shared(seed: Effect, members: list[_Member]) -> Effect | None:
    """Return one effect for all the members, if it explains each about as well as its own."""
    if 3 * sum(own is not None for _, own in members) < len(members):
        return None
    effect = seed
    if seed.kind == "scales":
        fits = [with_shifts(t.runs, t.apart_from(own), seed).shifts for t, own in members]
        pooled = [_pool(shifts) for shifts in zip(*fits, strict=True)]
        if None in pooled:
            return None
        effect = dataclasses.replace(seed, shifts=tuple(filter(None, pooled)))
    weights = [target.weights(effect, own) for target, own in members]
    gaps = [target.runs.gap(seed.source) for target, _ in members]
    delay, _ = best_delay(np.concatenate(gaps), np.concatenate(weights))
    effect = dataclasses.replace(effect, delay=delay)
    supporters = 0
    for (target, own), gap, weight in zip(members, gaps, weights, strict=True):
        score = weight[effect.active(gap)].sum()
        if own is not None:
            rival = weight[own.active(target.runs.gap(own.source))].sum()
        else:  # without an enables, a method behaves as if it were always active
            rival = weight[~np.isnan(gap)].sum() if seed.kind == "enables" else 0.0
        if score < rival - (TIE if own is None else _DISSENT):
            return None
        supporters += own is not None or score > rival + TIE
    if supporters < max(2, len(members) / 2):
        return None
    surprise = max(own.surprise for _, own in members if own is not None)
    return dataclasses.replace(effect, surprise=surprise)


def _pool(shifts: tuple[Shift, ...]) -> Shift | None:
    """Return the weighted mean of several estimates, unless they disagree."""
    known = [shift for shift in shifts if math.isfinite(shift.error)]
    if not known:
        return Shift()
    if any(shift.factor == 0 for shift in known):
        return known[0] if all(shift.factor == 0 for shift in known) else None
    weights = [shift.error**-2 for shift in known]
    size = sum(w * shift.size for w, shift in zip(weights, known, strict=True)) / sum(weights)
    agree = all(abs(shift.size - size) <= 4 * shift.error + 0.01 for shift in known)
    return Shift(size, sum(weights) ** -0.5) if agree else None


def to_relations(
    link: Link, targets: Mapping[str, Target], sources: Sources, looks: float
) -> Iterator[Relation]:
    """Yield a link's relation; two, if it helps in one measure and harms in another.

    `looks` is the logarithm of the number of tests made, by which the p-value is corrected.
    """
    effect = link.effect
    gap = np.concatenate(
        [targets[m].runs.gap(effect.source) for m in sources.methods_of[link.node]]
    )
    active = int(effect.active(gap).sum())
    evidence = Evidence(
        active=active,
        inactive=int((~np.isnan(gap)).sum()) - active,
        p_value=significant(max(1e-99, math.exp(looks - effect.surprise)), 1),
    )
    fields: dict[str, Any] = {"source": sources.names[effect.source], "target": link.node}
    fields |= {"delay": effect.delay} if effect.delay else {}
    if effect.kind != "scales":
        yield Relation(kind=effect.kind, **fields, evidence=evidence)
        return
    gains = [s * (shift.factor - 1) for s, shift in zip((1, -1, -1), effect.shifts, strict=True)]
    for kind, sign in (("facilitates", 1), ("hinders", -1)):
        signed = zip(POWERS, (round(sign * gain, 9) for gain in gains), strict=True)
        if powers := {name: power for name, power in signed if power > 0}:
            yield Relation.model_validate({"kind": kind, **fields, **powers, "evidence": evidence})
