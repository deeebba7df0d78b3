"""Differences between the methods that two models share: agents, windows and distributions."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from taems.differences.amounts import Amount, Tolerance, amount_of, contrast
from taems.distributions import mean
from taems.errors import count_of, some_of
from taems.expression import quote
from taems.model import MEASURES, Method, Model

SIDES = ("first", "second")


@dataclass
class MethodDifferences:
    """Finds them, and collects in `notes` what is worth saying but is no difference."""

    first: Model
    second: Model
    tolerance: Tolerance
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._shared = {
            name: (method, self.second.methods[name])
            for name, method in self.first.methods.items()
            if name in self.second.methods
        }

    def presence(self) -> Iterator[str]:
        """Name the methods outside the structure that only one model has."""
        for side, model in zip(SIDES, (self.first, self.second), strict=True):
            used = set(model.methods_below(*model.roots))
            if names := [m for m in model.methods if m not in self._shared and m not in used]:
                yield f"only the {side} has {_listed(names)}, outside its structure"

    def agents(self) -> Iterator[str]:
        """Report who runs a method, once for all methods with the same change."""
        changes = defaultdict(list)
        stated = {name: (bool(a.agent), bool(b.agent)) for name, (a, b) in self._shared.items()}
        for name, pair in self._shared.items():
            if all(stated[name]) and set(pair[0].agents) != set(pair[1].agents):
                changes[tuple(" or ".join(map(quote, m.agents)) for m in pair)].append(name)
        yield from self._left_out("agent", stated)
        for (first, second), names in changes.items():
            yield f"{_listed(names)}: {first} in the first, {second} in the second"

    def windows(self) -> Iterator[str]:
        """Report the windows that methods end up with, whichever task above them sets one."""
        for end, noun in enumerate(("earliest start", "deadline")):
            changes = defaultdict(list)
            for name in self._shared:
                times = self.first.windows[name][end], self.second.windows[name][end]
                if not self.tolerance.allows_numbers(*times, self.tolerance.time):
                    changes[times].append(name)
            for times, names in changes.items():
                first, second = ("none" if math.isinf(t) else f"{t:.7g}" for t in times)
                yield f"{noun} of {_listed(names)}: {first} in the first, {second} in the second"

    def distributions(self) -> Iterator[str]:
        """Report quality, duration and cost, the largest change first, then how they co-vary."""
        unequal = {name: pair for name, pair in self._shared.items() if pair[0] != pair[1]}
        for measure in MEASURES:
            stated = {n: tuple(bool(amount_of(m, measure)) for m in p) for n, p in unequal.items()}
            if measure == "cost":  # a cost that is left out is 0
                stated = {n: has for n, has in stated.items() if any(map(_costs, unequal[n]))}
            yield from self._left_out(measure, stated)
        changes, close = [], set()
        linked: list[str] = []
        for name, pair in unequal.items():
            amounts = {measure: [amount_of(m, measure) for m in pair] for measure in MEASURES}
            known = {measure: (a, b) for measure, (a, b) in amounts.items() if a and b}
            for measure, (first, second) in known.items():
                if not self.tolerance.allows(first, second):
                    gap = first.distance(second) / max(first.size, second.size)
                    changes.append((-gap, f"{measure} of {quote(name)}: {contrast(first, second)}"))
                elif first.parts != second.parts:
                    close.add(name)
            linked += self._links(name, known)
        yield from (text for _, text in sorted(changes))
        yield from linked
        if close and self.tolerance.deviations:
            methods = count_of(len(close), "method")
            self.notes.append(f"Differences within sampling error are not listed ({methods}).")

    def _links(self, name: str, known: dict[str, tuple[Amount, Amount]]) -> Iterator[str]:
        pair = self._shared[name]
        if not (pair[0].outcomes or pair[1].outcomes):
            return
        for one, other in itertools.combinations(known, 2):
            spreads = [
                a.deviation * b.deviation for a, b in zip(known[one], known[other], strict=True)
            ]
            if min(spreads) > 1e-12 * known[one][0].size * known[other][0].size:
                first, second = (
                    _covariance(m, one, other) / s for m, s in zip(pair, spreads, strict=True)
                )
                if abs(first - second) > self.tolerance.share + self.tolerance.deviations:
                    yield (
                        f"correlation of {one} and {other} of {quote(name)}: "
                        f"{first:z.2f} in the first, {second:z.2f} in the second"
                    )

    def _left_out(self, key: str, stated: Mapping[str, tuple[bool, ...]]) -> Iterator[str]:
        """A learner leaves out what its data does not show, so there a gap contradicts nothing."""
        for side, model in enumerate((self.first, self.second)):
            if names := [name for name, has in stated.items() if has[1 - side] and not has[side]]:
                which = "any method" if len(names) == len(self._shared) else _listed(names)
                text = f"{SIDES[side]} gives no {key} for {which}"
                if model.learned:
                    self.notes.append(f"The {text}.")
                else:
                    yield f"the {text}"


def _costs(method: Method) -> bool:
    return any(outcome.cost for outcome in method.all_outcomes)


def _covariance(method: Method, one: str, other: str) -> float:
    """Within an outcome the measures are independent, so only the outcomes' means count."""
    rows = [
        (outcome.probability, mean(getattr(outcome, one)), mean(getattr(outcome, other)))
        for outcome in method.all_outcomes
    ]
    centre = sum(p * x for p, x, _ in rows), sum(p * y for p, _, y in rows)
    return sum(p * (x - centre[0]) * (y - centre[1]) for p, x, y in rows)


def _listed(names: list[str]) -> str:
    return some_of([quote(name) for name in names])
