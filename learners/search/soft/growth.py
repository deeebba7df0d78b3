"""Growing a network: move terms, dissolve idle choices, split slots, and fit again."""

from collections.abc import Iterator

import numpy as np

from learners.search.budget import Budget
from learners.search.soft.fitting import fit
from learners.search.soft.network import GONE, Network, sides
from learners.search.soft.passes import Rows
from learners.search.soft.splits import Split, find_splits
from learners.search.soft.survey import Survey, survey
from taems.arrays import Ints

_LEAST_MOVE = 6.0  # gains
_LEAST_BEND = 8.0
_MOST_BLUR = 4.0  # in spreads of the gap: beyond this a choice is only an average
_SETBACK = 1.03  # edits may raise the error by this factor, as the next fit often repays it


def grow(
    network: Network, rows: Rows, budget: Budget, rng: np.random.Generator
) -> Iterator[tuple[Network, float]]:
    """Yield ever better networks with their mean squared errors, until no edit is left to try."""
    network, error = fit(network, rows, budget, 2)
    daring, found = 1.0, None
    while True:
        yield network, error
        found = found or survey(network, max(error, 1e-9), rows, budget)
        editor = _Editor(network.copy(), found, daring, rng)
        edits = editor.edit()
        trial, reached = fit(editor.network, rows, budget, 2)
        if not edits and reached > 0.9 * error:
            yield trial, reached
            return
        if reached < _SETBACK * error:
            network, error, daring, found = trial, reached, min(1.0, 2 * daring), None
        else:  # the edits were each judged alone, and clashed
            daring /= 2


class _Editor:
    """Makes the edits that a survey recommends, each with the probability `daring`."""

    def __init__(
        self, network: Network, found: Survey, daring: float, rng: np.random.Generator
    ) -> None:
        self.network, self.found, self.profile = network, found, found.profile
        self.dares = lambda: rng.random() < daring
        self.touched = np.zeros(len(network.slot), np.bool_)

    def edit(self) -> int:
        """Return how many terms were affected."""
        best = self.found.gain.max(axis=0)
        for term in np.argsort(-best)[: (best > _LEAST_MOVE).sum()].tolist():
            if self.dares():
                self._move(term)
        for choice in self._idle_choices():
            self._dissolve(choice)
        ready = (~self.touched & (self.network.weight > 0)).tolist()
        for slot, members in enumerate(self.found.members):
            if len(terms := [term for term in members if ready[term]]) > 1:
                self._split_slot(slot, np.array(terms))
        self.network.tidy()
        return int(self.touched.sum())

    def _move(self, term: int) -> None:
        network, gains, mean = self.network, self.found.gain[:, term], self.profile.mean[term]
        for slot in np.argsort(-gains)[:6].tolist():
            if gains[slot] > _LEAST_MOVE and not network.is_inside(slot, term):
                network.bias[network.slot[term]] += network.weight[term] * mean
                network.slot[term], network.weight[term] = slot, self.found.weight[slot, term]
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
        idle[[choice for choice in faint if self.dares()]] = True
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

    def _split_slot(self, slot: int, terms: Ints) -> None:
        level = self.found.level[terms]
        if level.min() > 0.75:  # terms that always count have no rival here
            return
        spread = np.sqrt(self.profile.local_variance[terms], dtype=np.float64)
        bends = self.found.products[terms][:, terms] / (spread * spread[:, None])
        sizes = self.network.weight[terms] * spread + 1e-12
        for split in find_splits(bends / self.found.noise[slot], sizes):
            if self.dares():
                self._split(
                    slot, split._replace(first=terms[split.first], second=terms[split.second])
                )

    def _split(self, slot: int, split: Split) -> None:
        """Put two groups under a choice that has their present slopes and the observed bend."""
        network, found, groups = self.network, self.found, (split.first, split.second)
        energies = [network.weight[g] ** 2 * self.profile.local_variance[g] + 1e-24 for g in groups]
        a, b = (e @ found.level[g] / e.sum() for e, g in zip(energies, groups, strict=True))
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
