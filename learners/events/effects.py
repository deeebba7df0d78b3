"""Everything that acts on one method, found one effect at a time."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np

from learners.events.contrasts import TIE, Surprise
from learners.events.gates import gate_candidates, gate_surprise, gate_weights, stand_ins
from learners.events.runs import CLOCK, Effect, Runs
from learners.events.scaling import (
    refit,
    scaling_candidates,
    scaling_surprise,
    scaling_weights,
    with_shifts,
)
from taems.arrays import Flags, Floats, Singles
from taems.sources import Sources

_MOST_EFFECTS = 24
_MOST_REFUSALS = 3
_FEW_RUNS = 5
_SETTLING = 3  # rounds of estimating each effect with the others taken out
LEAST_RUNS = 10


@dataclass(eq=False)
class Target:
    """A method with what acts on it.

    Attributes
    ----------
    rivals
        For an effect that is real but whose source is in doubt, the other explanations.
    wider
        For an enables or a disables, the tasks above its source that would explain as much.
    always, never
        The sources that were active for nearly all of its runs, and for nearly none.
    """

    runs: Runs
    effects: list[Effect] = field(default_factory=list)
    rivals: dict[Effect, list[Effect]] = field(default_factory=dict)
    wider: dict[Effect, list[int]] = field(default_factory=dict)
    always: list[int] = field(default_factory=list)
    never: list[int] = field(default_factory=list)

    def apart_from(self, effect: Effect | None) -> Floats:
        """Return the values with every effect but this one taken out."""
        return self.runs.without(other for other in self.effects if other is not effect)

    def weights(self, effect: Effect, instead_of: Effect | None) -> Floats:
        """Return for each run how much likelier it is with the effect active."""
        values = self.apart_from(instead_of)
        if effect.kind == "scales":
            return scaling_weights(self.runs, values, effect)
        return gate_weights(effect.kind, values, effect.blocks(self.runs.gap(effect.source)))

    def surprise(self, effect: Effect, instead_of: Effect | None) -> Surprise:
        """Return the evidence for an effect, given the others."""
        values = self.apart_from(instead_of)
        if effect.kind == "scales":
            return scaling_surprise(self.runs, values, effect)
        surprise = gate_surprise(self.runs, values, effect)
        return Surprise(surprise, surprise)


def find_effects(runs: Runs, sources: Sources, needed: float) -> Target:
    """Add the strongest effect until none has the `needed` surprise, then review each one.

    Every effect is judged with the others taken out. So where A enables B and B enables C, B
    accounts for all the zeros of C and leaves none for A.
    """
    target = Target(runs)
    gaps, allowed = sources.gaps(runs.episodes, runs.start), sources.apart_from(runs.method)
    few = min(_FEW_RUNS, 1 + len(runs) // 10)
    target.always = np.flatnonzero(
        allowed & ((gaps < 0).sum(axis=0, dtype=np.int32) < few)
    ).tolist()
    target.never = np.flatnonzero(
        allowed & ((gaps >= 0).sum(axis=0, dtype=np.int32) < few)
    ).tolist()
    if len(runs) >= LEAST_RUNS:
        search = _Search(target, sources, gaps, allowed, needed)
        search.grow(scaling=False)
        search.grow(scaling=True)
        search.prune()
        for _ in range(2 if len(target.effects) > 1 else 0):
            search.review()
        search.doubt_gates()
    return target


@dataclass
class _Search:
    target: Target
    sources: Sources
    gaps: Singles
    allowed: Flags
    needed: float

    def grow(self, *, scaling: bool) -> None:
        allowed, refusals = self.allowed.copy(), 0
        while len(self.target.effects) < _MOST_EFFECTS and refusals < _MOST_REFUSALS:
            candidates = self._candidates(scaling, allowed, None)
            if not candidates:
                return
            found = self._adopt(candidates, None)
            if found is None and not scaling:
                return
            refusals += found is None
            if scaling:
                allowed[(found or candidates[0][1]).source] = False

    def prune(self) -> None:
        """Drop a task that only stood in for effects of its methods, which were found after it."""
        target = self.target
        for effect in [e for e in target.effects if e.kind == "scales"]:
            others = [e for e in target.effects if e.kind != "scales" or e.source != effect.source]
            scales = [place for place, other in enumerate(others) if other.kind == "scales"]
            if not any(self.sources.nested(effect.source, others[p].source) for p in scales):
                continue
            trial = Target(target.runs, others)
            for place in scales * _SETTLING:
                values = trial.apart_from(others[place])
                others[place] = with_shifts(target.runs, values, others[place])
            leftover = with_shifts(target.runs, trial.apart_from(None), effect)
            if trial.surprise(leftover, None).or_time < self.needed:
                target.effects, target.rivals = others, {}
                self.review()

    def review(self) -> None:
        """Choose each effect again, now that the later ones are known."""
        for effect in list(self.target.effects):
            scaling, allowed = effect.kind == "scales", self.allowed.copy()
            for other in self.target.effects:
                if scaling and other.kind == "scales" and other is not effect:
                    allowed[other.source] = False
            self.target.rivals.pop(effect, None)
            self._adopt(self._candidates(scaling, allowed, effect), effect)
            self.target.effects = [other for other in self.target.effects if other is not effect]

    def doubt_gates(self) -> None:
        """With few orders in the log, one source can stand in for several that act together."""
        target = self.target
        for gate in target.effects:
            if gate.kind == "scales" or gate.source == CLOCK or gate in target.rivals:
                continue
            others = [not self._related(gate.source, other) for other in range(len(self.allowed))]
            values = target.apart_from(gate)
            if rivals := stand_ins(target.runs, values, self.gaps, self.allowed & others, gate):
                target.rivals[gate] = rivals

    def _candidates(
        self, scaling: bool, allowed: Flags, instead_of: Effect | None
    ) -> list[tuple[float, Effect]]:
        propose = scaling_candidates if scaling else gate_candidates
        values = self.target.apart_from(instead_of)
        found = propose(self.target.runs, values, self.gaps, allowed, self.needed)
        return sorted(found, key=lambda candidate: -candidate[0])

    def _adopt(
        self, candidates: list[tuple[float, Effect]], instead_of: Effect | None
    ) -> Effect | None:
        """Add the best candidate that passes its test; of equal ones, the smallest source."""
        passed: list[tuple[float, Effect]] = []
        for score, effect in candidates:
            if score < (passed[0][0] - TIE if passed else self.needed / 2):
                break
            if effect.kind == "scales":
                effect = refit(self.target.runs, self.target.apart_from(instead_of), effect)
            surprise = self.target.surprise(effect, instead_of)
            if surprise.or_time >= self.needed:
                passed.append((score, dataclasses.replace(effect, surprise=surprise.alone)))
            elif effect.kind == "scales" and not passed:
                break
        if not passed:
            return None
        best = min((effect for _, effect in passed), key=self._size)
        self.target.effects.append(best)
        rivals = [e for _, e in passed if not self._related(e.source, best.source)]
        if rivals := rivals + [Effect(best.kind, CLOCK)] * (best.surprise < self.needed):
            self.target.rivals[best] = rivals
        elif best.kind != "scales":
            wider = (
                e for _, e in passed if e.kind == best.kind and self._size(e) > self._size(best)
            )
            self.target.wider[best] = [effect.source for effect in wider]
        return best

    def _size(self, effect: Effect) -> int:
        return 1 if effect.source == CLOCK else self.sources.size(effect.source)

    def _related(self, one: int, other: int) -> bool:
        return one == other if CLOCK in (one, other) else self.sources.nested(one, other)
