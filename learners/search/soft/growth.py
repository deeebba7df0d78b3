"""Growing a network: move terms, dissolve idle choices, split slots, and fit again."""

from collections.abc import Iterator

import numpy as np

from learners.search.budget import Budget
from learners.search.soft.fitting import fit
from learners.search.soft.network import GONE, Network, sides
from learners.search.soft.passes import Rows
from learners.search.soft.profile import Profile, profile
from learners.search.soft.splits import Split, find_splits
from learners.search.soft.survey import Survey, survey
from taems.arrays import Ints

_LEAST_MOVE = 6.0  # gains
_LEAST_BEND = 15.0
_MOST_BLUR = 4.0  # in spreads of the gap: beyond this a choice is only an average
_SETBACK = 1.03  # edits may raise the error by this factor, as later fits often repay it


def grow(
    network: Network, rows: Rows, budget: Budget, rng: np.random.Generator
) -> Iterator[tuple[Network, float]]:
    """Yield ever better networks with their mean squared errors, until no edit is left to try."""
    network, error = fit(network, rows, budget)
    daring, known, first = 1.0, None, rows.first()
    while True:
        yield network, error
        if known is None:
            moments = profile(network, first)
            # Terms that always count are seldom misplaced, and take turns.
            movers = (moments.level < 0.9) | (rng.random(len(network.slot)) < 0.35)
            found = survey(network, moments, np.flatnonzero(movers), max(error, 1e-9), rows, budget)
            known = moments, found
        editor = _Editor(network.copy(), *known, daring, rng)
        edits = editor.edit()
        trial, reached = fit(editor.network, rows, budget)
        if not edits and reached > 0.9 * error:
            yield trial, reached
            return
        if reached < _SETBACK * error:
            network, error, daring, known = trial, reached, min(1.0, 2 * daring), None
        else:  # the edits were each judged alone, and clashed
            daring /= 2


class _Editor:
    """Makes the edits that a survey recommends, each with the probability `daring`."""

    def __init__(
        self,
        network: Network,
        moments: Profile,
        found: Survey,
        daring: float,
        rng: np.random.Generator,
    ) -> None:
        self.network, self.found, self.profile = network, found, moments
        self.daring, self.rng = daring, rng
        self.touched = np.zeros(len(network.slot), np.bool_)

    def edit(self) -> int:
        """Return how many terms were affected."""
        best = self.found.gain.max(axis=0)
        for mover in np.argsort(-best)[: (best > _LEAST_MOVE).sum()].tolist():
            if self._dares():
                self._move(mover)
        for choice in self._idle_choices():
            self._dissolve(choice)
        for group in self.found.groups:
            if len(terms := group[~self.touched[group]]) > 1:
                self._split_slot(terms)
        self.network.tidy()
        return int(self.touched.sum())

    def _dares(self) -> bool:
        return self.rng.random() < self.daring

    def _move(self, mover: int) -> None:
        network, term, gains = self.network, self.found.movers[mover], self.found.gain[:, mover]
        mean = self.profile.mean[term]
        for slot in np.argsort(-gains)[:6].tolist():
            if gains[slot] > _LEAST_MOVE and not network.is_inside(slot, term):
                network.bias[network.slot[term]] += network.weight[term] * mean
                network.slot[term], network.weight[term] = slot, self.found.weight[slot, mover]
                network.bias[slot] -= network.weight[term] * mean
                self.touched[term] = True
                return

    def _idle_choices(self) -> list[int]:
        network, profile = self.network, self.profile
        filled = np.bincount(network.slot, network.weight > 0, len(network.bias)) > 0
        bend = (
            profile.bend * self.found.exposure[network.slot[network.columns :]] / self.found.error
        )
        faint = np.flatnonzero(bend < _LEAST_BEND).tolist()
        idle = ~filled[1::2] | ~filled[2::2] | (network.blur > _MOST_BLUR * profile.gap)
        idle[[choice for choice in faint if self._dares()]] = True
        choices: list[int] = np.flatnonzero(idle).tolist()
        return choices

    def _dissolve(self, choice: int) -> None:
        """Replace a choice by the straight line that is closest to it."""
        network, term = self.network, self.network.columns + choice
        slot, line = network.slot[term], network.weight[term] * self.profile.line[choice]
        network.bias[slot] += line[2]
        for side, slope in zip(sides(choice), line, strict=False):
            inside = network.slot == side
            network.slot[inside] = slot
            network.weight[inside] *= slope
            network.bias[slot] += slope * network.bias[side]
            self.touched |= inside
        network.slot[term], self.touched[term] = GONE, True

    def _split_slot(self, terms: Ints) -> None:
        slot, spread = self.network.slot[terms[0]], np.sqrt(self.profile.local_variance[terms])
        bends = self.found.products[terms[:, None], terms] / (spread * spread[:, None])
        sizes = self.network.weight[terms] * spread + 1e-12
        for split in find_splits(terms, bends / self.found.noise[slot], sizes):
            if self._dares():
                self._split(slot, split)

    def _split(self, slot: int, split: Split) -> None:
        """Put two groups under a choice that has their present slopes and the observed bend."""
        network, found, groups = self.network, self.found, (split.first, split.second)
        energies = [network.weight[g] ** 2 * self.profile.local_variance[g] + 1e-24 for g in groups]
        a, b = (e @ self.profile.level[g] / e.sum() for e, g in zip(energies, groups, strict=True))
        gap = 2 * np.sqrt(energies[0].sum() + energies[1].sum())
        curve = split.strength * found.noise[slot] / (np.sqrt(2) * found.exposure[slot] * gap**2)
        blur = np.sqrt(max((4 * curve) ** -2 - 2 * gap**2, 0.1 * gap**2))
        if a + b > 1.5 or not blur < 1.5 * _MOST_BLUR * gap:  # a and b are chances of winning
            return
        chance = min(max(0.5 if max(a, b) < 0.5 else a if a > b else 1 - b, 0.15), 0.85)
        factors = 1 / max(chance, a), 1 / max(1 - chance, b)
        blur, lean = min(blur, 2 * gap), 2 * chance - 1
        width = np.hypot(blur, 0.87 * gap)
        lead = split.sign * width * lean / np.sqrt(1 - lean**2)
        means = [network.weight[g] @ self.profile.local_mean[g] for g in groups]
        network.bias[slot] += sum(means) - split.sign * (np.hypot(width, lead) - blur) / 2
        biases = lead / 2 - factors[0] * means[0], -lead / 2 - factors[1] * means[1]
        choice = network.add_choice(slot, split.sign, blur, biases)
        for group, side, factor in zip(groups, sides(choice), factors, strict=True):
            network.weight[group] *= factor
            network.slot[group], self.touched[group] = side, True
